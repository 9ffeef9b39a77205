"""The numbers and days that a request states, in any of the local model's languages. Needs the local extra."""

import re
from contextlib import suppress
from datetime import date

from text_to_num import alpha2digit  # type: ignore[import-untyped]

from deftool import ToolError
from deftool.assistant.language.times import read_days
from deftool.assistant.language.words import unaccented, words
from deftool.search import STOP_WORDS

LANGUAGES = ("en", "fr", "es", "de", "it", "pt")
FRACTIONS = {
    0.5: {
        "half",
        "demi",
        "demie",
        "media",
        "medio",
        "halb",
        "halbe",
        "halben",
        "mezzo",
        "mezza",
        "mezz",
        "meia",
        "meio",
    },
    0.25: {"quarter", "quarters", "quart", "cuarto", "viertel", "viertelstunde", "quarto"},
}
OTHER_WORDS = {
    "couple": 2, "pair": 2, "twice": 2, "double": 2, "halve": 2, "dozen": 12, "fortnight": 14, "noon": 12,
    "midday": 12, "midnight": 0, "full": 100, "max": 100, "maximum": 100, "mute": 0,
}  # fmt: skip
# What an amount in a unit may be multiplied by, since a tool may want another unit.
UNITS = {
    r"h|hrs?|hours?|heures?|horas?|\w*stunden?|or[ae]": (60, 3600, 1 / 24),
    r"min\w*": (60, 1 / 60),
    r"days?|jours?|dias?|tagen?|tage?|giorn[oi]": (24, 1 / 7),
    r"weeks?|semaines?|semanas?|wochen?|settiman[ae]": (7,),
    r"months?|mois|mes(?:es|[ei])?|monat\w*": (30, 1 / 12),
    r"years?|annees?|anos?|jahr\w*|ann[oi]": (12, 365),
    r"k|kgs?|kms?|kilo\w*|chil[io]|l|lit(?:er|re|ro|ri)s?|grand": (1000,),
    r"g|gram\w*|ml|milli\w*": (1 / 1000,),
    r"m|met(?:er|re|ro|ri)s?|dollars?|euros?": (100, 1 / 1000),
    r"cm|p|pence|cents?|centi\w+|percent|prozent|ciento|cento|%": (1 / 100,),
}
MOST_WORDS_OF_A_DAY = 5
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_STEP = re.compile(
    r"\b(?:by|up|down|um)(?: (?:a|about|another))? (\d+(?:[.,]\d+)?|couple)\b"
    r"|(\d+(?:[.,]\d+)?|couple)(?: of)?(?: \w+)? (?:warmer|cooler|colder|hotter|higher|lower|louder|quieter|up|down)\b"
)


def with_numerals(text: str, language: str = "en") -> str:
    return str(alpha2digit(re.sub(r"\ba (?=hundred|thousand|million)", "", text, flags=re.I), language, 0))


def with_most_numerals(text: str) -> str:
    """In the language that finds the most number words in it. The French for an oven is "four"."""
    return min((with_numerals(text, language) for language in LANGUAGES), key=len)


def numerals(text: str) -> set[float]:
    """The numbers that are written in digits. "1,500" and "1.500" may each be read in two ways."""
    found = set()
    for written in _NUMBER.findall(text):
        for point, separator in (".,", ",."):
            if re.fullmatch(rf"(?:\d+|\d{{1,3}}(?:\{separator}\d{{3}})+)(?:\{point}\d+)?", written):
                found.add(float(written.replace(separator, "").replace(point, ".")))
    return found or {float(part) for part in re.findall(r"\d+", text)}


def amounts(text: str) -> set[float]:
    """Every number that the text may state. Its language is not known, so all are tried."""
    found = {number for language in LANGUAGES for number in numerals(with_numerals(text, language))}
    said = set(words(text))
    found |= {OTHER_WORDS[word] for word in said & OTHER_WORDS.keys()}
    for fraction, spellings in FRACTIONS.items():
        if said & spellings:  # "Half an hour", "two and a half", "three quarters", "an hour and a half".
            found |= {each for whole in (0, 1, *found) for each in (whole + fraction, whole * fraction) if each}
    return found


def in_other_units(text: str) -> set[float]:
    """What the text's amounts come to in the units next to those that it names: 90 for "an hour and a half"."""
    said = re.findall(r"[^\W\d]+|%", unaccented(text))
    factors = [each for unit, by in UNITS.items() if any(re.fullmatch(unit, word) for word in said) for each in by]
    stated = amounts(text) or {1}  # "An hour" states no number.
    converted = {amount * factor for amount in stated for factor in factors}
    return converted | {large * 60 + small for large in (1, *stated) for small in stated if 60 in factors}


def steps(text: str) -> set[float]:
    """The amounts that are changes and not levels, as in "up by 5" and "two degrees warmer"."""
    found = _STEP.finditer(with_numerals(text.lower()))
    return {amount for each in found for amount in amounts(each[1] or each[2])}


def days_named(text: str, today: date) -> dict[str, date]:
    """Each phrase that names a day, such as "next Friday" or "14th of March", with the nearest day that it means."""
    parts, found = re.findall(r"[\w'’/-]+", text), {}
    while parts:
        size = 1
        for length in range(0 if parts[0] in STOP_WORDS else min(MOST_WORDS_OF_A_DAY, len(parts)), 0, -1):
            with suppress(ToolError):
                found[" ".join(parts[:length])] = read_days(" ".join(parts[:length]), today)[0]
                size = length
                break
        del parts[:size]
    return found
