"""Lengths of time: "an hour and a half", "1h30", "5 more minutes"."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta

from deftool.assistant.language.times.saying import DAY
from deftool.assistant.language.times.scanning import UNIT, Scanner, read

# With three decimals, the point may be one that parts thousands.
NUMBER = r"(?:\d+(?:\.\d\d?)?|\.\d\d?)"
_PART = rf"{NUMBER} {UNIT}"
_TAIL = (
    r"(?: (?:and|plus) (?:[13] )?(?:half|quarter)|(?:(?<=hour)|(?<= h)|(?<=minute))(?: and| plus)? [0-5]?\d(?! [ap]m))"
)
LENGTH = rf"{_PART}(?:(?: and| plus)? {_PART})*{_TAIL}?"
MONTHS_IN = {"year": 12, "month": 1}
DAYS_IN = {"week": 7, "day": 1}
SECONDS_IN = {"hour": 3600, "h": 3600, "minute": 60, "second": 1}


@dataclass(frozen=True, kw_only=True)
class Length:
    """Months and days are counted on the calendar, where a day may last 23 or 25 hours."""

    months: int = 0
    days: int = 0
    seconds: float = 0
    bare: float = 0  # A number that came with no unit.
    sign: int = 0  # 1 for "more", -1 for "less", 0 if neither was said.

    @property
    def total(self) -> float:
        """In seconds, taking a month as 31 days."""
        return (self.months * 31 + self.days) * DAY + self.seconds

    def after(self, day: date, sign: int = 1) -> date:
        """The day that its months and days lead to. A month after January 31 is the last of February."""
        year, month = divmod(day.year * 12 + day.month - 1 + sign * self.months, 12)
        last = calendar.monthrange(year, month + 1)[1]
        return date(year, month + 1, min(day.day, last)) + timedelta(days=sign * self.days)


def read_length(text: str) -> Length:
    return read(text, _whole_length, f'I can\'t read "{text}" as a length of time. How many minutes or hours?')


def length_of(text: str) -> Length:
    """The sum of a text that matches LENGTH."""
    parts = [(float(number), unit) for number, unit in re.findall(rf"({NUMBER}) ({UNIT})\b", text)]
    sizes = [list(MONTHS_IN | DAYS_IN | SECONDS_IN).index(unit.replace("hour", "h")) for _, unit in parts]
    if sizes != sorted(set(sizes)):  # "5 minutes 10 minutes" is a slip of the tongue, not a sum.
        raise ValueError(text)
    if share := re.search(r"(\d )?(half|quarter)$", text):
        parts.append((int(share[1] or 1) / (2 if share[2] == "half" else 4), parts[-1][1]))
    elif rest := re.search(r"\d+$", text):
        parts.append((int(rest[0]), "second" if parts[-1][1] == "minute" else "minute"))
    months, days, seconds = (
        sum(number * table.get(unit, 0) for number, unit in parts) for table in (MONTHS_IN, DAYS_IN, SECONDS_IN)
    )
    if months % 1:
        raise ValueError(text)
    return Length(months=int(months), days=int(days), seconds=seconds + days % 1 * DAY)


def _whole_length(scanner: Scanner) -> Length:
    scanner.text = re.sub(r"^([+-]) ?", lambda sign: "more " if sign[1] == "+" else "minus ", scanner.text)
    if found := scanner.take(rf"(?:in |a )?({LENGTH})(?: timer| long)?"):
        length = length_of(found[1])
    elif found := scanner.take(r"(\d+):([0-5]\d):([0-5]\d)"):
        length = Length(seconds=int(found[1]) * 3600 + int(found[2]) * 60 + int(found[3]))
    elif found := scanner.take(rf"(?<!at ){NUMBER}"):
        length = Length(bare=float(found[0]))
    elif found := scanner.take(rf"(?<=more ){UNIT}"):  # "Another minute".
        length = length_of(f"1 {found[0]}")
    else:
        raise ValueError(scanner.text)
    sign = -1 if scanner.take("minus") else 1 if scanner.take("more|later|plus|back") else 0
    return replace(length, sign=sign)
