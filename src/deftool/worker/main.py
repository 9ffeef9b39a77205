"""A worker: imports one plugin, then answers the host's requests."""

import contextvars
import dataclasses
import faulthandler
import gc
import json
import logging
import signal
import socket
import sys
import threading
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NoReturn

from deftool.calls import FunctionTool, LocalTool
from deftool.core import Limits, Listener, Result, Tool, ToolError, failure, success
from deftool.threads import after_fork
from deftool.toolbox import Toolbox
from deftool.worker import exiting, protocol
from deftool.worker.handover import take_socket
from deftool.worker.importing import import_plugin
from deftool.worker.job import Job
from deftool.worker.lint import lint_source, lint_tool
from deftool.worker.patches import patch_standard_library, real_sleep, reclaim_stdout
from deftool.worker.processes import tie_children
from deftool.worker.scheduler import Scheduler
from deftool.worker.sqlite import has_bound_connection, is_in_a_global


def main() -> None:
    tie_children()
    _Service(take_socket()).serve()


class _InnerBox(Toolbox):
    traced = False


class _Service(logging.Handler):
    """It also handles deftool's log, which it passes on to the host."""

    def __init__(self, host: socket.socket) -> None:
        super().__init__()
        self._host, self._requests, self._sending = host, host.makefile("rb"), threading.Lock()
        self._scheduler = Scheduler(self._read)
        self._box_for = lru_cache(maxsize=16)(self._box)
        self._serial: set[str] = set()
        logger = logging.getLogger("deftool")
        logger.addHandler(self)
        logger.propagate = False

    def serve(self) -> None:
        self._setup: protocol.Setup = protocol.decode(self._requests.readline()) or sys.exit()
        patch_standard_library(self._setup["plugin"][0])
        exiting.prepare_exit()
        faulthandler.dump_traceback_later(self._setup["import_timeout"], exit=True, file=2)
        gc.disable()  # importing makes many objects and frees few, so collecting would double its time
        self._module, self._tools, problems = import_plugin(self._setup, self._note_import)
        has_policy = bool(self._tools.inner)  # a toolbox's own middleware and approver see the state too
        outlines = [self._outline(tool, has_policy) for tool in self._tools]
        faulthandler.cancel_dump_traceback_later()
        gc.enable()
        reclaim_stdout()
        self._variables = contextvars.copy_context()  # such as the precision that the plugin has set for decimals
        self._needs_main = has_bound_connection()
        self._handle_signals()
        self._tell({"type": "loaded", "tools": outlines, "problems": list(map(dataclasses.asdict, problems))})
        self._scheduler.serve()

    def emit(self, record: logging.LogRecord) -> None:
        self._tell({"type": "log", "text": self.format(record)})

    def _outline(self, tool: Tool, has_policy: bool) -> protocol.Outline:
        """The worker and its host take over a tool's `serial` and `timeout`, as they can enforce them."""
        timeout = None
        if isinstance(tool, LocalTool):
            if tool.serial:
                self._serial.add(tool.name)
            timeout, tool.timeout, tool.serial = tool.timeout, None, False
        return {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "titled_parameters": None if (titled := tool.titled_parameters) is tool.parameters else titled,
            "output_schema": (output := tool.output_schema),
            "declared_result": None if output or isinstance(tool, FunctionTool) else tool.declared_result,
            "confirm": tool.confirm,
            "hints": dict(tool.hints),
            "path": tool.path,
            "line": tool.line,
            "is_async": tool.is_async,
            "timeout": timeout,
            "needs_state": has_policy or not isinstance(tool, FunctionTool) or tool.needs_context,
        }

    def _read(self) -> bool:
        try:
            line = self._requests.readline()
        except OSError:
            line = b""
        if not line:
            exiting.abandon(self._scheduler)
            return False
        message: protocol.ToWorker | None = protocol.decode(line)
        if message is None:
            pass
        elif message["type"] == "stop":
            self._tell({"type": "stopping", "id": message["id"]})
            self._scheduler.stop(message["id"])
        elif message["type"] == "retire":
            exiting.retire(self._scheduler)
        else:
            self._scheduler.submit(self._job(message))
        return True

    def _job(self, request: protocol.Run) -> Job:
        name, arguments = request["name"], request["arguments"]
        job = partial(Job, request, self._send, self._variables)
        if request["type"] == "lint":
            return job(self._lint)
        if name not in self._tools or ((tool := self._tools[name]).confirm and not request["approved"]):
            text = f"{name} was not run: its plugin has changed since the tools were listed."
            return job(lambda _: failure("unknown_tool", text))
        if request["type"] == "check":
            return job(lambda _: _as_result(tool.check(arguments, _limits(*request["limits"]))))
        box = self._box_for(*request["limits"])
        state = _Unsendable(request["state_error"]) if "state_error" in request else request.get("state")
        call = partial(box.acall if tool.is_async else box.call, name, arguments, state=state)
        return job(
            lambda listener: call(call_id=request["call_id"], listener=listener),
            is_async=tool.is_async,
            serial=name in self._serial,
            needs_main=self._needs_main or is_in_a_global(self._module),
        )

    def _box(self, depth: int, result_bytes: int) -> Toolbox:
        """The host has asked for approval. A toolbox of the plugin's own may still have an approver that refuses."""
        limits = _limits(depth, result_bytes)
        return _InnerBox([self._tools], approve=lambda _: True, state=self._setup["state"], limits=limits)

    def _lint(self, _listener: Listener) -> Result:
        path, source = self._setup["plugin"]
        problems = [problem for tool in self._tools if isinstance(tool, FunctionTool) for problem in lint_tool(tool)]
        return _as_result(list(map(dataclasses.asdict, problems + lint_source(Path(path), source.encode("latin-1")))))

    def _note_import(self, name: str, source: protocol.Source) -> None:
        self._tell({"type": "imported", "name": name, "source": source})

    def _tell(self, message: protocol.ToHost) -> None:
        self._send(protocol.encode(message))

    def _send(self, line: bytes) -> None:
        with self._sending, suppress(OSError):  # the host has gone, which the reader will see too
            try:
                self._host.sendall(line)
            except KeyboardInterrupt:  # half a line must not swallow another call's reply
                self._host.sendall(b"\n")
                raise

    def _handle_signals(self) -> None:
        if sys.platform == "win32":
            return
        # C code such as a regular expression's holds every thread up, but runs signal handlers. This one lets the
        # reader in, and is where an interruption then arrives.
        signal.signal(signal.SIGUSR1, lambda *_: real_sleep(0.02))
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            if (usual := signal.getsignal(number)) in (signal.SIG_DFL, signal.default_int_handler):
                signal.signal(number, self._stop_reading)
                after_fork(partial(signal.signal, number, usual))

    def _stop_reading(self, *_: object) -> None:
        with suppress(OSError):
            self._host.shutdown(socket.SHUT_RD)


class _Unsendable:
    """Stands for a state that is not JSON data. Only a tool that looks into it fails."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def _fail(self, *_: object) -> NoReturn:
        raise ToolError(f"This tool runs in a worker, so its state has to be JSON data: {self._reason}")

    __getattr__ = __getitem__ = __iter__ = __bool__ = __str__ = __contains__ = _fail


def _limits(depth: int, result_bytes: int) -> Limits:
    """The host has checked the arguments' size, and cuts the text itself once it has read the value."""
    return Limits(
        argument_bytes=sys.maxsize, argument_depth=depth, text_characters=sys.maxsize, result_bytes=result_bytes
    )


def _as_result(value: Any) -> Result:
    return value if isinstance(value, Result) else success(json.dumps(value), value, [])
