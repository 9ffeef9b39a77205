"""One worker process as its host sees it: the calls that are in it, their time limits, and its end."""

import enum
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from deftool.core import STOP_SECONDS, UNWIND_SECONDS, Problem, Result, failure, timed_out
from deftool.plugins.calls import CallState, WorkerCall
from deftool.plugins.channel import Channel
from deftool.plugins.launcher import Launcher
from deftool.plugins.output import Output, log
from deftool.plugins.supervisor import Supervisor
from deftool.threads import start_thread
from deftool.worker import kill_family, kill_group, protocol

CLOSE_SECONDS = 2.0  # for running calls to finish when their toolbox is closed
_STOP_STEPS = (0.1, STOP_SECONDS, 1.0, UNWIND_SECONDS)  # when a stopping call is looked at again


class WorkerState(enum.Enum):
    IMPORTING = "running the plugin's file"
    SERVING = "taking calls"
    RETIRING = "finishing its running calls, and then saving and exiting"
    EXITING = "gone or killed, with its exit status not yet known"
    ENDED = "gone, and each of its calls answered or handed back"


class Worker:
    """All but the constructor needs `lock`. `on_change` is called whenever a call leaves or the state changes."""

    def __init__(
        self,
        launcher: Launcher,
        supervisor: Supervisor,
        setup: protocol.Setup,
        lock: threading.Condition,
        on_change: Callable[[], None],
        on_import: Callable[[str, protocol.Source], None],
    ) -> None:
        self.state = WorkerState.IMPORTING
        self.tools: list[protocol.Outline] = []
        self.problems: list[Problem] = []
        self.calls: dict[int, WorkerCall] = {}
        self.stuck: set[int] = set()
        self.unstarted: list[WorkerCall] = []  # what it hands back when it has ended
        self.has_answered = False
        self.crashed_at: float | None = None
        self._path, self._import_timeout = Path(setup["plugin"][0]), setup["import_timeout"]
        self._launcher, self._lock, self._on_change, self._on_import = launcher, lock, on_change, on_import
        self._unheard: set[int] = set()  # the calls whose Stop it has not acknowledged
        self._ended_by = ""  # empty unless the host ended it
        self._closing_at = math.inf
        self._due = self._kill_at = time.monotonic() + self._import_timeout + 5  # it normally ends itself first
        self._pid, connection, output = launcher.start()
        self._output = Output(output, self._path, launcher.env)
        self._wake: Callable[[], None] = lambda: supervisor.wake(self)
        self.channel = Channel(connection, lock, self._receive, self._wake)
        self.channel.send(setup)
        self._wake()

    @property
    def accepts_calls(self) -> bool:
        return self.state is WorkerState.SERVING and not self._unheard

    @property
    def is_frozen(self) -> bool:
        """Whether C code has held up all of its threads for as long as a call has been stuck."""
        return not self.stuck.isdisjoint(self._unheard)

    def running(self) -> list[WorkerCall]:
        return [call for call in self.calls.values() if call.state is CallState.RUNNING]

    def send(self, call: WorkerCall) -> None:
        request, alone = call.request, not self.calls
        request.pop("report_start", None)  # it may have been sent before, to a worker that ended
        if not alone:
            request["report_start"] = True
        self.calls[request["id"]] = call
        call.worker, call.output_start = self, self._output.size
        if not (sent := self.channel.send(request)):
            self.retire(by_itself=True)
        call.state = CallState.RUNNING if sent and alone else CallState.SENT
        self._set_deadline(call, time.monotonic() + call.timeout)

    def stop(self, call: WorkerCall) -> None:
        if call.state in (CallState.SENT, CallState.RUNNING):
            call.state, call.stopped_at = CallState.STOPPING, time.monotonic()
            self._unheard.add(call.request["id"])
            self.channel.send({"type": "stop", "id": call.request["id"]})
            self.channel.supervise()
            self._set_deadline(call, call.stopped_at + _STOP_STEPS[0])
            self._review()

    def retire(self, *, by_itself: bool = False) -> None:
        """Let the running calls finish, and then the plugin save."""
        if self.state is WorkerState.IMPORTING:
            self._kill("was closed")
        elif self.state is WorkerState.SERVING:
            self.state, self._ended_by = WorkerState.RETIRING, "" if by_itself else "was closed"
            self.channel.send({"type": "retire"})
            self.channel.supervise()
            self._arm_kill()

    def close(self) -> None:
        self._closing_at = min(self._closing_at, time.monotonic() + CLOSE_SECONDS)
        for call in self.running():
            self._set_deadline(call, call.deadline)
        self.retire()

    def forked(self) -> None:
        self.channel.forked()
        self._output.forked()

    def tend(self) -> tuple[int, float]:
        with self._lock:
            self.channel.pump()  # first, so that a call which has ended is never taken to be late
            if (now := time.monotonic()) >= self._due and self.channel.is_open:
                self._enforce_deadlines(now)
            events, until = self.channel.events(now)
            return events, min(until, self._due) if self.channel.is_open else math.inf

    def _set_deadline(self, call: WorkerCall, deadline: float) -> None:
        call.deadline = min(deadline, self._closing_at) if call.state is CallState.RUNNING else deadline
        self._expect(call.deadline)

    def _expect(self, deadline: float) -> None:
        """A new call's deadline is seldom the first, so calls seldom wake the supervisor."""
        if deadline < self._due:
            self._due = deadline
            self._wake()

    def _enforce_deadlines(self, now: float) -> None:
        is_busy = any(call.state is not CallState.SENT for call in self.calls.values())
        for call in [call for call in self.calls.values() if call.deadline <= now]:
            if call.state is CallState.STOPPING:
                self._press(call, now)
            elif call.state is CallState.SENT and (is_busy or now < self.channel.heard_at + call.timeout):
                call.deadline = now + call.timeout  # it is only waiting for its turn
            else:
                call.cause = "closed" if now >= self._closing_at else "timeout"
                self.stop(call)
        if self._kill_at <= now:
            self._kill("hung" if self.state is WorkerState.IMPORTING else "was closed")
        self._due = min([self._kill_at, *(call.deadline for call in self.calls.values())])

    def _press(self, call: WorkerCall, now: float) -> None:
        """The next step for a call that has been told to stop."""
        if self._unheard and sys.platform != "win32":  # C code that holds up every thread may still heed a signal
            with suppress(OSError):
                os.kill(self._pid, signal.SIGUSR1)
        if call.cause == "timeout" and now >= call.stopped_at + STOP_SECONDS:
            call.answer(timed_out(call.request["name"], call.timeout, stopped=False))
        call.deadline = next((at for step in _STOP_STEPS if (at := call.stopped_at + step) > now), math.inf)
        if call.deadline == math.inf:
            call.state = CallState.STUCK
            self.stuck.add(call.request["id"])
            self._review()

    def _review(self) -> None:
        if self.state is WorkerState.RETIRING:
            self._arm_kill()
        self._on_change()

    def _arm_kill(self) -> None:
        """A retiring worker's time to exit begins when it has no healthy call left."""
        seconds = 0 if self.is_frozen else protocol.EXIT_SECONDS
        self._kill_at = math.inf if self.running() else min(self._kill_at, time.monotonic() + seconds)
        self._expect(self._kill_at)

    def _kill(self, reason: str) -> None:
        self.state, self._ended_by, self._kill_at = WorkerState.EXITING, self._ended_by or reason, math.inf
        kill_family(self._pid)
        self.channel.supervise()

    def _receive(self, message: protocol.ToHost | None) -> None:
        if message is None:
            self.state = WorkerState.EXITING
            try:
                start_thread("reaper", self._reap)
            except RuntimeError:  # there is no room for one, or this is `atexit` under Python 3.12.0 to 3.12.2
                self._reap()
        elif message["type"] == "done":
            self._finish(message)
        elif message["type"] == "log":
            log.warning("%s: %s", self._path.name, message["text"])
        elif message["type"] == "imported":
            self._on_import(message["name"], message["source"])
        elif message["type"] == "loaded":
            if self.state is WorkerState.IMPORTING:
                self.tools, self.problems = message["tools"], [Problem(**each) for each in message["problems"]]
                self.state, self._kill_at = WorkerState.SERVING, math.inf
                self._on_change()
        elif message["type"] == "stopping":
            self._unheard.discard(message["id"])
            self._on_change()
        elif (call := self.calls.get(message["id"])) is None:
            pass
        elif message["type"] == "action" or message["type"] == "progress":
            if call.deliver:
                call.deliver(message)
        elif call.state is CallState.SENT:
            call.state, call.output_start = CallState.RUNNING, self._output.size
            self._set_deadline(call, time.monotonic() + call.timeout)
            self._review()

    def _finish(self, done: protocol.Finished) -> None:
        if call := self.calls.pop(done["id"], None):
            call.state, self.has_answered = CallState.ENDED, True
            self.stuck.discard(done["id"])
            self._unheard.discard(done["id"])
            # A call that was told to stop may still have finished, and then its result is the truth.
            if call.cause and "error" in done:
                call.answer(replace(self._unfinished(call, "was closed"), printed=done.get("printed", "")))
            call.answer(done)
            self._review()

    def _unfinished(self, call: WorkerCall, fate: str) -> Result:
        name = call.request["name"]
        if call.cause == "timeout":
            return timed_out(name, call.timeout, stopped=True)
        warning = "The call may have done part of its work, and was not run again."
        return failure("crashed", f"{name} did not finish: its plugin {fate}. {warning}")

    def _reap(self) -> None:
        if self._ended_by and sys.platform != "win32":
            kill_group(self._pid)  # quicker than looking for its children
        else:
            kill_family(self._pid)
        cause = _cause(self._launcher.reap(self._pid))
        self._output.wait(0.2)
        with self._lock:
            self.crashed_at = None if self._ended_by else time.monotonic()
            if not (self.tools or self.problems):
                self.problems = [self._import_problem(cause)]
            elif self.crashed_at:
                log.warning("%s:%d: the plugin %s", self._path, self._output.last_line(), cause)
            for call in self.calls.values():
                if call.state is CallState.SENT:
                    call.state, call.worker = CallState.QUEUED, None
                    self.unstarted.append(call)
                else:
                    call.state = CallState.ENDED
                    printed, traceback = self._output.since(call.output_start)
                    result = self._unfinished(call, self._ended_by or cause)
                    call.answer(replace(result, printed=printed, traceback=traceback))
            self.state, self.calls, self.stuck = WorkerState.ENDED, {}, set()
            self._on_change()

    def _import_problem(self, cause: str) -> Problem:
        hung = self._ended_by == "hung" or self._output.shows_timeout()
        what = f"did not finish in {self._import_timeout:g} seconds" if hung else cause
        message = f"importing this file {what}. Move slow or risky work into the function that needs it."
        code = "import-timeout" if hung else "import-crash"
        return Problem(path=str(self._path), line=self._output.last_line(), code=code, message=message)


def _cause(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}" if status else "exited"
    return f"crashed ({signal.strsignal(-status)})"
