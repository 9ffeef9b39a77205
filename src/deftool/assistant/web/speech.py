"""The microphone button's end of the voice pipeline. A press takes the place of the wake word."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from deftool.assistant.events import Approval, Done, Event
from deftool.assistant.language.answers import is_stop, is_yes
from deftool.assistant.language.wake import request_to
from deftool.assistant.settings import Settings
from deftool.assistant.voice import phrases
from deftool.assistant.voice.loading import load_models
from deftool.assistant.web.chat import Chat
from deftool.assistant.web.outbox import Outbox

if TYPE_CHECKING:
    from deftool.assistant.voice.recognizer import Recognizer
    from deftool.assistant.voice.synthesizer import Synthesizer

Outcome = Literal["answer", "silence", "muted", "stop"]

PATIENCE_SECONDS = 10
MAX_WAITING_CHUNKS = 1_200  # The page sends ten a second.
MAX_CHUNK_BYTES = 64_000


class SpeechModels:
    """Loaded at the first press, and shared by all tabs."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loading = asyncio.Lock()
        self._loaded: tuple[Recognizer, Synthesizer] | None = None

    async def get(self, name: str) -> tuple[Recognizer, Synthesizer]:
        """The recogniser is taught the assistant's `name`."""
        async with self._loading:
            if not self._loaded or self._loaded[0].name != name:
                self._loaded = await load_models(replace(self._settings, name=name))
            return self._loaded


class Voice:
    """One tab's voice. The page calls `listen` and `speak` in turn."""

    def __init__(self, models: SpeechModels, chat: Chat, outbox: Outbox) -> None:
        self._models, self._chat, self._outbox = models, chat, outbox
        self._sound: asyncio.Queue[bytes] | None = None
        self._events: asyncio.Queue[Event] | None = None
        self._asked: Approval | None = None
        self._loudest: int | None = None  # Stays 0 if a microphone gives only zeros, as it may without permission.

    async def load(self) -> tuple[Recognizer, Synthesizer]:
        return await self._models.get(self._chat.conversation.settings.name)

    def record(self) -> asyncio.Queue[bytes]:
        """Begin to keep what is fed."""
        self._sound, self._loudest = asyncio.Queue(), None
        return self._sound

    def feed(self, pcm: bytes) -> None:
        """Take 16-bit samples at 16 kHz. None at all ends the recording."""
        if self._sound and self._sound.qsize() < MAX_WAITING_CHUNKS and len(pcm) <= MAX_CHUNK_BYTES:
            self._sound.put_nowait(pcm)
            self._loudest = (self._loudest or max(pcm)) if pcm else self._loudest

    async def listen(self, sound: asyncio.Queue[bytes]) -> Outcome:
        """Hear one utterance and act on it."""
        # A yes counts only for a question that was there when the microphone opened.
        question, self._asked = self._asked, None
        if not question and (question := self._chat.question):
            self._events = self._chat.follow()
        if question:
            question.decision.add_done_callback(lambda _: sound.put_nowait(b""))
        heard = await self._hear(sound)
        text = request_to(name := self._chat.conversation.settings.name, heard) or heard
        if question and question.decision.done():  # A button was quicker.
            return "answer"
        if not text:
            return "muted" if self._loudest == 0 else "silence"
        if question:
            self._chat.transcript.add("user", text)
            agrees = is_yes(text, name, question.call.name)
            question.answer(agrees or f"The user did not agree, and said: {text}")
        elif is_stop(text):
            await self._chat.stop()
            return "stop"
        else:
            await self._chat.ask(text)
            self._events = self._chat.follow()
        return "answer"

    async def speak(self) -> bool:
        """Say the turn up to its end or its next approval. True if that was a question."""
        _, synthesizer = await self.load()
        last = ""
        async with aclosing(synthesizer.speak(self._words())) as sentences:
            async for speech in sentences:
                last = speech.text
                self._outbox.put("speech", wav=base64.b64encode(speech.wav()).decode())
        return self._asked is not None or "?" in last

    def hush(self) -> None:
        self._events = self._asked = None

    async def _hear(self, sound: asyncio.Queue[bytes]) -> str:
        try:
            recognizer, _ = await self.load()
            from deftool.assistant.voice.listening import Listener

            listener = Listener(recognizer)
            while listener.in_utterance or listener.seconds < PATIENCE_SECONDS:
                if not (pcm := await asyncio.wait_for(sound.get(), PATIENCE_SECONDS)):
                    break
                if utterances := await listener.hear(pcm):
                    return utterances[0].text
            return " ".join(utterance.text for utterance in await listener.finish())
        except TimeoutError:
            raise TimeoutError("The browser sent no sound. Check the microphone and the sound settings.") from None
        finally:
            if self._sound is sound:
                self._sound = None

    async def _words(self) -> AsyncIterator[str]:
        while self._events and not self._asked:
            event = await self._events.get()
            yield phrases.words_of(event)
            if isinstance(event, Approval):
                self._asked = event
                yield f"\n{phrases.approval_question(event.call)}"
            elif isinstance(event, Done):
                self._events = None
