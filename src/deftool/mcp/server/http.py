"""Serving on a port, and stopping without losing a call."""

import asyncio
import ipaddress
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from types import FrameType
from typing import Any

import uvicorn

from deftool.core import ToolError
from deftool.mcp.server.asgi import DRAIN_SECONDS, App, host_names
from deftool.toolbox import Toolbox

MAX_CONNECTIONS = 4_096


def serve_http(
    box: Toolbox,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    allowed_hosts: Sequence[str] = (),
    drain_seconds: float = DRAIN_SECONDS,
    **options: Any,
) -> None:
    """Serve `box` at http://host:port/mcp until SIGTERM or Ctrl-C. `options` are `App`'s. Port 0 takes a free one."""
    family, *_, address = min(socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE))
    name = f"[{address[0]}]" if family == socket.AF_INET6 else str(address[0])
    if ipaddress.ip_address(address[0]).is_loopback:
        allowed_hosts = [*host_names(allowed_hosts), name]
    elif token or options.get("identify"):
        allowed_hosts = allowed_hosts or ["*"]  # Its names are unknown, and a rebinding page has no token.
    else:
        raise ToolError(
            f"Other machines can reach {name}, so it needs a bearer token. "
            "Set DEFTOOL_MCP_TOKEN (in Python, token=) to a long random secret."
        )
    app = App(box, token=token, allowed_hosts=allowed_hosts, **options)
    with socket.create_server(address, family=family, backlog=MAX_CONNECTIONS) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
        print(f"Serving {len(box)} tools at http://{name}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
        _DrainingServer(app, drain_seconds).run([listener])


class _DrainingServer(uvicorn.Server):
    def __init__(self, app: App, drain_seconds: float) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._app, self._drain_seconds = app, drain_seconds
        self._signals = 0

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Not `should_exit`: the SDK's event streams watch that, and would cut running calls off.
        self._signals += 1

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._signals > 0

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._stop_listening()
        await asyncio.sleep(0.2)  # For the requests of connections that were just accepted.
        for connection in list(self.server_state.connections):
            connection.shutdown()
        draining = asyncio.create_task(self._app.drain(self._drain_seconds))
        while not draining.done() and self._signals < 2:
            await asyncio.wait([draining], timeout=0.1)
        await self._app.drain(0)
        await super().shutdown(sockets)

    async def _stop_listening(self) -> None:
        """Closing a socket resets the connections in its queue, and a proxy may not resend those. So take them."""
        [server] = self.servers
        queued = []
        with server.sockets[0].dup() as listener, suppress(OSError):
            server.close()
            while True:
                queued.append(listener.accept()[0])
        factory: Any = self.config.http_protocol_class
        for connection in queued:
            await asyncio.get_running_loop().connect_accepted_socket(
                lambda: factory(config=self.config, server_state=self.server_state, app_state={}), connection
            )
