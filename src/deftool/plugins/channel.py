"""The host's end of the socket to one worker, and who waits for it.

Anyone may read it, under the plugin's lock. Waking a thread costs as much as a quick call, so a caller that expects
a quick reply waits for the socket itself, or has its event loop do so. At all other times the supervisor does.
"""

import select
import selectors
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from deftool.worker import protocol

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_CHUNK_BYTES = 65_536
_QUICK_MILLISECONDS = 2  # how long a sync caller waits for the socket itself
_DIRECT_SECONDS = 0.05  # how long after such a call the supervisor leaves the socket alone


class Channel:
    """`on_message` gets each message, and None at the end. `wake` has the supervisor ask for `events` again."""

    def __init__(
        self,
        connection: socket.socket,
        lock: threading.Condition,
        on_message: Callable[[protocol.ToHost | None], None],
        wake: Callable[[], None],
    ) -> None:
        connection.setblocking(False)
        self.socket, self._lock, self._on_message, self._wake = connection, lock, on_message, wake
        self.is_open = True
        self.heard_at = time.monotonic()
        self._unsent = bytearray()
        self._unfinished: list[bytes] = []
        self._direct_until, self._supervised = 0.0, True
        # The socket is closed only when none of these is waiting for it, as its number would be used again.
        self._waiters: set[Any] = {"supervisor"}

    def send(self, message: protocol.Setup | protocol.ToWorker) -> bool:
        """Never blocks. False if the worker has gone, in which case it has not seen the message."""
        line = protocol.encode(message)
        try:
            sent = 0 if self._unsent else self.socket.send(line)
        except BlockingIOError:
            sent = 0
        except OSError:
            return False
        if sent < len(line):
            self._unsent += memoryview(line)[sent:]
            self.supervise()
            self._wake()
        return True

    def pump(self) -> None:
        """Write what is waiting and handle what has come, without blocking."""
        with self._lock:
            if self._unsent:
                self._flush()
            for _ in range(64 if self.is_open else 0):  # a flood must not keep the lock for ever
                try:
                    chunk = self.socket.recv(_CHUNK_BYTES)
                except BlockingIOError:
                    return
                except OSError:
                    chunk = b""
                self._receive(chunk)
                if len(chunk) < _CHUNK_BYTES:
                    return

    def events(self, now: float) -> tuple[int, float]:
        """What the supervisor should wait for, and until when."""
        self._supervised = now >= self._direct_until
        if not self.is_open:
            return 0, float("inf")
        if not self._supervised:
            return 0, self._direct_until
        return selectors.EVENT_READ | (selectors.EVENT_WRITE if self._unsent else 0), float("inf")

    def supervise(self) -> None:
        """Have the supervisor read the socket again."""
        self._direct_until = 0.0
        if not self._supervised:
            self._supervised = True
            self._wake()

    def wait_briefly(self) -> None:
        """Wait a moment for the socket on this thread. Call `supervise` if the reply has not come by then."""
        self._go_direct()
        with suppress(OSError, ValueError):  # it has just been closed
            if sys.platform == "linux":  # elsewhere poll is missing or unsound, and here select fails with many files
                (poll := select.poll()).register(self.socket, select.POLLIN)
                poll.poll(_QUICK_MILLISECONDS)
            else:
                select.select([self.socket], [], [], _QUICK_MILLISECONDS / 1000)
        self.pump()

    def wait_on(self, loop: "AbstractEventLoop") -> None:
        """Have this thread's loop read the replies, for as long as calls keep coming."""
        if loop not in self._waiters:
            with self._lock:
                self._waiters -= {each for each in self._loops() if each.is_closed()}
                if not self.is_open:
                    return None
                try:
                    loop.add_reader(self.socket.fileno(), self._on_readable, loop)
                except NotImplementedError:  # Windows's usual loop
                    return self.supervise()
                self._waiters.add(loop)
            loop.call_later(_DIRECT_SECONDS, self._leave_if_idle, loop)
        return self._go_direct()

    def _go_direct(self) -> None:
        """Have the supervisor leave the socket to callers for a while."""
        if not self._unsent:
            self._direct_until = time.monotonic() + _DIRECT_SECONDS
            if self._supervised:
                self._supervised = False
                self._wake()

    def release(self, waiter: object) -> None:
        with self._lock:
            self._waiters -= {waiter, *(loop for loop in self._loops() if loop.is_closed())}
            if not self._waiters:
                self.socket.close()

    def forked(self) -> None:
        """A child must leave the parent's socket alone, even if it goes on with one of the parent's loops."""
        self.is_open, self._waiters = False, set()
        self._unsent.clear()
        self.socket.close()

    def _loops(self) -> list[Any]:
        return [waiter for waiter in self._waiters if waiter != "supervisor"]

    def _on_readable(self, loop: "AbstractEventLoop") -> None:
        self.pump()
        if not self.is_open:
            self._leave_if_idle(loop)

    def _leave_if_idle(self, loop: "AbstractEventLoop") -> None:
        if loop not in self._waiters:
            return
        if self.is_open and time.monotonic() < self._direct_until:
            loop.call_later(_DIRECT_SECONDS, self._leave_if_idle, loop)
        else:
            loop.remove_reader(self.socket.fileno())
            self.release(loop)

    def _flush(self) -> None:
        try:
            while self._unsent:
                del self._unsent[: self.socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()

    def _receive(self, chunk: bytes) -> None:
        self.heard_at = time.monotonic()
        if not chunk:
            self.is_open = False
            self._wake()
            self._on_message(None)
            return
        *lines, rest = chunk.split(b"\n")
        if lines and self._unfinished:
            lines[0], self._unfinished = b"".join([*self._unfinished, lines[0]]), []
        if rest:
            self._unfinished.append(rest)
        for line in lines:
            if message := protocol.decode(line):
                self._on_message(message)
