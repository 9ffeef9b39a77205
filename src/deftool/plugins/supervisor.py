"""The one thread that watches a toolbox's workers: their sockets, when no caller does, and all their deadlines."""

import math
import selectors
import socket
import time
from collections import deque
from contextlib import suppress
from typing import Protocol

from deftool.core import logger
from deftool.plugins.channel import Channel
from deftool.threads import start_thread


class Supervised(Protocol):
    channel: Channel

    def tend(self) -> tuple[int, float]:
        """Do what is due. Gives the socket events to wait for, and the time to be tended again at the latest."""


class Supervisor:
    def __init__(self) -> None:
        self._bell, self._rung = socket.socketpair()
        self._bell.setblocking(False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._rung, selectors.EVENT_READ)
        self._woken: deque[Supervised | None] = deque()
        self._events: dict[Supervised, int] = {}
        self._times: dict[Supervised, float] = {}
        self._thread = start_thread("supervisor", self._run)

    def wake(self, worker: Supervised | None) -> None:
        """Have a worker tended soon. Any thread may ask."""
        self._woken.append(worker)
        with suppress(OSError):  # it is ringing already, or closed
            self._bell.send(b".")

    def close(self) -> None:
        self.wake(None)
        self._thread.join()
        self.release()

    def release(self) -> None:
        for each in (self._selector, self._bell, self._rung):
            with suppress(OSError):  # a forked child does not inherit a kqueue
                each.close()

    def _run(self) -> None:
        closing = False
        while not closing:
            first = min(self._times.values(), default=math.inf)
            ready = self._selector.select(min(first - time.monotonic(), 3600))
            if any(key.data is None for key, _ in ready):
                self._rung.recv(4096)
            now = time.monotonic()
            due = {key.data for key, _ in ready} | {worker for worker, at in self._times.items() if at <= now}
            while self._woken:
                due.add(woken := self._woken.popleft())
                closing |= woken is None
            for worker in due - {None}:
                try:
                    self._tend(worker)
                except Exception:  # such as no room for one more thread. The other workers still need tending.
                    logger().exception("A worker could not be tended")
                    self._times[worker] = now + 1

    def _tend(self, worker: Supervised) -> None:
        events, at = worker.tend()
        if events != (before := self._events.pop(worker, 0)):
            if before:
                self._selector.unregister(worker.channel.socket)
            if events:
                self._selector.register(worker.channel.socket, events, worker)
        if events:
            self._events[worker] = events
        self._times[worker] = at
        if at == math.inf:
            del self._times[worker]
        if not (events or worker.channel.is_open):
            worker.channel.release("supervisor")
