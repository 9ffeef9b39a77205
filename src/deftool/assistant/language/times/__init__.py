"""Moments and lengths of time, to and from words. A moment is a Unix time, so changing the clocks never moves it."""

from deftool.assistant.language.times.clocks import TimeOfDay, lean_of
from deftool.assistant.language.times.days import as_day_count, read_days
from deftool.assistant.language.times.lengths import LENGTH, Length, read_length
from deftool.assistant.language.times.moments import When, read_when
from deftool.assistant.language.times.repeats import Repeat
from deftool.assistant.language.times.saying import (
    DAY,
    WEEKDAYS,
    say_clock,
    say_date,
    say_day,
    say_length,
    say_moment,
    split_length,
)
from deftool.assistant.language.times.scanning import Unreadable, normalized

__all__ = [
    "DAY",
    "LENGTH",
    "WEEKDAYS",
    "Length",
    "Repeat",
    "TimeOfDay",
    "Unreadable",
    "When",
    "as_day_count",
    "lean_of",
    "normalized",
    "read_days",
    "read_length",
    "read_when",
    "say_clock",
    "say_date",
    "say_day",
    "say_length",
    "say_moment",
    "split_length",
]
