"""Taking turns by voice: who is spoken to, when to listen, and when to fall silent."""

import asyncio
from collections.abc import AsyncIterable, Callable
from contextlib import aclosing
from itertools import groupby

from deftool.assistant.conversation import Conversation
from deftool.assistant.display import describe
from deftool.assistant.events import Approval, Event, Notice, Ring
from deftool.assistant.language.answers import is_no, is_stop, is_yes
from deftool.assistant.language.wake import request_to
from deftool.assistant.voice import phrases
from deftool.assistant.voice.listening import Listener, Utterance
from deftool.assistant.voice.playback import Playback, Speaker
from deftool.assistant.voice.recognizer import Recognizer
from deftool.assistant.voice.sentences import Sentences
from deftool.assistant.voice.synthesizer import Synthesizer

# Prints an event, or a string that was heard.
Show = Callable[[Event | Ring | str], object]

ANSWER_SECONDS = 10  # How long the user has to start speaking without the name.
LISTENING_CHIME = (660, 880)
TIMER_CHIME = (880, 1100, 1320) * 2


class Dialogue:
    """One spoken conversation, from any source of sound to any speaker."""

    def __init__(
        self, conversation: Conversation, recognizer: Recognizer, synthesizer: Synthesizer, speaker: Speaker, show: Show
    ) -> None:
        self.turns = 0
        self._conversation = conversation
        self._name = recognizer.name
        self._show = show
        self._tasks = asyncio.TaskGroup()
        self._listener = Listener(recognizer)
        self._playback = Playback(synthesizer, speaker, self._tasks)
        self._turn: asyncio.Task[None] | None = None
        self._interrupted = False
        # Set while it is the user's turn to speak.
        self._waiting = asyncio.Event()
        self._waiting.set()
        # Until this second of the stream, no name is needed.
        self._attentive_until = 0.0
        # Where the answer to an approval goes. None stands for no answer.
        self._answer: asyncio.Future[str | None] | None = None

    async def run(self, sound: AsyncIterable[bytes], *, live: bool) -> None:
        """Talk until `sound` ends. A live source can hear the speaker and cut in. A recording waits for its turn."""
        try:
            async with self._tasks:
                alerts = self._tasks.create_task(self._ring())
                await (self._listen_live(sound) if live else self._listen_in_turns(sound))
                await self._wind_up()
                alerts.cancel()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _listen_in_turns(self, sound: AsyncIterable[bytes]) -> None:
        async for pcm in sound:
            await self._hear(pcm)
            await self._waiting.wait()

    async def _listen_live(self, sound: AsyncIterable[bytes]) -> None:
        # Transcribing lags, so each piece is labelled as it arrives with what the speaker was saying then.
        pieces: list[tuple[str, bytes]] = []
        arrived = asyncio.Event()

        async def record() -> None:
            async for pcm in sound:
                pieces.append((self._playback.audible, pcm))
                arrived.set()
            arrived.set()

        recording = self._tasks.create_task(record())
        while pieces or not recording.done():
            await arrived.wait()
            arrived.clear()
            backlog, pieces = pieces, []
            for own_speech, run in groupby(backlog, key=lambda piece: piece[0]):
                await self._hear(b"".join(pcm for _, pcm in run), own_speech)

    async def _wind_up(self) -> None:
        for utterance in await self._listener.finish():
            await self._take(utterance)
        while self._turn and not self._turn.done():
            await self._waiting.wait()
            self._reply(None)
            await asyncio.sleep(0)

    async def _hear(self, pcm: bytes, own_speech: str = "") -> None:
        for utterance in await self._listener.hear(pcm, own_speech):
            await self._take(utterance)
        if self._listener.seconds > self._attentive_until and not self._listener.in_utterance:
            self._reply(None)

    async def _take(self, utterance: Utterance) -> None:
        if not utterance.whole:
            await self._interrupt()
            return
        request = request_to(self._name, utterance.text)
        text = utterance.text if request is None else request
        if request is None and any(phrases.repeats(text, sentence) for sentence in self._playback.recent):
            return
        if self._answer and (not request or _is_answer(text)):
            self._show(utterance.text)
            self._reply(text)
        elif is_stop(text):
            self._attentive_until = 0
            await self._interrupt()
        elif request == "":
            await self._interrupt()
            self._attend()
            self._show(Notice(text="Listening…"))
            self._playback.chime(*LISTENING_CHIME)
        elif request or utterance.start <= self._attentive_until:
            await self._interrupt()
            self._attentive_until = 0
            self._interrupted = False
            self._waiting.clear()
            self.turns += 1
            self._turn = self._tasks.create_task(self._respond(text))
            await asyncio.sleep(0)  # A turn cannot be stopped before it has begun.

    def _attend(self) -> None:
        self._attentive_until = self._listener.seconds + ANSWER_SECONDS

    def _reply(self, answer: str | None) -> None:
        if self._answer:
            self._answer.set_result(answer)
            self._answer = None
            self._attentive_until = 0
            self._waiting.clear()

    async def _interrupt(self) -> None:
        self._interrupted = True
        self._playback.hush()
        if self._turn and not self._turn.done():
            self._reply(None)
            self._conversation.stop()
            await self._turn

    async def _respond(self, request: str) -> None:
        self._show(request)
        sentences, spoken = Sentences(), []
        async with aclosing(self._conversation.ask(request)) as events:
            async for event in events:
                self._show(event)
                if self._interrupted:
                    continue
                spoken += (ready := sentences.add(phrases.words_of(event)))
                self._playback.say(ready)
                if isinstance(event, Approval):
                    event.answer(await self._approval(event))
        await self._playback.finished()
        if not self._interrupted and any("?" in sentence for sentence in spoken[-2:]):
            self._attend()
        self._waiting.set()

    async def _approval(self, approval: Approval) -> bool | str:
        self._show(Notice(text=f"Allow {describe(approval.call)}? Say yes or no."))
        for question in (phrases.approval_question(approval.call), "Sorry, was that a yes or a no?"):
            if (answer := await self._ask(question)) is None:
                return "The user did not answer."
            if is_yes(answer, self._name, approval.call.name):
                return True
            if is_no(answer) or is_stop(answer):
                break
        return f"The user did not agree, and said: {answer}"

    async def _ask(self, question: str) -> str | None:
        self._playback.say(Sentences().add(f"{question}\n"))
        await self._playback.finished()
        if self._interrupted:
            return None
        self._answer = asyncio.get_running_loop().create_future()
        self._attend()
        self._waiting.set()
        return await self._answer

    async def _ring(self) -> None:
        async for alert in self._conversation.alerts():
            self._show(alert)
            if isinstance(alert, Ring):
                self._playback.chime(*TIMER_CHIME)
                self._playback.say(Sentences().add(f"{alert.text}\n"))


def _is_answer(text: str) -> bool:
    return is_yes(text) or is_no(text)
