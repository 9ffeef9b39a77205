"""Splitting text into words, and writing lists and sentences."""

import re
import unicodedata
from collections.abc import Sequence

from deftool import ToolError
from deftool.assistant.language.numbers import with_digits
from deftool.search import STOP_WORDS

# "Can lights" and "Will's lamp" are names.
_NAMELESS = (STOP_WORDS | {"all"}) - {"can", "will"}
# What a question about a saved fact has besides its subject.
_ASKING = STOP_WORDS | frozenset(
    re.findall(r"\w+", """am im ive has have had on about when where there user tell told said know remember fact
    memory memories all everything anything myself whats again""")
)  # fmt: skip


def unaccented(text: str) -> str:
    """In lower case, with no accents and with straight apostrophes."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold())).replace("’", "'")


def words(text: str) -> list[str]:
    """The words of a name or a phrase, without case, accents or a possessive ending."""
    return re.findall(r"[^\W_]+", re.sub(r"'s\b|'|(?<=\b[a-z])\.", "", unaccented(text)))


def key_words(text: str) -> set[str]:
    """The words that pick one thing among several: "the two lamps" and "Lamp 2" have the same."""
    said = words(with_digits(text))
    letter = [word for word in said[1:][-1:] if len(word) == 1]  # As in "Lamp A".
    return {word.removesuffix("s") or word for word in said if word not in _NAMELESS} | {*letter}


def subject_words(text: str) -> list[str]:
    """The words that say what a fact, or a question about one, is about."""
    return [word for word in words(text) if word not in _ASKING]


def is_unspaced(word: str) -> bool:
    """Thai, Chinese and Japanese put no space between words, so there any part will do."""
    return any("\u0e00" <= letter <= "\u0e7f" or letter >= "\u2e80" for letter in word)


def limited(text: str, limit: int, what: str) -> str:
    """The text on one line. It is refused if it is longer than `limit`."""
    if len(text) > limit:
        raise ToolError(f"{what} can be {limit:,} characters long at most.")
    return " ".join(text.split())


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if abs(number) == 1 else 's'}"


def listed(items: Sequence[str], conjunction: str = "and", most: int = 10) -> str:
    if len(items) > most:
        items = [*items[:most], counted(len(items) - most, "other")]
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def sentence(text: str) -> str:
    """A code or an address at its start keeps its case."""
    start = (
        text[:1].upper() if re.match(r"[^\W\d_][^\W\dA-Z_]*(?:[-'’][^\W\d_]+)*[,.:;!?]*(?:\s|$)", text) else text[:1]
    )
    return start + text[1:] + ("" if text.endswith((".", "!", "?", "。")) else ".")
