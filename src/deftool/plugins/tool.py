"""A function in a worker as a tool: what its caller does to send a call and wait for the answer."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Literal

from deftool.calls import as_text
from deftool.core import Arguments, Context, InvalidArguments, Limits, Problem, Result, Schema, Tool, explain
from deftool.plugins.calls import Event, WorkerCall, next_id, read_event
from deftool.plugins.plugin import Plugin
from deftool.plugins.state import state_as_data
from deftool.threads import take
from deftool.toolbox import trace_headers
from deftool.worker import protocol

Verb = Literal["run", "check", "lint"]


class PluginTool(Tool):
    def __init__(self, plugin: Plugin, outline: protocol.Outline) -> None:
        self.plugin, self._outline, self._version = plugin, outline, plugin.version
        self.name, self.description, self.parameters = outline["name"], outline["description"], outline["parameters"]
        self.confirm, self.hints, self.is_async = outline["confirm"], outline["hints"], outline["is_async"]
        self.path, self.line = outline["path"], outline["line"]
        self._timeout = outline["timeout"] or plugin.site.timeout

    @property
    def output_schema(self) -> Schema | None:
        return self._outline["output_schema"]

    @property
    def declared_result(self) -> Schema | None:
        return self.output_schema or self._outline["declared_result"]

    @property
    def titled_parameters(self) -> Schema:
        return self._outline["titled_parameters"] or self.parameters

    @property
    def running_source(self) -> bytes | None:
        """The file at `path` as the worker runs it, which is not the saved one after a save that broke it."""
        if not (version := self._version):
            return None
        modules = {path: source.encode("latin-1") for path, source in list(version.modules.values())}
        return version.source if self.path == str(self.plugin.target.path) else modules.get(self.path)

    def lint_plugin(self) -> list[Problem]:
        """The slips in all the tools of this one's plugin."""
        return [Problem(**each) for each in self._ask("lint", "", Context(), Limits()).value or []]

    def check(self, arguments: Arguments, limits: Limits) -> dict[str, Any] | Result:
        result = self._ask("check", arguments, Context(), limits)
        checked: dict[str, Any] = result.value
        return checked if result.ok else result

    def run(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        return self._ask("run", arguments, context, limits)

    async def arun(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        import asyncio

        loop, thread, events = asyncio.get_running_loop(), threading.get_ident(), deque[Event]()
        arrival: asyncio.Future[None] = loop.create_future()

        def wake() -> None:
            if not arrival.done():
                arrival.set_result(None)

        def deliver(event: Event) -> None:
            events.append(event)
            with suppress(RuntimeError):  # the loop has closed
                wake() if threading.get_ident() == thread else loop.call_soon_threadsafe(wake)

        if isinstance(call := self._call("run", arguments, context, limits, deliver), Result):
            return call
        try:
            self.plugin.submit(call)
            if call.worker:
                call.worker.channel.wait_on(loop)
            while True:
                await arrival
                arrival = loop.create_future()
                while events:
                    if result := read_event(events.popleft(), context, limits):
                        return result
        except BaseException:
            self.plugin.cancel(call)
            raise

    def _ask(self, verb: Verb, arguments: Arguments, context: Context, limits: Limits) -> Result:
        events: SimpleQueue[Event] = SimpleQueue()
        if isinstance(call := self._call(verb, arguments, context, limits, events.put), Result):
            return call
        try:
            self.plugin.submit(call)
            while True:
                if events.empty() and (worker := call.worker):
                    if len(worker.calls) == 1:
                        worker.channel.wait_briefly()
                    if events.empty():
                        worker.channel.supervise()
                if result := read_event(take(events) if events.empty() else events.get(), context, limits):
                    return result
        except BaseException:
            self.plugin.cancel(call)
            raise

    def _call(
        self, verb: Verb, arguments: Arguments, context: Context, limits: Limits, deliver: Callable[[Event], object]
    ) -> WorkerCall | Result:
        try:
            text = as_text(arguments, limits)
        except InvalidArguments as error:
            return explain(self.name, error, [])
        request: protocol.Run = {
            "type": verb,
            "id": next_id(),
            "name": self.name,
            "arguments": text,
            "call_id": str(context.call_id),
            "approved": self.confirm,
            "limits": (limits.argument_depth, limits.result_bytes),
        }
        if self._outline["needs_state"] and context.state is not self.plugin.site.state:
            try:
                request["state"] = state_as_data(context.state)
            except ValueError as error:
                request["state_error"] = str(error)
        if headers := trace_headers():
            request["trace"] = headers
        return WorkerCall(request, self._timeout if verb == "run" else self.plugin.site.timeout, deliver)
