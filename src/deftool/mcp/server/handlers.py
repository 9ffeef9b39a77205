"""What the server does with each request, on any transport."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import ListenHandler, ServerEvent, ToolsListChanged

from deftool.core import Approver, Call, Result, failure
from deftool.formats import Json
from deftool.mcp.server.approval import ask
from deftool.mcp.server.finder import Finder
from deftool.mcp.server.progress import ProgressRelay
from deftool.mcp.server.replies import Replies, page
from deftool.threads import in_thread
from deftool.toolbox import Toolbox

MAX_CALLS = 64
WAITING_PER_CALL = 4

Request = ServerRequestContext[Any]


class ToolServer(Server[Any]):
    """The SDK's low-level server over a toolbox. It belongs to one event loop."""

    def __init__(self, box: Toolbox, *, name: str, search: bool, trust_client: bool, max_calls: int) -> None:
        if max_calls < 1:
            raise ValueError(f"max_calls must be at least 1, but is {max_calls}.")
        self._listeners = ListenHandler(_Changes(box))
        super().__init__(name, on_subscriptions_listen=self._listeners, get_tool_input_schema=lambda _name: None)
        self.add_request_handler("tools/list", types.PaginatedRequestParams, self._list)
        self.add_request_handler("tools/call", types.CallToolRequestParams, self._call)
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._announce_changes)
        self.middleware.clear()  # The SDK's tracing.
        self._box = box
        self._finder = Finder(box) if search else None
        self._replies = Replies(box.limits)
        self._trust_client = trust_client
        self._running = asyncio.Semaphore(max_calls)
        self._most_admitted = max_calls * (1 + WAITING_PER_CALL)
        self._calls: set[asyncio.Timeout] = set()

    def create_initialization_options(self, *_args: Any, **_kwargs: Any) -> InitializationOptions:
        # The SDK's HTTP transport offers no other way to declare this.
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    def stop(self) -> None:
        """End the running calls, each with an answer, and the streams of changes."""
        for stopper in self._calls:
            with suppress(RuntimeError):  # It is ending already.
                stopper.reschedule(0)
        self._listeners.close()

    async def _list(self, _request: Request, params: types.PaginatedRequestParams) -> Json:
        return page((self._finder.front if self._finder else self._box).tools, params.cursor)

    async def _call(self, request: Request, params: types.CallToolRequestParams) -> Json | types.InputRequiredResult:
        box, call = self._box, Call(name=params.name, arguments=params.arguments)
        if self._finder:
            if isinstance(routed := self._finder.route(call), Result):
                return self._replies.write(routed, None)
            box, call = routed

        # Taken first, as a reload may replace the tool while it runs.
        listed = box[call.name] if call.name in box and not self._finder else None
        if listed is None and self._finder is None:
            raise MCPError(types.INVALID_PARAMS, (await box.acall(call.name)).text)

        if call.name in box and box[call.name].confirm and not box.policy(call.name).approve:
            result = await self._run_if_approved(request, params, box, call)
        else:
            result = await self._run(request, box, call)
        return self._replies.write(result, listed) if isinstance(result, Result) else result

    async def _run_if_approved(
        self, request: Request, params: types.CallToolRequestParams, box: Toolbox, call: Call
    ) -> Result | types.InputRequiredResult:
        """The user is asked before the call takes one of the `max_calls` places, as the answer may be slow to come."""
        if isinstance(checked := await in_thread(box[call.name].check, call.arguments, box.limits), Result):
            return checked
        answer = self._trust_client or await ask(request, params, Call(name=call.name, arguments=checked))
        if isinstance(answer, types.InputRequiredResult):
            return answer
        return await self._run(request, box, call, lambda _call: answer)

    async def _run(self, request: Request, box: Toolbox, call: Call, approve: Approver | None = None) -> Result:
        if len(self._calls) >= self._most_admitted:
            return failure("failed", f"The server is busy, so {call.name} did not run. Try again shortly.")
        relay = ProgressRelay(request.session) if request.meta and "progress_token" in request.meta else None
        self._calls.add(stopper := asyncio.timeout(None))
        try:
            async with stopper, self._running:
                call_id = str(request.request_id)
                result = await box.acall(call.name, call.arguments, call_id=call_id, approve=approve, listener=relay)
            if relay:
                await relay.flush()
            return result
        except TimeoutError:
            return failure("crashed", f"The server stopped. {call.name} may have done part of its work.")
        finally:
            self._calls.remove(stopper)
            if relay:
                relay.close()

    async def _announce_changes(self, request: Request, _params: types.NotificationParams) -> None:
        """Tell a handshake-era client of each reload. The SDK cancels this when the connection ends."""
        changed = asyncio.Event()
        unsubscribe = _Changes(self._box).subscribe(lambda _event: changed.set())
        try:
            while await changed.wait():
                changed.clear()
                await request.session.send_tool_list_changed()
        finally:
            unsubscribe()


class _Changes:
    """A toolbox's reloads as the SDK's SubscriptionBus, heard on the subscriber's event loop."""

    def __init__(self, box: Toolbox) -> None:
        self._box = box

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        loop = asyncio.get_running_loop()
        return self._box.subscribe(lambda: loop.call_soon_threadsafe(listener, ToolsListChanged()))

    async def publish(self, event: ServerEvent) -> None:
        raise TypeError("Only the toolbox publishes changes.")
