"""Voice: how soon the answer starts, what waiting costs, and how well Miles hears.

python -m benchmarks.voice [speed] [hearing]
"""

import asyncio
import re
import sys
import time
from statistics import mean, median

import numpy as np
from faster_whisper import WhisperModel

from benchmarks.report import Row, show
from deftool import Toolbox
from deftool.assistant.conversation import Conversation
from deftool.assistant.events import Done
from deftool.assistant.language.wake import request_to, words
from deftool.assistant.models.local import LocalModel
from deftool.assistant.voice.audio import RATE, Resampler, to_pcm, to_samples
from deftool.assistant.voice.dialogue import Dialogue
from deftool.assistant.voice.listening import FRAME, Listener
from deftool.assistant.voice.recognizer import Recognizer, whisper_folder
from deftool.assistant.voice.synthesizer import Synthesizer

ORIGINAL = "0.8 s pause, each stage whole"
VOICES = ["en_US-john-medium", "en_US-ljspeech-medium", "en_US-kristin-medium", "en_US-norman-medium"]
NOISE_DECIBELS = 10

# Model-written. The wake rules and the recogniser's prompt were chosen on other phrases.
REQUESTS = [
    "Miles, turn off the bedroom lamp.",
    "Miles, what is the capital of Portugal?",
    "Hey Miles, play something quiet.",
    "Miles, remind me to feed the cat.",
    "Miles, how cold will it get tonight?",
    "Miles, is it going to snow this week?",
    "Miles, preheat the oven.",
    "Okay Miles, cancel my alarm.",
    "Miles, could you read my notes?",
    "Miles, who wrote this song?",
    "Miles, I need a recipe for pancakes.",
    "Miles, convert this distance to miles.",
    "Miles, are the windows closed?",
    "Miles, skip this track.",
    "Hi Miles, where did I leave my keys?",
    "Miles, switch on the heating upstairs.",
    "Miles, shuffle my favorite album.",
    "Miles, tell me a joke.",
    "Miles, when does the library open?",
    "Miles, please make the screen brighter.",
]
MENTIONS = [
    "Miles Davis recorded that album in New York.",
    "Miles away, the church bells were ringing.",
    "We drove for miles without seeing a house.",
    "Smiles spread across their faces.",
    "She smiles when you tell a joke.",
    "Miles from anywhere, the engine stopped.",
    "Miles was never good at chess.",
    "How many miles is it to the coast?",
    "Miles of cable run under this street.",
    "Miles said he would bring the cake.",
    "Smiles are free, so hand them out.",
    "Miles behind the leaders, she kept running.",
    "Have you seen Miles today?",
    "Miles works at the bank now.",
    "It is only a few miles, turn left at the bridge.",
    "Miles and Sarah got married in June.",
    "Smiles like that are hard to forget.",
    "Miles can be exchanged for flights.",
    "Okay, miles or kilometers, it makes no difference.",
    "Miles Kane has a new record out.",
]
TIMED = {
    "a tool's sentence": [
        "Miles, set a timer for ten minutes.",
        "Miles, what is the weather in Paris?",
        "Miles, turn on the kitchen light.",
    ],
    "a tool's data": ["Miles, what is on my shopping list?", "Miles, how full is the car battery?"],
    "no tool": ["Miles, why is the sky blue?", "Miles, tell me about the moon."],
}


def set_timer(minutes: int) -> str:
    """Start a timer."""
    return f"Your timer is set for {minutes} minutes."


def get_weather(city: str) -> str:
    """Get the weather in a city."""
    return f"It is 18°C and cloudy in {city}."


def set_light(room: str, on: bool) -> str:
    """Turn a light on or off."""
    return f"The {room} light is {'on' if on else 'off'}."


def read_shopping_list() -> list[str]:
    """Read the shopping list."""
    return ["eggs", "rice", "apples"]


def car_battery() -> dict[str, int]:
    """Check the car's battery."""
    return {"percent": 64, "range_km": 210}


TOOLS = [set_timer, get_weather, set_light, read_shopping_list, car_battery]


def spoken(synthesizer, text):
    """Samples that end at the last sound."""
    speech = synthesizer.say(text)
    samples = to_samples(Resampler(speech.rate)(speech.pcm)) * np.float32(0.5)
    return samples[: np.flatnonzero(np.abs(samples) > 0.01)[-1]]


def noise(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.float32)


def transcribe_whole(whisper, samples):
    """Whisper as it comes, with its 30 s window. The original also reloads it each time, which is not counted."""
    segments, _ = whisper.transcribe(samples, language="en", beam_size=1, temperature=0, without_timestamps=True)
    return "".join(segment.text for segment in segments).strip()


async def in_real_time(samples):
    start = time.perf_counter()
    for end in range(FRAME, len(samples), FRAME):
        await asyncio.sleep(start + end / RATE - time.perf_counter())
        yield to_pcm(samples[end - FRAME : end])


class Stopwatch:
    """A speaker that notes the first speech, and then ends the turn."""

    def __init__(self, conversation):
        self.conversation, self.first_audio = conversation, None

    async def play(self, speech):
        if speech.text and not self.first_audio:
            self.first_audio = time.perf_counter()
            self.conversation.stop()


async def ours(conversation, recognizer, synthesizer, samples):
    events, stopwatch = [], Stopwatch(conversation)
    dialogue = Dialogue(conversation, recognizer, synthesizer, stopwatch, events.append)
    end_of_speech = time.perf_counter() + len(samples) / RATE
    await dialogue.run(in_real_time(np.concatenate([samples, noise(1.8, 0.001)])), live=True)
    assert stopwatch.first_audio, "Miles did not hear the request."
    [done] = [event for event in events if isinstance(event, Done)]
    return stopwatch.first_audio - end_of_speech, done


async def original(conversation, whisper, synthesizer, samples):
    start = time.perf_counter()
    done = await conversation.answer(request_to("Miles", transcribe_whole(whisper, samples)))
    synthesizer.say(done.reply)
    return 0.8 + time.perf_counter() - start, done


async def timed(answer, conversation, *arguments):
    await conversation.new()
    seconds, done = await answer(conversation, *arguments)
    assert not done.error, done.error
    calls = [returned.call.name for returned in done.calls]
    print(f"{answer.__name__:8} {seconds:5.2f} s  {done.heard} {calls} {done.reply!r}", file=sys.stderr)
    return seconds


async def idle(recognizer, synthesizer, seconds=5):
    async with Conversation() as conversation:
        dialogue = Dialogue(conversation, recognizer, synthesizer, Stopwatch(conversation), print)
        start = time.process_time()
        await dialogue.run(in_real_time(noise(seconds, 0.01)), live=True)
        return 100 * (time.process_time() - start) / seconds


async def speed(recognizer, whisper):
    user, miles = Synthesizer(VOICES[1], steady=True), Synthesizer()
    clips = {text: spoken(user, text) for texts in TIMED.values() for text in texts}
    warm_up = spoken(miles, "Hello.")
    recognizer.transcribe(warm_up)
    transcribe_whole(whisper, warm_up)
    new, old = {}, {}
    async with (
        Conversation(Toolbox(TOOLS), LocalModel()) as direct,
        Conversation(Toolbox(TOOLS), LocalModel(reword=True)) as rewording,
    ):
        await direct.answer("Hello.")
        await rewording.answer("Hello.")
        for text, samples in clips.items():  # In turns, so that a busy machine slows both.
            new[text] = await timed(ours, direct, recognizer, miles, samples)
            old[text] = await timed(original, rewording, whisper, miles, samples)
    rows = [
        Row(
            what=f"end of speech to first audio, {kind} ({average.__name__} of {len(texts)})",
            unit="s",
            ours=average(map(new.get, texts)),
            peer=ORIGINAL,
            theirs=average(map(old.get, texts)),
        )
        for kind, texts, average in [("all", clips, median), *((kind, texts, mean) for kind, texts in TIMED.items())]
    ]
    return [*rows, Row(what="processor while nobody speaks", unit="% of a core", ours=await idle(recognizer, miles))]


def word_errors(truth, text):
    row = list(range(len(heard := words(text)) + 1))
    for word in words(truth):
        above, row = row, [row[0] + 1]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


async def listen(recognizer, samples):
    listener = Listener(recognizer)
    return [utterance.text for utterance in await listener.hear(to_pcm(samples)) + await listener.finish()]


def wakes(texts):
    return any(request_to("Miles", text) is not None for text in texts)


def starts_with_the_name(texts):
    return any(re.match(r"(?:(?:hey|hi|ok|okay),? )?m[iy]les\b", text, re.I) for text in texts)


async def hearing(recognizer, whisper):
    clips = []
    for voice in VOICES:
        synthesizer = Synthesizer(voice, steady=True)
        clips += [(text, spoken(synthesizer, text)) for text in REQUESTS + MENTIONS]
    rows = []
    for room, level in [("quiet", 0), (f"white noise at {NOISE_DECIBELS} dB", 10 ** (-NOISE_DECIBELS / 20))]:
        requests, mentions, errors, their_errors = [], [], 0, 0
        for text, clean in clips:
            samples = np.pad(clean, RATE // 2) + noise(len(clean) / RATE + 1, level * clean.std())
            heard = await listen(recognizer, samples)
            (requests if text in REQUESTS else mentions).append(heard)
            if wakes(heard) != (text in REQUESTS):
                print(f"{room}: {text!r} was heard as {heard}", file=sys.stderr)
            if text in REQUESTS:
                errors += word_errors(text, " ".join(heard))
                their_errors += word_errors(text, transcribe_whole(whisper, samples))
        percent = 100 / (len(VOICES) * len(words(" ".join(REQUESTS))))
        rows.append(
            Row(
                what=f"word errors, {room}",
                unit="%",
                ours=errors * percent,
                peer="30 s window",
                theirs=their_errors * percent,
            )
        )
        for what, heard in [("wakes heard", requests), ("false wakes", mentions)]:
            rows.append(
                Row(
                    what=f"{what}, {room} ({len(heard)} clips)",
                    unit="%",
                    ours=100 * mean(map(wakes, heard)),
                    peer="starts with the name",
                    theirs=100 * mean(map(starts_with_the_name, heard)),
                    more_is_better=heard is requests,
                )
            )
    return rows


def measure(parts=(speed, hearing)) -> list[Row]:
    recognizer, whisper = Recognizer("Miles"), WhisperModel(str(whisper_folder()), device="cpu", compute_type="int8")
    return [row for part in parts for row in asyncio.run(part(recognizer, whisper))]


if __name__ == "__main__":
    show(measure([{"speed": speed, "hearing": hearing}[name] for name in sys.argv[1:] or ["speed", "hearing"]]))
