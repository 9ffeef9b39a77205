"""Working out a sum from its symbols. What has no one meaning is refused, never skipped."""

import math
import re
from fractions import Fraction
from typing import NoReturn

from deftool import ToolError
from deftool.assistant.language.numbers import SCALES
from deftool.assistant.language.sums import sum_tokens
from deftool.assistant.stock import _arithmetic as arithmetic
from deftool.assistant.stock._arithmetic import CONSTANTS, FUNCTIONS, OPERATORS, SEVERAL_ARGUMENTS, Number, bounded

MOST_DEPTH = 50
MULTIPLES: dict[str, Number] = {"%": Fraction(1, 100), "deg": math.pi / 180, "k": 1000, "dozen": 12, "hundred": 100}
MULTIPLES |= SCALES


class Sum:
    """One method for each level of precedence, loosest first."""

    def __init__(self, text: str) -> None:
        self.tokens = sum_tokens(text, SEVERAL_ARGUMENTS)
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
        raise ToolError(f"{fault}. Use numbers and arithmetic.")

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
        return self._share_of(value) if self._next in ("of", "off") else value

    def _share_of(self, share: Number) -> Number:
        """A share belongs to what follows it, whatever comes before: 10 / half of 4 is 5."""
        is_marked = self.tokens[self.position - 1] in ("%", ")")
        if self._take("of"):
            if not (is_marked or 0 < share < 1):
                raise ToolError('"Of" needs a percentage or a fraction before it.')
            return bounded(share * self._signed())
        if not (is_marked and 0 <= share <= 1):
            raise ToolError('"Off" needs a percentage or a fraction before it. For an amount off, subtract it.')
        self.position += 1
        return bounded(self._signed() * (1 - share))

    def _operand(self) -> Number:
        if number := re.fullmatch(r"\.?\d[\d.]*(?:e([+-]?\d+))?", self._next):
            if abs(int(number[1] or 0)) > 1000:
                raise OverflowError
            self.position += 1
            return bounded(Fraction(number[0]))
        if name := self._take(*CONSTANTS):
            return CONSTANTS[name]
        if name := self._take(*FUNCTIONS):
            takes_one = self._take("of") and name not in SEVERAL_ARGUMENTS
            arguments = self._arguments() if not takes_one and self._take("(") else [self._signed()]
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
