"""What a tool's result says, as far as its shape shows without a model."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from deftool.assistant.language.amounts import amounts, has_its_sign, numerals, with_numerals
from deftool.assistant.models.local.prompts import Turn
from deftool.core import Call, Result

SPOKEN_CHARACTERS = 700
_TROUBLE = re.compile(
    r"error|exception|fail|false|null|den(?:y|ied)|invalid|unable|reject|refus|time.?out|\bnot?\b|n't", re.I
)
_EXCEPTION = re.compile(r"\w*(?:Error|Exception)\b")


def to_tell(turn: Turn) -> Sequence[tuple[Call, Result]]:
    """Every result, but for refused arguments that a later round put right."""
    told: list[tuple[Call, Result]] = []
    for call, result, earlier in [(*pair, turn[:at]) for at, message in enumerate(turn) for pair in message.results]:
        refused = [pair for message in earlier for pair in message.results if pair[1].error == "invalid_arguments"]
        if mended := next((pair for pair in refused if pair[0].name == call.name and pair in told), None):
            told.remove(mended)
        told.append((call, result))
    return told


def as_prose(text: str) -> str:
    """A tool's text on one line, if it can be the reply as it stands."""
    is_data = text.startswith(("{", "[", "<")) or _EXCEPTION.match(text)
    is_table = "\n" in text.strip() and not all(line.endswith((".", "!", "?")) for line in text.strip().splitlines())
    fewest_words = 1 if text.endswith(".") else 2
    is_prose = len(text) <= SPOKEN_CHARACTERS and len(re.findall(r"[^\W\d]+", text)) >= fewest_words
    return " ".join(text.split()) if is_prose and not (is_data or is_table) else ""


def as_listing(text: str) -> str:
    """A few pieces of text, which read out well as they are."""
    items = _data(text) if len(text) <= SPOKEN_CHARACTERS else None
    return ", ".join(items) if isinstance(items, list) and all(isinstance(item, str) for item in items) else ""


def failure_in(text: str, *, acts: bool) -> str | None:
    """Many plugins return their failure, as in {"success": false, "error": "…"}. The reason, which may be empty."""
    if not isinstance(data := _data(text), dict):
        return text if _EXCEPTION.match(text) else "" if acts and data is False else None
    reasons = [
        data[key] for key in ("error", "message", "reason") if data.get(key) and isinstance(data[key], str | dict)
    ]
    # In what was only read, these may be about something else, such as last night's job.
    says_so = data.get("error") if acts else data.get("error") in reasons
    has_failed_status = acts and str(data.get("status")).lower().startswith(("error", "fail"))
    if says_so or has_failed_status or data.get("success") is False or data.get("ok") is False:
        return bare(str(reasons[0])) if reasons else ""
    return None


def hints_at_trouble(text: str) -> bool:
    """Left to word such a result of a deed, a small model tends to say that it worked."""
    return bool(_TROUBLE.search(text))


def lengths(text: str) -> set[int]:
    """Of the lists in a result."""
    data = _data(text)
    return {len(part) for part in (data.values() if isinstance(data, dict) else [data]) if isinstance(part, list)}


def has_only_numbers_of(facts: str, result: str, wording: str) -> bool:
    """A number may be rounded, or be the length of a list."""
    known = amounts(facts) | numerals(facts) | lengths(result)
    true = {round(number, digits) for number in known for digits in (0, 1, 2, 9)}
    said = numerals(wording) | numerals(with_numerals(wording)) - {1}
    return said <= true and all(has_its_sign(n, facts) or not has_its_sign(n, wording) for n in said)


def bare(data: str) -> str:
    """Data without its brackets and quotes."""
    keys_spaced = re.sub(r'"\w+":', lambda key: key[0].replace("_", " "), data)
    spaced = re.sub(r'(?<=")[:,]|,(?=["{\[])', r"\g<0> ", keys_spaced)
    return " ".join(re.sub(r"[{}\[\]\"]|(?<!\w)'|'(?!\w)", "", spaced).split())


def _data(text: str) -> Any:
    with suppress(ValueError):
        return from_json(text)
    return None
