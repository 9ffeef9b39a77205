"""The date and time, timers and reminders."""

import math
import re
import time
from datetime import datetime

from deftool import Context, ToolError, tool
from deftool.assistant.language.times import DAY, read_moment, say_clock, say_date, say_length, say_moment
from deftool.assistant.language.words import limited, listed, sentence, words
from deftool.assistant.stock._places import is_here
from deftool.assistant.stock._shared import announce
from deftool.assistant.stock._timers import matching, title
from deftool.assistant.stock._zones import find_zone
from deftool.assistant.store import Store, Timer

MOST_TIMER_DAYS = 30
MOST_REMINDER_YEARS = 10


@tool(read_only=True)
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


@tool
def set_timer(ctx: Context, hours: float = 0, minutes: float = 0, seconds: float = 0, label: str = "") -> str:
    """Start a countdown timer.

    Args:
        hours: Hours to count down.
        minutes: Minutes to count down.
        seconds: Seconds to count down.
        label: What it is for, if the user says.
    """
    length = hours * 3600 + minutes * 60 + seconds
    if min(hours, minutes, seconds) < 0 or length < 1:
        raise ToolError("A timer needs at least a second. How long should it be?")
    if length > MOST_TIMER_DAYS * DAY:
        raise ToolError(f"A timer can last {MOST_TIMER_DAYS} days at most. Set a reminder instead.")
    label = re.sub(r"(?i)\s*\btimer$", "", limited(label, 200, "A label"))
    announce(ctx, "setting a timer")
    Store().add_timer(Timer(kind="timer", label=label, seconds=round(length), due=time.time() + length))
    return sentence(f"{label} timer set for {say_length(round(length))}".strip())


@tool
def set_reminder(ctx: Context, text: str, when: str) -> str:
    """Remind the user of something later.

    Args:
        text: What to remind them of.
        when: As the user said it, like "5 pm", "tomorrow at 9" or "in 20 minutes".
    """
    if not (text := limited(text, 500, "A reminder")):
        raise ToolError("What should I remind you of?")
    now = time.time()
    due = read_moment(limited(when, 100, "A time"), now)
    if due - now > MOST_REMINDER_YEARS * 366 * DAY:
        raise ToolError(f"A reminder can be {MOST_REMINDER_YEARS} years ahead at most.")
    announce(ctx, "setting a reminder")
    Store().add_timer(Timer(kind="reminder", label=text, due=due))
    return sentence(f"I'll remind you {say_moment(due, now)}: {text}")


@tool(read_only=True)
def list_timers(ctx: Context) -> str:
    """List the timers and reminders, with the time left."""
    announce(ctx, "checking the timers")
    timers = Store().timers()
    return f"You have {listed([_with_time_left(timer) for timer in timers] or ['no timers or reminders'], most=20)}."


@tool
def cancel_timer(ctx: Context, name: str = "") -> str:
    """Cancel a timer or reminder.

    Args:
        name: Which one, like "pasta" or "5 minute"; or "all timers" or "all reminders".
    """
    name = limited(name, 600, "A name")
    announce(ctx, "cancelling a timer")
    store = Store()
    if not (timers := store.timers()):
        raise ToolError("You have no timers or reminders.")
    # A bare "all" is what a model makes of "cancel all timers". It must not take the reminders too.
    name = "all timers" if words(name) == ["all"] else name
    if not (found := matching(name, timers)):
        raise ToolError(f'Nothing matches "{name}". You have {_titles(timers, "and")}.')
    if words(name)[:1] not in (["all"], ["every"], ["everything"]):
        if len({title(timer) for timer in found}) > 1:
            raise ToolError(f"Do you mean {_titles(found, 'or')}?")
        found = found[-1:]  # Of twins, the later is the one set by mistake.
    if not (taken := [timer for timer in found if store.take_timer(timer)]):
        raise ToolError("That one has just rung.")
    return f"I cancelled {_titles(taken, 'and')}."


def _titles(timers: list[Timer], conjunction: str) -> str:
    return listed([f"the {title(timer)}" for timer in timers], conjunction)


def _with_time_left(timer: Timer) -> str:
    if timer.kind == "reminder":
        return f"the {title(timer)}"
    left = math.ceil(timer.due - time.time())
    return f"{say_length(left) if left > 0 else 'no time'} left on the {title(timer)}"
