"""A worker: imports one plugin, then answers the host's requests.

Each message is a line of JSON. The host first sends the plugin's source, and then `[verb, id, ...]` with the verb
`run`, `check`, `lint` or `stop`. The worker sends `[verb, id, body]` with the verb `loaded`, `action`, `progress`,
`log` or `done`.
"""

import base64
import enum
import faulthandler
import functools
import gc
import inspect
import logging
import os
import sys
import threading
import time
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from pydantic_core import from_json, to_json

from deftool.calls import FunctionTool
from deftool.core import Action, Context, Limits, Progress, Result, failure
from deftool.plugins.lint import lint_source, lint_tool
from deftool.plugins.worker.importing import import_tools, neighbours
from deftool.plugins.worker.printing import Printer, take_streams
from deftool.plugins.worker.runner import Runner

_UNTHROTTLED_PROGRESS = 1_000


def warm_up() -> None:
    """Load and build what every plugin needs, so that forked workers share it."""

    def sample(text: str, count: int, flag: bool | None) -> list[str]:
        return [text]

    tool = FunctionTool(sample)
    assert tool.output_schema


def main() -> None:
    _Worker().serve()


class _Worker(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.requests, self.replies = take_streams()
        self.sending = threading.Lock()
        self.module = ModuleType("plugin")
        self.runner = Runner(self.holds_sqlite)
        logger = logging.getLogger("deftool")
        logger.addHandler(self)
        logger.propagate = False

    def serve(self) -> None:
        setup = from_json(self.requests.readline() or sys.exit())
        self.path, self.source, self.state = Path(setup["path"]), setup["source"].encode("latin-1"), setup["state"]
        sys.path += [entry for entry in setup["sys_path"] if entry not in sys.path]
        _trace_crashes()
        faulthandler.dump_traceback_later(setup["import_timeout"], exit=True, file=2)
        gc.disable()  # importing makes many objects and frees few, so collecting would double its time
        tools, problems = import_tools(self.path, self.source, self.module, setup["all"])
        loaded = {"tools": list(map(_outline, tools)), "problems": problems, "neighbours": neighbours(self.path)}
        faulthandler.cancel_dump_traceback_later()
        gc.enable()
        self.tools = {tool.name: tool for tool in reversed(tools)}
        self.send("loaded", 0, loaded)
        threading.Thread(target=self.read, daemon=True).start()
        self.runner.serve()

    def read(self) -> None:
        for line in self.requests:
            verb, number, *body = from_json(line)
            if verb == "stop":
                self.runner.stop(number)
            else:
                work = self.lint if verb == "lint" else functools.partial(self.answer, verb, number, *body)
                self.runner.submit(number, work, functools.partial(self.finish, number))
        self.runner.end()

    def holds_sqlite(self) -> bool:
        """A connection in a global works only on the thread that opened it, so such a plugin's calls take turns."""
        sqlite = sys.modules.get("sqlite3")
        kinds = (sqlite.Connection, sqlite.Cursor) if sqlite and hasattr(sqlite, "Cursor") else ()
        return bool(kinds) and any(type(value) in kinds for value in list(vars(self.module).values()))

    def answer(
        self, verb: str, number: int, name: str, confirm: bool, text: str, call_id: str, bounds: list[int]
    ) -> Result:
        tool, limits = self.tools.get(name), _limits(*bounds)
        if tool is None or tool.confirm > confirm:
            return failure("unknown_tool", f"{name} was not run: its plugin has changed since the tools were listed.")
        if verb == "check":
            checked = tool.check(text, limits)
            return checked if isinstance(checked, Result) else _as_result(checked)
        context = Context(call_id, self.state, _Relay(self, number))
        with Printer(context):
            if self.holds_sqlite() and inspect.iscoroutinefunction(tool.function):
                return self.runner.run_here(tool.arun(text, context, limits))
            return tool.run(text, context, limits)

    def lint(self) -> Result:
        problems = [problem for tool in self.tools.values() for problem in lint_tool(tool)]
        return _as_result(problems + lint_source(self.path, self.source))

    def finish(self, number: int, result: Result | None) -> None:
        result = result or failure("failed", "The tool was interrupted.")
        value, text = result.value, result.text
        is_text = isinstance(value, str | bytes | bytearray) and not isinstance(value, enum.Enum)
        is_json = result.ok and not is_text and not text.startswith("[image ")
        images = [[image.media_type, base64.b64encode(image.data)] for image in result.images]
        self.send(
            "done", number, [value if type(value) is str and not value.strip() else text, result.error, is_json, images]
        )

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", 0, self.format(record))

    def send(self, verb: str, number: int, body: Any) -> None:
        line = to_json((verb, number, body)) + b"\n"
        with self.sending:
            try:
                self.replies.write(line)
                self.replies.flush()
            except OSError:  # the host has gone
                os._exit(1)


class _Relay:
    """Sends one call's actions and progress to the host. A flood of progress is thinned to twenty a second."""

    def __init__(self, worker: _Worker, number: int) -> None:
        self.worker, self.number, self.count, self.last = worker, number, 0, 0.0

    def __call__(self, event: Action | Progress) -> None:
        if isinstance(event, Action):
            self.worker.send("action", self.number, [event.text.encode(errors="replace")])
            return
        self.count += 1
        if self.count <= _UNTHROTTLED_PROGRESS or time.monotonic() - self.last > 0.05:
            self.last = time.monotonic()
            self.worker.send("progress", self.number, [event.done, event.total, event.message.encode(errors="replace")])


def _trace_crashes() -> None:
    """Leave a traceback on the way out, even from C code, so that the host can name the line."""
    faulthandler.enable(2)
    worker, exit_now = os.getpid(), os._exit

    def traced_exit(status: int) -> NoReturn:
        if os.getpid() == worker:
            faulthandler.dump_traceback(2)
        exit_now(status)

    os._exit = traced_exit


@functools.lru_cache(maxsize=16)
def _limits(depth: int, result_bytes: int) -> Limits:
    """The host has checked the arguments' size, and cuts the text itself once it has read the value."""
    return Limits(
        argument_bytes=sys.maxsize, argument_depth=depth, text_characters=sys.maxsize, result_bytes=result_bytes
    )


def _as_result(value: Any) -> Result:
    return Result(text=to_json(value).decode(), actions=[])


def _outline(tool: FunctionTool) -> dict[str, Any]:
    fields = ("name", "description", "parameters", "confirm", "hints", "path", "line", "output_schema")
    return {field: getattr(tool, field) for field in fields}
