"""Which thread reads the host's requests, which runs each call, and which calls have to wait.

A lone call is read and run by the main thread, so no thread has to wake another. If it takes more than a moment,
or has company, a second thread takes over the reading.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from deftool.core import UNWIND_SECONDS
from deftool.threads import MOST_THREADS, spawn, start_thread
from deftool.worker.job import Job

_MOMENT_SECONDS = 0.002
_IDLE_MOMENTS = 50  # after which the second thread sleeps until the next call


class Scheduler:
    """`read` handles one request, and gives False when no more will come."""

    def __init__(self, read: Callable[[], bool]) -> None:
        self._read = read
        self._lock = threading.Lock()
        self._running: dict[int, Job] = {}
        self._waiting: dict[int, Job] = {}
        self._lanes: dict[bool, deque[Job]] = {True: deque(), False: deque()}  # the serial calls, and the others
        self._serial_job: Job | None = None
        self._main_job: Job | None = None
        self._for_main: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._main_reads = True
        self._nudges: SimpleQueue[None] = SimpleQueue()  # each wakes the second thread
        self._idle_moments = 0
        self._retiring = False

    def serve(self) -> None:
        """Run on the main thread, until `release_main`."""
        start_thread("reader", self._stand_in)
        while True:
            if self._main_reads and self._for_main.empty():
                self._read()
            elif work := self._for_main.get():
                work()
            else:
                return

    def submit(self, job: Job) -> None:
        with self._lock:
            if self._retiring:
                return
            self._give_reading(to_main=not (self._running or self._waiting))
            if self._idle_moments > _IDLE_MOMENTS:
                self._nudges.put(None)
            self._idle_moments = 0
            self._waiting[job.id] = job
            self._lanes[job.serial].append(job)
            self._begin_what_can()

    def stop(self, number: int) -> None:
        with self._lock:
            if job := self._waiting.pop(number, None):
                job.send(job.reply(None))
            job = self._running.get(number)
        if job:
            job.interrupt()

    def stop_all(self) -> None:
        for number in list(self._running):
            self.stop(number)

    def retire(self) -> bool:
        """Begin no more calls. False if that was so already."""
        with self._lock:
            was_retiring, self._retiring = self._retiring, True
            self._waiting.clear()
            self._give_reading(to_main=False)
        return not was_retiring

    def is_idle(self) -> bool:
        """Whether every call has ended, or has had its time to stop."""
        with self._lock:
            return all(time.monotonic() > job.stopped_at + UNWIND_SECONDS for job in self._running.values())

    def release_main(self) -> bool:
        """Have `serve` return. False if the main thread is stuck in a call."""
        self._for_main.put(None)
        return self._main_job is None

    def _give_reading(self, *, to_main: bool) -> None:
        if self._main_reads != to_main:
            self._main_reads = to_main
            if to_main:
                self._for_main.put(lambda: None)  # wakes it
            else:
                self._nudges.put(None)

    def _begin_what_can(self) -> None:
        for lane in self._lanes.values():
            while lane and (lane[0].id not in self._waiting or self._can_begin(lane[0])):
                if job := self._waiting.pop(lane.popleft().id, None):
                    self._begin(job)

    def _can_begin(self, job: Job) -> bool:
        if job.serial:
            return self._serial_job is None and not (job.needs_main and self._main_job)
        return len(self._running) < MOST_THREADS

    def _begin(self, job: Job) -> None:
        """The main thread is preferred, since objects made at import may work only there."""
        self._running[job.id] = job
        if job.serial:
            self._serial_job = job
        if job.is_async and not job.needs_main:
            job.run_on_loop(partial(self._finish, job))
        elif self._main_job is None:
            self._main_job = job
            self._for_main.put(lambda: self._finish(job, job.run()))
        else:
            spawn(lambda: self._finish(job, job.run()))

    def _finish(self, job: Job, reply: bytes) -> None:
        with self._lock:  # held while answering, so that the host's next call finds this one gone
            del self._running[job.id]
            if self._main_job is job:
                self._main_job = None
            if self._serial_job is job:
                self._serial_job = None
            job.send(reply)
            if self._waiting:
                self._begin_what_can()

    def _stand_in(self) -> None:
        """The second thread: it reads whenever the main one is busy for more than a moment."""
        while True:
            while not self._main_reads:
                if not self._read():
                    return
            with suppress(Empty):
                self._nudges.get(timeout=None if self._idle_moments > _IDLE_MOMENTS else _MOMENT_SECONDS)
            with self._lock:
                self._idle_moments += 1
                if self._main_job:
                    self._main_reads = False
