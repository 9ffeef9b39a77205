"""Streamable HTTP as an ASGI app: who may ask, how much, and how it ends."""

import asyncio
import hmac
import ipaddress
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from deftool.mcp.server.exchange import Exchange, JsonWhenPlain, current
from deftool.mcp.server.handlers import MAX_CALLS, ToolServer
from deftool.mcp.server.identity import Identify, identified
from deftool.toolbox import Toolbox

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
ENVELOPE_BYTES = 64 * 1024
DRAIN_SECONDS = 60


class App:
    """Serves `box` at /mcp and its health at /health. It starts on the first request, so a mount needs no lifespan.

    `allowed_hosts` are the names, beside loopback's, that may stand in Host and Origin; "*" lifts the Host check.
    `identify` turns a request's headers into the state of its calls. If it gives None or raises, the answer is 401.
    """

    def __init__(
        self,
        box: Toolbox,
        *,
        token: str | None = None,
        identify: Identify | None = None,
        allowed_hosts: Sequence[str] = (),
        stateless: bool = False,
        name: str = "deftool",
        search: bool = False,
        trust_client: bool = False,
        max_calls: int = MAX_CALLS,
    ) -> None:
        if token is not None and not token.strip():
            raise ValueError("The token is empty.")
        self._box = box
        self._token = token.strip().encode() if token else None
        self._loopback_only = not (token or identify or allowed_hosts)
        self._identify = identify
        self._security = _security(host_names(allowed_hosts))
        self._stateless = stateless
        self._server = ToolServer(box, name=name, search=search, trust_client=trust_client, max_calls=max_calls)
        self._running: asyncio.Task[None] | None = None
        self._requests = 0
        self._draining = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await receive()
            await send({"type": "lifespan.startup.complete"})
            await receive()
            await self.drain()
            await send({"type": "lifespan.shutdown.complete"})
        elif scope["type"] == "http":
            await self._answer(dict(scope), receive, send)

    async def _answer(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        headers, caller = Headers(scope=scope), None
        response = self._own_response(scope, headers)
        if self._identify and not response:
            caller = await identified(self._identify, headers)
            scope["user"] = caller and caller.as_user()
            response = None if caller else _unauthorized("This server does not know who is asking.")
        if response:
            await response(scope, receive, send)
            return
        # From 2026 on, the SDK chooses between JSON and a stream by itself.
        is_modern = headers.get("mcp-protocol-version") in MODERN_PROTOCOL_VERSIONS
        exchange = Exchange(
            scope, receive, caller and caller.state, lambda each: not is_modern and self._server.is_plain(each)
        )
        # The streams that carry list-changed never finish, so a drain does not wait for them.
        finishes = scope["method"] != "GET" and headers.get("mcp-method") != "subscriptions/listen"
        self._requests += finishes
        try:
            transport = await self._transport()
            token = current.set(exchange)
            try:
                await transport.handle_request(scope, exchange.receive, send)
            finally:
                current.reset(token)
        finally:
            self._requests -= finishes
            exchange.close()

    async def drain(self, seconds: float = DRAIN_SECONDS) -> None:
        """Fail the health check, give running calls `seconds` to finish, then end every session and stream."""
        self._draining = True
        await self._until_idle(seconds)
        self._server.stop()
        await self._until_idle(1)
        if running := self._running:
            running.cancel()
            await asyncio.wait([running])
        self._draining = False

    async def _until_idle(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._requests:
                    await asyncio.sleep(0.02)

    def _own_response(self, scope: Scope, headers: Headers) -> Response | None:
        """The answer to a request that is not to reach the protocol."""
        path = scope["path"].removeprefix(scope.get("root_path", "")).rstrip("/")
        if path == "/health":
            status = "draining" if self._draining else "ok"
            return JSONResponse({"status": status, "tools": len(self._box)}, 503 if self._draining else 200)
        if path != "/mcp":
            return PlainTextResponse("The MCP endpoint is /mcp.", 404)
        if self._token:
            scheme, _, offered = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(offered.strip().encode("latin-1"), self._token):
                return _unauthorized("This server needs its bearer token.")
        if self._loopback_only and _faces_network(scope):
            return PlainTextResponse("Without a token, this server answers only on loopback.", 403)
        return None

    async def _transport(self) -> StreamableHTTPSessionManager:
        if self._running is None or self._running.done():
            self._started = asyncio.Event()
            self._manager = StreamableHTTPSessionManager(
                self._server,
                json_response=cast(bool, JsonWhenPlain()),
                stateless=self._stateless,
                security_settings=self._security,
                max_request_body_size=self._box.limits.argument_bytes + ENVELOPE_BYTES,
            )
            self._running = asyncio.create_task(self._run())
        await self._started.wait()
        return self._manager

    async def _run(self) -> None:
        async with self._manager.run():
            self._started.set()
            await asyncio.Future()


def host_names(allowed_hosts: Sequence[str]) -> list[str]:
    """A lone name is a list of one."""
    return [allowed_hosts] if isinstance(allowed_hosts, str) else list(allowed_hosts)


def _unauthorized(reason: str) -> Response:
    return PlainTextResponse(reason, 401, {"WWW-Authenticate": "Bearer"})


def _security(allowed_hosts: Sequence[str]) -> TransportSecuritySettings:
    hosts = [f"{name}{port}" for name in (*LOOPBACK_NAMES, *allowed_hosts) if name != "*" for port in ("", ":*")]
    origins = [f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")]
    any_host = "*" in allowed_hosts
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins, validate_host=not any_host)


def _faces_network(scope: Scope) -> bool:
    """Any client but a browser can write "localhost" in Host, so look at where the request came in."""
    try:
        address = ipaddress.ip_address((scope.get("server") or [""])[0])
    except ValueError:  # A Unix socket, or a test client.
        return False
    return not (getattr(address, "ipv4_mapped", None) or address).is_loopback
