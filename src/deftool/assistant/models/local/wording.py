"""What the plain wording of an English request shows, where a small model cannot be trusted to see it."""

import re
from typing import Any

from deftool.assistant.language.numbers import with_digits
from deftool.assistant.language.words import words

_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”")
_CLAUSE_START = re.compile(r"(?<=[,;.!?])\s+|(?<!\band)\s+(?=(?:and|but|then)\s)", re.I)
_JOINER = re.compile(r"^(?:(?:and|then|also|after that|afterwards)\b,? *)+", re.I)
_LATER = re.compile(r"(?:and )?(?:then|after)", re.I)
_LEAD_IN = (
    r"(?:(?:and|but|then|so|no|oh|ok(?:ay)?|please|just|actually|really|now|i|i'd|we|you|there(?:'s| is)|let's) )*"
)
_PROHIBITION = re.compile(
    rf"{_LEAD_IN}(?:(?:do|did|must|should|need)(?:n'?t| not)|never|no need|no longer|not\b|(?:could|can|would) you not"
    r"|(?:would )?(?:rather|prefer) (?:you )?(?:not|didn't|don't))"
    # These say something else: "don't forget to", "I don't know".
    r"(?! (?:forget|let me forget|know|remember|recall|understand|have|get|think|suppose|sure)\b)"
)
# Not the "it" of "what day is it", nor the "that" of "remember that I smoke".
_BACK_REFERENCE = re.compile(
    r"\b(?:(?<!is )it(?!'s| is)|them|those|him|her|the result"
    r"|that(?=\W*$| (?:to|in|on|for|from|by|as|into|down|one|many|much|number|again)\b))\b",
    re.I,
)
_SENTENCES = re.compile(r"[^\n{}\[\]<>|`]+[.!?。][\"”)]?")
_TECHNICAL = re.compile(r"[a-z]|\w+(?:Error|Exception)\b")
SENTENCE_CHARACTERS = 400
STEM_LETTERS = 4


def clauses(text: str) -> list[str]:
    """The request in parts, with nothing split inside quotes."""
    masked = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), text)
    starts = [0, *(match.end() for match in _CLAUSE_START.finditer(masked))]
    return [part for start, end in zip(starts, [*starts[1:], None], strict=True) if (part := text[start:end].strip())]


def wanted_and_forbidden(text: str) -> tuple[str, str]:
    """The request's clauses in two heaps. A prohibition reaches across "and", but not across punctuation."""
    wanted: list[str] = []
    forbidden: list[str] = []
    reaching = False
    for clause in clauses(text):
        plain = " ".join(clause.lower().replace("’", "'").split())
        forbids = bool(_PROHIBITION.match(plain)) or (reaching and plain.startswith("and "))
        (forbidden if forbids else wanted).append(clause)
        reaching = forbids and clause[-1] not in ",;.!?"
    return " ".join(wanted), " ".join(forbidden)


def steps(text: str) -> list[str]:
    """The request, cut at each "and" or "then", which is left out. Not every piece is a task."""
    found = [""]
    for clause in clauses(text):
        if found[-1] and _JOINER.match(clause):
            found.append("")
        found[-1] = f"{found[-1]} {_JOINER.sub('', clause)}".strip()
    return found


def must_wait(text: str) -> bool:
    """Whether a later step depends on an earlier one."""
    return any(map(_LATER.match, clauses(text)[1:])) or any(map(refers_back, steps(text)[1:]))


def refers_back(text: str) -> bool:
    return bool(_BACK_REFERENCE.search(text))


def is_sentence(text: str) -> bool:
    """Whether a tool's text can be the reply as it stands."""
    return len(text) <= SENTENCE_CHARACTERS and not _TECHNICAL.match(text) and bool(_SENTENCES.fullmatch(text))


def numbers(text: str) -> set[float]:
    digits = re.sub(r"(?<=\d),(?=\d{3}\b)", "", with_digits(text))
    return {float(number) for number in re.findall(r"\d+(?:\.\d+)?", digits)}


def is_stated(value: Any, text: str) -> bool:
    """Whether something of `value` is there in `text`."""
    match value:
        case bool() | None:
            return False
        case int() | float():
            return abs(value) in numbers(text)
        case str():
            return bool(_stems(value) & _stems(text))
        case dict():
            return is_stated(list(value.values()), text)
    return any(is_stated(item, text) for item in value)


def _stems(text: str) -> set[str]:
    found = {word.removesuffix("s")[:STEM_LETTERS] for word in words(with_digits(text))}
    return found - {"", "a", "an", "the", "my", "me", "i", "to", "of", "in", "at", "for", "and"}
