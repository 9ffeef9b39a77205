"""Days: "the 15th", "Friday next week", "this weekend", "Christmas"."""

import calendar
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, timedelta

from deftool.assistant.language.times.lengths import Length, length_of
from deftool.assistant.language.times.saying import MONTHS, WEEKDAYS
from deftool.assistant.language.times.scanning import MONTH, WEEKDAY, Scanner, read
from deftool.extras import needs

NEAR = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
HOLIDAYS = {
    "christmas eve": (12, 24),
    "christmas": (12, 25),
    "xmas": (12, 25),
    "boxing": (12, 26),
    "new year eve": (12, 31),
    "new year": (1, 1),
    "valentine": (2, 14),
    "valentines": (2, 14),
    "halloween": (10, 31),
}
# A day of the month is not the hour of a time that follows the month.
NTH = r"(\d\d?)(?:th)?(?! (?:[ap]m|h|uhr)\b)"
YEAR = r"(?:(?: of)? (\d{4})(?! [ap]m))?"
WHOLE_DAYS = r"\d+ (?:day|week|month|year)"
Days = tuple[date, ...]


def read_days(text: str, today: date, *, past: bool = False) -> Days:
    """The days that the text may mean, nearest first, looking ahead unless `past`."""

    def reader(scanner: Scanner) -> Days:
        scanner.take("until|since")
        days = take_days(scanner, today, -1 if past else 1)
        if not days and (found := scanner.take(rf"(?:in )?({WHOLE_DAYS})(?: from (?:now|today)|( ago))?")):
            return _shifted((today,), found[1], -1 if found[2] else 1)
        is_now = scanner.take("(?:in the )?(?:morning|afternoon|evening|night)|(?:right )?now|later|current")
        return days or ((today,) if is_now else _fail())

    return read(text, reader, f'I can\'t read "{text}" as a date. Which day do you mean?')


def as_day_count(text: str) -> tuple[str, str] | None:
    """The end and the start, if the text asks for the days between them. Either may be empty."""
    asking = r"(?:how many |number of )?days(?: are| is)?(?: there| it| left)?"
    for pattern in (
        r"(?P<until>\d{4}-\d\d-\d\d|today) ?(?:-|minus) ?(?P<since>\d{4}-\d\d-\d\d|today)",
        rf"{asking} (?:between|from) (?P<since>.+?) (?:and|to|until) (?P<until>.+)",
        rf"{asking} (?:(?:until|till|to|before) (?P<until>.+)|since (?P<since>.+))",
    ):
        if found := re.fullmatch(pattern, text.rstrip("?. "), re.I):
            return found["until"] or "", found["since"] or ""
    return None


def take_days(scanner: Scanner, today: date, step: int = 1) -> Days:
    """Several when the words leave the week, month or year open. None when they name no day."""
    if found := scanner.take(
        rf"(?:in )?({WHOLE_DAYS}|day)(?: (from(?! now| today)|after|before|(?<=week )on)|(?<=week)(?= to[dm]))"
    ):
        return _shifted(take_days(scanner, today, step), found[1], -1 if found[2] == "before" else 1)
    if scanner.take(r"(?<=day )week"):
        return _shifted(take_days(scanner, today, step), "1 week", 1)
    days = _dates(scanner, today, step) or _near(scanner, today)
    weekday = scanner.take(rf"(?:(next|last|coming) )?({WEEKDAY}|weekend)(?: (next)(?! week))?")
    if not weekday:
        return days
    numbers = (5, 6) if weekday[2] == "weekend" else (WEEKDAYS.index(weekday[2]),)
    if days:  # "Friday the 13th": the two must agree.
        return tuple(day for day in days[:2] if day.weekday() in numbers)[:1] or _fail()
    which = weekday[1] or weekday[3]
    if scanner.take("next week") or (which == "next" and len(numbers) == 2):
        start, span = today + timedelta(days=7 - today.weekday()), range(7)
    elif which == "last" or step < 0:
        start, span = today, range(-1, -8, -1)
    else:
        scanner.take("this week")
        start, span = today, range(which == "next", 8)
    return tuple(day for ahead in span if (day := start + timedelta(days=ahead)).weekday() in numbers)


def _shifted(days: Days, by: str, sign: int) -> Days:
    """As in "a week on Friday", "Friday week" and "the day before Christmas"."""
    length = length_of("1 day" if by == "day" else by)
    return tuple(length.after(day, sign) for day in days) or _fail()


def _near(scanner: Scanner, today: date) -> Days:
    if found := scanner.take("|".join(NEAR)):
        if found[0] == "tonight":
            scanner.text += " night"
        return (today + timedelta(days=NEAR[found[0]]),)
    return (today,) if scanner.find("this (?:morning|afternoon|evening)") else ()


def _dates(scanner: Scanner, today: date, step: int) -> Days:
    def yearly(year: str | None, day_in: Callable[[int], date]) -> Days:
        if said := None if year else scanner.take("(this|next|last) year"):
            year = str(today.year + ("last", "this", "next").index(said[1]) - 1)
        if year:
            return (day_in(int(year)),)
        return _coming(today, step, day_in, range(today.year, today.year + 9 * step, step))

    if found := scanner.take(r"(\d{4})[-/](\d\d?)[-/](\d\d?)"):
        return (date(*map(int, found.groups())),)
    if found := scanner.take(rf"(?<!at ){NTH}(?: of)? ({MONTH}){YEAR}") or scanner.take(
        rf"({MONTH})(?: the)? {NTH}{YEAR}"
    ):
        day, month = sorted(found.group(1, 2))
        return yearly(found[3], lambda year: date(year, MONTHS.index(month) + 1, int(day)))
    if found := scanner.take(r"(\d\d?)/(\d\d?)(?:/(\d{4}))?"):
        small, large = sorted(map(int, found.group(1, 2)))
        if small < large <= 12:  # 3/4 is in March or in April, depending on the country.
            _fail()
        return yearly(found[3], lambda year: date(year, small, large))
    if found := scanner.take(rf"(?:next )?({'|'.join(HOLIDAYS)}|easter|thanksgiving)(?: day)?{YEAR}"):
        holiday = found[1]
        return yearly(found[2], lambda year: _holiday(holiday, year))
    if found := scanner.take(r"(?:end|last day) of (?:the |this )?year"):
        return (date(today.year, 12, 31),)
    if found := scanner.take(rf"(?:end|last day) of ({MONTH}){YEAR}"):
        number = MONTHS.index(found[1]) + 1
        return yearly(found[2], lambda year: _last_day(date(year, number, 1)))
    if found := scanner.take(r"(?:end|last day) of (?:the |this |(next) )?month"):
        return (_last_day(Length(months=bool(found[1])).after(today)),)
    if found := scanner.take(rf"(?:the|on) {NTH}|(\d\d?)th"):
        nth, said = int(found[1] or found[2]), scanner.take("(this|next) month")
        months = [int(said[1] == "next")] if said else range(0, 4 * step, step)
        return _coming(today, step, lambda ahead: Length(months=ahead).after(today).replace(day=nth), months)
    return ()


def _coming(today: date, step: int, day_for: Callable[[int], date], periods: Iterable[int]) -> Days:
    days = []
    for period in periods:
        with suppress(ValueError):  # Not every month has a 31st, nor every year a February 29.
            days.append(day_for(period))
    return tuple(day for day in days if (day - today).days * step >= 0) or _fail()


def _holiday(name: str, year: int) -> date:
    if name == "easter":
        with needs("chat"):
            from dateutil.easter import easter
        return easter(year)
    if name == "thanksgiving":  # The fourth Thursday of November, as in the United States.
        return date(year, 11, 22 + (3 - date(year, 11, 22).weekday()) % 7)
    return date(year, *HOLIDAYS[name])


def _last_day(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def _fail() -> Days:
    raise ValueError
