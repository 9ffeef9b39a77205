"""A worker's standard streams. `print("[Miles is …]")` becomes an action of its call; all else goes to the log."""

import builtins
import functools
import io
import os
import re
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import IO, Any

from deftool.core import Context

_ACTION_START = re.compile(r"\[(?=\s*Miles is\b)", re.I)
_LONGEST_LINE = 10_000


class Printer:
    """Collects one call's output into lines. print() writes in pieces, and the call may have several threads."""

    def __init__(self, context: Context) -> None:
        self.context: Context | None = context
        self.unfinished: dict[int, str] = {}

    def __enter__(self) -> None:
        _printer.set(self)

    def __exit__(self, *exception: object) -> None:
        for rest in list(self.unfinished.values()):
            self.route(rest)
        self.context = None

    def write(self, text: str) -> None:
        thread = threading.get_ident()
        lines, _, rest = (self.unfinished.pop(thread, "") + text).rpartition("\n")
        if len(rest) > _LONGEST_LINE:
            lines, rest = f"{lines}\n{rest}", ""
        if rest:
            self.unfinished[thread] = rest
        if lines:
            self.route(lines)

    def route(self, lines: str) -> None:
        for line in lines.split("\n") if _ACTION_START.search(lines) else [lines]:
            before, *pieces = _ACTION_START.split(line)
            for piece in pieces:
                action, closed, after = piece.rpartition("]")
                if closed and self.context:
                    self.context.action(action.strip())
                before += after if closed and self.context else f"[{piece}"
            if before.strip():
                sys.stderr.write(before + "\n")


_printer: ContextVar[Printer | None] = ContextVar("printer", default=None)


class _Stdout(io.TextIOWrapper):
    def write(self, text: str) -> int:
        if (printer := _printer.get()) and printer.context:
            printer.write(text)
            return len(text)
        return super().write(text)

    def flush(self) -> None:
        if (printer := _printer.get()) and printer.unfinished.get(threading.get_ident(), "").endswith("]"):
            printer.write("\n")
        super().flush()


def take_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Move the host's pipes out of the plugin's reach, and return them."""
    requests, replies, nothing = os.dup(0), os.dup(1), os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if sys.platform != "win32":  # a fork that held the pipes open would hide this worker's death
        for pipe in (requests, replies):
            os.register_at_fork(after_in_child=functools.partial(os.dup2, nothing, pipe, inheritable=False))
    text: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "line_buffering": True}
    sys.stdout = _Stdout(io.BufferedWriter(io.FileIO(1, "w", closefd=False)), **text)
    sys.stderr = io.TextIOWrapper(io.BufferedWriter(io.FileIO(2, "w", closefd=False)), **text)
    builtins.input = _refuse_input
    _follow_threads()
    return os.fdopen(requests, "rb"), os.fdopen(replies, "wb")


def _refuse_input(prompt: object = "") -> str:
    raise EOFError("a plugin cannot call input(), as no keyboard is attached. Take the value as a parameter")


def _follow_threads() -> None:
    """Threads do not inherit context variables, so teach them which call they work for."""
    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    def bound(function: Callable[..., Any]) -> Callable[..., Any]:
        printer = _printer.get()

        def run(*args: Any, **kwargs: Any) -> Any:
            _printer.set(printer)
            return function(*args, **kwargs)

        return run

    def start_bound(thread: Any) -> None:
        thread.run = bound(thread.run)
        start(thread)

    threading.Thread.start = start_bound  # type: ignore[method-assign,assignment]
    ThreadPoolExecutor.submit = lambda pool, fn, /, *args, **kwargs: submit(pool, bound(fn), *args, **kwargs)  # type: ignore[method-assign]
