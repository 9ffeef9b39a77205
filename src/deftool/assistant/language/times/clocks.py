"""Times of day: "half six", "quarter to 7", "19h30", "tonight at 1"."""

import re
from dataclasses import dataclass
from datetime import time
from typing import Literal

from deftool import ToolError
from deftool.assistant.language.times.saying import say_clock
from deftool.assistant.language.times.scanning import Scanner
from deftool.assistant.language.words import words

# Which half of the day a bare hour is likely in, given what it is for.
Lean = Literal["", "waking", "evening"]
LEANS: dict[Lean, str] = {
    "waking": r"wake|waking|get up|breakfast|reveill\w+|despert\w+|despiert\w+|weck\w+|aufstehen|svegli\w+|acord[ae]r?",
    "evening": r"dinner|supper|bedtime|to bed",
}
# The hour meant by each part of the day when no time comes with it.
DAY_PARTS = {"morning": 9, "afternoon": 15, "evening": 18, "night": 20}
SHARES = {"half": 30, "1 half": 30, "quarter": 15, "1 quarter": 15, "3 quarter": 45}
HOUR = r"(?P<hour>[01]?\d|2[0-4]|noon|midnight)"
SHARE = "|".join(SHARES)
HALF = r"(?: (?P<half>[ap]m))?"
MINUTES = rf"(?: (?:(?P<way>plus|minus) )?(?P<minute>{SHARE}|[0-5]?\d)(?: minute)?)?"
# These cannot be anything but a time of day.
CERTAIN = (
    rf"(?P<minute>{SHARE}|[12]?\d|30)(?: minute)? (?P<way>past|after) {HOUR}(?P<mark> uhr)?{HALF}",
    rf"(?P<minute>(?:1 )?quarter|5|[12][05]|30|[12]?\d(?= minute))(?: minute)? (?P<way>to) {HOUR}(?P<mark> uhr)?{HALF}",
    rf"(?P<minute>half) {HOUR}{HALF}",
    rf"{HOUR}[:.](?P<minute>[0-5]\d)(?::00)?(?P<mark> h| uhr)?{HALF}(?! (?:hour|minute|second|day|week|month|year))",
    rf"(?<=at ){HOUR}(?P<mark> h){MINUTES}{HALF}",
    rf"{HOUR}(?P<mark> uhr){MINUTES}",
    rf"{HOUR} (?P<way>plus|minus) (?P<minute>{SHARE}|[0-5]?\d)(?: minute)?{HALF}",
    rf"{HOUR}(?: ?(?:oh )?(?P<minute>[0-5]\d|(?<=oh )\d))? (?P<half>[ap]m)",
    r"(?:12 )?(?P<hour>noon|midnight)",
)
# These are one only if no length claims their numbers.
LIKELY = (rf"(?<!in )(?<!for ){HOUR}(?: ?(?:oh )?(?P<minute>[0-5]\d|(?<=oh )\d))?",)
WITH_H = (rf"(?<!in )(?<!for ){HOUR}(?P<mark> h){MINUTES}",)


@dataclass(frozen=True, kw_only=True)
class TimeOfDay:
    hours: tuple[int, ...]  # After midnight: two if the words leave AM or PM open, and 24 or more for the next day.
    minutes: int = 0  # Below zero for "ten to".
    # "3h" and "3 Uhr" are 3 AM in writing and often 3 PM in speech.
    may_be_literal: bool = False
    is_vague: bool = False  # Only a part of the day was named.

    def choices(self, lean: Lean, now: int | None) -> list[int]:
        """The minutes after midnight that it may mean. `now` is given if it is for today, or for no day at all."""
        early, late = (hour * 60 + self.minutes for hour in (self.hours[0], self.hours[-1]))
        hour = self.hours[0]
        if early == late or (lean == "evening" and hour >= 4):
            return [late]
        if lean == "waking" and hour >= 4:
            # Just before 6 PM, an alarm "for six" may be for a nap or for the morning.
            is_clear, choices = now is None or self.may_be_literal or not 0 < late - now <= 180, [early]
        elif now is None:
            is_clear = hour in (0, 7, 8, 9, 10, 11) or not (self.may_be_literal or lean == "waking")
            choices = [early if hour >= 7 else late]
        else:
            is_clear = hour == 0 or not (self.may_be_literal and early <= now < late)
            choices = [early, late]
        if not is_clear:
            clock = say_clock(time(*divmod(late % 1440, 60)))[:-3]
            raise ToolError(f"Do you mean {clock} in the morning or in the {'evening' if hour >= 5 else 'afternoon'}?")
        return choices


def lean_of(purpose: str) -> Lean:
    said = " ".join(words(purpose))
    return next((lean for lean, pattern in LEANS.items() if re.search(rf"\b(?:{pattern})\b", said)), "")


def take_clock(scanner: Scanner, patterns: tuple[str, ...]) -> TimeOfDay | None:
    found = next(filter(None, map(scanner.take, patterns)), None)
    if not found:
        return None
    said = found.groupdict()
    minutes = SHARES.get(said.get("minute") or "") or int(said.get("minute") or 0)
    half = said.get("half") or ((alone := scanner.take("[ap]m")) and alone[0]) or ""
    return TimeOfDay(
        hours=_hours(said["hour"], half, _take_part(scanner)),
        minutes=-minutes if said.get("way") in ("to", "minus") else minutes,
        may_be_literal=bool(said.get("mark")),
    )


def take_part_of_day(scanner: Scanner) -> TimeOfDay | None:
    part = _take_part(scanner)
    return TimeOfDay(hours=(DAY_PARTS[part],), is_vague=True) if part else None


def _take_part(scanner: Scanner) -> str:
    found = scanner.take(rf"(?:in the )?({'|'.join(DAY_PARTS)})")
    return found[1] if found else ""


def _hours(said: str, half: str, part: str) -> tuple[int, ...]:
    if said in ("noon", "midnight", "24"):
        return (12 if said == "noon" else 24,)
    hour = int(said)
    if hour == 12 and part in ("morning", "evening") and not half:  # Noon to some, and midnight to others.
        raise ValueError(said)
    if part == "night" and half != "pm" and hour in (12, 0, 1, 2, 3, 4):  # "Tonight at 1" is after midnight.
        return (24 + hour % 12,)
    halves = {half, {"": "", "morning": "am"}.get(part, "pm"), "pm" if hour > 12 else ""} - {""}
    if len(halves) > 1:
        raise ValueError(said)
    if halves:
        return (hour % 12 + (12 if halves == {"pm"} else 0),)
    return (hour,) if said.startswith("0") else (hour % 12, hour % 12 + 12)
