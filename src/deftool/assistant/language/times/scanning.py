"""What the readers share: one spelling for each thing, and taking a text apart until no word is left."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from deftool import ToolError
from deftool.assistant.language.numbers import with_digits
from deftool.assistant.language.times.saying import MONTHS, WEEKDAYS
from deftool.assistant.language.times.translation import translations
from deftool.assistant.language.words import unaccented

T = TypeVar("T")
ORDINALS = (
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh"),
    *("twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth", "nineteenth"),
    "twentieth",
)
WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
MONTH = f"(?:{'|'.join(MONTHS)})"
UNIT = r"(?:year|month|week|day|hour|minute|second|h)"
SPELLINGS = {
    "year": "years yr yrs",
    "month": "months",
    "week": "weeks wk wks w",
    "day": "days d",
    "hour": "hours hr hrs",
    "minute": "minutes min mins m",
    "second": "seconds sec secs s",
    "quarter": "quarters",
    "noon": "midday lunchtime",
    "every": "each",
    "tomorrow": "tomorrows tmrw tmr",
    "today": "todays",
    "until": "till til",
    "minus": "less fewer shorter earlier sooner off",
    "more": "longer extra another add additional further",
    **{day: f"{day[:3]} {day[:4]} {day[:5]}" for day in WEEKDAYS},
    **{month: f"{month[:3]} {month[:4]}" for month in MONTHS},
}
STANDARD = {spelling: word for word, spellings in SPELLINGS.items() for spelling in spellings.split()}
_ORDINAL = "|".join(name for name in ORDINALS if name != "second")
REWORDINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?<=\d) ?([ap])\.? ?m\b\.?", r" \1m"),
    (r"(?<=\d),(?=\d\d?(?!\d))", "."),
    (r"(?<=\d),(?=\d{3})|'s\b|'|[.!?]+$", ""),
    (r"\b((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*) ?[-–] ?(?=mon|tue|wed|thu|fri|sat|sun)", r"\1 to "),
    (r"\bmid-(?=day|night)", "mid"),
    (r",|(?<=[a-z])[-./]|(?<=\d)-(?=[a-z])|\.(?= )|(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d)", " "),
    (r"&", " and "),
    (r" +", " "),
    (r"[a-z]+", lambda word: STANDARD.get(word[0], word[0])),
    (r"(?<=\d) (?:st|nd|rd|th)\b", "th"),
    (rf"\b(?:([23])0 )?({_ORDINAL})\b", lambda said: f"{int(said[1] or 0) * 10 + ORDINALS.index(said[2]) + 1}th"),
    (r"\bthirtieth\b", "30th"),
    (
        rf"(?:(?<=the )|(?<=every ))(2)?(?:0 )?second(?= of| at|$| {WEEKDAY})|(?<![\d ] )second(?= {WEEKDAY})",
        r"\g<1>2th",
    ),
    (r"\b(?:a )?couple(?: of)?\b", "2"),
    (r"\b(?:a |1 )?fortnight\b", "2 week"),
    (r"\b(\d+) more (?=[a-z])", r"more \1 "),
    (rf"\ban? (?={UNIT}\b|half|quarter)", "1 "),
    (r"(\d+) ([13])/([24])(?= [a-z])", lambda said: str(int(said[1]) + int(said[2]) / int(said[3]))),
    (rf"\b([13])/([24])(?: of)?(?: 1)?(?= {UNIT}\b)", lambda said: str(int(said[1]) / int(said[2]))),
    (r"\b(\d+) and 1 (half|quarter)\b", lambda said: f"{said[1]}.{5 if said[2] == 'half' else 25}"),
    (
        rf"\b(?:([13]) )?(half|quarter)(?: of)?(?: 1)?(?= {UNIT}\b)",
        lambda said: str(int(said[1] or 1) / (2 if said[2] == "half" else 4)),
    ),
    (rf"(?<![\d] )\b(?={UNIT} (?:and|plus) (?:1 )?(?:half|quarter))", "1 "),
    (r"\b(?:o ?clock|sharp|exactly|about|around|roughly|ish|please)\b", " "),
    (r" +", " "),
)
# Words that join the parts of a time and add nothing to it.
JOINERS = {"at", "on", "the", "of", "this", "for", "and", "by", "to", "from", "starting", "beginning", "it"}


class Unreadable(ToolError):
    """Some of the words mean nothing here. Any other ToolError from a reader is a question about what they mean."""


class Scanner:
    """A text from which readers take the parts that they know."""

    def __init__(self, text: str) -> None:
        self.text = text

    def find(self, pattern: str) -> re.Match[str] | None:
        """Only whole words and numbers match."""
        return re.search(rf"(?<![^ ])(?:{pattern})(?![^ ])", self.text)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.find(pattern):
            # The mark keeps what stood on either side from being read as one thing.
            self.text = f"{self.text[: found.start()]}|{self.text[found.end() :]}"
        return found

    @property
    def rest(self) -> list[str]:
        return [word for word in self.text.split() if word != "|" and word not in JOINERS]

    def finish(self) -> None:
        if self.rest:
            raise ValueError(self.text)


def normalized(text: str) -> str:
    """Such as "1.5 hour" for "One and a half hrs." Every ordinal ends in "th"."""
    text = with_digits(_lowered(text))
    for pattern, replacement in REWORDINGS:
        text = re.sub(pattern, replacement, text).strip()
    return text


def read(text: str, reader: Callable[[Scanner], T], refusal: str) -> T:
    """What the reader makes of all the words: in English or, failing that, in each language that has them all."""
    for versions in ([text], translations(_lowered(text))):
        readings = []
        for version in versions:
            with suppress(ValueError, OverflowError, OSError):
                reading = reader(scanner := Scanner(normalized(version)))
                scanner.finish()
                readings.append(reading)
        if readings and all(each == readings[0] for each in readings):
            return readings[0]
    raise Unreadable(refusal)


def _lowered(text: str) -> str:
    text = unaccented(re.sub("(?<=\\d)(?=[½¼¾])", " ", text)).replace("⁄", "/")
    # A date with points always has the day first, and its last point is all that tells it from a time.
    return re.sub(r"(?<!at )(?<!um )\b(\d\d?)\.(0?[1-9]|1[012])\.(?=\d{4}| |$)", _named_month, text)


def _named_month(date: re.Match[str]) -> str:
    return f"{date[1]} {MONTHS[int(date[2]) - 1]} "
