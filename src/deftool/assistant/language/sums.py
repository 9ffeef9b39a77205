"""A sum as people and models write it, put into symbols. A wording is here only if it has one meaning."""

import re
from collections.abc import Collection

from deftool import ToolError
from deftool.assistant.language.numbers import SCALES, with_digits

PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
CURRENCIES = {"$": "dollars?|bucks?|usd", "€": "euros?|eur", "£": "pounds?|quid|gbp", "¥": "yen", "¤": "kron(?:er|or)"}
SYMBOLS = str.maketrans(
    {"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "[": "(", "]": ")", "{": "(", "}": ")", "°": " deg "}
    | {"√": " sqrt ", "∛": " cbrt ", "π": " pi ", "½": "(1/2)", "¼": "(1/4)", "¾": "(3/4)"}
    | dict.fromkeys([*CURRENCIES, "`"], " ")
)
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_PART = "|".join(PARTS)
# One number, or one bracket. In "multiply 2 by 3 plus 4", nothing tells where the 3 ends.
_ONE = r"-?[\d.,]*\d(?: ?%| [a-z]+illion| percent)?|\([^()]*\)"
TWO_MEANINGS = (
    (r"\b\d{4}-\d\d-\d\d\b|\b\d\d?/\d\d?/(?:19|20)\d\d\b", "That has a date in it. Which days should I count between?"),
    (
        rf"\b(?:hundred|{'|'.join(SCALES)}) and (?:a|one) (?:{_PART})",
        "That number could mean two things. What is it in digits?",
    ),
    (r"([$€£¥¤]).*(?!\1)[$€£¥¤]", "That mixes currencies, and I have no exchange rates."),
)
REWORDINGS = (
    (
        r"^(?:what['’]?s|what is|how much is|calculate|compute)\b|(?:=|\bequals)?[ ?.]*$|\bthe\b",
        " ",
    ),
    (r"\s+", " "),
    (r"\b(?:math|np|numpy)\.log\b", "ln"),
    (r"\b(?:math|np|numpy)\.|\\left|\\right", ""),
    (r"\\frac ?\(([^()]*)\) ?\(([^()]*)\)", r"((\1)/(\2))"),
    (r"\\(?=[a-z%])", " "),
    (rf"^add ({_ONE}) (?:and|to) ({_ONE})$", r"\2 + \1"),
    (rf"^subtract ({_ONE}) from ({_ONE})$", r"\2 - \1"),
    (rf"^multiply ({_ONE}) (?:by|and) ({_ONE})$", r"(\1) * (\2)"),
    (rf"^divide ({_ONE}) by ({_ONE})$", r"(\1) / (\2)"),
    (rf"^(sum|average|mean) of ((?:(?:{_ONE}), )*(?:{_ONE})),? and ({_ONE})$", r"\1(\2, \3)"),
    (r"\bmean\b", "average"),
    (r"\barc(?=sin|cos|tan)", "a"),
    (r"\bsquare root\b", "sqrt"),
    (r"\bcube root\b", "cbrt"),
    (r"\b(?:raised )?to (\d+)(?:st|nd|rd|th)(?: power)?", r"^\1"),
    (r"\b(?:raised )?to power(?: of)?\b|\braised to\b|\*\*", "^"),
    (r"\bsquared\b", "^2"),
    (r"\bcubed\b", "^3"),
    (r"(?<=[\d)]) factorial\b", "!"),
    (r"\bplus\b", "+"),
    (r"\b(?:minus|negative)\b", "-"),
    (r"\b(?:times|multiplied by|cdot)\b", "*"),
    (r"(?<![a-z])(?<!\b0)x(?= ?[\d(.]| [a-z])|(?<= )x(?= -\d)", "*"),  # But not the x of 2x - 1, or of 0x10.
    (r"\b(?:divided by|div|over|out of)\b", "/"),
    (r"\bper ?cent\b", "%"),
    (r"\boff of\b", "off"),
    (r"\bmodulo\b|%(?=[\d(])|(?<= )% (?=-?[\d(])", " mod "),
    (r"\bdegrees?\b(?! ?\()", "deg"),
    (rf"^(?:twice|double)(?= (?:{_ONE})$)", "2 *"),
)


def sum_tokens(text: str, several_arguments: Collection[str]) -> list[str]:
    """`several_arguments` names the functions in whose brackets a comma parts values."""
    for symbol, names in CURRENCIES.items():
        text = re.sub(rf"\b(?:{names})\b", symbol, text, flags=re.I)
    for pattern, question in TWO_MEANINGS:
        if re.search(pattern, text.lower()):
            raise ToolError(question)
    text = re.sub(r"\(\s*\[([^][]*)\]\s*\)", r"(\1)", with_digits(text))  # As in sum([1, 2]).
    # Set apart by spaces, 1/2 is one number: "10 divided by 1/2", "1/2 million".
    text = re.sub(r"(?<![^ ])(?<!\d )(\d+)/(\d+)(?![^ ?])(?! (?:\^|\*\*))", _fraction, text)
    text = re.sub(r"(\d+)([½¼¾])", r"(\1+\2)", text).translate(SYMBOLS)
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda power: f"^({power[0].translate(SUPERSCRIPTS)})", text)
    text = re.sub(
        rf"\b(\d[\d.,]*) and (?:a|(\d+)) ({_PART})s?\b", lambda m: f"({m[1]}+{m[2] or 1}/{PARTS[m[3]]})", text
    )
    text = re.sub(rf"\b(?:a |(\d+)[ -])?({_PART})s?\b", lambda m: f"({m[1] or 1}/{PARTS[m[2]]})", text)
    for pattern, replacement in REWORDINGS:
        text = re.sub(pattern, replacement, text.strip())
    # A comma groups thousands, except in max(100,200), where nothing else could part the values.
    if ", " in text or not re.search(rf"\b({'|'.join(several_arguments)}) ?\(", text):
        text = re.sub(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)", lambda number: number[0].replace(",", ""), text)
    text = re.sub(r"(?<=\d)_(?=\d)", "", text)
    return re.findall(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|log2|log10|[a-z]+|//|\S", text)


def _fraction(found: re.Match[str]) -> str:
    is_proper, following = int(found[1]) < int(found[2]), found.string[found.end() :]
    if re.match(" (squared|cubed)" if is_proper else f" (squared|cubed|hundred|dozen|{'|'.join(SCALES)})", following):
        raise ToolError(f"Is {found[0]} one number there? Put it, or what it divides by, in brackets.")
    return f"({found[0]})" if is_proper or following.startswith(" of ") else found[0]
