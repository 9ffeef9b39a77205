"""What can happen between turns: a timer rings, or a tool is replaced."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable

from deftool.assistant.events import Alert, Notice, Ring
from deftool.core import describe
from deftool.toolbox import Toolbox

# An alert, and what is set once any listener has dealt with it.
Posted = tuple[Alert, asyncio.Event]


class Alerts:
    """Every listener gets each alert. One that comes while nobody listens waits for the next listener.

    `timers` is asked for its next sentence only once a listener has dealt with the last, which tells it that the
    ring was heard.
    """

    def __init__(self, tools: Toolbox, timers: AsyncIterable[str] | None) -> None:
        self._tools = tools
        self._timers = timers
        self._listeners: list[asyncio.Queue[Posted]] = []
        self._unheard: list[Posted] = []
        self._replaced: set[str] = set()
        self._watcher: asyncio.Task[None] | None = None

    async def listen(self) -> AsyncGenerator[Alert, None]:
        # Another assistant may have someone to tell, so no timer is claimed before this one does.
        self._watcher = self._watcher or asyncio.create_task(self._watch())
        self._listeners.append(queue := asyncio.Queue[Posted]())
        while self._unheard:
            queue.put_nowait(self._unheard.pop(0))
        try:
            while True:
                alert, heard = await queue.get()
                try:
                    yield alert
                finally:
                    heard.set()
        finally:
            self._listeners.remove(queue)
            left = [queue.get_nowait() for _ in range(queue.qsize())]
            if not self._listeners:
                self._unheard += [(alert, heard) for alert, heard in left if not heard.is_set()]

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
            await asyncio.wait([self._watcher])

    def post(self, alert: Alert) -> asyncio.Event:
        """The event is set once a listener has dealt with it."""
        heard = asyncio.Event()
        for queue in self._listeners:
            queue.put_nowait((alert, heard))
        if not self._listeners:
            self._unheard.append((alert, heard))
        return heard

    async def _watch(self) -> None:
        loop = asyncio.get_running_loop()
        unsubscribe = self._tools.subscribe(lambda: loop.call_soon_threadsafe(self._note_replaced_tools))
        try:
            self._note_replaced_tools()
            if self._timers is not None:
                await self._ring_all(self._timers)
            await loop.create_future()  # Stay subscribed until `close`.
        finally:
            unsubscribe()

    async def _ring_all(self, timers: AsyncIterable[str]) -> None:
        try:
            async for sentence in timers:
                await self._ring(sentence)
        except Exception as error:
            self.post(Notice(text=f"Timers will not ring until the assistant is started again. {describe(error)}"))

    async def _ring(self, sentence: str) -> None:
        heard = self.post(Ring(text=sentence))
        try:
            await heard.wait()
        except asyncio.CancelledError as error:
            # Tell the timers how it ended, so that a ring which nobody heard can come again in the next run.
            if isinstance(self._timers, AsyncGenerator):
                await (self._timers.aclose() if heard.is_set() else self._timers.athrow(error))
            raise

    def _note_replaced_tools(self) -> None:
        messages = [problem.message for problem in self._tools.problems if problem.code == "replaced"]
        for message in messages:
            if message not in self._replaced:
                self.post(Notice(text=message))
        self._replaced = set(messages)
