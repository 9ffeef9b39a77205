"""One plugin across restarts and reloads.

It has one worker at a time, and the old one has saved and exited before the new one imports anything. Calls that
come in between wait in a queue. A thread of the plugin's own makes each change, step by step.
"""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from deftool.core import Problem, describe, failure
from deftool.plugins.calls import CallState, WorkerCall
from deftool.plugins.environments import python_for
from deftool.plugins.output import log
from deftool.plugins.process import Worker, WorkerState
from deftool.plugins.site import Site
from deftool.plugins.targets import Target
from deftool.threads import LONGEST_WAIT, start_thread
from deftool.worker import parse, protocol

FREE_CRASHES = 3
LONGEST_BACKOFF_SECONDS = 30
FIRST_PATIENCE_SECONDS = 0.5


@dataclass(frozen=True, kw_only=True, eq=False)
class Version:
    """A plugin as it was saved at one moment. Its source is None if the file has gone."""

    source: bytes | None
    python: str = ""
    modules: dict[str, protocol.Source] = field(default_factory=dict)  # filled as its worker imports them


class Plugin:
    """`on_change` is called, on any thread, when `outlines` or `problems` have changed."""

    def __init__(self, target: Target, site: Site, on_change: Callable[[], None]) -> None:
        self.target, self.site, self._on_change = target, site, on_change
        self.outlines: list[protocol.Outline] = []
        self.problems: list[Problem] = []
        self.version: Version | None = None  # the last good one, which is also what a restart runs
        self.tried: dict[Path, bytes | None] = {}  # the project's files that it uses, as they were last tried
        self._closed = False
        self._wanted: Version | None = None
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.Condition()
        self._queue: deque[WorkerCall] = deque()
        self._worker: Worker | None = None
        self._frozen: list[Worker] = []  # earlier workers that can neither be told to stop nor be killed yet
        self._changing = self._holding = False
        self._crashes = 0

    def submit(self, call: WorkerCall) -> None:
        with self._lock:
            self._queue.append(call)
            self._advance()

    def cancel(self, call: WorkerCall) -> None:
        with self._lock:
            call.deliver, call.cause = None, call.cause or "cancelled"
            if call.worker:
                call.worker.stop(call)
            else:
                call.state = CallState.ENDED

    def update(self, source: bytes | None) -> None:
        """Begin to load a new version. It overtakes one that is still being imported."""
        with self._lock:
            self._wanted = Version(source=source)
            if self._worker and self._worker.state is WorkerState.IMPORTING:
                self._worker.retire()
            self._advance()

    def wait_settled(self) -> None:
        self._wait(lambda: self._closed or not self._changing)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers():
                worker.close()
            self._advance()

    def wait_closed(self) -> None:
        self._wait(lambda: all(worker.state is WorkerState.ENDED for worker in self._workers()))

    def forked(self) -> None:
        for worker in self._workers():
            worker.forked()
        if self._changing:  # the parent's thread will not finish that here
            self.tried.clear()
        self._reset()

    def _workers(self) -> list[Worker]:
        return [*self._frozen, *filter(None, [self._worker])]

    def _wait(self, condition: Callable[[], object]) -> None:
        with self._lock:
            while not self._lock.wait_for(condition, LONGEST_WAIT):
                pass

    def _advance(self) -> None:
        """Send what can be sent, and start whatever change is needed. Called under the lock, after every event."""
        worker, queue = self._worker, self._queue
        if self._frozen or (worker and worker.unstarted):
            for each in self._workers():
                queue.extendleft(reversed(each.unstarted))
                each.unstarted.clear()
            self._frozen = [each for each in self._frozen if each.state is not WorkerState.ENDED]
        while queue and worker and worker.accepts_calls and not self._holding:
            if (call := queue.popleft()).state is CallState.QUEUED:
                worker.send(call)
        if queue and (self._closed or not (self.version or self._changing or self._wanted)):
            self._refuse("has been closed or removed.")
        if self._changing or self._closed:
            self._lock.notify_all()
        elif self._wanted or self._needs_restart():
            self._changing = True
            start_thread("plugin", self._change)

    def _needs_restart(self) -> bool:
        if self._worker and self._worker.state is WorkerState.SERVING:
            return bool(self._worker.stuck)
        return bool(self._queue and self.version)

    def _refuse(self, reason: str) -> None:
        while self._queue:
            (call := self._queue.popleft()).state = CallState.ENDED
            call.answer(failure("crashed", f"{call.request['name']} was not run: its plugin {reason}"))

    def _change(self) -> None:
        while True:
            with self._lock:
                self._holding = False
                self._advance()
                wanted, self._wanted = self._wanted, None
                if self._closed or not (wanted or self._needs_restart()):
                    self._changing = False
                    self._advance()
                    self._lock.notify_all()
                    return
            try:
                self._load(wanted) if wanted else self._restart()
            except Exception as error:  # such as no room for a thread. No caller may be left waiting.
                log.exception("%s could not be started", self.target.path)
                self.problems = [self._start_failed(error)]
                with self._lock:
                    self._refuse(f"could not be started ({describe(error)}).")
            self._on_change()

    def _load(self, version: Version) -> None:
        """Switch to a new version, unless its errors would cost tools that work now."""
        if version.source is None:
            self._end_worker()
            self.version, self.outlines, self.problems = None, [], []
            return
        python = python_for(self.target.path, version.source, self.site.env)
        if isinstance(python, Problem):
            self.problems = [python]
            return
        if python == sys.executable and (mistakes := self._syntax_errors(version.source)):
            self.problems = mistakes
            return
        version = replace(version, python=python)
        self._end_worker()
        outlines, problems = self._start(version)
        if self._wanted and not outlines:
            return
        self.problems = problems
        lost = {each["name"] for each in self.outlines} - {each["name"] for each in outlines}
        if self.version and lost and any(problem.code != "no-tools" for problem in problems):
            self._end_worker()
            self._start(self.version)
            return
        self.version, self.outlines, self._crashes = version if outlines else None, outlines, 0
        if not outlines:
            self._end_worker()

    def _syntax_errors(self, source: bytes) -> list[Problem]:
        """Those that show a new version to be broken, so that the running one need not be disturbed."""
        if not self.version:
            return []
        if source != self.version.source:
            changed = {self.target.path: source}
        else:
            running = {Path(path): text.encode("latin-1") for path, text in list(self.version.modules.values())}
            saved = {path: self.tried.get(path) or b"" for path in running}
            changed = {path: text for path, text in saved.items() if text != running[path]}
        problems = [tree for path, text in changed.items() if isinstance(tree := parse(path, text), Problem)]
        return problems if len(problems) == len(changed) else []  # a sound change may have dropped the broken file

    def _restart(self) -> None:
        old = self._worker
        if not self._end_worker(unless=lambda: bool(old and not old.stuck)) or not (self._queue and self.version):
            return
        crashes = 0  # in a row, with no call answered in between
        if old and old.crashed_at:
            crashes = 1 if old.has_answered else self._crashes + 1
        if old and old.crashed_at and crashes >= FREE_CRASHES:
            backoff = min(0.1 * 2 ** min(crashes - FREE_CRASHES, 20), LONGEST_BACKOFF_SECONDS)
            if (wait := old.crashed_at + backoff - time.monotonic()) > 1:
                with self._lock:
                    self._refuse(f"keeps crashing. It can be tried again in {wait:.0f} seconds.")
                return
            time.sleep(max(wait, 0))
        self._crashes = crashes
        outlines, problems = self._start(self.version)
        if not (outlines or self._wanted):
            with self._lock:
                self._refuse(f"could not be started again: {'; '.join(map(str, problems))}")
            self._end_worker()

    def _end_worker(self, unless: Callable[[], bool] = lambda: False) -> bool:
        """Retire the worker at a moment when no call is running in it, and hold new calls from then on.

        To bring that moment about, new calls are held for a little while. If a slow call outlasts that, they are
        let in again until it has ended, and the next hold is twice as long. So neither they nor the change starve.
        """
        with self._lock:
            worker, patience = self._worker, FIRST_PATIENCE_SECONDS

            def is_over(calls: list[WorkerCall]) -> bool:
                done = all(call.state is not CallState.RUNNING for call in calls)
                return done or self._closed or not worker or worker.is_frozen or unless()

            self._holding = True
            while worker and not self._lock.wait_for(lambda: is_over(worker.running()), patience):
                slow, self._holding, patience = worker.running(), False, 2 * patience
                self._advance()
                self._lock.wait_for(lambda slow=slow: is_over(slow))  # type: ignore[misc]
                self._holding = True
            if not worker:
                return True
            if worker.state is WorkerState.SERVING and unless():
                return False
            worker.retire()
            if worker.is_frozen and worker.running():  # those calls may yet finish, but nobody else should wait
                self._frozen, self._worker = [*self._frozen, worker], None
            else:
                self._lock.wait_for(lambda: worker.state is WorkerState.ENDED)
            return True

    def _start(self, version: Version) -> tuple[list[protocol.Outline], list[Problem]]:
        assert version.source is not None

        def note_import(name: str, source: protocol.Source) -> None:
            version.modules[name], self.tried[Path(source[0])] = source, source[1].encode("latin-1")

        try:
            with self.site.starting(self.target, version.source, version.modules, version.python) as start:
                worker = start(self._lock, self._advance, note_import)
                with self._lock:
                    self._worker = worker
                    if self._closed or self._wanted:
                        worker.retire()
        except OSError as error:
            return [], [self._start_failed(error)]
        self._wait(lambda: worker.state not in (WorkerState.IMPORTING, WorkerState.EXITING))
        return worker.tools, worker.problems

    def _start_failed(self, error: Exception) -> Problem:
        message = f"its worker could not be started ({describe(error)})."
        return Problem(path=str(self.target.path), line=1, code="start-failed", message=message)
