"""A calculator. It reads a sum with a grammar of its own, so nothing in one is ever run as code."""

import math
from decimal import Context as Precision
from decimal import Decimal
from fractions import Fraction

from deftool import Context, ToolError, tool
from deftool.assistant.language.words import limited
from deftool.assistant.stock._arithmetic import Number
from deftool.assistant.stock._shared import announce
from deftool.assistant.stock._sums import Sum

MOST_CHARACTERS = 500


@tool(read_only=True)
def calculate(ctx: Context, expression: str) -> str:
    """Work out a sum.

    Args:
        expression: Like "12 * (3 + 4)", "15% of 80" or "sqrt(2)".
    """
    problem = Sum(limited(expression, MOST_CHARACTERS, "A sum"))
    announce(ctx, "calculating")
    try:
        answer = _say(problem.solve())
    except ZeroDivisionError:
        raise ToolError("That divides by zero, so it has no answer.") from None
    except OverflowError:
        raise ToolError("That number is too large or too small for me to work out.") from None
    except ValueError:
        raise ToolError("That has no answer in real numbers.") from None
    return f"The answer is {answer}{', with angles in radians' if problem.assumes_radians else ''}."


def _say(number: Number) -> str:
    """An exact answer in full if it is short enough. Otherwise ten digits, or more if that keeps the cents."""
    value = Fraction(number)
    exact = isinstance(number, Fraction)
    if exact and (value * 10**12).denominator == 1 and abs(value) < 10**40:
        return f"{_rounded(value, 60):f}"
    whole_digits = len(str(int(abs(value))))
    shown = _rounded(value, max(10, whole_digits + 2) if whole_digits <= 13 else 10)
    is_whole_story = Fraction(shown) == value if exact else math.isclose(shown, number, rel_tol=1e-14)
    about = "" if is_whole_story else "about "
    if -7 < shown.adjusted() < 13:
        return f"{about}{shown:f}"
    return f"{about}{shown.scaleb(-shown.adjusted()):f} times 10 to the power of {shown.adjusted()}"


def _rounded(value: Fraction, digits: int) -> Decimal:
    precision = Precision(prec=digits)
    return precision.divide(value.numerator, value.denominator).normalize(precision)
