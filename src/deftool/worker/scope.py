"""What a running call prints and what it starts. `print("[Miles is …]")` becomes one of its actions."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from deftool.core import Context
from deftool.threads import Interruptible, start_thread
from deftool.worker.processes import family, session, signal_all

_ACTION_START = re.compile(r"\[(?=\s*Miles is\b)", re.I)
_LONGEST_LINE = 10_000
_KEPT_CHARACTERS = 8_000
_TERMINATE_SECONDS = 1


class CallScope:
    """Inside its `with` block, and in the threads that begin there, it is the `current` one."""

    def __init__(self, context: Context) -> None:
        self.context, self.is_open = context, False
        self.printed = ""  # the end of its other output
        self.children: list[Any] = []  # its processes, each with `pid` and `returncode`
        self.tasks: set[Any] = set()  # its unfinished tasks on the event loop
        self.helpers: set[Interruptible[Any]] = set()  # its work that is running in thread pools
        self._stopped = False
        self._unfinished: dict[int, str] = {}  # print() writes in pieces, and the call may have several threads

    def __enter__(self) -> None:
        self.is_open = True
        current.set(self)

    def __exit__(self, *exception: object) -> None:
        for rest in list(self._unfinished.values()):
            self._route(rest)
        self.is_open = False

    def write(self, text: str) -> None:
        thread = threading.get_ident()
        lines, _, rest = (self._unfinished.pop(thread, "") + text).rpartition("\n")
        if len(rest) > _LONGEST_LINE:
            lines, rest = f"{lines}\n{rest}", ""
        if rest:
            self._unfinished[thread] = rest
        if lines:
            self._route(lines)

    def flush(self) -> None:
        if self._unfinished.get(threading.get_ident(), "").endswith("]"):
            self.write("\n")

    def keep(self, text: str) -> None:
        self.printed += text[-_KEPT_CHARACTERS:]
        if len(self.printed) > _KEPT_CHARACTERS:  # from a line's start, so as not to keep half of a secret
            self.printed = self.printed[-_KEPT_CHARACTERS:].partition("\n")[2]

    def adopt(self, process: Any) -> None:
        if self.is_open:
            self.children = [*(child for child in self.children if child.returncode is None), process]

    def as_helper(self, work: Callable[[], Any]) -> Callable[[], Any]:
        stopped_before = self._stopped  # then it is part of the call's cleaning up

        def run() -> Any:
            self.helpers.add(helper := Interruptible(lambda: [work()]))
            if self._stopped and not stopped_before:
                helper.interrupt()
            try:
                if (outcome := helper.run()) is None:
                    raise InterruptedError("the call was stopped")
                return outcome[0]
            finally:
                self.helpers.discard(helper)

        return run

    def stop(self) -> None:
        """End the call's helpers and processes, which also frees it if it is waiting for one."""
        self._stopped = True
        for helper in list(self.helpers):
            helper.interrupt()

        def end(pids: list[int]) -> None:
            members = [member for pid in pids if session(pid) == session(os.getpid()) for member in family(pid)]
            signal_all(members, kill=False)
            time.sleep(_TERMINATE_SECONDS)
            signal_all(members, kill=True)

        if pids := [child.pid for child in self.children if child.returncode is None]:
            start_thread("children", end, pids)

    def _route(self, lines: str) -> None:
        for line in lines.split("\n") if _ACTION_START.search(lines) else [lines]:
            before, *pieces = _ACTION_START.split(line)
            for piece in pieces:
                action, closed, after = piece.rpartition("]")
                if closed:
                    self.context.action(action.strip())
                before += after if closed else f"[{piece}"
            if before.strip():
                sys.stderr.write(before + "\n")


current: ContextVar[CallScope | None] = ContextVar("current", default=None)


def scoped_task(loop: Any, coroutine: Any, **options: Any) -> Any:
    """An event loop's task factory that notes each task in the scope of the call which made it."""
    task = sys.modules["asyncio"].Task(coroutine, loop=loop, **options)
    if (scope := current.get()) and scope.is_open:
        scope.tasks.add(task)
        task.add_done_callback(scope.tasks.discard)
    return task
