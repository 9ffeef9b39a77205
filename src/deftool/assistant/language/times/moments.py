"""When something should ring: a day, a time of day, a zone, a wait or a repeat, in any order."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo

from deftool import ToolError
from deftool.assistant.language.places import ZONE_ABBREVIATIONS, known_zone
from deftool.assistant.language.times import clocks
from deftool.assistant.language.times.clocks import Lean, TimeOfDay, take_clock, take_part_of_day
from deftool.assistant.language.times.days import Days, take_days
from deftool.assistant.language.times.lengths import LENGTH, Length, length_of
from deftool.assistant.language.times.repeats import Repeat, take_repeat
from deftool.assistant.language.times.scanning import WEEKDAY, Scanner, read

USUAL_TIME = TimeOfDay(hours=(9,), is_vague=True)


@dataclass(frozen=True, kw_only=True)
class When:
    """What the words say, and no more. `settle` fills in the rest."""

    text: str
    exact: float | None = None
    wait: Length | None = None
    days: Days = ()
    clock: TimeOfDay | None = None
    zone: tzinfo | None = None
    repeat: Repeat | None = None
    question: str = ""  # Set if the words have two meanings.
    is_late: bool = False  # "Tomorrow" was said after midnight, when it may mean the coming morning.

    @property
    def counts_seconds(self) -> bool:
        """Whether it needs no time of day."""
        return bool(self.exact or (self.wait and self.wait.seconds) or (self.repeat and self.repeat.seconds))

    def settle(self, now: float, lean: Lean = "") -> tuple[float, Repeat | None]:
        """The first moment after `now` that it names, and how it then repeats."""
        if self.question:
            raise ToolError(self.question)
        if self.is_late and lean == "waking":
            raise ToolError(f"It's past midnight. Do you mean {date.fromtimestamp(now):%A} or {self.days[0]:%A}?")
        try:
            due, repeat = self._repeating(now, lean) if self.repeat else (self._once(now, lean), None)
        except (ValueError, OverflowError, OSError):
            raise ToolError(f'"{self.text}" is too far off.') from None
        if due is None:
            raise ToolError(f'"{self.text}" has already passed. When do you mean?')
        return due, repeat

    def _repeating(self, now: float, lean: Lean) -> tuple[float | None, Repeat]:
        assert self.repeat
        if self.repeat.seconds:
            return self._once(now, lean) if self.clock else self.repeat.following(now, now), self.repeat
        (minute,) = (self.clock or USUAL_TIME).choices(lean, None)
        repeat = replace(self.repeat, minute=minute, zone=str(self.zone or ""))
        return repeat.following(now, now), repeat

    def _once(self, now: float, lean: Lean) -> float | None:
        start = datetime.fromtimestamp(now, self.zone)
        today = start.date()
        if self.exact:
            moments = [self.exact]
        elif self.wait and not (self.wait.months or self.wait.days):
            moments = [now + self.wait.seconds]
        elif self.wait and not self.clock:
            moments = [datetime.combine(self.wait.after(today), start.time()).timestamp() + self.wait.seconds]
        else:
            days = (self.wait.after(today),) if self.wait else self.days
            is_soon = set(days) <= {today}
            clock = self.clock or USUAL_TIME
            if not self.clock and days == (today,):
                raise ToolError("At what time today?")
            minutes = clock.choices(lean, start.hour * 60 + start.minute if is_soon else None)
            # Just after midnight, "tonight at 1" still belongs to the night before.
            around = [today + timedelta(days=ahead) for ahead in (-1, 0, 1)]
            days = tuple(around[: 2 if days else 3]) if is_soon else days
            moments = [moment for day in days for minute in minutes for moment in self._moments(day, minute)]
        return min((moment for moment in moments if moment > now), default=None)

    def _moments(self, day: date, minute: int) -> tuple[float, float]:
        """A time that the clocks repeat has two. One that they skip is taken as an hour later, as fold 0 does."""
        wall = datetime.combine(day, time(), self.zone) + timedelta(minutes=minute)
        return wall.timestamp(), max(wall.timestamp(), wall.replace(fold=1).timestamp())


def read_when(text: str, now: float) -> When:
    """No word is ignored: one that means nothing here raises Unreadable."""
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:", text):
        with suppress(ValueError, OverflowError, OSError):
            return When(text=text, exact=datetime.fromisoformat(text).timestamp())
    refusal = f'I can\'t read "{text}" as a time. Which day and time do you mean?'
    return read(text, lambda scanner: _when(scanner, text, now), refusal)


def _when(scanner: Scanner, text: str, now: float) -> When:
    offset = scanner.take(r"(?:utc|gmt) ?[+-] ?[\d:]+")
    repeat = take_repeat(scanner, now)
    is_late = datetime.fromtimestamp(now).hour < 4 and bool(scanner.find("(?<!after )tomorrow"))
    if is_late and scanner.find(WEEKDAY):
        is_late = not scanner.take("tomorrow")
    days = () if repeat else take_days(scanner, date.fromtimestamp(now))
    is_late = is_late and bool(days)
    clock = take_clock(scanner, clocks.CERTAIN)
    wait, question = None, ""
    if not clock and (clock := take_clock(scanner, clocks.WITH_H)):
        if not (days or repeat) and len(clock.hours) > 1:
            question = f'Does "{text}" mean at that time of day, or that long from now?'
    elif not (days or repeat):
        wait = _take_wait(scanner)
    clock = clock or take_clock(scanner, clocks.LIKELY) or take_part_of_day(scanner)
    if days:
        scanner.take("later")
    zone = _zone(offset[0]) if offset else _take_zone(scanner)
    if not (days or clock or wait or repeat) or (zone and not clock) or (clock and wait and wait.seconds):
        raise ValueError(text)
    return When(
        text=text, wait=wait, days=days, clock=clock, zone=zone, repeat=repeat, question=question, is_late=is_late
    )


def _take_wait(scanner: Scanner) -> Length | None:
    if found := scanner.take("next (week|month|year)|(week|month|year) next"):
        return length_of(f"1 {found[1] or found[2]}")
    found = scanner.take(rf"(?<!to )(?:in |after |within )?(?:more )?({LENGTH})(?: from (?:now|today)| later| time)?")
    return length_of(found[1]) if found else None


def _take_zone(scanner: Scanner) -> tzinfo | None:
    scanner.take("(?:my|local) time")
    rest = " ".join(scanner.rest)
    # Many plain words are also places, so a place counts only when it is marked as one.
    if not (rest in ZONE_ABBREVIATIONS or rest.startswith("in ") or rest.endswith(" time")):
        return None
    scanner.text = ""
    return _zone(rest.removeprefix("in "))


def _zone(name: str) -> tzinfo:
    if found := known_zone(name):
        return found[1]
    raise ValueError(name)
