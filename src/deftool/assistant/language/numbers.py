"""Numbers as people say them."""

import re

ONES = "zero one two three four five six seven eight nine"
TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
VALUES = dict(zip(f"{ONES} {TEENS} {TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True))
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_ONE, _TEEN, _TEN, _SCALE = (f"(?:{'|'.join(names)})" for names in (ONES.split(), TEENS.split(), TENS.split(), SCALES))
_SMALL = rf"(?:{_TEN}(?:[ -]{_ONE})?|{_TEEN}|{_ONE})\b"
_GROUP = rf"(?:(?:a|{_SMALL}) hundred(?: (?:and )?{_SMALL})?|{_SMALL}|a(?= {_SCALE}))"
_NUMBER = re.compile(rf"\b({_GROUP}(?: {_SCALE}(?:(?: and)? {_GROUP})?)*)(?: point((?: {_ONE}\b)+))?")


def with_digits(text: str) -> str:
    """Lower-case text, with "two hundred and five point one" written as "205.1"."""
    return _NUMBER.sub(_digits, " ".join(text.lower().split()))


def _digits(match: re.Match[str]) -> str:
    total = group = 0
    for word in re.findall(r"\w+", match[1]):
        if word in SCALES:
            scale = SCALES[word]
            total, group = (total + group) * scale if total < scale else total + group * scale, 0
        elif word == "hundred":
            group *= 100
        elif word != "and":
            group += 1 if word == "a" else VALUES[word]
    decimals = "".join(str(VALUES[word]) for word in (match[2] or "").split())
    return f"{total + group}.{decimals}" if decimals else str(total + group)
