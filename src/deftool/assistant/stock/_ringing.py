"""Ringing what is due. The tools only write timers down: ringing is the assistant's job."""

import time
from collections.abc import AsyncGenerator
from contextlib import suppress

from deftool.assistant.language.times import say_moment
from deftool.assistant.language.words import sentence
from deftool.assistant.stock._timers import short_title, title
from deftool.assistant.store import Store, StoreError, Timer
from deftool.extras import MissingExtra

POLL_SECONDS = 0.5
LATE_SECONDS = 60


async def due_timers(store: Store | None = None) -> AsyncGenerator[str, None]:
    """A sentence for each timer, alarm or reminder as it falls due, for ever. Among all listeners, one gets each.

    A ring counts as heard when the listener asks for the next one or closes this generator. If its process dies
    first, or it throws an exception in with `athrow`, the ring is given again.
    """
    import asyncio

    store = store or Store()
    working = True
    while True:
        fault: Exception | None = None
        try:
            timers = await asyncio.to_thread(store.timers, time.time())
        except StoreError as error:
            timers, fault = [], error
        for timer in timers:
            try:
                successors = timer.next_round(time.time())
                # Not in a thread: a cancellation would leave the claim standing and the timer silent.
                if not store.claim_timer(timer):
                    continue
                try:
                    yield _ring(timer)
                except GeneratorExit:
                    with suppress(StoreError):
                        store.replace_timer(timer, *successors)
                    raise
                except BaseException:
                    with suppress(StoreError):
                        store.release_timer(timer)
                    raise
                store.replace_timer(timer, *successors)
            except (StoreError, MissingExtra) as error:
                fault = error
        if fault and working:
            yield f"Timers can't ring for now. {fault}"
        working = not fault
        await asyncio.sleep(POLL_SECONDS)


def _ring(timer: Timer) -> str:
    text = {
        "timer": f"Your {title(timer)} is done.",
        "alarm": f"Your {short_title(timer)} is ringing.",
        "reminder": sentence(f"Reminder: {timer.label}"),
    }[timer.kind]
    now = time.time()
    return f"{text} It was due {say_moment(timer.due, now)}." if now - timer.due > LATE_SECONDS else text
