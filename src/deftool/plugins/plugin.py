"""One plugin file as its host sees it: a worker that comes back after a crash, and tools that run there."""

import base64
import contextlib
import json
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from deftool.calls import as_text
from deftool.core import (
    Arguments,
    Context,
    Image,
    InvalidArguments,
    Limits,
    Problem,
    Result,
    Schema,
    Tool,
    explain,
    fit,
)
from deftool.plugins.connection import Connection, Deliver, WorkerRequest

FREE_CRASHES = 3
LONGEST_BACKOFF_SECONDS = 30


class Plugin:
    """`connect` starts a worker on the given source."""

    def __init__(self, path: Path, connect: Callable[[bytes], Connection]) -> None:
        self.path = path
        self.tools: list[PluginTool] = []
        self.problems: list[Problem] = []
        self.neighbours: dict[str, int] = {}
        self._connect = connect
        self._lock = threading.Lock()
        self._source: bytes | None = None  # of the last good version, which is also what a restart runs
        self._connection: Connection | None = None
        self._crashes = 0

    def adopt(self, source: bytes, connection: Connection) -> None:
        """Switch to a freshly loaded version, unless its errors would cost tools that work now."""
        loaded = connection.wait_loaded()
        self.problems = loaded.problems
        lost = {tool.name for tool in self.tools} - {tool["name"] for tool in loaded.tools}
        if lost and any(problem.code != "no-tools" for problem in loaded.problems):
            connection.retire()
            return
        self.tools, self.neighbours = [PluginTool(self, outline) for outline in loaded.tools], loaded.neighbours
        self._switch(source, connection)
        if not self.tools:
            self.retire()

    def retire(self) -> None:
        self._switch(None, None)

    def _switch(self, source: bytes | None, connection: Connection | None) -> None:
        with self._lock:
            old, self._source, self._connection, self._crashes = self._connection, source, connection, 0
        if old:
            old.retire()

    def lint(self) -> list[Problem]:
        result = self.ask(lambda deliver: WorkerRequest("lint", self.path.name, (), deliver), Context(), Limits())
        return [Problem(**each) for each in result.value or []]

    def ask(self, make: Callable[[Deliver], WorkerRequest], context: Context, limits: Limits) -> Result:
        inbox: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        request = make(inbox.put)
        try:
            self._send(request)
            while not (result := _take(inbox.get(), context, limits)):
                pass
            return result
        except KeyboardInterrupt:
            request.cancel()
            raise

    async def aask(self, make: Callable[[Deliver], WorkerRequest], context: Context, limits: Limits) -> Result:
        import asyncio

        from deftool.threads import in_thread

        inbox, loop = asyncio.Queue[tuple[str, Any]](), asyncio.get_running_loop()

        def deliver(message: tuple[str, Any]) -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(inbox.put_nowait, message)

        request, connection = make(deliver), self._connection
        try:
            if not connection or connection.would_block(request) or not connection.send(request):
                await in_thread(self._send, request)
            while not (result := _take(await inbox.get(), context, limits)):
                pass
            return result
        except BaseException:
            request.cancel()
            raise

    def _send(self, request: WorkerRequest) -> None:
        connection = self._connection
        while not (connection and connection.send(request)):
            revived = self._revive(connection)
            if isinstance(revived, str):
                request.fail("crashed", f"was not run: its plugin {revived}")
                return
            connection = revived

    def _revive(self, dead: Connection | None) -> Connection | str:
        """A worker in place of the dead one, or the reason that there is none."""
        with self._lock:
            if self._source is None or self._connection is None:
                return "has been closed or removed."
            if self._connection is not dead or dead.accepting:  # another caller has just seen to it
                return self._connection
            dead.wait_ended()
            crashes = 0 if dead.crashed_at is None else 1 if dead.answered else self._crashes + 1
            if dead.crashed_at and crashes >= FREE_CRASHES:
                backoff = min(0.1 * 2 ** (crashes - FREE_CRASHES), LONGEST_BACKOFF_SECONDS)
                if (wait := dead.crashed_at + backoff - time.monotonic()) > 1:
                    return f"keeps crashing. It can be tried again in {wait:.0f} seconds."
                time.sleep(max(wait, 0))
            try:
                self._connection, self._crashes = self._connect(self._source), crashes
            except OSError as error:
                return f"could not be started ({error})."
            loaded = self._connection.wait_loaded()
            if not loaded.tools:
                self._connection.retire()
                return f"could not be started again: {'; '.join(map(str, loaded.problems))}"
            return self._connection


class PluginTool(Tool):
    """Stands in for a function in a worker."""

    def __init__(self, plugin: Plugin, outline: dict[str, Any]) -> None:
        self.plugin = plugin
        self._output_schema: Schema | None = outline.pop("output_schema")
        vars(self).update(outline)

    @property
    def output_schema(self) -> Schema | None:
        return self._output_schema

    def check(self, arguments: Arguments, limits: Limits) -> dict[str, Any] | Result:
        result = self.run(arguments, Context(), limits, "check")
        checked: dict[str, Any] = result.value
        return checked if result.ok else result

    def run(self, arguments: Arguments, context: Context, limits: Limits, verb: str = "run") -> Result:
        try:
            return self.plugin.ask(self._request(verb, arguments, context, limits), context, limits)
        except InvalidArguments as error:
            return explain(self.name, error, [])

    async def arun(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        try:
            return await self.plugin.aask(self._request("run", arguments, context, limits), context, limits)
        except InvalidArguments as error:
            return explain(self.name, error, [])

    def _request(
        self, verb: str, arguments: Arguments, context: Context, limits: Limits
    ) -> Callable[[Deliver], WorkerRequest]:
        call_id = str(context.call_id).encode(errors="replace")
        body = (self.confirm, as_text(arguments, limits), call_id, (limits.argument_depth, limits.result_bytes))
        return lambda deliver: WorkerRequest(verb, self.name, body, deliver)


def _take(message: tuple[str, Any], context: Context, limits: Limits) -> Result | None:
    """Pass on an action or progress, or build the final Result."""
    verb, body = message
    if verb != "done":
        getattr(context, verb)(*body)
        return None
    text, error, is_json, encoded = body
    value = None if error else text
    if is_json:
        with contextlib.suppress(ValueError):  # Python refuses to read an integer of thousands of digits
            value = json.loads(text)
    images = tuple(Image(media_type=kind, data=base64.b64decode(data)) for kind, data in encoded)
    return Result(text=fit(text, limits), value=value, error=error, actions=context.actions, images=images)
