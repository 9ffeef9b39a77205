"""Naming, finding and ringing timers. The tools only write them down: ringing is the assistant's job."""

import re
import time
from collections.abc import AsyncGenerator

from deftool.assistant.language.numbers import with_digits
from deftool.assistant.language.times import LENGTH, read_length, say_moment, split_length
from deftool.assistant.language.words import key_words, sentence
from deftool.assistant.store import Store, StoreError, Timer

POLL_SECONDS = 0.5
LATE_SECONDS = 60
FILLER = key_words("a every everything and for to about at of")


def title(timer: Timer) -> str:
    """What to call it after "your", such as "5 minute pasta timer"."""
    if timer.kind == "reminder":
        return f'reminder "{timer.label}" {say_moment(timer.due, time.time())}'
    length = [f"{number} {unit}" for number, unit in split_length(timer.seconds)]
    return " ".join(filter(None, [*length, timer.label, "timer"]))


def matching(name: str, timers: list[Timer]) -> list[Timer]:
    """The timers that answer to a name: a label, a length, a reminder's time, or some of their words."""
    wanted = _key_words(name)
    if wanted == {"timer", "reminder"}:
        return timers
    label = wanted - {"timer", "reminder"}
    if labelled := [timer for timer in timers if label and _key_words(timer.label) == label]:
        timers = labelled
    spelled = with_digits(name).replace("-", " ")
    if length := read_length(spelled):
        timers = [timer for timer in timers if timer.seconds == round(length)]
        wanted = _key_words(re.sub(LENGTH, "", spelled))
    return [timer for timer in timers if wanted <= _key_words(title(timer))]


def _key_words(text: str) -> set[str]:
    return key_words(re.sub(r"(?<=\d)(?=[a-zA-Z])", " ", text)) - FILLER


async def due_timers(store: Store | None = None) -> AsyncGenerator[str, None]:
    """A sentence for each timer or reminder as it falls due, for ever. Among all listeners, each rings once."""
    import asyncio

    store = store or Store()
    working = True
    while True:
        try:
            for timer in await asyncio.to_thread(store.timers):
                # Not in a thread: a cancellation between taking the timer and yielding it would lose the ring.
                if timer.due <= time.time() and store.take_timer(timer):
                    yield _ring(timer)
            working = True
        except StoreError as error:
            if working:
                yield f"Timers can't ring for now. {error}"
            working = False
        await asyncio.sleep(POLL_SECONDS)


def _ring(timer: Timer) -> str:
    text = f"Your {title(timer)} is done." if timer.kind == "timer" else sentence(f"Reminder: {timer.label}")
    now = time.time()
    return f"{text} It was due {say_moment(timer.due, now)}." if now - timer.due > LATE_SECONDS else text
