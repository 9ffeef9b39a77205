"""Which thread runs a call, and how a call is asked to stop."""

import contextlib
import ctypes
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from queue import SimpleQueue
from typing import Any, TypeVar

MAX_THREADS = 64
T = TypeVar("T")
Job = Callable[["_JobThread"], None]


class Runner:
    """Gives a call to the main thread when that is free, since objects made at import may work only there."""

    def __init__(self, must_take_turns: Callable[[], bool]) -> None:
        self._must_take_turns = must_take_turns
        self._lock = threading.Lock()
        self._waiting: deque[Job] = deque()
        self._main = _JobThread()
        self._idle = [self._main]
        self._threads = 1
        self._loop: Any = None
        self._running: dict[int, int | None] = {}  # call -> its thread, once it has one
        if sys.platform != "win32":
            signal.signal(signal.SIGUSR1, lambda *_: None)

    def submit(self, call: int, work: Callable[[], Any], finish: Callable[[Any], None]) -> None:
        """Run `work`, and pass `finish` its value, or None if it was stopped."""
        self._running[call] = None

        def job(thread_: _JobThread) -> None:
            value = self._stoppable(call, work)
            self._release(thread_)  # before the reply, so that the next call finds the main thread free
            finish(value)

        with self._lock:
            if self._main in self._idle:
                self._idle.remove(thread_ := self._main)
            elif self._must_take_turns() or (not self._idle and self._threads >= MAX_THREADS):
                self._waiting.append(job)
                return
            elif self._idle:
                thread_ = self._idle.pop()
            else:
                self._threads += 1
                threading.Thread(target=(thread_ := _JobThread()).serve, daemon=True).start()
            thread_.jobs.put(job)

    def run_here(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Await on this thread, rather than on the event loop that async tools otherwise share."""
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        task: asyncio.Task[T] = self._loop.create_task(coroutine)
        try:
            self._loop.run_until_complete(task)
            return task.result()
        finally:
            task.cancel()

    def serve(self) -> None:
        self._main.serve()

    def end(self) -> None:
        self._main.jobs.put(None)

    def stop(self, call: int) -> None:
        """Raise KeyboardInterrupt in a call. If that does not end it, the host kills the worker."""
        with self._lock:
            if thread := self._running.pop(call, None):
                _raise_in(thread, KeyboardInterrupt)
                if sys.platform != "win32":
                    signal.pthread_kill(thread, signal.SIGUSR1)  # wakes the main thread from sleep()

    def _stoppable(self, call: int, work: Callable[[], Any]) -> Any:
        with contextlib.suppress(KeyboardInterrupt):
            try:
                with self._lock:
                    if call not in self._running:
                        return None
                    self._running[call] = threading.get_ident()
                return work()
            finally:
                with self._lock:
                    if not self._running.pop(call, None):  # a stop came too late, and must not hit the next call
                        _raise_in(threading.get_ident(), None)
        return None

    def _release(self, thread_: "_JobThread") -> None:
        with self._lock:
            if self._waiting and (thread_ is self._main or not self._must_take_turns()):
                thread_.jobs.put(self._waiting.popleft())
            else:
                self._idle.append(thread_)


class _JobThread:
    """One thread's inbox."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Job | None] = SimpleQueue()

    def serve(self) -> None:
        while job := self.jobs.get():
            job(self)


def _raise_in(thread: int, exception: type[BaseException] | None) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), exception and ctypes.py_object(exception))
