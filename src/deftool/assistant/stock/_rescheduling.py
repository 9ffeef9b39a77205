"""Working out when a timer, alarm or reminder rings, from the user's words and from what it was before."""

from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta

from deftool import ToolError
from deftool.assistant.language.times import DAY, Length, TimeOfDay, Unreadable, When, lean_of, read_length, read_when
from deftool.assistant.stock._timers import title
from deftool.assistant.store import Timer

MOST_TIMER_DAYS = 30
MOST_YEARS_AHEAD = 10


def checked_length(seconds: float) -> int:
    if seconds < 1:
        raise ToolError("A timer needs at least a second. How long should it be?")
    if seconds > MOST_TIMER_DAYS * DAY:
        raise ToolError(f"A timer can last {MOST_TIMER_DAYS} days at most. Set a reminder instead.")
    return round(seconds)


def scheduled(timer: Timer, when: When, now: float) -> Timer:
    """An alarm or reminder, set for that time."""
    has_time = when.counts_seconds or (when.clock and not when.clock.is_vague)
    if timer.kind == "alarm" and not has_time:
        raise ToolError("What time should the alarm ring?")
    due, repeat = when.settle(now, lean_of(timer.label) or ("waking" if timer.kind == "alarm" else ""))
    return _checked(replace(timer, due=due, repeat=repeat), now)


def changed(timer: Timer, to: str, now: float) -> list[Timer]:
    """What takes its place. Whatever the words leave out stays as it was: "4" keeps the day, and "Friday" the time."""
    with suppress(Unreadable):
        length = read_length(to)
        if length.sign:
            return extended(timer, length, now)
        if timer.kind == "timer":
            seconds = checked_length(length.total or _in_its_unit(length.bare, timer.seconds))
            due = timer.due - timer.seconds + seconds
            return [replace(timer, seconds=seconds, due=due if due > now else now + seconds)]
    when = read_when(to, now)
    if timer.kind == "timer":
        due, repeat = when.settle(now)
        if repeat:
            raise ToolError("A timer can't repeat. Set a reminder instead.")
        return [replace(timer, seconds=checked_length(timer.seconds + due - timer.due), due=due)]
    when = _completed(when, timer, now)
    moved = scheduled(timer, when, now)
    if when.repeat or not timer.repeat:
        return [moved]
    if date.fromtimestamp(moved.due) != date.fromtimestamp(timer.due):
        raise ToolError(f"That is the {title(timer)}. When should it repeat instead?")
    return _just_once(timer, moved.due, now)


def extended(timer: Timer, length: Length, now: float) -> list[Timer]:
    """Of one that repeats, only the coming ring moves."""
    sign = length.sign or 1
    if length.bare and not (timer.kind == "timer" and timer.seconds % 60 == 0):
        raise ToolError(f"Do you mean {length.bare:g} seconds, minutes or hours?")
    if length.total > MOST_YEARS_AHEAD * 366 * DAY:
        raise _too_far()
    if timer.kind == "timer":
        shift = round(sign * (length.total or length.bare * 60))
        if timer.due + shift <= now:
            raise ToolError(f"The {title(timer)} has less than that left.")
        return [replace(timer, seconds=checked_length(timer.seconds + shift), due=timer.due + shift)]
    due = timer.due
    if length.months or length.days:
        old = datetime.fromtimestamp(due)
        due = datetime.combine(length.after(old.date(), sign), old.time()).timestamp()
    if (due := due + sign * length.seconds) <= now:
        raise ToolError("That would be in the past. When should it ring?")
    return [_checked(each, now) for each in _just_once(timer, due, now)]


def _just_once(timer: Timer, due: float, now: float) -> list[Timer]:
    return [*timer.next_round(now), replace(timer, due=due, repeat=None)]


def _in_its_unit(number: float, old_seconds: int) -> float:
    """A bare number is minutes for a timer of some minutes. Otherwise it is whatever comes nearest the old length."""
    if not number or (old_seconds % 60 == 0 and old_seconds < 3600):
        return number * 60
    return min((number * unit for unit in (1, 60, 3600)), key=lambda new: max(new / old_seconds, old_seconds / new))


def _completed(when: When, timer: Timer, now: float) -> When:
    old = datetime.fromtimestamp(timer.due)
    if when.counts_seconds:
        return when
    keeps_repeat = timer.repeat and timer.repeat.rule and not (when.days or when.wait or when.repeat)
    if keeps_repeat and timer.repeat:
        when = replace(when, repeat=timer.repeat, zone=when.zone or timer.repeat.tzinfo)
        old = datetime.combine(old.date(), datetime.min.time()) + timedelta(minutes=timer.repeat.minute)
    if not (clock := when.clock):
        return replace(when, clock=TimeOfDay(hours=(old.hour,), minutes=old.minute))
    # Of 4 AM and 4 PM, the one that is nearer the old time, unless that puts it in the night.
    hours = [hour for hour in clock.hours if hour >= 5 or old.hour < 8] or clock.hours
    nearest = replace(when, clock=replace(clock, hours=(min(hours, key=lambda hour: abs(hour - old.hour)),)))
    if when.days or when.wait or when.repeat:
        return nearest
    with suppress(ToolError):
        (same_day := replace(nearest, days=(old.date(),))).settle(now)
        return same_day
    return when


def _checked(timer: Timer, now: float) -> Timer:
    if timer.due - now > MOST_YEARS_AHEAD * 366 * DAY:
        raise _too_far()
    return timer


def _too_far() -> ToolError:
    return ToolError(f"I can go {MOST_YEARS_AHEAD} years ahead at most.")
