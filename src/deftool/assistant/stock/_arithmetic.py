"""The calculator's operations: exact where they can be, and each bounded so that none can take long."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction

from deftool import ToolError

Number = Fraction | float
MOST_BITS = 4_000
CONSTANTS: dict[str, Number] = {"pi": math.pi, "e": math.e, "tau": math.tau}


def bounded(number: Number | int) -> Number:
    """Every result passes through here. A fraction that has grown too long becomes a float."""
    if not isinstance(number, float):
        number = Fraction(number)
        if _bits(number) <= MOST_BITS:
            return number
        number = float(number) or math.inf
    if not math.isfinite(number):
        raise OverflowError
    return number


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def power(base: Number, exponent: Number) -> Number:
    if base == 0 and exponent < 0:
        raise ZeroDivisionError
    if isinstance(exponent, Fraction):
        if isinstance(base, Fraction) and exponent.denominator == 1 and _bits(base) * abs(exponent) <= 2 * MOST_BITS:
            return base**exponent.numerator
        if base < 0 and exponent.denominator % 2:  # An odd root of a negative number is real.
            return power(float(-base), exponent) * (-1 if exponent.numerator % 2 else 1)
    result = math.pow(base, exponent)
    if base and not result:
        raise OverflowError
    return result


def factorial(number: Number) -> int:
    return math.factorial(_count(number))


def _whole(number: Number) -> int:
    if number != int(number):
        raise ToolError(f"That needs a whole number, not {float(number):g}.")
    return int(number)


def _count(number: Number) -> int:
    if not -MOST_BITS <= number <= MOST_BITS:
        raise OverflowError
    return _whole(number)


def _round(number: Number, places: Number = Fraction(0)) -> Fraction:
    """Halves go away from zero, as at school."""
    scale = Fraction(10) ** _count(places)
    return math.floor(abs(Fraction(number)) * scale + Fraction(1, 2)) / scale * (-1 if number < 0 else 1)


def _log(number: Number, base: Number = Fraction(10)) -> float:
    return math.log10(number) / math.log10(base)


def _wave(function: Callable[[Number], float]) -> Callable[[Number], float]:
    """A float's pi is a little off, which must not keep sin(pi) from being 0."""
    return lambda angle: 0.0 if abs(value := function(angle)) < 1e-15 * min(math.fabs(angle), 1e3) else value


_sin, _cos = _wave(math.sin), _wave(math.cos)

OPERATORS: dict[str, Callable[[Number, Number], Number | int]] = {
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "mod": operator.mod,
}
ONE_ARGUMENT: dict[str, Callable[[Number], Number | int]] = {
    "sqrt": math.sqrt,
    "cbrt": math.cbrt,
    "abs": lambda number: max(number, -number),
    "floor": math.floor,
    "ceil": math.ceil,
    "factorial": factorial,
    "exp": lambda number: power(math.e, number),
    "log2": math.log2,
    "log10": math.log10,
    "sin": _sin,
    "cos": _cos,
    "tan": lambda angle: _sin(angle) / _cos(angle),
    "asin": math.asin,
    "acos": math.acos,
    "atan": math.atan,
    "radians": math.radians,
    "degrees": math.degrees,
}
SEVERAL_ARGUMENTS: dict[str, Callable[..., Number | int]] = {
    "round": _round,
    "pow": power,
    "ln": math.log,
    "log": _log,
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "sum": lambda *numbers: sum(numbers),
    "average": lambda *numbers: sum(numbers) / len(numbers),
    "gcd": lambda *numbers: math.gcd(*map(_whole, numbers)),
    "lcm": lambda *numbers: math.lcm(*map(_whole, numbers)),
    "comb": lambda total, chosen: math.comb(_count(total), _count(chosen)),
}
FUNCTIONS: dict[str, Callable[..., Number | int]] = ONE_ARGUMENT | SEVERAL_ARGUMENTS
