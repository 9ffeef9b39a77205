"""Amounts with their units, since a tool may want minutes where the user said hours. Needs the local extra."""

import math
import re
from itertools import takewhile
from typing import NamedTuple

from deftool.assistant.language.amounts import amounts, with_numerals
from deftool.assistant.language.words import unaccented, words

DAY = 86_400
# Each kind's units, with their sizes.
UNITS: dict[str, dict[str, float]] = {
    "time": {
        r"secs?|se[ckg][ou]nd\w*": 1,
        r"mins?|minut\w+": 60,
        r"h|hrs?|hours?|heures?|horas?|\w*stunden?|or[ae]": 3_600,
        r"days?|jours?|dias?|tagen?|tage?|giorn[oi]": DAY,
        r"weeks?|semaines?|semanas?|wochen?|settiman[ae]": 7 * DAY,
        r"months?|mois|mes(?:es|[ei])?|monat\w*": 365 / 12 * DAY,
        r"years?|annees?|anos?|jahr\w*|ann[oi]": 365 * DAY,
    },
    "mass": {r"g|gram\w*": 1, r"kgs?|kilos?|kilogram\w*|chil[io]": 1_000},
    "length": {
        r"mm|millim\w+": 1,
        r"cm|centim\w+": 10,
        r"m|met(?:er|re|ro|ri)s?": 1_000,
        r"kms?|kilom\w+": 1_000_000,
    },
    "volume": {r"ml|millil\w+": 1, r"l|lit(?:er|re|ro|ri)s?": 1_000},
    "money": {r"p|pence|cents?": 1, r"dollars?|euros?|quid": 100},
    "share": {r"percent|prozent|ciento|cento|%": 1, r"fraction|ratio": 100},
    "count": {r"units": 1, r"k|grand": 1_000},
}
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+(?:'[ms]\b)?|%")
_ONE = re.compile(r"an?|une?|uno|una|uma?|eine[nmr]?")
_LINKS = re.compile(rf"{_ONE.pattern}|of|and|et|y|e|und|d|de|di|more|per|por|pour")
MOST_WORDS = 4  # As in "two and a half" and "three quarters of an".


class Unit(NamedTuple):
    kind: str
    size: float


class Quantity(NamedTuple):
    amount: float
    unit: Unit


def unit_in(name: str) -> Unit | None:
    """The unit that a parameter's name has, as `length_cm` does. A single letter is too often something else."""
    return next(filter(None, (_unit(word) for word in words(name.removeprefix("min ")) if len(word) > 1)), None)


def quantities(text: str) -> list[Quantity]:
    """Each amount that stands at a unit, in every way that it can be read, and the sums of "1 hour 30"."""
    said = _WORD.findall(unaccented(with_numerals(text)))
    found: list[Quantity] = []
    before: list[Quantity] = []
    for at, word in enumerate(said):
        if unit := _unit(word):
            leading = _counting(said[max(at - MOST_WORDS, 0) : at][::-1])[::-1]
            trailing = _counting(said[at + 1 : at + 1 + MOST_WORDS])
            fraction = [each for each in trailing if not each[0].isdigit()]
            stated = amounts(" ".join([*leading, word, *fraction])) or {1.0 for each in leading if _ONE.fullmatch(each)}
            here = [Quantity(amount, unit) for amount in stated]
            if unit == _unit("hours") and trailing and trailing[0].isdigit():
                here += [Quantity(amount * 60 + int(trailing[0][:2]), Unit("time", 60)) for amount in stated]
            larger = [each for each in before if each.unit.kind == unit.kind and each.unit.size > unit.size]
            found += here + [Quantity(n + _amount_in(unit, each), unit) for each in larger for n in stated]
            before = here
    return found


def in_other_units(text: str, wanted: Unit | None = None) -> set[float]:
    """What the text's quantities come to in the `wanted` unit, or in any: 90 for "an hour and a half"."""
    exact = {
        _amount_in(unit, each)
        for each in quantities(text)
        for unit in ([wanted] if wanted else [Unit(each.unit.kind, size) for size in UNITS[each.unit.kind].values()])
        if unit.kind == each.unit.kind
    } - {math.inf}
    return exact | {round(amount) for amount in exact if abs(amount - round(amount)) < amount / 50}  # A month of days.


def _amount_in(unit: Unit, quantity: Quantity) -> float:
    return round(quantity.amount * quantity.unit.size / unit.size, 6)


def _unit(word: str) -> Unit | None:
    sizes = ((kind, size) for kind, units in UNITS.items() for name, size in units.items() if re.fullmatch(name, word))
    return next((Unit(*each) for each in sizes), None)


def _counting(said: list[str]) -> list[str]:
    """The words at the start that can be part of an amount."""
    return list(takewhile(lambda word: _LINKS.fullmatch(word) or (not _unit(word) and amounts(word)), said))
