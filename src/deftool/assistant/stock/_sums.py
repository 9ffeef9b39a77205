"""Reading a sum as people and models write it. What has no one meaning is refused, never skipped."""

import math
import re
from fractions import Fraction
from typing import NoReturn

from deftool import ToolError
from deftool.assistant.language.numbers import SCALES, with_digits
from deftool.assistant.stock import _arithmetic as arithmetic
from deftool.assistant.stock._arithmetic import CONSTANTS, FUNCTIONS, OPERATORS, SEVERAL_ARGUMENTS, Number, bounded

MOST_DEPTH = 50
MULTIPLES: dict[str, Number] = {"%": Fraction(1, 100), "deg": math.pi / 180, "k": 1000, "dozen": 12, "hundred": 100}
MULTIPLES |= SCALES
PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
SYMBOLS = str.maketrans(
    {"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "[": "(", "]": ")", "{": "(", "}": ")", "°": " deg "}
    | {"√": " sqrt ", "∛": " cbrt ", "π": " pi ", "½": "(1/2)", "¼": "(1/4)", "¾": "(3/4)"}
    | dict.fromkeys("$€£¥`", " ")
)
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_PART = "|".join(PARTS)
REWORDINGS = (
    (
        r"^(?:what['’]?s|what is|how much is|calculate|compute)\b|(?:=|\bequals)?[ ?.]*$|\bthe\b|\b(?:dollar|euro)s?\b",
        " ",
    ),
    (r"\s+", " "),
    (r"\b(?:math|np|numpy)\.log\b", "ln"),
    (r"\b(?:math|np|numpy)\.|\\left|\\right", ""),
    (r"\\frac ?\(([^()]*)\) ?\(([^()]*)\)", r"((\1)/(\2))"),
    (r"\\(?=[a-z%])", " "),
    (r"^add (.+) (?:and|to) (.+)", r"(\2) + (\1)"),
    (r"^subtract (.+) from (.+)", r"(\2) - (\1)"),
    (r"^multiply (.+) (?:by|and) (.+)", r"(\1) * (\2)"),
    (r"^divide (.+) by (.+)", r"(\1) / (\2)"),
    (r"^(sum|average|mean) of (.+?)(?:,? and (.+))$", r"\1(\2, \3)"),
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
    (r"\b(?:twice|double)\b", "2 *"),
)


class Sum:
    """One method for each level of precedence, loosest first."""

    def __init__(self, text: str) -> None:
        self.tokens = _tokens(text)
        self.assumes_radians = bool({"sin", "cos", "tan", "asin", "acos", "atan"} & {*self.tokens}) and not (
            {"deg", "degrees", "radians", "pi"} & {*self.tokens}
        )
        self.position = self.depth = 0

    def solve(self) -> Number:
        value = self._terms()
        if self._next:
            self._refuse()
        return value

    @property
    def _next(self) -> str:
        return self.tokens[self.position] if self.position < len(self.tokens) else ""

    def _take(self, *choices: str) -> str:
        if (token := self._next) not in choices:
            return ""
        self.position += 1
        return token

    def _refuse(self) -> NoReturn:
        fault = f'I can\'t read "{self._next}" in that sum' if self._next else "That sum is unfinished"
        raise ToolError(f"{fault}. Use numbers and arithmetic, like 12 * (3 + 4).")

    def _terms(self) -> Number:
        value, is_percentage = self._term()
        while sign := self._take("+", "-"):
            term, adds_percentage = self._term()
            if adds_percentage and not is_percentage:  # "80 + 15%" adds 15% of 80.
                term *= value
            value = bounded(value + term if sign == "+" else value - term)
        return value

    def _term(self) -> tuple[Number, bool]:
        """A product, and whether it is a bare percentage."""
        start = self.position
        value = self._signed()
        while True:
            if symbol := self._take(*OPERATORS):
                if symbol == "off" and not 0 <= value <= 1:
                    raise ToolError('"Off" needs a share, like 20% off 50.')
                value = bounded(OPERATORS[symbol](value, self._signed()))
            elif self._next in ("(", *CONSTANTS, *FUNCTIONS):
                value = bounded(value * self._signed())
            else:
                return value, self.tokens[start + 1 : self.position] == ["%"]

    def _signed(self) -> Number:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise ToolError(f"A sum can be nested {MOST_DEPTH} deep at most.")
        if sign := self._take("+", "-"):
            value = -self._signed() if sign == "-" else self._signed()
        else:
            value = self._suffixed()
            if self._take("^"):
                value = bounded(arithmetic.power(value, self._signed()))
        self.depth -= 1
        return value

    def _suffixed(self) -> Number:
        value = self._operand()
        while suffix := self._take("!", *MULTIPLES):
            if suffix == "!":
                if self._next == "!":  # It may mean the double factorial.
                    self._refuse()
                value = bounded(arithmetic.factorial(value))
            else:
                value = bounded(value * MULTIPLES[suffix])
        return value

    def _operand(self) -> Number:
        if number := re.fullmatch(r"\.?\d[\d.]*(?:e([+-]?\d+))?", self._next):
            if abs(int(number[1] or 0)) > 1000:
                raise OverflowError
            self.position += 1
            return bounded(Fraction(number[0]))
        if name := self._take(*CONSTANTS):
            return CONSTANTS[name]
        if name := self._take(*FUNCTIONS):
            self._take("of")
            arguments = self._arguments() if self._take("(") else [self._signed()]
            try:
                return bounded(FUNCTIONS[name](*arguments))
            except TypeError:
                raise ToolError(f"That is the wrong number of values for {name}.") from None
        self._expect("(")
        value = self._terms()
        self._expect(")")
        return value

    def _arguments(self) -> list[Number]:
        values = [self._terms()]
        while self._take(","):
            values.append(self._terms())
        self._expect(")")
        return values

    def _expect(self, token: str) -> None:
        if not self._take(token):
            self._refuse()


def _tokens(text: str) -> list[str]:
    text = re.sub(r"\(\s*\[([^][]*)\]\s*\)", r"(\1)", with_digits(text))  # As in sum([1, 2]).
    text = re.sub(r"(\d+)([½¼¾])", r"(\1+\2)", text).translate(SYMBOLS)
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda power: f"^({power[0].translate(SUPERSCRIPTS)})", text)
    text = re.sub(
        rf"\b(\d[\d.,]*) and (?:a|(\d+)) ({_PART})s?\b", lambda m: f"({m[1]}+{m[2] or 1}/{PARTS[m[3]]})", text
    )
    text = re.sub(rf"\b(?:a |(\d+)[ -])?({_PART})s?\b", lambda m: f"({m[1] or 1}/{PARTS[m[2]]})", text)
    for pattern, replacement in REWORDINGS:
        text = re.sub(pattern, replacement, text.strip())
    # A comma groups thousands, except in max(100,200), where nothing else could part the values.
    if ", " in text or not re.search(rf"\b({'|'.join(SEVERAL_ARGUMENTS)}) ?\(", text):
        text = re.sub(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)", lambda number: number[0].replace(",", ""), text)
    text = re.sub(r"(?<=\d)_(?=\d)", "", text)
    return re.findall(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|log2|log10|[a-z]+|//|\S", text)
