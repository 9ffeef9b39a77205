"""Sums, units and days between dates. Each is read with a grammar of its own, so nothing is ever run as code."""

import math
import time
from datetime import date
from decimal import Context as Precision
from decimal import Decimal
from fractions import Fraction

from deftool import Context, ToolError, tool
from deftool.assistant.language.measures import as_conversion
from deftool.assistant.language.times import as_day_count, read_days, say_date
from deftool.assistant.language.words import counted, limited, sentence
from deftool.assistant.stock._arithmetic import Number
from deftool.assistant.stock._shared import announce
from deftool.assistant.stock._sums import Sum
from deftool.assistant.stock._units import convert

MOST_CHARACTERS = 500


@tool(read_only=True, open_world=False)
def calculate(ctx: Context, expression: str) -> str:
    """Work out a sum.

    Args:
        expression: The sum, in numbers and symbols.
    """
    expression = limited(expression, MOST_CHARACTERS, "A sum")
    # Small models bring these here too.
    if span := as_day_count(expression):
        return count_days(ctx, *span)
    if conversion := as_conversion(expression):
        return convert_units(ctx, *conversion)
    problem = Sum(expression)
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


@tool(read_only=True, open_world=False)
def convert_units(ctx: Context, amount: str, to: str) -> str:
    """Convert a measurement to another unit.

    Args:
        amount: The number and its unit.
        to: The unit wanted.
    """
    announce(ctx, "converting units")
    return convert(limited(amount, 100, "A measurement"), limited(to, 100, "A unit"))


@tool(read_only=True, open_world=False)
def count_days(ctx: Context, until: str = "", since: str = "") -> str:
    """Count the days until a date, since one, or between two.

    Args:
        until: A date or holiday, in the user's words.
        since: A date or holiday, in the user's words.
    """
    until, since = limited(until, 100, "A date"), limited(since, 100, "A date")
    if not (until or since):
        raise ToolError("Which date should I count to?")
    announce(ctx, "counting the days")
    today = date.fromtimestamp(time.time())
    start, end = _span(since or "today", until or "today", today)
    days = counted(abs((end - start).days), "day")
    if today not in (start, end):
        first, last = sorted((start, end))
        return f"From {say_date(first)} to {say_date(last)} is {days}."
    day = end if start == today else start
    distance = "is today" if day == today else f"is in {days}" if day > today else f"was {days} ago"
    return sentence(f"{say_date(day)} {distance}")


def _span(since: str, until: str, today: date) -> tuple[date, date]:
    """Of dates that name no year, the pair that is closest together, with the end as near as can be to today."""
    end = read_days(until, today)[0]
    starts = {read_days(since, today, past=past)[0] for past in (False, True)}
    return max((start for start in starts if start <= end), default=min(starts)), end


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
