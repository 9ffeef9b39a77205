"""Sentences, spoken in order. The next is synthesised while one plays."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from deftool.assistant.voice.audio import Speech, to_pcm
from deftool.assistant.voice.synthesizer import Synthesizer

# From handing over the last sound to the microphone's delivering it, through both buffers and the room.
ECHO_SECONDS = 0.25


class Speaker(Protocol):
    async def play(self, speech: Speech) -> None:
        """Return when it has been played. Cancelling silences it."""


class Playback:
    def __init__(self, synthesizer: Synthesizer, speaker: Speaker, tasks: asyncio.TaskGroup) -> None:
        self._synthesizer = synthesizer
        self._speaker = speaker
        self._tasks = tasks
        self._queued: set[asyncio.Task[None]] = set()
        self._preparing = asyncio.Lock()
        self._playing = asyncio.Lock()
        self._audible_until = 0.0
        self.recent: deque[str] = deque(maxlen=3)

    @property
    def busy(self) -> bool:
        return bool(self._queued)

    @property
    def audible(self) -> str:
        """The words that a microphone may be picking up now."""
        return " ".join(self.recent) if time.monotonic() < self._audible_until else ""

    def say(self, sentences: list[str]) -> None:
        for sentence in sentences:
            self._queue(partial(self._synthesizer.say, sentence))

    def chime(self, *pitches: int) -> None:
        self._queue(partial(_chime, pitches, self._synthesizer.rate))

    def hush(self) -> None:
        for task in self._queued:
            task.cancel()

    async def finished(self) -> None:
        while self._queued:
            await asyncio.wait(self._queued)

    def _queue(self, make: Callable[[], Speech]) -> None:
        task = self._tasks.create_task(self._utter(make))
        self._queued.add(task)
        task.add_done_callback(self._queued.discard)

    async def _utter(self, make: Callable[[], Speech]) -> None:
        # Locks are granted in order. Holding the first until the second is ours keeps just one sentence ahead.
        async with self._preparing:
            speech = await asyncio.to_thread(make)
            await self._playing.acquire()
        try:
            if speech.text:
                self.recent.append(speech.text)
                self._audible_until = float("inf")
            await self._speaker.play(speech)
        finally:
            self._audible_until = min(self._audible_until, time.monotonic() + ECHO_SECONDS)
            self._playing.release()


def _chime(pitches: tuple[int, ...], rate: int) -> Speech:
    seconds = np.arange(int(0.14 * rate)) / rate
    swell = 0.25 * np.sin(np.pi * seconds / seconds[-1])
    notes = [swell * np.sin(2 * np.pi * pitch * seconds) for pitch in pitches]
    return Speech(text="", pcm=to_pcm(np.concatenate(notes)), rate=rate)
