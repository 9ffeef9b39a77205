"""The numbers and days that a request states, in any of the local model's languages. Needs the local extra."""

import math
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

from text_to_num import alpha2digit  # type: ignore[import-untyped]

from deftool import ToolError
from deftool.assistant.language.cues import is_plainly_english
from deftool.assistant.language.numbers import SCALES
from deftool.assistant.language.times import read_days
from deftool.assistant.language.words import words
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
# Number words of other languages that are ordinary words in English.
FALSE_FRIENDS = re.compile(r"\b(?:once|due|elf|seize|cent|mil|otto|sept|um)\b", re.I)
MOST_WORDS_OF_A_DAY = 5
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SCALED = re.compile(rf"(?<![\d.,])(\d{{1,6}}(?:\.\d{{1,6}})?) ({'|'.join(SCALES)})\b", re.I | re.A)
_LIST = re.compile(r"\[[\d.,-]*\]")  # In [100,200] the comma parts two numbers.
_NOT_A_STEP = "".join(rf"(?<!{verb} )" for verb in words("pick picked ring rang write wrote jot note put use used top"))
_STEP = re.compile(
    rf"\b(?:by|{_NOT_A_STEP}(?:up|down))(?: (?:a|about|another))? (\d+(?:[.,]\d+)?|couple)\b(?![:.]\d| [ap]m\b)"
    r"|(?<!\d)(\d+(?:[.,]\d+)?|couple)(?! down (?:for|as) (?!the\b|me\b|us\b|now\b|to\w+|an? (?:bit|while|hour)))"
    r"(?: of)?(?: \w+)? (?:warmer|cooler|colder|hotter|higher|lower|louder|quieter|"
    r"höher|niedriger|wärmer|kälter|lauter|leiser|hoch|runter|(?:up|down)(?! t?here| in | at | to ))\b"
    r"|\bum (\d+(?:,\d+)?|\w+) (?:grad|prozent)\b"
)
_PRONOUN_ONE = re.compile(
    r"(?!(?<=make )that one(?: point|\W*$))\b(?:(?:this|that|which|other|no|any) one|(?:on|in|at|to|from) one of)\b",
    re.I,
)
_UNIT = r"(?:pounds?|quid|euros?|dollars?|met(?:re|er)s?)"
_HUNDREDTHS = re.compile(rf"\b(\d{{1,6}})(?: {_UNIT})? (\d\d)\b(?! {_UNIT})")
_MINUS = re.compile(r"(?:(?<![\w)])[-−]|\b(?:minus|negative|moins|menos|meno) )(\d+(?:[.,]\d+)?)")
_LESS = re.compile(r"\b(?:below|under|down|back|less|lower|off|loss|lost|reduce|decrease|subtract|remove|earlier)\b")


def with_numerals(text: str, language: str = "en") -> str:
    text = _SCALED.sub(lambda found: f"{(Decimal(found[1]) * SCALES[found[2].lower()]).normalize():f}", text)
    text = _LIST.sub(lambda found: found[0].replace(",", ", "), text)
    text = re.sub(r"\ba (?=hundred|thousand|million)", "", text, flags=re.I)
    # Or "thirty second timer" is the 32nd.
    text = re.sub(r"(?<!\bthe )(?<!\bthe twenty[ -])\bsecond\b", "seconds", text)
    # "Room two's ready" has a number, which the apostrophe would hide.
    return str(alpha2digit(re.sub(r"['’]s\b", " 's", text), language, 0)).replace(" 's", "'s")


def _readings(text: str) -> list[str]:
    """The text with numerals, in each language that it may be in."""
    text = re.sub(r"\b(?:quart|[qc]uarto)\b", "quarter", text, flags=re.I)  # Or they would be read as "fourth".
    if FALSE_FRIENDS.search(text) and is_plainly_english(text):
        return [with_numerals(text)]
    parts = re.split(r"(?i)\b(miles)\b", text)  # Spanish would make 1000 of it, but means no number by it.
    return [
        "".join(part if at % 2 else with_numerals(part, language) for at, part in enumerate(parts))
        for language in LANGUAGES
    ]


def with_most_numerals(text: str) -> str:
    """In the language that finds the most number words in it. The French for an oven is "four"."""
    return min(_readings(text), key=len)


def numerals(text: str) -> set[float]:
    """The numbers that are written in digits. "1,500" and "1.500" may each be read in two ways."""
    found: set[float] = set()
    for written in _NUMBER.findall(text):
        readings = [
            written.replace(separator, "").replace(point, ".")
            for point, separator in (".,", ",.")
            if re.fullmatch(rf"(?:\d+|\d{{1,3}}(?:\{separator}\d{{3}})+)(?:\{point}\d+)?", written)
        ]
        found.update(map(float, readings or (() if "." in written else written.split(","))))
    return set(filter(math.isfinite, found or map(float, re.findall(r"\d+", text))))


def amounts(text: str) -> set[float]:
    """Every number that the text may state. Its language is not known, so all are tried."""
    text = _PRONOUN_ONE.sub("", text)
    found = {number for reading in _readings(text) for number in numerals(reading)} | hundredths(text)
    said = set(words(text))
    found |= {12 * number for number in found if "dozen" in said}
    found |= {OTHER_WORDS[word] for word in said & OTHER_WORDS.keys()}
    for fraction, spellings in FRACTIONS.items():
        if said & spellings:  # "Half an hour", "two and a half", "three quarters", "an hour and a half".
            found |= {each for whole in (0, 1, *found) for each in (whole + fraction, whole * fraction) if each}
    return set(filter(math.isfinite, found))


def hundredths(text: str) -> set[float]:
    """Prices and heights as they are spoken: "seven pounds fifty", "one eighty"."""
    return {round(int(whole) + int(part) / 100, 2) for whole, part in _HUNDREDTHS.findall(with_numerals(text))}


def has_its_sign(number: float, text: str) -> bool:
    """Whether the text makes the number negative if it is, and only then."""
    text = with_most_numerals(text.lower())
    if number < 0:
        return bool(_MINUS.search(text) or _LESS.search(text))
    return number not in numerals(" ".join(_MINUS.findall(text))) - numerals(_MINUS.sub(" ", text))


def steps(text: str) -> set[float]:
    """The amounts that are changes and not levels, as in "up by 5" and "two degrees warmer"."""
    found = _STEP.finditer(with_numerals(text.lower()))
    return {amount for each in found for amount in amounts(each[1] or each[2] or each[3])}


def days_named(text: str, today: date) -> dict[str, date]:
    """Each phrase that names a day, such as "next Friday" or "14th of March", with the nearest day that it means."""
    parts, found = re.findall(r"[\w'’/-]+", text), {}
    while parts:
        size = 1
        for length in range(0 if parts[0] in STOP_WORDS else min(MOST_WORDS_OF_A_DAY, len(parts)), 0, -1):
            with suppress(ToolError):
                phrase = " ".join(parts[:length])
                found[re.sub(r"^on | (?:at|on|for|by|please)$", "", phrase)] = read_days(phrase, today)[0]
                size = length
                break
        del parts[:size]
    return found
