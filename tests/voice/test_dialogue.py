import asyncio

import numpy as np
import pytest
from support.scripted import HANG, Scripted, call
from support.speech import recognizer, recording, say, synthesizer

from deftool import Toolbox, tool
from deftool.assistant.conversation import Conversation
from deftool.assistant.events import Done
from deftool.assistant.language.wake import words
from deftool.assistant.models.base import ModelError
from deftool.assistant.voice.audio import Resampler, to_pcm, to_samples
from deftool.assistant.voice.devices import in_blocks
from deftool.assistant.voice.dialogue import ANSWER_SECONDS, Dialogue
from deftool.assistant.voice.playback import ECHO_SECONDS

pytestmark = pytest.mark.models

BLOCK = 2048


@tool(confirm=True)
def open_door() -> str:
    """Open the door."""
    return "Open."


class Room:
    """A speaker, and a microphone that hears it. Its time runs faster than the clock's."""

    def __init__(self, *steps, name="Miles", timers=None, echo=0.0, endless=False):
        self.conversation = Conversation(Toolbox([open_door]), Scripted(*steps), timers=timers)
        self.name, self.echo, self.endless = name, echo, endless
        self.said, self.turns, self.cut_short = [], [], []
        self.sounding = np.zeros(0, np.float32)

    @property
    def requests(self):
        return [" ".join(words(turn.heard)) for turn in self.turns]

    def show(self, event):
        if isinstance(event, Done):
            self.turns.append(event)

    async def play(self, speech):
        self.said.append(speech.text)
        if self.echo:
            self.sounding = to_samples(Resampler(speech.rate)(speech.pcm)) * self.echo
            try:
                while len(self.sounding) or (self.endless and len(self.said) == 1):
                    await asyncio.sleep(0.001)
            except asyncio.CancelledError:
                self.cut_short.append(speech.text)
                self.sounding = self.sounding[:0]
                raise

    async def microphone(self, script):
        """A string is said. A function is waited for, and a number is seconds on the clock."""
        for step in script:
            if isinstance(step, str):
                samples = np.pad(say(step), (0, 8 * BLOCK))
                for start in range(0, len(samples), BLOCK):
                    yield await self.mixed(samples[start : start + BLOCK])
            elif callable(step):
                while not step():
                    await asyncio.sleep(0.005)
                    if len(self.sounding):
                        yield await self.mixed(np.zeros(BLOCK))
            else:
                await asyncio.sleep(step)
                yield await self.mixed(np.zeros(8 * BLOCK))
        self.echo, self.sounding = 0, self.sounding[:0]

    async def mixed(self, samples):
        echo, self.sounding = self.sounding[: len(samples)], self.sounding[len(samples) :]
        await asyncio.sleep(0.002)
        return to_pcm(samples + np.pad(echo, (0, len(samples) - len(echo))))

    def has_said(self, count):
        return lambda: len(self.said) >= count and not len(self.sounding)

    def run(self, sound, live):
        async def talk():
            async with self.conversation, asyncio.timeout(90):
                dialogue = Dialogue(self.conversation, recognizer(self.name), synthesizer(), self, self.show)
                await dialogue.run(sound, live=live)

        asyncio.run(talk())
        return self

    def hear(self, *parts):
        spaced = [each for part in parts for each in (part, 1)]
        return self.run(in_blocks(recording(*spaced)), live=False)

    def live(self, *script):
        return self.run(self.microphone(script), live=True)


def test_only_what_is_said_to_miles_is_answered():
    room = Room("It is noon.").hear("Miles Davis played the trumpet.", "Miles, what time is it?", "Open the window.")
    assert room.requests == ["what time is it"]
    assert room.said == ["It is noon."]


def test_the_name_is_the_configured_one():
    room = Room("Noon.", name="Jarvis").hear("Miles, what time is it?", "Jarvis, what day is it?")
    assert room.requests == ["what day is it"]


def test_the_name_alone_and_a_question_each_let_one_request_in():
    room = Room("Which one?", "Done.").hear("Miles.", "Open the window.", "The big one.", "Good morning.")
    assert room.requests == ["open the window", "the big one"]


def test_a_question_is_not_open_for_ever_and_is_not_its_own_answer():
    question = "Which window do you mean?"
    room = Room(question).hear("Miles, open the window.", question, ANSWER_SECONDS, "The big one.")
    assert room.requests == ["open the window"]


@pytest.mark.parametrize(
    ("answers", "approved"),
    [
        (["Yes, please."], True),
        (["Perhaps later.", "Miles, go ahead."], True),
        (["No, thank you.", "Yes, please."], False),
        (["Yes, but only tomorrow."], False),
        ([ANSWER_SECONDS, "Yes, please."], False),
    ],
)
def test_only_a_clear_yes_approves(answers, approved):
    room = Room(call("open_door"), "Fine.").hear("Miles, open the window.", *answers)
    [turn] = room.turns
    assert turn.calls[0].result.error == (None if approved else "denied")
    assert room.said[:2] == ["I am about to run open door.", "Do you allow that?"]


def test_a_new_request_drops_the_approval():
    room = Room(call("open_door"), "It is noon.").hear("Miles, open the window.", "Miles, what time is it?")
    assert not room.turns[0].calls[0].result.ok
    assert room.said[-1] == room.turns[1].reply == "It is noon."


def test_a_failure_is_spoken_and_the_talk_goes_on():
    room = Room(ModelError("The model is away."), "Noon.").hear("Miles, open the window.", "Miles, what time is it?")
    assert room.said == ["Sorry.", "The model is away.", "Noon."]


def test_a_timer_chimes_and_is_spoken():
    async def timers():
        yield "Your 5 min timer is done."

    room = Room(timers=timers())
    room.live(room.has_said(2))
    assert room.said == ["", "Your 5 minutes timer is done."]


def test_miles_does_not_answer_its_own_voice():
    room = Room("Miles, set a timer. Did you say that?", "Fine.", echo=1)
    room.live("Miles, open the window.", room.has_said(2), 2 * ECHO_SECONDS, "Of course not.", room.has_said(3))
    assert room.requests == ["open the window", "of course not"]
    assert room.cut_short == []


def test_miles_does_not_approve_its_own_call():
    room = Room(["Yes. Go ahead.", call("open_door")], "Fine.", echo=1)
    room.live("Miles, open the window.", room.has_said(4), 2 * ECHO_SECONDS)
    assert room.turns[0].calls[0].result.error == "denied"


@pytest.mark.parametrize(("words", "then"), [("Stop talking.", []), ("Miles, what time is it?", ["what time is it"])])
def test_the_user_can_talk_over_miles(words, then):
    story = "Once upon a time there was a king who lived in a castle by the sea."
    room = Room([f"{story} He was old. ", HANG], "Noon.", echo=0.15, endless=True)
    room.live("Miles, open the window.", lambda: room.said, words, lambda: room.cut_short, 0)
    assert room.cut_short == [story] and "He was old." not in room.said
    assert room.turns[0].stopped
    assert room.requests[1:] == then
