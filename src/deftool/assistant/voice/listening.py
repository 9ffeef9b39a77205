"""A stream of sound, cut into utterances and transcribed."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from faster_whisper.vad import get_vad_model  # type: ignore[import-untyped]

from deftool.assistant.language.answers import is_unfinished
from deftool.assistant.voice.audio import RATE, Samples, to_samples
from deftool.assistant.voice.phrases import cutting_in
from deftool.assistant.voice.recognizer import Recognizer

FRAME = 512  # Samples. The detector takes nothing else.


def _frames(seconds: float) -> int:
    return round(seconds * RATE / FRAME)


LEAD_IN = _frames(0.35)  # The detector is late for soft first sounds.
SHORTEST_SPEECH = _frames(0.1)
GAP = _frames(0.16)  # Transcribing starts here, so that the text is ready when the pause has proved to be the end.
PAUSE = _frames(0.55)
THINKING_PAUSE = _frames(1.6)
LONGEST_DRAFT = _frames(12)
LONGEST_UTTERANCE = _frames(120)
ECHO_CHECK = _frames(1)
ECHO_OVERLAP = _frames(2)


@dataclass(frozen=True, kw_only=True)
class Utterance:
    """`start` is in seconds of the stream. One that is not `whole` cuts in on the assistant, and is still going on."""

    text: str
    start: float
    whole: bool = True


@dataclass(kw_only=True)
class _Take:
    """The utterance that is under way."""

    frames: list[Samples]
    start: float
    voiced: int = 0
    quiet: int = 0
    draft: asyncio.Future[str] | None = None
    # What the assistant said meanwhile, and how the search for the user's voice in that stands.
    own_speech: str = ""
    next_check: int = LEAD_IN + ECHO_CHECK
    cut_in: bool = False

    @property
    def is_echo(self) -> bool:
        return bool(self.own_speech) and not self.cut_in


class _Detector:
    """Silero's voice detector, a frame at a time."""

    def __init__(self) -> None:
        self._session = get_vad_model().session
        self._h = self._c = np.zeros((1, 1, 128), np.float32)
        self._context = np.zeros(64, np.float32)

    def chance_of_speech(self, frame: Samples) -> float:
        inputs = {"input": np.concatenate([self._context, frame])[None], "h": self._h, "c": self._c}
        chance, self._h, self._c = self._session.run(None, inputs)
        self._context = frame[-64:]
        return float(chance.item())


class Listener:
    """Listens to one stream of pcm at RATE. Sound is kept in memory, and only until it is transcribed."""

    def __init__(self, recognizer: Recognizer) -> None:
        self.seconds = 0.0
        self._recognizer = recognizer
        self._detector = _Detector()
        self._transcriber = ThreadPoolExecutor(1)
        self._unread = b""
        self._lead_in: deque[Samples] = deque(maxlen=LEAD_IN)
        self._take: _Take | None = None

    @property
    def in_utterance(self) -> bool:
        return self._take is not None

    async def hear(self, pcm: bytes, own_speech: str = "") -> list[Utterance]:
        """The utterances that end in `pcm`. `own_speech` is what the loudspeaker was saying when it was recorded."""
        pcm = self._unread + pcm
        usable = len(pcm) - len(pcm) % (2 * FRAME)
        self._unread = pcm[usable:]
        frames = to_samples(pcm[:usable]).reshape(-1, FRAME)
        utterances = [await self._step(frame, own_speech) for frame in frames]
        # At most one look a call: a slow machine, which brings more sound each time, then does not fall behind.
        if (take := self._take) and take.is_echo and len(take.frames) >= take.next_check:
            utterances.append(await self._sift_echo(take))
        return [utterance for utterance in utterances if utterance]

    async def finish(self) -> list[Utterance]:
        """The utterance, if any, that the end of the stream cuts off."""
        utterance = self._take and await self._end(self._take)
        return [utterance] if utterance else []

    async def _step(self, frame: Samples, own_speech: str) -> Utterance | None:
        self.seconds += FRAME / RATE
        voiced = self._detector.chance_of_speech(frame) > (0.35 if self._take else 0.5)
        if self._take is None:
            if not voiced:
                self._lead_in.append(frame)
                return None
            self._take = _Take(frames=list(self._lead_in), start=self.seconds)
            self._lead_in.clear()
        take = self._take
        take.frames.append(frame)
        take.voiced += voiced
        take.quiet = 0 if voiced else take.quiet + 1
        if voiced and take.draft:
            take.draft.cancel()
            take.draft = None
        if own_speech and not take.cut_in:
            take.own_speech = own_speech
        if take.is_echo:
            # An echo can come late, so it lasts until the first gap. "Don't do it" never loses its start that way.
            return await self._end_echo(take) if take.quiet >= (PAUSE if own_speech else GAP) else None
        return await self._end(take) if await self._is_over(take) else None

    async def _is_over(self, take: _Take) -> bool:
        if take.quiet >= THINKING_PAUSE or len(take.frames) >= LONGEST_UTTERANCE:
            return True
        if take.quiet == GAP and take.voiced >= SHORTEST_SPEECH and len(take.frames) <= LONGEST_DRAFT:
            take.draft = self._transcribe(take)
        return take.quiet == PAUSE and not is_unfinished(await self._text(take))

    async def _sift_echo(self, take: _Take) -> Utterance | None:
        """Look for the user's voice in the assistant's. Without it, only the last seconds are worth keeping."""
        if text := self._users_part(take, await self._text(take)):
            take.cut_in = True
            return Utterance(text=text, start=take.start, whole=False)
        take.frames = take.frames[-ECHO_OVERLAP:]
        take.next_check = len(take.frames) + ECHO_CHECK
        return None

    async def _end_echo(self, take: _Take) -> Utterance | None:
        interruption = await self._sift_echo(take)
        return interruption if interruption and take.quiet < PAUSE else await self._end(take)

    async def _end(self, take: _Take) -> Utterance | None:
        self._take = None
        self._lead_in.extend(take.frames[-take.quiet :] if take.quiet else [])
        text = self._users_part(take, await self._text(take))
        return Utterance(text=text, start=take.start) if any(map(str.isalnum, text)) else None

    def _users_part(self, take: _Take, text: str) -> str:
        return cutting_in(self._recognizer.name, text, take.own_speech) if take.own_speech else text

    async def _text(self, take: _Take) -> str:
        if take.voiced < SHORTEST_SPEECH:
            return ""
        take.draft = take.draft or self._transcribe(take)
        return await take.draft

    def _transcribe(self, take: _Take) -> asyncio.Future[str]:
        samples = np.concatenate(take.frames)
        return asyncio.get_running_loop().run_in_executor(self._transcriber, self._recognizer.transcribe, samples)
