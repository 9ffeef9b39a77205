"""Holding a call to what was said: where each value came from, and which of the user's words it leaves out."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from deftool.assistant.language.amounts import (
    amounts,
    days_named,
    in_other_units,
    numerals,
    with_most_numerals,
    with_numerals,
)
from deftool.assistant.language.times import WEEKDAYS
from deftool.assistant.language.words import unaccented, words
from deftool.core import Call, Result, Tool
from deftool.search import STOP_WORDS, tool_text

STEM_LETTERS = 5
DATE = re.compile(r"\d{4}-\d\d-\d\d")
CLOCK = re.compile(r"(?<![\d:+-])(\d\d?):(\d\d)(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?")
# Stop words are those that a call need not account for, less the ones that make a sentence a question or a report.
FILLER = STOP_WORDS - set(words("is are was were been do does did i we what which who how should if")) | {"on"}
TOMORROW = ("tomorrow", "demain", "manana", "morgen", "domani", "amanha")
LATER = {*TOMORROW, "tonight", "every", "daily", "later", "weekdays", *WEEKDAYS}


@dataclass(frozen=True, kw_only=True)
class ValueSources:
    """What values may come from."""

    asked: str  # The request, and those before it that ended in a question, with the questions.
    results: str = ""  # Of this turn.
    before: str = ""  # The turns before those.
    follows_up: bool = False  # The request leans on them.
    today: date

    @property
    def earlier(self) -> str:
        return self.before if self.follows_up else ""

    @cached_property
    def days(self) -> dict[str, date]:
        return days_named(unaccented(self.asked), self.today)

    @cached_property
    def numbers(self) -> set[float]:
        """Those stated, in any unit, those known, and what a stated one makes of a known one."""
        stated, known = amounts(self.asked), numerals(self.results) | numerals(self.earlier)
        changed = {base + sign * step for base in known for step in stated for sign in (1, -1)}
        return {round(n, 6) for n in (*stated, *in_other_units(self.asked), *known, *changed)}

    def give(self, value: Any) -> bool:
        """Whether all of `value` is there."""
        return all(
            self._give_text(leaf) if isinstance(leaf, str) else round(abs(leaf), 6) in self.numbers
            for leaf in leaves(value)
            if not isinstance(leaf, bool)
        )

    def _give_text(self, text: str) -> bool:
        everything = f"{self.asked} {self.results} {self.earlier}"
        if re.search(rf"(?<!\w){re.escape(text.casefold())}(?!\w)", everything.casefold()):
            return True
        hours = {int(n) % 12 for n in amounts(self.asked)}
        for written in DATE.findall(text):
            # "At three" names no day, and means today.
            days = [*self.days.values()] or [self.today] * bool(hours)
            if written in everything or written in map(str, days):
                text = text.replace(f"{written}T", " ").replace(written, " ")
        text = CLOCK.sub(lambda t: " " if {int(t[1]) % 12, (int(t[1]) + (t[2] > "29")) % 12} & hours else t[0], text)
        text = with_numerals(text)
        own = stems(re.sub(r"\d+", " ", text), STOP_WORDS)
        is_mostly_said = 2 * len(own & stems(everything)) >= len(own)
        has_own_time = any(word in LATER and not stems(word) <= stems(everything) for word in words(text))
        repeats = "every" in words(text) and re.search(r"daily|each|weekly|days\b|ends\b|ings\b", everything, re.I)
        return numerals(text) <= self.numbers and is_mostly_said and bool(repeats or not has_own_time)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    elif value is not None:
        yield value


def stems(text: str, without: Iterable[str] = ()) -> set[str]:
    """Crude, but the same for every language."""
    return {word.removesuffix("s")[:STEM_LETTERS] for word in words(text) if word not in without} - {""}


def written(calls: Iterable[Call]) -> str:
    return " ".join(str(leaf) for call in calls for leaf in leaves(call.arguments))


def names(text: str, tool: Tool) -> bool:
    """Whether the text has a word of the tool's name."""
    return bool(stems(text, STOP_WORDS) & stems(tool_text(tool).name))


def unexplained(request: str, calls: Iterable[Call], tools: Iterable[Tool]) -> list[str]:
    """The words of the request that are neither in the calls nor in their tools' definitions."""
    known = stems(" ".join([written(calls), *(" ".join(tool_text(tool)) for tool in tools)]), STOP_WORDS)
    said = words(re.sub(r"\d+", " ", with_numerals(request)))
    return [word for word in said if word not in FILLER and not stems(word) <= known]


def dropped(request: str, calls: Iterable[Call], sources: ValueSources) -> str:
    """An amount or a later time that the request states and the calls have no trace of."""
    values = written(calls)
    used = amounts(values) | {float(int(clock[1]) % 12 or 12) for clock in CLOCK.finditer(values)}
    used |= {float(part) for part in re.findall(r"\d+", values)} | {n // 1 for n in used}
    # An amount may have been converted, or added to a known one, and then which went where cannot be told.
    if not (sources.numbers - amounts(request) - numerals(sources.earlier)) & numerals(values):
        for amount in re.finditer(r"\d+(?:[.,:]\d+)*(?: ?[^\W\d]+)?", with_most_numerals(request)):
            # Without a unit, "one" is seldom an amount: "this one", "un taxi".
            if not numerals(amount[0]) & (used if in_other_units(amount[0]) else used | {1}):
                return amount[0]
    # "Demain" may have been written as "tomorrow".
    kept = days_named(values, sources.today).values()
    later = [
        word
        for word in words(request)
        if word in LATER and not stems(word) <= stems(values) and sources.days.get(word) not in kept
    ]
    return "" if DATE.search(values) and "every" not in later else " ".join(later)


def is_echo(result: Result, call: Call) -> bool:
    """Whether a result only confirms its call, so that a later turn can do without it."""
    values = written([call])
    repeats = result.text in ("null", "true") or bool(stems(values) & stems(result.text))
    return result.ok and repeats and numerals(result.text) <= amounts(values)
