"""Crossing between sync and async code, and stopping a thread's work. asyncio is imported late: it is slow to load."""

import contextlib
import contextvars
import functools
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    import asyncio
    from concurrent.futures import Future, ThreadPoolExecutor

T = TypeVar("T")
MOST_THREADS = 64
_IDLE_SECONDS = 5
# Before Python 3.14, Windows lets Ctrl-C in only between waits.
LONGEST_WAIT = 0.05 if sys.platform == "win32" else 3600.0


class LoopThread:
    """An event loop in a thread of its own, which starts when it is first needed, in a forked child too."""

    def __init__(self, name: str) -> None:
        self._name, self._starting = name, threading.Lock()
        self._loop: Any = None

    @property
    def is_running(self) -> bool:
        return self._loop is not None

    def loop(self) -> "asyncio.AbstractEventLoop":
        import asyncio

        with self._starting:
            if self._loop is None:
                self._loop, self._closing = asyncio.new_event_loop(), False
                self._thread = start_thread(self._name, self._run, self._loop)
            loop: asyncio.AbstractEventLoop = self._loop
            return loop

    def close(self) -> None:
        with self._starting:
            loop, self._loop, self._closing = self._loop, None, True
        if loop:
            loop.call_soon_threadsafe(loop.stop)
            self._thread.join()
            loop.close()

    def forked(self, keep: object = None) -> None:
        """The parent's loop, and whatever is in `keep`, are never finalised here: that would write to its sockets."""
        if self._loop:
            import asyncio
            import ctypes

            ctypes.pythonapi.Py_IncRef(ctypes.py_object([self._loop, asyncio.all_tasks(self._loop), keep]))
        self._starting, self._loop = threading.Lock(), None

    def _run(self, loop: "asyncio.AbstractEventLoop") -> None:
        while True:
            with contextlib.suppress(SystemExit, KeyboardInterrupt):  # raised by a task that a tool left behind
                loop.run_forever()
            if self._closing:
                return


def after_fork(reset: Callable[[], object]) -> None:
    """Have `reset` called in each forked child of this process."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=reset)


# One loop serves all sync callers, so a client that a tool keeps between calls stays usable.
background = LoopThread("loop")
background_loop = background.loop
_loop_is_blocked = contextvars.ContextVar("loop_is_blocked", default=False)  # by a sync call that this work is for
_idle: list[SimpleQueue[Callable[[], object]]] = []


@functools.cache
def _pool() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="deftool")


for _reset in (background.forked, _idle.clear, _pool.cache_clear):  # threads do not survive a fork
    after_fork(_reset)


def start_thread(name: str, target: Callable[..., object], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, name=f"deftool-{name}", daemon=True)
    thread.start()
    return thread


def start_timer(seconds: float, action: Callable[[], object]) -> None:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()


def take(queue: SimpleQueue[T]) -> T:
    """`queue.get()` that Ctrl-C can interrupt on every system."""
    while True:
        with contextlib.suppress(Empty):
            return queue.get(timeout=LONGEST_WAIT)


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Run a function in a pool of `MOST_THREADS`. asyncio's own pool is sized for computing, but tools mostly wait."""
    import asyncio

    return await asyncio.get_running_loop().run_in_executor(
        _pool(), contextvars.copy_context().run, function, *arguments
    )


def in_own_thread(function: Callable[[], T]) -> "asyncio.Future[T]":
    """Start a function at once, outside the pool: it may wait for work in the pool, or never end."""
    return _hand_to(spawn, function)


def _hand_to(start: Callable[[Callable[[], None]], None], function: Callable[[], T]) -> "asyncio.Future[T]":
    """A future of the running loop, for a function that `start` gets run on another thread."""
    import asyncio

    future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    context = contextvars.copy_context()

    def run() -> None:
        settle: Callable[[], None]
        try:
            settle = functools.partial(future.set_result, context.run(function))
        except BaseException as error:
            settle = functools.partial(future.set_exception, error)
        with contextlib.suppress(RuntimeError):  # the loop has closed
            future.get_loop().call_soon_threadsafe(lambda: None if future.done() else settle())

    start(run)
    return future


def spawn(job: Callable[[], object]) -> None:
    """Run a job on an idle daemon thread, or on a new one."""
    try:
        _idle.pop().put(job)
    except IndexError:
        (jobs := SimpleQueue[Callable[[], object]]()).put(job)
        start_thread("call", _serve, jobs)


def _serve(jobs: SimpleQueue[Callable[[], object]]) -> None:
    while True:
        try:
            jobs.get(timeout=_IDLE_SECONDS)()
            _idle.append(jobs)
        except Empty:
            with contextlib.suppress(ValueError):  # it has just been taken, so a job is on its way
                _idle.remove(jobs)
                return


def wait(awaitable: Awaitable[T], loop: "asyncio.AbstractEventLoop | None" = None) -> T:
    """Block until an awaitable is done on another thread's loop."""
    return WaitingThread().wait(awaitable, loop)


class WaitingThread:
    """A thread that waits for async code, and meanwhile runs the functions which that code hands back to it."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._lock, self._has_left = threading.Lock(), False

    def wait(self, awaitable: Awaitable[T], loop: "asyncio.AbstractEventLoop | None" = None) -> T:
        future = _schedule(awaitable, loop)
        future.add_done_callback(lambda _: self._jobs.put(None))
        try:
            while True:
                with contextlib.suppress(Empty):
                    if (job := self._jobs.get(timeout=0.05)) is None:  # waking up lets Ctrl-C and `Interruptible` in
                        return future.result()
                    job()
        finally:
            future.cancel()
            with self._lock:
                self._has_left = True
            while not self._jobs.empty():
                if job := self._jobs.get():
                    spawn(job)

    def run(self, function: Callable[[], T]) -> "asyncio.Future[T]":
        """Run a function on this thread or, if it is no longer waiting, on another."""
        with self._lock:
            return _hand_to(spawn if self._has_left else self._jobs.put, function)


def _schedule(awaitable: Awaitable[T], loop: "asyncio.AbstractEventLoop | None") -> "Future[T]":
    import asyncio

    async def run() -> T:
        return await awaitable

    if loop or not (threading.current_thread().name == "deftool-loop" or _loop_is_blocked.get()):
        return asyncio.run_coroutine_threadsafe(run(), loop or background_loop())
    # An async tool has made a sync call. That call, and any that it makes in turn, needs a loop of its own.
    from concurrent.futures import ThreadPoolExecutor

    context = contextvars.copy_context()
    context.run(_loop_is_blocked.set, True)
    return ThreadPoolExecutor(1).submit(context.run, asyncio.run, run())


class Interruptible(Generic[T]):
    """Work in which another thread can raise KeyboardInterrupt. It arrives at the next line of Python."""

    __slots__ = ("_interrupted", "_lock", "_thread", "_work")

    def __init__(self, work: Callable[[], T]) -> None:
        self._work, self._lock, self._interrupted = work, threading.Lock(), False
        self._thread: int | None = None

    def run(self) -> T | None:
        """None if it was interrupted."""
        value = None
        try:
            try:
                with self._lock:
                    self._thread = None if self._interrupted else threading.get_ident()
                value = self._work() if self._thread else None
            finally:
                with self._lock:
                    self._thread = None
                    if self._interrupted:  # if it has not arrived yet, it must not hit this thread's next work
                        raise_in(threading.get_ident(), None)
        except KeyboardInterrupt:
            pass
        return value

    def interrupt(self) -> None:
        with self._lock:
            if self._thread and not self._interrupted:
                raise_in(self._thread, KeyboardInterrupt)
                if sys.platform != "win32" and self._thread == threading.main_thread().ident:
                    signal.pthread_kill(self._thread, signal.SIGUSR1)  # only this thread can be woken from a wait
            self._interrupted = True


def raise_in(thread: int, exception: type[BaseException] | None) -> None:
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), exception and ctypes.py_object(exception))
