"""Moments and lengths of time, to and from English. A moment is a Unix time, so changing the clocks never moves it."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from deftool import ToolError
from deftool.assistant.language.numbers import with_digits
from deftool.assistant.language.words import counted, listed

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
DAY = 86_400
UNITS = {"day": DAY, "hour": 3600, "minute": 60, "second": 1}
# The hour meant by each part of the day when no time comes with it.
DAY_PARTS = {"morning": 9, "afternoon": 15, "evening": 18, "night": 20}

LENGTH = r"(\d+(?:\.\d+)?) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)(?![a-z])"
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
NTH = r"(\d{1,2})(?:st|nd|rd|th)?\b(?!:| ?[ap]m)"
YEAR = r"(?: (\d{4})\b)?"
REWORDINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?<=[\d ])([ap])\.? ?m\b\.?", r"\1m"),
    (r",|[.!?]$", " "),
    (r"\bhalf an? (hour|minute|day)", r"0.5 \1"),
    (r"\b(?:a )?quarter of an hour", "15 minutes"),
    (r"\ban? (?=week|day|hour|minute|second)", "1 "),
    (r"\b(?<!\.)(\d+) (\w+ )?and a half ?", r"\1.5 \2"),
    (r"\b(?:12 )?(?:noon|midday)\b", "12 pm"),
    (r"\btonight\b", "today night"),
    (r"\bthis (?=morning|afternoon|evening)", "today "),
    (r"\b(\d+) oh (\d)\b", r"\1:0\2"),
    (r"\b(\d\d?)(\d\d) ?(?=[ap]m)", r"\1:\2 "),
    (r"\bhalf (?=past)", "30 "),
    (r"\b(?:a )?quarter (?=past|to)", "15 "),
    (r"\b([1-9]|[12]\d|30) (?:minutes )?past (\d+)", lambda said: f"{said[2]}:{said[1]:0>2}"),
    (
        r"\b(5|10|15|20|25) (?:minutes )?to ([1-9]|1[01]|12(?! ?[ap]m))\b",
        lambda said: f"{int(said[2]) - 1 or 12}:{60 - int(said[1])}",
    ),
    (r"\b(mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)\b", lambda day: next(n for n in WEEKDAYS if n.startswith(day[0]))),
    (r"^next week\b", "7 days"),
    (r"^after (?=[\d.]+ ?[wdhms])", ""),
    (r"\b(?:at|on|in|the|of|this|for|and|from now|later|o'? ?clock)\b", " "),
    (r" +", " "),
)


def say_clock(moment: datetime) -> str:
    return f"{moment.hour % 12 or 12}:{moment.minute:02} {'AM' if moment.hour < 12 else 'PM'}"


def say_date(day: date) -> str:
    return f"{day:%A, %B} {day.day}, {day.year}"


def say_moment(timestamp: float, now: float) -> str:
    moment = datetime.fromtimestamp(timestamp)
    days = (moment.date() - date.fromtimestamp(now)).days
    day = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get(days) or f"on {say_date(moment)}"
    return f"{day} at {say_clock(moment)}"


def split_length(seconds: int) -> list[tuple[int, str]]:
    parts = []
    for unit, size in UNITS.items():
        number, seconds = divmod(seconds, size)
        if number:
            parts.append((number, unit))
    return parts


def say_length(seconds: int) -> str:
    return listed([counted(number, unit) for number, unit in split_length(seconds)])


def read_length(text: str) -> float:
    """The seconds in all the lengths that a text names, such as "1 hour 30 min"."""
    sizes = {"w": 7 * DAY} | {unit[0]: size for unit, size in UNITS.items()}
    return sum(float(number) * sizes[unit[0]] for number, unit in re.findall(LENGTH, text))


def read_moment(when: str, now: float) -> float:
    """The next moment after `now` that `when` names, on this computer's clock. No word of it is ignored."""
    if re.search(r"\b(every|each|daily|weekly|monthly|yearly)\b", when.lower()):
        raise ToolError("I can't repeat a reminder. When should the next one be?")
    try:
        moments = [moment for moment in _moments(when, now) if moment > now]
    except (ValueError, OverflowError, OSError):
        raise ToolError(f'I can\'t read "{when}" as a time. Say it like "5 pm" or "Friday at 9:30 am".') from None
    if not moments:
        raise ToolError(f'"{when}" has already passed. When should I remind you?')
    return min(moments)


def _moments(when: str, now: float) -> list[float]:
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:", when):
        with suppress(ValueError):
            return [datetime.fromisoformat(when).timestamp()]
    text = with_digits(when)
    for pattern, replacement in REWORDINGS:
        text = re.sub(pattern, replacement, text).strip()
    length, rest = read_length(text), re.sub(LENGTH, "", text).strip()
    start = datetime.fromtimestamp(now)
    in_days = not length % DAY and all(unit[0] in "dw" for _, unit in re.findall(LENGTH, text))
    if length and not in_days and not rest:
        return [now + length]
    if length and in_days:  # Whole days are counted on the calendar, where one may last 23 or 25 hours.
        days = [start.date() + timedelta(seconds=length)]
        clocks = _clocks(rest, later_day=True) if rest else [timedelta(hours=start.hour, minutes=start.minute)]
    else:
        days, rest = _days(text, start.date())
        clocks = _clocks(rest, later_day=any(day != start.date() for day in days))
    days = days or [start.date(), start.date() + timedelta(days=1)]
    walls = [datetime.combine(day, time()) + clock for day in days for clock in clocks]
    # A time that the clocks repeat has two moments. One that they skip is taken as an hour later, as fold 0 does.
    folds = [(wall.timestamp(), wall.replace(fold=1).timestamp()) for wall in walls]
    return [moment for first, second in folds for moment in (first, max(first, second))]


def _days(text: str, today: date) -> tuple[list[date], str]:
    """The days that the text may mean, and the rest of it."""
    if found := re.search(r"\d{4}-\d\d-\d\d", text):
        days = [date.fromisoformat(found[0])]
    elif found := re.search(rf"\b{MONTH} {NTH}{YEAR}", text) or re.search(rf"(?<![\d:]){NTH} {MONTH}{YEAR}", text):
        day, month = sorted(found.group(1, 2))
        days = []
        for year in [int(found[3])] if found[3] else range(today.year, today.year + 5):
            with suppress(ValueError):  # February 29 is not in every year.
                days.append(date(year, MONTHS.index(month) + 1, int(day)))
        if not days:
            raise ValueError(text)
    elif found := re.search(r"\b(today|tomorrow|day after tomorrow)\b", text):
        days = [today + timedelta(days=("today", "tomorrow", "day after tomorrow").index(found[0]))]
    elif found := re.search(rf"\b(next )?({'|'.join(WEEKDAYS)})\b", text):
        ahead = range(1 if found[1] else 0, 8)
        days = [day for n in ahead if WEEKDAYS[(day := today + timedelta(days=n)).weekday()] == found[2]]
    else:
        return [], text
    return days, text.replace(found[0], "", 1).replace(WEEKDAYS[days[0].weekday()], "", 1)


def _clocks(text: str, *, later_day: bool) -> list[timedelta]:
    """The times after midnight that the text may mean."""
    part = next((name for name in DAY_PARTS if name in text.split()), "")
    text = " ".join(word for word in text.split() if word != part)
    if text in ("midnight", "12 midnight"):
        return [timedelta(hours=24)]
    if not text and (part or later_day):
        return [timedelta(hours=DAY_PARTS[part or "morning"])]
    found = re.fullmatch(r"([01]?\d|2[0-3])(?:[:. ]([0-5]\d)(?::00)?)? ?([ap]m)?", text)
    if not found:
        raise ValueError(text)
    hour, half = int(found[1]), found[3]
    if hour > 12 and half == "am":
        raise ValueError(text)
    if part == "night" and half != "pm" and hour % 12 < 5:  # "Tonight at 1" is after midnight.
        hours = [24 + hour % 12] if hour <= 12 else [hour]
    elif hour > 12 or (found[1].startswith("0") and not half and not part):
        hours = [hour]
    elif half or part:
        hours = [hour % 12 + (0 if (half or part) in ("am", "morning") else 12)]
    elif hour == 12 or later_day:  # Waking hours.
        hours = [hour if hour >= 7 else hour + 12]
    else:
        hours = [hour, hour + 12]
    return [timedelta(hours=each, minutes=int(found[2] or 0)) for each in hours]
