"""The host's end of one worker process: requests, replies, time limits and its death."""

import contextlib
import itertools
import re
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from deftool.core import Problem, plain
from deftool.plugins.launcher import Launcher
from deftool.plugins.output import drain, log
from deftool.plugins.processes import kill_group, kill_tree

GRACE_SECONDS = 1.0  # for a cancelled call to stop, or a dismissed worker to exit, before the kill
_PIPE_BYTES = 4096  # the least that a pipe holds, on any system
_numbers = itertools.count(1)

Deliver = Callable[[tuple[str, Any]], object]


class WorkerRequest:
    """A request in flight. `deliver` gets its actions and progress, and then exactly one `done`."""

    __slots__ = ("cancelled", "connection", "deadline", "deliver", "line", "name", "number")

    def __init__(self, verb: str, name: str, body: tuple[Any, ...], deliver: Deliver) -> None:
        self.number, self.name, self.deliver, self.deadline = next(_numbers), name, deliver, 0.0
        self.line = to_json((verb, self.number, name, *body)) + b"\n"
        self.cancelled = False
        self.connection: Connection | None = None

    def cancel(self) -> None:
        self.cancelled = True
        if self.connection:
            self.connection.stop(self)

    def fail(self, error: str, text: str) -> None:
        self.deliver(("done", [f"{self.name} {text}", error, False, []]))


@dataclass(frozen=True, kw_only=True)
class Loaded:
    tools: list[dict[str, Any]]
    problems: list[Problem]
    neighbours: dict[str, int]


class Connection:
    def __init__(self, launcher: Launcher, setup: dict[str, Any], timeout: float) -> None:
        self.path, self.timeout, self.import_timeout = Path(setup["path"]), timeout, setup["import_timeout"]
        self.accepting = True
        self.answered = False  # whether any call has come back
        self.crashed_at: float | None = None
        self._launcher, self._process = launcher, launcher.start()
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._pending: dict[int, WorkerRequest] = {}
        self._loaded: Loaded | None = None
        self._has_loaded, self._ended, self._changed = threading.Event(), threading.Event(), threading.Event()
        self._deadline = time.monotonic() + self.import_timeout + 5  # the worker normally ends itself first
        self._kill_reason = ""  # why we killed the worker, if we did
        self._tail = bytearray()
        self._draining = _thread(drain, self._process.output, self.path.name, self._tail)
        _thread(self._read, to_json(setup) + b"\n")
        _thread(self._watch)

    def wait_loaded(self) -> Loaded:
        self._has_loaded.wait()
        assert self._loaded
        return self._loaded

    def would_block(self, request: WorkerRequest) -> bool:
        """Whether sending could fill the pipe. A worker that is stuck in C code reads nothing."""
        waiting = sum(len(each.line) for each in list(self._pending.values()))
        return waiting + len(request.line) > _PIPE_BYTES

    def send(self, request: WorkerRequest) -> bool:
        """False if the worker has gone, in which case it has not seen the request."""
        with self._lock:
            if not (self.accepting and self._loaded):
                return False
            request.connection, request.deadline = self, time.monotonic() + self.timeout
            if request.cancelled:
                return True
            self._pending[request.number] = request
        if self._write(request.line):
            return True
        with self._lock:
            self.accepting = False
            return self._pending.pop(request.number, None) is None

    def stop(self, request: WorkerRequest) -> None:
        """Ask a call to stop, and kill the worker if it does not."""
        with self._lock:
            if request.number in self._pending:
                request.deadline = time.monotonic() + GRACE_SECONDS
                self._changed.set()
                _thread(self._write, to_json(("stop", request.number)) + b"\n")

    def retire(self, *, at_once: bool = False) -> None:
        """Take no more requests, and end the worker once those that it has are answered."""
        with self._lock:
            self.accepting = False
            busy = self._pending or not self._loaded
        if busy and at_once:
            self._kill("was closed")
        elif not busy:
            self._dismiss()

    def wait_ended(self) -> None:
        self._ended.wait()

    @property
    def ended(self) -> bool:
        return self._ended.is_set()

    def _write(self, line: bytes) -> bool:
        try:
            with self._writing:
                self._process.requests.write(line)
                self._process.requests.flush()
        except (OSError, ValueError):
            return False
        return True

    def _dismiss(self) -> None:
        """Closing its input lets the worker exit normally, with files flushed and atexit run."""
        self._kill_reason = self._kill_reason or "was closed"
        self._deadline = time.monotonic() + GRACE_SECONDS
        self._changed.set()
        with self._writing, contextlib.suppress(OSError):
            self._process.requests.close()

    def _kill(self, reason: str) -> None:
        with self._lock:
            self.accepting = False
            self._kill_reason = self._kill_reason or reason
            if not self._ended.is_set():
                kill_tree(self._process.pid)

    def _watch(self) -> None:
        """Enforce every deadline. A new call's is later than any sleep begun before it, so calls never wake this."""
        while not self._ended.is_set():
            requests = list(self._pending.values())
            first, now = min(requests, key=lambda request: request.deadline, default=None), time.monotonic()
            if first and first.deadline <= now:
                return self._kill(f"was stopped because a call of {first.name} would not end")
            if self._deadline <= now:
                return self._kill("hung")
            next_deadline = min(first.deadline if first else now + self.timeout, self._deadline)
            self._changed.wait(min(next_deadline - now, threading.TIMEOUT_MAX))
            self._changed.clear()
        return None

    def _read(self, setup: bytes) -> None:
        self._write(setup)
        try:
            with self._process.replies as replies, contextlib.suppress(ValueError):  # a line cut short by a kill
                for line in replies:
                    self._receive(*from_json(line))
        finally:
            self._handle_exit()

    def _receive(self, verb: str, number: int, body: Any) -> None:
        if verb == "done":
            with self._lock:
                request, self.answered = self._pending.pop(number, None), True
                last = not (self.accepting or self._pending)
            if request:
                request.deliver((verb, body))
            if last:
                self._dismiss()
        elif verb == "log":
            log.warning("%s: %s", self.path.name, plain(body))
        elif verb == "loaded":
            self._deadline = float("inf")
            self._loaded = Loaded(**body | {"problems": [Problem(**each) for each in body["problems"]]})
            self._has_loaded.set()
            self._changed.set()
        elif request := self._pending.get(number):
            request.deliver((verb, body))

    def _handle_exit(self) -> None:
        with self._lock:
            self.accepting = False
            self.crashed_at = None if self._kill_reason else time.monotonic()
            caught, self._pending = list(self._pending.values()), {}
        (kill_group if self._kill_reason else kill_tree)(self._process.pid)
        cause = _cause(self._launcher.reap(self._process.pid))
        with self._writing, contextlib.suppress(OSError):
            self._process.requests.close()
        self._draining.join(0.2)
        self._loaded = self._loaded or Loaded(tools=[], problems=[self._import_problem(cause)], neighbours={})
        for event in (self._has_loaded, self._ended, self._changed):
            event.set()
        fate = f"{self._kill_reason or cause}. The call may have done part of its work, and was not run again."
        for request in caught:
            if self._kill_reason and request.deadline <= time.monotonic():
                request.fail("timeout", f"was stopped: it ran past its limit of {self.timeout:g} seconds.")
            else:
                request.fail("crashed", f"did not finish: its plugin {fate}")
        if self.crashed_at and self._loaded.tools:
            log.warning("%s:%d: the plugin %s", self.path, self._last_line(), cause)

    def _import_problem(self, cause: str) -> Problem:
        hung = self._kill_reason == "hung" or b"Timeout (" in self._tail
        what = f"did not finish in {self.import_timeout:g} seconds" if hung else cause
        message = f"importing this file {what}. Move slow or risky work into the function that needs it."
        code = "import-timeout" if hung else "import-crash"
        return Problem(path=str(self.path), line=self._last_line(), code=code, message=message)

    def _last_line(self) -> int:
        """Where the plugin's code was, if the worker left a traceback."""
        dump = bytes(self._tail).rpartition(b"Current thread 0x")[2].decode(errors="replace")
        found = re.search(rf'{re.escape(self.path.name)}", line (\d+) in', dump)
        return int(found[1]) if found else 1


def _cause(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}" if status else "exited"
    return f"crashed ({signal.strsignal(-status)})"


def _thread(target: Callable[..., object], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, name="deftool-worker", daemon=True)
    thread.start()
    return thread
