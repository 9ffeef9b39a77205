"""A running tool's actions and progress, as MCP progress notifications."""

import asyncio
import math
from collections import deque

from mcp.server.session import ServerSession

from deftool.core import MAX_ACTIONS, Action, Progress

# MCP wants each number above the last. An action has none, so it takes a step too small to move a progress bar.
STEP = 1e-6


class ProgressRelay:
    """A listener for one call. Any thread may call it; the client hears the events in order."""

    def __init__(self, session: ServerSession) -> None:
        self._session = session
        self._loop = asyncio.get_running_loop()
        self._events: deque[Action | Progress] = deque(maxlen=MAX_ACTIONS)  # A slow client misses the oldest.
        self._sender: asyncio.Task[None] | None = None
        self._last = -STEP
        self._closed = False

    def __call__(self, event: Action | Progress) -> None:
        if not self._closed:
            self._events.append(event)
            self._loop.call_soon_threadsafe(self._wake)

    async def flush(self) -> None:
        """Wait until all is sent: no progress may follow the result."""
        self._wake()
        if self._sender:
            await self._sender

    def close(self) -> None:
        self._closed = True
        if self._sender:
            self._sender.cancel()

    def _wake(self) -> None:
        if self._events and not self._closed and (self._sender is None or self._sender.done()):
            self._sender = self._loop.create_task(self._send())

    async def _send(self) -> None:
        while self._events:
            event = self._events.popleft()
            if isinstance(event, Action):
                event = Progress(call_id=event.call_id, done=0, message=event.text)
            if math.isfinite(event.done + (event.total or 0)):
                self._last = max(event.done, self._last + STEP, math.nextafter(self._last, math.inf))
                await self._session.report_progress(self._last, event.total, event.message or None)
