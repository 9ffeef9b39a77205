"""Times that come round again: "every weekday", "the last Friday of each month", "every 2 hours for 3 days"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from math import floor

from deftool.assistant.language.places import zone_of
from deftool.assistant.language.times.days import take_days
from deftool.assistant.language.times.lengths import LENGTH, Length, length_of
from deftool.assistant.language.times.saying import DAY, WEEKDAYS, say_clock, say_date, say_length, say_nth
from deftool.assistant.language.times.scanning import MONTH, UNIT, WEEKDAY, Scanner
from deftool.assistant.language.words import listed
from deftool.extras import needs

REWORDINGS = (
    (r"\b(?:daily|everyday|once 1 day)\b", "every day"),
    (r"\bnightly\b", "every night"),
    (r"\bannually\b", "every year"),
    (r"\bfortnightly\b", "every 2 week"),
    (r"\b(hour|week|month|year)ly\b|\bonce 1 (hour|week|month|year)\b", r"every \1\2"),
    (r"\b(morning|afternoon|evening|night)s\b", r"every \1"),
    (r"\bevery (morning|afternoon|evening|night)\b", r"every day \1"),
    (r"\b(?:week|work|working|business) day\b|\bworkday", "weekday"),
    (rf"\b({WEEKDAY}|weekday|weekend)s\b|\b(weekday)\b", r"every \1\2"),
    (rf"\b({WEEKDAY}) (?:to|through|thru|until) ({WEEKDAY})\b", r"every \1-\2"),
    (r"\bevery (\d+)th (?=(?:day|week|month|year)\b(?! of))", r"every \1 "),
    (r"\bevery (?:other|2th)(?! \w+ of)", "every 2"),
    (rf"\bevery (?={UNIT}\b)", "every 1 "),
)
SPANS = {"weekday": "monday-friday", "weekend": "saturday-sunday"}
SOME_DAYS = rf"(?:{WEEKDAY}(?:-{WEEKDAY})?|weekday|weekend)"
NAMES = {(0, 1, 2, 3, 4): "weekday", tuple(range(7)): "day"}


@dataclass(frozen=True, kw_only=True)
class Repeat:
    """Either every so many `seconds`, or at `minute` by the clock on each day that `rule` gives.

    The store keeps these fields as they are, so a change to them is a change of its format.
    """

    words: str  # Such as "every weekday".
    seconds: int = 0
    rule: str = ""  # An RFC 5545 recurrence rule.
    start: str = ""  # The date from which the rule counts.
    minute: int = 0  # After midnight.
    zone: str = ""  # Empty for this computer's own.
    until: float | None = None

    @property
    def tzinfo(self) -> tzinfo | None:
        return zone_of(self.zone) if self.zone else None

    def say(self) -> str:
        clock = f" at {say_clock(time(*divmod(self.minute % 1440, 60)))}" if self.rule else ""
        zone = f" {self.zone.rpartition('/')[2].replace('_', ' ')} time" if self.zone and self.rule else ""
        end = f" until {say_date(date.fromtimestamp(self.until))}" if self.until else ""
        return f"{self.words}{clock}{zone}{end}"

    def following(self, last: float, now: float) -> float | None:
        """The first time after both, where `last` is one of its times. None once it has ended."""
        after = max(last, now)
        if self.seconds:
            due = last + (floor((after - last) / self.seconds + 1e-6) + 1) * self.seconds
        else:
            due = next((moment for moment in self._moments() if moment > after), 0)
        return due if due and due <= (self.until or due) else None

    def _moments(self) -> Iterator[float]:
        with needs("chat"):
            from dateutil.rrule import rrulestr
        # Each day's time is put on its own clock, so it holds when the clocks change.
        for day in rrulestr(self.rule, dtstart=datetime.fromisoformat(self.start)):
            yield (day + timedelta(minutes=self.minute)).replace(tzinfo=self.tzinfo).timestamp()


def take_repeat(scanner: Scanner, now: float) -> Repeat | None:
    """Its `minute` and `zone` are left for the caller to fill in."""
    text = scanner.text
    for pattern, replacement in REWORDINGS:
        text = re.sub(pattern, replacement, text)
    if "every" not in text.split():
        return None
    scanner.text = text
    today, until = date.fromtimestamp(now), _take_end(scanner, now)
    start = _take_day_after("starting|beginning|from", scanner, today) or today
    if found := scanner.take(rf"every ({LENGTH})"):
        period = length_of(found[1])
    elif found := scanner.take(rf"every 2(?= {SOME_DAYS})"):
        period = Length(days=14)
    elif scanner.find(r"of the month|every \d+th(?! of)") and not scanner.find(MONTH):
        period = Length(months=1)
    elif scanner.find(SOME_DAYS):
        period = Length(days=7)
    elif take_days(Scanner(scanner.text), today):
        period = Length(months=12)
    else:
        raise ValueError(text)
    scanner.text = re.sub(r"\bevery(?: 1 day)?\b|\bof the month\b", "|", scanner.text)
    if period.total < 60 or (period.months and (period.days or period.seconds)):
        raise ValueError(text)
    if period.seconds:
        if start != today:
            raise ValueError(text)
        words = re.sub(r"^1 (\w+)$", r"\1", say_length(round(period.total)))
        return Repeat(words=f"every {words}", seconds=round(period.total), until=until)
    repeat = (_by_month if period.months else _by_day)(scanner, period.months or period.days, start)
    return replace(repeat, until=until)


def _by_day(scanner: Scanner, days: int, start: date) -> Repeat:
    left_out = _take_weekdays(scanner, "(?:except|but|but not|apart from)(?: on)?(?: \\|)? ")
    chosen = _take_weekdays(scanner)
    if days % 7 and not (chosen or left_out):
        return Repeat(words=_every(days, "day"), rule=f"FREQ=DAILY;INTERVAL={days}", start=str(start))
    numbers = tuple(sorted((chosen or (set(range(7)) if left_out else {start.weekday()})) - left_out))
    if (days % 7 and days != 1) or not numbers:
        raise ValueError(scanner.text)
    weeks = max(days // 7, 1)
    names = NAMES.get(numbers) or listed([WEEKDAYS[number].title() for number in numbers])
    # Weeks are counted from the first of the days to come.
    start += timedelta(days=min((number - start.weekday()) % 7 for number in numbers))
    return Repeat(
        words=f"every {names}" if weeks == 1 else f"{_every(weeks, 'week')} on {names}",
        rule=f"FREQ=WEEKLY;INTERVAL={weeks};BYDAY={','.join(WEEKDAYS[number][:2].upper() for number in numbers)}",
        start=str(start),
    )


def _by_month(scanner: Scanner, months: int, start: date) -> Repeat:
    rule, every = f"FREQ=MONTHLY;INTERVAL={months}", _every(months, "month")
    if months % 12 == 0:
        if scanner.find("easter|thanksgiving"):  # They move from year to year.
            raise ValueError(scanner.text)
        start = (take_days(scanner, start) or [start])[0]
        words, days = f"{_every(months // 12, 'year')} on {start:%B} {start.day}", _day_or_last(start.day)
    elif found := scanner.take(rf"([1-4]th|last) ({WEEKDAY})"):
        place = -1 if found[1] == "last" else int(found[1][0])
        words = f"{every} on the {'last' if place < 0 else say_nth(place)} {found[2].title()}"
        days = f"BYDAY={place:+}{found[2][:2].upper()}"
    elif scanner.take("last day|end"):
        words, days = f"{every} on the last day", "BYMONTHDAY=-1"
    else:
        found = scanner.take(r"(?:(?<=the )|(?=\d+th))([1-9]|[12]\d|3[01])(?:th)?(?: day)?")
        day = int(found[1]) if found else start.day
        words, days = f"{every} on the {say_nth(day)}", _day_or_last(day)
    return Repeat(words=words, rule=f"{rule};{days}", start=str(start))


def _day_or_last(day: int) -> str:
    """In a month that is too short, its last day stands in."""
    return f"BYMONTHDAY={','.join(map(str, range(min(day, 28), day + 1)))};BYSETPOS=-1"


def _every(number: int, unit: str) -> str:
    return f"every {unit}" if number == 1 else f"every {number} {unit}s"


def _take_weekdays(scanner: Scanner, opening: str = "") -> set[int]:
    found = scanner.take(rf"{opening}{SOME_DAYS}(?:(?: and| plus| \|)* {SOME_DAYS})*")
    numbers = set()
    for name in re.findall(SOME_DAYS, found[0] if found else ""):
        ends = [WEEKDAYS.index(day) for day in SPANS.get(name, name).split("-")]
        numbers |= {(ends[0] + ahead) % 7 for ahead in range((ends[-1] - ends[0]) % 7 + 1)}
    return numbers


def _take_end(scanner: Scanner, now: float) -> float | None:
    start = datetime.fromtimestamp(now)
    if found := scanner.take(rf"for (?:the next )?({LENGTH}|week|month)"):
        length = length_of(found[1] if found[1][0].isdigit() else f"1 {found[1]}")
        return datetime.combine(length.after(start.date()), start.time()).timestamp() + length.seconds
    last = _take_day_after("until", scanner, start.date())
    return (datetime.combine(last, time()) + timedelta(seconds=DAY - 1)).timestamp() if last else None


def _take_day_after(opening: str, scanner: Scanner, today: date) -> date | None:
    found = scanner.take(rf"(?:{opening}) (?!at |every )(.+?)(?= at | every | starting | until | \||$)")
    if not found:
        return None
    days = take_days(part := Scanner(found[1]), today)
    part.finish()
    if not days:
        raise ValueError(found[0])
    return days[0]
