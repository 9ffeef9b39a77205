"""What the server does with each request, on any transport."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import ListenHandler, ServerEvent, ToolsListChanged
from mcp.shared.exceptions import MCPError

from deftool.core import Approver, Call, Listener, Result, failure
from deftool.formats import Json
from deftool.mcp.server.approval import ask
from deftool.mcp.server.exchange import exchange_of
from deftool.mcp.server.finder import Finder
from deftool.mcp.server.progress import ProgressRelay
from deftool.mcp.server.replies import Replies, page
from deftool.threads import in_thread
from deftool.toolbox import Toolbox, continue_trace

MAX_CALLS = 64
WAITING_PER_CALL = 4

McpRequest = ServerRequestContext[Any]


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
        self.middleware[:] = [_let_go_of_result]  # in place of the SDK's tracing: a call has one span, the toolbox's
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

    def is_plain(self, message: Any) -> bool:
        """Whether a JSON-RPC message is a well-formed call that will send neither progress nor a question."""
        match message:
            case {"jsonrpc": "2.0", "id": int() | str(), "method": "tools/call", "params": {"name": str(name), **rest}}:
                meta, arguments = rest.pop("_meta", {}), rest.pop("arguments", {})
                if rest or type(meta) is not dict or type(arguments) is not dict or "progressToken" in meta:
                    return False
                return name in self._box and not (self._finder or self._box[name].confirm)
        return False

    async def call_plainly(self, message: Json) -> Json:
        """The result for a message that `is_plain`."""
        params = message["params"]
        listed = self._box.get(params["name"])
        call = Call(name=params["name"], arguments=params.get("arguments"), id=str(message["id"]))
        return self._replies.write(await self._run(self._box, call, params.get("_meta", {})), listed)

    async def _list(self, _request: McpRequest, params: types.PaginatedRequestParams) -> Json:
        return page((self._finder.front if self._finder else self._box).tools, params.cursor)

    async def _call(self, request: McpRequest, params: types.CallToolRequestParams) -> Json | types.InputRequiredResult:
        state = exchange.state if (exchange := exchange_of(request.request)) else None
        box = self._box
        call = Call(name=params.name, arguments=params.arguments, id=str(request.request_id), state=state)
        if self._finder:
            if isinstance(routed := self._finder.route(call), Result):
                return self._replies.write(routed, None)
            box, call = routed
        tool = box.get(call.name)  # taken first, as a reload may replace it while it runs
        answer: bool | str | types.InputRequiredResult | None = None
        if tool and tool.confirm and not box.policy(tool.name).approve:
            if self._trust_client:
                answer = True
            elif checked := await in_thread(box.check, call):
                # The user is asked before the call takes one of the `max_calls` places, as the answer may be slow.
                answer = await ask(request, params, checked)
        if isinstance(answer, types.InputRequiredResult):
            return answer

        meta, headers = request.meta or {}, getattr(request.request, "headers", {})
        relay = ProgressRelay(request.session) if "progress_token" in meta else None
        try:
            approve = (lambda _: answer) if answer else None
            result = await self._run(box, call, meta if "traceparent" in meta else headers, approve, relay)
            if relay:
                await relay.flush()
        finally:
            if relay:
                relay.close()
        if result.error == "unknown_tool" and not (tool or self._finder):
            raise MCPError(types.INVALID_PARAMS, result.text)
        return self._replies.write(result, None if self._finder else tool)

    async def _run(
        self,
        box: Toolbox,
        call: Call,
        trace: Mapping[str, Any],
        approve: Approver | None = None,
        listener: Listener | None = None,
    ) -> Result:
        if len(self._calls) >= self._most_admitted:
            return failure("failed", f"The server is busy, so {call.name} did not run. Try again shortly.")
        self._calls.add(stopper := asyncio.timeout(None))
        try:
            async with stopper, self._running:
                with continue_trace(trace) if "traceparent" in trace else nullcontext():
                    return await box.acall(
                        call.name, call.arguments, call_id=call.id, state=call.state, approve=approve, listener=listener
                    )
        except TimeoutError:
            return failure("crashed", f"The server stopped. {call.name} may have done part of its work.")
        finally:
            self._calls.remove(stopper)

    async def _announce_changes(self, request: McpRequest, _params: types.NotificationParams) -> None:
        """Tell a handshake-era client of each reload. The SDK cancels this when the connection ends."""
        changed = asyncio.Event()
        unsubscribe = _Changes(self._box).subscribe(lambda _event: changed.set())
        try:
            while await changed.wait():
                changed.clear()
                await request.session.send_tool_list_changed()
        finally:
            unsubscribe()


async def _let_go_of_result(ctx: McpRequest, call_next: Any) -> Any:
    result = await call_next(ctx)
    if ctx.method in ("tools/call", "tools/list") and (exchange := exchange_of(ctx.request)):
        exchange.keep_until_sent(result)
    return result


class _Changes:
    """A toolbox's reloads as the SDK's SubscriptionBus, heard on the subscriber's event loop."""

    def __init__(self, box: Toolbox) -> None:
        self._box = box

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        loop = asyncio.get_running_loop()
        return self._box.subscribe(lambda: loop.call_soon_threadsafe(listener, ToolsListChanged()))

    async def publish(self, event: ServerEvent) -> None:
        raise TypeError("Only the toolbox publishes changes.")
