"""Crossing between sync and async code. Imported late, because asyncio is slow to load."""

import asyncio
import contextlib
import contextvars
import functools
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent import futures
from typing import Any, TypeVar

T = TypeVar("T")
_IN_PLACE_SECONDS = 0.0003
_starting = threading.Lock()


@functools.cache
def _pool() -> futures.ThreadPoolExecutor:
    # asyncio's own pool is sized for computing, but tools mostly wait.
    return futures.ThreadPoolExecutor(64, thread_name_prefix="deftool")


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    """One loop serves all sync callers, so a client that a tool keeps between calls stays usable."""
    loop = asyncio.new_event_loop()

    def run() -> None:
        while True:
            with contextlib.suppress(SystemExit, KeyboardInterrupt):  # raised by a task that a tool left behind
                loop.run_forever()

    threading.Thread(target=run, name="deftool-loop", daemon=True).start()
    return loop


if hasattr(os, "register_at_fork"):  # threads do not survive a fork
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=_loop.cache_clear)


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    context = contextvars.copy_context()
    return await asyncio.get_running_loop().run_in_executor(_pool(), context.run, function, *arguments)


def wait(awaitable: Awaitable[T]) -> T:
    """Block until an awaitable is done, whether or not this thread has a loop running."""

    async def run() -> T:
        return await awaitable

    if threading.current_thread().name == "deftool-loop":  # an async tool made a sync call of its own
        return _pool().submit(contextvars.copy_context().run, asyncio.run, run()).result()
    with _starting:
        future = asyncio.run_coroutine_threadsafe(run(), _loop())
    try:
        while not future.done():
            with contextlib.suppress(TimeoutError, futures.CancelledError):
                future.exception(timeout=0.05)  # waking up lets Ctrl-C and a worker's stop request in
        return future.result()
    finally:
        future.cancel()
