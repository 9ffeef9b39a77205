"""Times, dates and lengths in English."""

from datetime import date, datetime, time

from deftool.assistant.language.words import counted, listed

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
DAY = 86_400
UNITS = {"day": DAY, "hour": 3600, "minute": 60, "second": 1}


def say_clock(moment: datetime | time) -> str:
    return f"{moment.hour % 12 or 12}:{moment.minute:02} {'AM' if moment.hour < 12 else 'PM'}"


def say_date(day: date) -> str:
    return f"{day:%A, %B} {day.day}, {day.year}"


def say_day(timestamp: float, now: float) -> str:
    day = date.fromtimestamp(timestamp)
    names = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return names.get((day - date.fromtimestamp(now)).days) or f"on {say_date(day)}"


def say_moment(timestamp: float, now: float) -> str:
    return f"{say_day(timestamp, now)} at {say_clock(datetime.fromtimestamp(timestamp))}"


def say_nth(number: int) -> str:
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def split_length(seconds: int) -> list[tuple[int, str]]:
    parts = []
    for unit, size in UNITS.items():
        number, seconds = divmod(seconds, size)
        if number:
            parts.append((number, unit))
    return parts


def say_length(seconds: int) -> str:
    return listed([counted(number, unit) for number, unit in split_length(seconds)]) or "no time"
