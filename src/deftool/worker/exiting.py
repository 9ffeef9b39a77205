"""Ending a worker so that its plugin can save: `atexit` runs and open files are flushed, whatever its threads do."""

import atexit
import gc
import io
import os
import sys
import threading
import time
from contextlib import suppress

from deftool.threads import background, raise_in, start_thread, start_timer
from deftool.worker.scheduler import Scheduler

_ORPHAN_SECONDS = 0.5  # for running calls, when nobody is left to take their results
_THREAD_SECONDS = 2.5  # for the plugin's own threads


def prepare_exit() -> None:
    """Call this before the plugin is imported, so that files are flushed after its own `atexit` functions have run."""
    atexit.register(_flush_files)


def retire(scheduler: Scheduler) -> None:
    if scheduler.retire():
        start_thread("exit", _exit, scheduler)


def abandon(scheduler: Scheduler) -> None:
    """The host has gone, or a signal has told this worker to end."""
    retire(scheduler)
    start_timer(_ORPHAN_SECONDS, scheduler.stop_all)


def _exit(scheduler: Scheduler) -> None:
    while not scheduler.is_idle():
        time.sleep(0.005)
    _cancel_tasks()
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and thread.interval > _THREAD_SECONDS:
            thread.cancel()
    exiting = threading.Event()
    atexit.register(exiting.set)
    # Python exits in the usual way if the main thread is free, but first waits for every thread that is no daemon.
    if scheduler.release_main() and not exiting.wait(_THREAD_SECONDS):
        for thread in threading.enumerate():
            if not thread.daemon and thread is not threading.main_thread():
                raise_in(thread.ident or 0, SystemExit)
        exiting.wait(0.3)
    if not exiting.is_set():
        atexit._run_exitfuncs()
        os._exit(0)


def _cancel_tasks() -> None:
    """As `asyncio.run` does at its end, for the tasks that async tools have left running."""
    if background.is_running:
        asyncio, loop = sys.modules["asyncio"], background.loop()

        async def cancel() -> None:
            if tasks := [task for task in asyncio.all_tasks() if task is not asyncio.current_task() and task.cancel()]:
                await asyncio.wait(tasks)

        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(cancel(), loop).result(1)


def _flush_files() -> None:
    """Python does not promise to finalise the files that a running thread or a cycle still holds."""
    kinds = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}
    for file in [each for each in gc.get_objects() if type(each) in kinds]:
        with suppress(Exception):
            file.flush()
