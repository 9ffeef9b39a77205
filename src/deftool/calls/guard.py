"""`serial` and `timeout` for a tool that runs in the caller's own process."""

import contextlib
import math
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Any

from deftool.core import STOP_SECONDS, UNWIND_SECONDS, Result, failure, timed_out
from deftool.threads import Interruptible, after_fork, in_own_thread, take

_queues: dict[str, deque["Ticket"]] = {}  # for each file, the serial call that runs and then those that wait
_lock = threading.Lock()
_held: ContextVar[frozenset[str]] = ContextVar("held", default=frozenset())  # the files whose turn this call has


@after_fork
def _forked() -> None:
    global _lock
    _lock = threading.Lock()
    _queues.clear()


class Ticket:
    """A call's place among the serial calls of one file. With no file, or inside such a call, its turn is now."""

    def __init__(self, file: str | None, on_turn: Callable[[], object]) -> None:
        self.file, self.on_turn = None if file in _held.get() else file, on_turn
        self.stopped_at = math.inf  # when its function was told to stop
        with _lock:
            self.queue = _queues.setdefault(self.file, deque()) if self.file else deque()
            self.queue.append(self)
            self.must_wait = len(self.queue) > 1

    def hold(self) -> Any:
        return _held.set(_held.get() | {self.file} if self.file else _held.get())

    def leave(self, *_: object) -> None:
        with _lock:
            was_first = self.queue[0] is self
            self.queue.remove(self)
            if was_first and self.queue:
                self.queue[0].on_turn()


def in_turn(file: str, run: Callable[[], Result]) -> Result:
    turn: SimpleQueue[None] = SimpleQueue()
    ticket = Ticket(file, lambda: turn.put(None))
    token = ticket.hold()
    try:
        if ticket.must_wait:
            take(turn)
        return run()
    finally:
        _held.reset(token)
        ticket.leave()


async def guarded(
    name: str, file: str | None, seconds: float | None, run: Callable[[], Any], *, is_async: bool
) -> Result:
    """Wait for a turn if `file` is given, then run for at most `seconds`. The turn lasts until the function ends."""
    import asyncio

    loop, turn = asyncio.get_running_loop(), asyncio.Event()

    def on_turn() -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(turn.set)

    ticket = Ticket(file, on_turn)
    try:
        while ticket.must_wait and not await _within(seconds, turn.wait()):
            if time.monotonic() > ticket.queue[0].stopped_at + UNWIND_SECONDS:
                ticket.leave()
                return failure("timeout", f"{name} was not run: an earlier call that it has to wait for will not end.")
    except BaseException:
        ticket.leave()
        raise

    def in_this_thread() -> Result | None:
        try:
            return work.run()
        finally:
            ticket.leave()

    token, work = ticket.hold(), Interruptible[Result](run)
    running = loop.create_task(run()) if is_async else in_own_thread(in_this_thread)
    _held.reset(token)
    if is_async:
        running.add_done_callback(ticket.leave)
    try:
        await asyncio.wait([running], timeout=seconds)
    finally:
        is_late = not running.done()
        if is_late and (is_async or seconds):  # a sync function with no timeout runs on when its caller cancels
            ticket.stopped_at = time.monotonic()
            running.cancel() if is_async else work.interrupt()
    if is_late:
        await asyncio.wait([running], timeout=STOP_SECONDS)
    result = running.result() if running.done() and not running.cancelled() else None
    if is_late and not (result and result.ok):
        return timed_out(name, seconds or 0, stopped=running.done())
    return result or failure("failed", f"{name} was interrupted.")


async def _within(seconds: float | None, awaitable: Awaitable[bool]) -> bool:
    import asyncio

    try:
        return await asyncio.wait_for(awaitable, seconds)
    except TimeoutError:
        return False
