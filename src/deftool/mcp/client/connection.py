"""One server: started, followed for changes, and started again when it has died."""

import asyncio
import contextvars
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as types
from mcp import Client, ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.client.subscriptions import SubscriptionLost
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from deftool.core import Context, Limits, Result, ToolError, failure, logger
from deftool.mcp.client.targets import RemoteServer
from deftool.mcp.client.transports import AS_LISTED, Transport
from deftool.threads import LoopThread

MAX_PAGES = 10_000
MAX_TOOLS = 100_000
SHORTEST_PAUSE, LONGEST_LISTING_PAUSE, LONGEST_PAUSE = 0.05, 3, 30

_approved = contextvars.ContextVar("approved", default=False)


class Unreachable(ToolError):
    """A server could not be started, or its tools could not be listed."""


class ServerConnection:
    """Use its coroutines on `thread`'s loop alone. `on_tools` is called there after each listing."""

    def __init__(
        self,
        server: RemoteServer,
        thread: LoopThread,
        on_tools: Callable[[], None],
        *,
        timeout: float,
        start_timeout: float,
        limits: Limits,
    ) -> None:
        self.server, self.thread = server, thread
        self.tools: list[Any] = []  # as the server wrote them
        self.closed = False
        self._on_tools = on_tools
        self._timeout, self._start_timeout = timeout, start_timeout
        self._transport = Transport(server, limits)
        self.forget_session()

    def forget_session(self) -> None:
        self._ready: asyncio.Future[Client] | None = None
        self._wake = asyncio.Event()
        self._sessions: dict[asyncio.Task[None], anyio.CancelScope] = {}

    async def client(self) -> Client:
        """The live client, started if there is none. Raises Unreachable."""
        if self.closed:
            raise Unreachable("Its toolbox is closed.")
        if self._ready is None:
            self._ready, self._wake = asyncio.get_running_loop().create_future(), asyncio.Event()
            # anyio's cancellation, unlike asyncio's, lets the SDK finish stopping a process.
            scope = anyio.CancelScope()
            session = asyncio.create_task(self._hold(self._ready, self._wake, scope), context=contextvars.Context())
            self._sessions[session] = scope
            session.add_done_callback(self._sessions.pop)
        return await asyncio.shield(self._ready)

    async def call(
        self, name: str, arguments: dict[str, Any], context: Context, *, approved: bool
    ) -> types.CallToolResult | Result:
        """The server's answer, or why there is none. Cancelling this cancels the call on the server."""

        async def hear(progress: float, total: float | None, message: str | None) -> None:
            if message and total is None:
                context.action(message)
            else:
                context.progress(progress, total, message or "")

        _approved.set(approved)
        try:
            async with asyncio.timeout(self._timeout):
                client, ready = await self.client(), self._ready
                try:
                    return await client.call_tool(name, arguments, progress_callback=hear)
                except SessionNotFoundError:  # The server has restarted, and did not run the call.
                    self._drop(ready)
                    return await (await self.client()).call_tool(name, arguments, progress_callback=hear)
        except TimeoutError:
            self._wake.set()  # If it cannot list its tools either, it is stuck, and will be started again.
            return failure("timeout", f"{name} took over {self._timeout:g} s and was cancelled.")
        except Unreachable as error:
            return failure("crashed", f"{name} did not run. {error}")
        except ConnectionClosedError as error:
            lost = f"The connection to MCP server {self.server.name} was lost, so {name} may or may not have run"
            return failure("crashed", f"{lost}: {self._reason(error)}")
        except Exception as error:  # The SDK raises several kinds for a malformed answer.
            refused = isinstance(error, MCPError) and error.code == types.INVALID_PARAMS
            return failure("invalid_arguments" if refused else "failed", self._reason(error))

    async def close(self) -> None:
        self.closed = True
        self._drop(self._ready)
        for scope in self._sessions.values():
            scope.cancel()
        await asyncio.gather(*self._sessions, return_exceptions=True)

    def _drop(self, ready: asyncio.Future[Client] | None) -> None:
        """End that session, if it is still the current one. The next call starts another."""
        if ready is self._ready:
            self._ready = None
            self._wake.set()

    async def _hold(self, ready: asyncio.Future[Client], wake: asyncio.Event, scope: anyio.CancelScope) -> None:
        reason = "it was closed."
        try:
            with scope:
                try:
                    await self._session(ready, wake, "auto")
                except Exception as error:
                    has_exited = bool(self.server.command) and isinstance(_first(error), ConnectionClosedError)
                    if ready.done() or not (has_exited or self._transport.try_sse()):
                        raise
                    # Some handshake-era servers exit when they get `server/discover`, and the oldest speak only SSE.
                    await self._session(ready, wake, "legacy")
        except Exception as error:
            reason = self._reason(error)
            logger().info("MCP server %s: %s", self.server.name, reason)
        finally:
            self._drop(ready)
            if not ready.done():
                ready.set_exception(Unreachable(f"Could not reach MCP server {self.server.name}: {reason}"))
                ready.exception()  # Nobody need be waiting any more.

    async def _session(self, ready: asyncio.Future[Client], wake: asyncio.Event, mode: str) -> None:
        """One session, from start to end, in one task as the SDK requires."""
        ended = False

        def on_end() -> None:
            nonlocal ended
            ended = True
            wake.set()

        async def on_message(message: object) -> None:
            if isinstance(message, types.ToolListChangedNotification):
                wake.set()

        client = Client(
            self._transport.open(on_end),
            mode=mode,
            message_handler=on_message,
            elicitation_callback=_answer,
            cache=None,
            validate_tool_results=False,  # The model reads the text, whatever the server had promised.
        )
        with anyio.fail_after(self._start_timeout) as starting:
            async with client, anyio.create_task_group() as tasks:
                tasks.start_soon(_listen, client, wake)
                await self._list(client)
                starting.deadline = math.inf
                ready.set_result(client)
                try:
                    await self._follow(client, wake, lambda: self._ready is ready and not ended)
                finally:
                    self._drop(ready)  # Now, as a stuck process takes seconds to end.
                    tasks.cancel_scope.cancel()

    async def _follow(self, client: Client, wake: asyncio.Event, is_current: Callable[[], bool]) -> None:
        """List the tools again at each `wake`. In a storm of changes, the pauses between listings grow."""
        pause = listed_at = 0.0
        while await wake.wait() and is_current():
            is_storm = time.monotonic() < listed_at + 2 * pause + SHORTEST_PAUSE
            pause = min(2 * pause + SHORTEST_PAUSE, LONGEST_LISTING_PAUSE) if is_storm else 0
            while time.monotonic() < listed_at + pause and is_current():
                await asyncio.sleep(SHORTEST_PAUSE)
            if is_current():
                wake.clear()
                with suppress(MCPError, ToolError, ValueError), anyio.fail_after(self._timeout):  # the last list stays
                    await self._list(client)
                listed_at = time.monotonic()

    async def _list(self, client: Client) -> None:
        tools: list[Any] = []
        cursor, seen = None, set[str]()
        while client.server_capabilities.tools is not None:
            page = await client.list_tools(cursor=cursor)
            tools += (page.meta or {}).get(AS_LISTED, [])
            if not (cursor := page.next_cursor) or cursor in seen:
                break
            if len(seen) == MAX_PAGES or len(tools) > MAX_TOOLS:
                raise ToolError(f"its list goes on past {MAX_PAGES:,} pages or {MAX_TOOLS:,} tools.")
            seen.add(cursor)
        if tools != self.tools:
            self.tools = tools
            self._on_tools()

    def _reason(self, error: BaseException) -> str:
        if isinstance(error := _first(error), TimeoutError):
            reason = "it did not answer in time."
        elif isinstance(error, ConnectionClosedError) and error.__cause__:
            reason = f"{error} ({error.__cause__})"
        else:
            reason = str(error) or type(error).__name__
        said = " | ".join(self._transport.last_words)
        answered = isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError)
        if said and not (answered and self.server.command):
            reason = f"{reason.rstrip('.')}. It said: {said}"
        return self.server.mask(reason)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


async def _listen(client: Client, wake: asyncio.Event) -> None:
    """From 2026 on, a server tells of changes only on a stream that the client holds open."""
    tools = client.server_capabilities.tools
    pause = 0.25
    while client.protocol_version in MODERN_PROTOCOL_VERSIONS and tools and tools.list_changed:
        with suppress(MCPError, SubscriptionLost):
            async with client.listen(tools_list_changed=True) as changes:
                wake.set()  # The list may have changed while nobody listened.
                async for _ in changes:
                    pause = 0.25
                    wake.set()
        await asyncio.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE)


async def _answer(context: object, params: types.ElicitRequestParams) -> types.ElicitResult | types.ErrorData:
    """A deftool server asks about a confirm tool, which the caller's approver has passed by now."""
    is_yes_or_no = isinstance(params, types.ElicitRequestFormParams) and not params.requested_schema.get("properties")
    if is_yes_or_no and _approved.get():
        return types.ElicitResult(action="accept", content={})
    return types.ErrorData(code=types.INVALID_REQUEST, message=f"This client cannot ask its user: {params.message}")
