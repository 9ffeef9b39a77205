"""The date and time, timers, alarms and reminders."""

import re
import threading
import time
from dataclasses import replace
from datetime import datetime
from typing import Annotated

from pydantic import Field

from deftool import Context, ToolError, tool
from deftool.assistant.language.times import (
    Length,
    read_length,
    read_when,
    say_clock,
    say_date,
    say_length,
    say_moment,
)
from deftool.assistant.language.words import limited, listed, sentence
from deftool.assistant.stock import _timers
from deftool.assistant.stock._places import find_zone, is_here
from deftool.assistant.stock._rescheduling import changed, checked_length, extended, scheduled
from deftool.assistant.stock._shared import announce
from deftool.assistant.stock._timers import matching, meant, only, schedule, short_title, time_left, title, titles
from deftool.assistant.store import Store, Timer

SNOOZE_SECONDS = 600
# For how long after a ring it can be snoozed, and for how long "five more minutes" is about it.
SNOOZABLE_SECONDS = 3600
JUST_RANG_SECONDS = 120
Deprecated = Annotated[float, Field(description="Use length.", json_schema_extra={"deprecated": True})]
GONE = "That one has just rung, or was changed elsewhere."

# One reply's calls run at once, and each change reads a timer before it writes.
_changing = threading.Lock()


@tool(read_only=True, open_world=True)
def get_time(ctx: Context, place: str = "") -> str:
    """Tell what time, day and date it is.

    Args:
        place: A city or time zone, if the user names one.
    """
    place = limited(place, 200, "A place")
    announce(ctx, "checking the time")
    name, zone = ("", None) if is_here(place) else find_zone(place)
    now = datetime.fromtimestamp(time.time(), zone)
    return f"It's {say_clock(now)}{f' in {name}' if name else ''} on {say_date(now)}."


@tool(read_only=False, destructive=False, open_world=False)
def set_timer(
    ctx: Context,
    length: str = "",
    label: str = "",
    hours: Deprecated = 0,
    minutes: Deprecated = 0,
    seconds: Deprecated = 0,
) -> str:
    """Start a countdown timer.

    Args:
        length: How long, in the user's words.
        label: What it is for, if the user says.
    """
    total = hours * 3600 + minutes * 60 + seconds if min(hours, minutes, seconds) >= 0 else -1
    if length := limited(length, 100, "A length"):
        said = read_length(length)
        if said.bare and said.bare not in (hours, minutes, seconds):
            raise ToolError(f"Do you mean {said.bare:g} seconds, minutes or hours?")
        if total and said.total and total != said.total:
            raise ToolError("I was given two lengths. How long should the timer be?")
        total = -1 if said.sign < 0 else said.total or total
    elif not total:
        raise ToolError("How long should the timer be?")
    now = time.time()
    timer = Timer(
        kind="timer", label=_label(label, "timer"), seconds=checked_length(total), due=now + total, changed=now
    )
    announce(ctx, "setting a timer")
    Store().add_timer(timer)
    return sentence(f"{short_title(timer)} set for {say_length(timer.seconds)}")


@tool(read_only=False, destructive=False, open_world=False)
def set_alarm(ctx: Context, when: str, label: str = "") -> str:
    """Set an alarm, or wake the user at a time.

    Args:
        when: The time and any days, in the user's words.
        label: What it is for, if the user says.
    """
    alarm = _add(ctx, Timer(kind="alarm", label=_label(label, "alarm"), due=0), when)
    return sentence(f"{short_title(alarm)} set for {schedule(alarm).removeprefix('on ')}")


@tool(read_only=False, destructive=False, open_world=False)
def set_reminder(ctx: Context, text: str, when: str) -> str:
    """Remind the user of something later, once or repeatedly.

    Args:
        text: What to remind them of.
        when: The time and any days, in the user's words.
    """
    if not (text := limited(text, 500, "A reminder")):
        raise ToolError("What should I remind you of?")
    reminder = _add(ctx, Timer(kind="reminder", label=text, due=0), when)
    return sentence(f"I'll remind you {schedule(reminder)}: {text}")


@tool(read_only=True, open_world=False)
def list_timers(ctx: Context, name: str = "") -> str:
    """List the timers, alarms and reminders, with the time left.

    Args:
        name: Which, if the user says.
    """
    name = limited(name, 600, "A name")
    announce(ctx, "checking the timers")
    if not (timers := Store().timers()):
        return _timers.none_set(name)
    found = matching(name, timers)
    lines = [_with_time_left(timer) for timer in found or timers]
    return f"{'' if found else _timers.lack(name)}You have {listed(lines, most=20)}."


@tool(read_only=False, destructive=True, open_world=False)
def change_timer(ctx: Context, to: str = "", name: str = "", new_name: str = "") -> str:
    """Correct, move or rename a timer, alarm or reminder that is already set.

    Args:
        to: Its new length or time, in the user's words.
        name: Which one, if the user says.
        new_name: Only to rename it.
    """
    to, name = limited(to, 100, "A time"), limited(name, 600, "A name")
    with _changing:
        store, now = Store(), time.time()
        timer = meant(name, store.timers(), by_length=_timers.is_length(to))
        label = _label(new_name, timer.kind)
        if not (to or label):
            raise ToolError(f"What should I change the {title(timer)} to?")
        renamed = replace(timer, label=label or timer.label, changed=now)
        return _change(ctx, store, timer, changed(renamed, to, now) if to else [renamed])


@tool(read_only=False, destructive=False, open_world=False)
def extend_timer(ctx: Context, by: str, name: str = "") -> str:
    """Add time to a timer, alarm or reminder.

    Args:
        by: How much more or less, in the user's words.
        name: Which one, if the user says.
    """
    length, name = read_length(limited(by, 100, "A length")), limited(name, 600, "A name")
    with _changing:
        store, now = Store(), time.time()
        timers = [timer for timer in store.timers() if timer.due > now]
        rung = store.last_ring()
        if rung and now - rung.due < JUST_RANG_SECONDS and length.sign >= 0 and matching(name, [rung]):
            is_the_latest_news = not any(timer.changed > rung.due for timer in matching(name, timers))
            if is_the_latest_news:
                return _snooze(ctx, store, rung, length)
        timer = meant(name, timers, by_length=True)
        return _change(ctx, store, timer, extended(replace(timer, changed=now), length, now))


@tool(read_only=False, destructive=False, open_world=False)
def snooze(ctx: Context, length: str = "") -> str:
    """Snooze what just rang.

    Args:
        length: How long, if the user says.
    """
    store, length = Store(), limited(length, 100, "A length")
    if not (rung := store.last_ring()) or time.time() - rung.due > SNOOZABLE_SECONDS:
        raise ToolError("Nothing has just rung, so there is nothing to snooze.")
    return _snooze(ctx, store, rung, read_length(length) if length else Length(seconds=SNOOZE_SECONDS))


@tool(read_only=False, destructive=True, open_world=False)
def cancel_timer(ctx: Context, name: str = "") -> str:
    """Cancel a timer, alarm or reminder.

    Args:
        name: Which one, or all of which kind, in the user's words.
    """
    name = limited(name, 600, "A name")
    with _changing:
        return _cancel(ctx, name)


def _cancel(ctx: Context, name: str) -> str:
    store = Store()
    timers = store.timers()
    if _timers.points_back(name):
        found = [meant(name, timers)]
    else:
        # A model makes "" of "the timer" and "all" of "all timers". Neither may take an alarm or a reminder.
        if not (_timers.particulars(name) or _timers.kinds_in(name) or "everything" in name.lower()):
            name = f"{name} timer"
        found = matching(name, timers)
        found = found if found and _timers.means_all(name) else [only(found, name, timers)]
    announce(ctx, f"cancelling {_a(found[0])}")
    sentences, ended = [], []
    for timer in found:
        rest = timer.next_round(time.time()) if _timers.names_next_day(name, timer) else []
        if not store.replace_timer(timer, *rest):
            continue
        if rest:
            skipped, following = (say_moment(each.due, time.time()) for each in (timer, rest[0]))
            sentences.append(f"I'll skip the {short_title(timer)} {skipped}. It rings next {following}.")
        else:
            ended.append(timer)
    if not (ended or sentences):
        raise ToolError(GONE)
    return " ".join([f"I cancelled {titles(ended)}.", *sentences] if ended else sentences)


def _a(timer: Timer) -> str:
    return "an alarm" if timer.kind == "alarm" else f"a {timer.kind}"


def _label(text: str, kind: str) -> str:
    """A reminder's label is all of its text."""
    text = limited(text, 500 if kind == "reminder" else 200, "A label")
    return text if kind == "reminder" else re.sub(rf"(?i)^(?:for )?(?:the |my |an? )?|\s*\b{kind}$", "", text)


def _add(ctx: Context, timer: Timer, when: str) -> Timer:
    if not (when := limited(when, 100, "A time")):
        raise ToolError(f"When should the {timer.kind} ring?")
    now = time.time()
    timer = scheduled(replace(timer, changed=now), read_when(when, now), now)
    announce(ctx, f"setting {_a(timer)}")
    Store().add_timer(timer)
    return timer


def _change(ctx: Context, store: Store, old: Timer, successors: list[Timer]) -> str:
    *series, new = successors
    announce(ctx, f"changing {_a(old)}")
    if not store.replace_timer(old, *successors):
        raise ToolError(GONE)
    if new.kind == "timer":
        return f"The {short_title(new)} is now set for {say_length(new.seconds)}, with {time_left(new)} left."
    if series:
        return f"This once, the {short_title(new)} rings {schedule(new)}. After that it rings {schedule(series[0])}."
    return f"The {short_title(new)} is now set for {schedule(new).removeprefix('on ')}."


def _snooze(ctx: Context, store: Store, rung: Timer, length: Length) -> str:
    seconds, now = checked_length(-1 if length.sign < 0 else length.total or length.bare * 60), time.time()
    announce(ctx, "snoozing")
    again = replace(rung, seconds=seconds if rung.kind == "timer" else 0, due=now + seconds, changed=now)
    if not store.snooze(rung, again):
        raise ToolError("That one is snoozed already.")
    return f"The {short_title(rung)} will ring again in {say_length(seconds)}."


def _with_time_left(timer: Timer) -> str:
    if timer.kind == "timer":
        return f"{time_left(timer)} left on the {title(timer)}"
    return f"the {title(timer)}" + (f" (next {say_moment(timer.due, time.time())})" if timer.repeat else "")
