"""Holding a call to what was said: where each value came from, and which of the user's words it leaves out."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

from deftool.assistant.language.amounts import (
    amounts,
    days_named,
    hundredths,
    numerals,
    steps,
    with_most_numerals,
    with_numerals,
)
from deftool.assistant.language.cues import clauses, forbidden, later_times
from deftool.assistant.language.quantities import in_other_units, quantities
from deftool.assistant.language.words import unaccented, words
from deftool.core import Call, Result, Tool
from deftool.search import STOP_WORDS, spaced, tool_text

STEM_LETTERS = 5
DATE = re.compile(r"\d{4}-\d\d-\d\d")
# A number with the word after it, or a length of time in two parts. The 2 of CO2 or m^2 is no amount.
AMOUNT = re.compile(
    r"(?<![\d^])(?<!\d\.)(?!(?<=[A-Z])\d(?!\d))\d+(?:[.,:]\d+)*"
    r"(?: ?h(?:ou)?rs? (?:and )?\d+ ?\w*| (?:and a half|quarters of an?) ?\w*| ?[^\W\d]+| ?%)?"
)
CLOCK = re.compile(r"(?<![\d:+-])(\d\d?):(\d\d)(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?")
# Stop words are those that a call need not account for, less the ones that make a sentence a question or a report.
FILLER = STOP_WORDS - set(words("is are was were been do does did i we what which who how should if")) | {"on"}
SHORT_WORDS = 3  # A text of no more words than this is a name, and every word of it counts.
NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b|\b(?:do|ca|wo|is)nt\b", re.I)
A_TIME = re.compile(r"\b(?:at|a|as|las|um|alle|past|to|half) \d|\d ?(?:[ap]m|o.?clock|h\b|uhr|:\d\d)|noon|midday", re.I)
_NAME = re.compile(r"(?<=[\w,] )['\"]?[A-Z]\w+")
# What says that a time is before noon, and after it.
HALVES = (
    re.compile(r"\d ?a\.?m\b|\bmorning\b", re.I),
    re.compile(r"\d ?p\.?m\b|\b(?:afternoon|evening|tonight)\b", re.I),
)


@dataclass(frozen=True, kw_only=True)
class ValueSources:
    """What values may come from."""

    asked: str  # The request, and those before it that ended in a question, with the questions.
    answer: str = ""  # The end of that, if it answers a question.
    results: str = ""  # Of this turn.
    before: str = ""  # The turns before those.
    follows_up: bool = False  # The request leans on them.
    corrects: bool = False  # It changes the last of them, whose other values stand.
    made: Sequence[Call] = ()  # The calls that worked in the last of those.
    held: Call | None = None  # The call that `answer` is to complete.
    today: date

    @cached_property
    def alone(self) -> "ValueSources":
        """Without the turns before."""
        return replace(self, follows_up=False)

    @property
    def earlier(self) -> str:
        return self.before if self.follows_up else ""

    @cached_property
    def days(self) -> dict[str, date]:
        return days_named(unaccented(self.asked), self.today)

    @cached_property
    def known(self) -> set[float]:
        return numerals(self.results) | numerals(with_numerals(self.earlier))

    @cached_property
    def numbers(self) -> set[float]:
        """Those stated, in any unit, those known, and what a stated one makes of a known one."""
        stated, known = amounts(self.asked), self.known
        changed = {base + sign * step for base in known for step in stated for sign in (1, -1)}
        return {round(n, 6) for n in (*stated, *in_other_units(self.asked), *known, *changed)}

    def clock_parts(self, key: str) -> dict[float, float]:
        """For a tool that takes the hour and the minute apart: what `key` may be, and the stated number for each."""
        said = with_numerals(self.asked)
        stated = amounts(self.asked) if A_TIME.search(said) else ()
        name = stems(spaced(key))
        if "hour" in name:
            return {n + 12: n for n in stated if n < 12 and HALVES[1].search(said)}
        return {n * 60: n for n in stated if n < 1 and "minut" in name}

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
        for written in DATE.findall(text):
            # "At three" names no day, and means today.
            days = [*self.days.values()] or [self.today] * bool(A_TIME.search(with_most_numerals(self.asked)))
            if written in everything or written in map(str, days):
                text = text.replace(f"{written}T", " ").replace(written, " ")
        text = with_numerals(CLOCK.sub(lambda at: " " if self._give_time(int(at[1]), int(at[2])) else at[0], text))
        repeats = re.search(r"every|daily|each|weekly|days\b|ends\b|ings\b", everything, re.I)
        own_times = (
            stems(" ".join(later_times(text)), STOP_WORDS) - stems(everything) - ({"every"} if repeats else set())
        )
        is_turned_round = NEGATION.search(text) and not NEGATION.search(everything)
        is_said = _has_the_words(everything, re.sub(r"\d+", " ", text))
        return numerals(text) <= self.numbers and is_said and not (own_times or is_turned_round)

    def _give_time(self, hour: int, minute: int) -> bool:
        said = with_numerals(self.asked)
        stated = amounts(self.asked) | amounts(re.sub(r"\b(\d\d?)\.(?=[0-5]\d(?!\d))", r"\1:", said))  # As in 7.30.
        hours = {int(number) % 12 for number in stated}
        past = hour % 12 in hours and (not minute or bool({minute, minute / 60} & (stated | {n % 1 for n in stated})))
        to = (hour + 1) % 12 in hours and bool({60 - minute, 1 - minute / 60} & stated)
        is_other_half = HALVES[hour < 12].search(said) and not HALVES[hour >= 12].search(said)
        return (past or to) and not is_other_half


def _has_the_words(source: str, text: str) -> bool:
    """A sentence may be reworded, but "Christopher" is not said by "Christine"."""
    own, said = [word for word in words(text) if word not in STOP_WORDS], set(words(source))
    if len(words(text)) > SHORT_WORDS:
        return 2 * len(stems(" ".join(own)) & stems(source)) >= len(stems(" ".join(own)))

    def is_said(word: str) -> bool:  # Endings may differ.
        roots = ((each, max(3, len(word) - 3, len(each) - 3)) for each in said)
        return any(word[:letters] == each[:letters] for each, letters in roots)

    return all(map(is_said, own or words(text)))


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    elif value is not None:
        yield value


def is_free_text(value: Any) -> bool:
    """Whether it is a message or a note, which may say anything, and not a name."""
    return isinstance(value, str) and len(value.split()) > 2


def stems(text: str, without: Iterable[str] = ()) -> set[str]:
    """Crude, but the same for every language."""
    return {word.removesuffix("s")[:STEM_LETTERS] for word in words(text) if word not in without} - {""}


def written(calls: Iterable[Call]) -> str:
    return " ".join(str(leaf) for call in calls for leaf in leaves(call.arguments))


def names(text: str, tool: Tool) -> bool:
    """Whether the text has a word of the tool's name."""
    return bool(stems(text, STOP_WORDS) & stems(tool_text(tool).name))


def own_clauses(text: str, tool: Tool, call: Call) -> str:
    """The clauses that name the call's tool or give one of its values."""
    values = stems(written([call]), STOP_WORDS)
    return " ".join(each for each in clauses(text) if stems(each) & values or names(each, tool))


def unexplained(request: str, calls: Iterable[Call], tools: Iterable[Tool]) -> list[str]:
    """The words of the request that are neither in the calls nor in their tools' definitions."""
    known = stems(written(calls)) | stems(" ".join(text for tool in tools for text in tool_text(tool)), STOP_WORDS)
    said = words(re.sub(r"\d+", " ", with_numerals(request)))
    return [word for word in said if word not in FILLER and not stems(word) <= known]


def lone_numbers(request: str) -> list[str]:
    """The whole numbers that may name a thing, such as a bus, since they have no unit and are no time of day."""
    said, measured = with_numerals(request), {each.amount for each in quantities(request)}
    found = () if A_TIME.search(said) else re.findall(r"(?<![\w.,:/+-])[0-9]{1,30}(?![\w%]|[.,:/-][0-9])", said)
    return [each for each in dict.fromkeys(found) if int(each) not in measured]


def names_left(request: str, calls: Iterable[Call], tool: Tool) -> set[str]:
    """The stems of the names that the calls leave out, as "Rome" after one look at "Paris and Rome"."""
    used = f"{written(calls)} {tool_text(tool).name} {tool.description}"
    return stems(" ".join(_NAME.findall(request)), STOP_WORDS) - stems(used)


def forbids(request: str, tool: Tool, call: Call) -> bool:
    """The words of a message forbid nothing, and neither do a tool's own, as in "do not disturb"."""
    for text in leaves(call.arguments):
        if isinstance(text, str) and forbidden(text) and not request.startswith(text):
            request = request.replace(text, " ")
    own = " ".join(tool_text(tool))
    harmless = stems(forbidden(own)) - stems(" ".join(words(tool_text(tool).name)[:1]))
    return bool(stems(forbidden(request)) & stems(own) - harmless)


def dropped(request: str, calls: Sequence[Call], sources: ValueSources) -> str:
    """An amount or a later time that the request states and the calls have no trace of."""
    values = written(calls)
    stated = (sources.clock_parts(key).get(n) for call in calls for key, n in call.arguments.items() if type(n) is int)
    return _dropped_amount(request, values, set(filter(None, stated)), sources) or " ".join(
        time for time in later_times(request) if not _keeps_time(values, time, sources)
    )


def _dropped_amount(request: str, values: str, clock_parts: set[float], sources: ValueSources) -> str:
    used = clock_parts | amounts(values) | set(filter(math.isfinite, map(float, re.findall(r"\d+", values))))
    for hour, minute in (map(int, clock) for clock in CLOCK.findall(values)):
        used |= {
            hour % 12 or 12,
            round(hour % 12 + minute / 100, 2),
            round(hour + minute / 100, 2),
            *([hour % 12 + 1, 60 - minute] if minute > 29 else []),
        }
    used |= {round(number % 1 * 100) for number in used & hundredths(request)}
    used |= {number // 1 for number in used} | steps(request)
    used |= {number / 12 for number in used if "dozen" in words(request)}
    # One that was added to a known number went into the sum.
    used |= {abs(round(number - base, 6)) for number in numerals(values) for base in sources.known}
    for span in AMOUNT.findall(with_most_numerals(request)):
        # Without a unit, "one" is seldom an amount: "this one", "un taxi".
        converted = in_other_units(span)
        wanted = numerals(span) | converted
        if converted and len(parts := re.findall(r"[\d.,]+ ?[^\W\d]*", span)) > 1 and not numerals(span) <= used:
            wanted -= {number for part in parts for number in numerals(part) | in_other_units(part)}  # The sum is left.
        if not wanted & (used if converted else used | {1}):
            return str(span)
    return ""


def _keeps_time(values: str, time: str, sources: ValueSources) -> bool:
    if time.startswith(("every", "each")):
        return bool(re.search(r"every|each|daily|weekly|days\b", values, re.I))
    is_converted = (amounts(time) | in_other_units(time)) & numerals(values)
    day = next(iter(days_named(time, sources.today).values()), None)
    is_translated = day in days_named(values, sources.today).values()
    is_exact = DATE.search(values) or (CLOCK.search(values) and day in (None, sources.today))
    return bool(stems(time, STOP_WORDS) & stems(values) or is_converted or is_translated or is_exact)


def is_echo(result: Result, call: Call) -> bool:
    """Whether a result only confirms its call, so that a later turn can do without it."""
    values = written([call])
    repeats = result.text in ("null", "true") or bool(stems(values) & stems(result.text))
    return result.ok and repeats and numerals(result.text) <= amounts(values)
