"""Times, dates, money, units and symbols, rewritten the way people say them.

Plain numbers stay as digits, which the synthesizer reads well.
"""

import re
from collections.abc import Callable

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
# The plural's ending is in brackets.
UNITS = {
    "°C": "degree(s) Celsius", "°F": "degree(s) Fahrenheit", "°": "degree(s)", "%": "percent",
    "km/h": "kilometer(s) per hour", "kph": "kilometer(s) per hour", "mph": "mile(s) per hour",
    "m/s": "meter(s) per second", "m²": "square meter(s)", "km²": "square kilometer(s)", "m³": "cubic meter(s)",
    "km": "kilometer(s)", "m": "meter(s)", "cm": "centimeter(s)", "mm": "millimeter(s)",
    "mi": "mile(s)", "yd": "yard(s)", "ft": "feet",
    "kg": "kilogram(s)", "g": "gram(s)", "mg": "milligram(s)", "lb": "pound(s)", "lbs": "pound(s)", "oz": "ounce(s)",
    "l": "liter(s)", "L": "liter(s)", "ml": "milliliter(s)", "mL": "milliliter(s)", "gal": "gallon(s)",
    "tsp": "teaspoon(s)", "tbsp": "tablespoon(s)", "kcal": "kilocalorie(s)",
    "h": "hour(s)", "hr": "hour(s)", "hrs": "hour(s)", "min": "minute(s)", "mins": "minute(s)",
    "s": "second(s)", "sec": "second(s)", "ms": "millisecond(s)",
    "W": "watt(s)", "kW": "kilowatt(s)", "kWh": "kilowatt hour(s)", "V": "volt(s)", "hPa": "hectopascal(s)",
    "Hz": "hertz", "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz", "dB": "decibel(s)",
    "kB": "kilobyte(s)", "KB": "kilobyte(s)", "MB": "megabyte(s)", "GB": "gigabyte(s)", "TB": "terabyte(s)",
    "Mbps": "megabit(s) per second",
}  # fmt: skip
MONEY = {"$": ("dollar(s)", "cent(s)"), "€": ("euro(s)", "cent(s)"), "£": ("pound(s)", "pence"), "¥": ("yen", "sen")}
SCALES = {"k": "thousand", "K": "thousand", "m": "million", "M": "million", "B": "billion", "bn": "billion"}
FRACTIONS = {"1/2": "one half", "1/3": "one third", "2/3": "two thirds", "1/4": "one quarter", "3/4": "three quarters"}
SYMBOLS = {
    "½": "1/2", "¼": "1/4", "¾": "3/4", "−": "-", "℃": "°C", "℉": "°F",
    "×": " times ", "÷": " divided by ", "≈": " about ", "→": " to ", "±": " plus or minus ",
}  # fmt: skip

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
_MONTH = "|".join(MONTHS)
# After these, a number such as 1500 is no year.
_MEASURE = "|".join([_UNIT, *(name.replace("(s)", "s") for name in UNITS.values()), r"\w*(?:metre|litre)s|days|years"])


def spell_out(text: str) -> str:
    text = re.sub(r"(?<=\d)(?=[½¼¾])", " ", text).translate(str.maketrans(SYMBOLS))
    for pattern, replacement in _RULES:
        text = re.sub(pattern, replacement, text)
    return text


def _count(number: str, noun: str) -> str:
    if number == "1":
        return "1 " + {"feet": "foot", "pence": "penny"}.get(noun, noun.replace("(s)", ""))
    return f"{number} {noun.replace('(s)', 's')}"


def _two_digits(digits: str, zero: str) -> str:
    return zero if digits == "00" else f"oh {digits[1]}" if digits[0] == "0" else digits


def _ordinal(day: str) -> str:
    number = int(day)
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _year(year: str) -> str:
    return year if year.startswith("200") else f"{year[:2]} {_two_digits(year[2:], 'hundred')}"


def _time(match: re.Match[str]) -> str:
    hour, minutes, seconds, half = match.groups()
    half = f"{half.upper()}M" if half else ""
    if not half and (hour.startswith("0") or int(hour) > 12):
        hour, half = str(int(hour) % 12 or 12), "AM" if int(hour) < 12 else "PM"
    words = [str(int(hour)), _two_digits(minutes, "" if half else "o'clock"), half]
    if seconds and int(seconds):
        words.append(f"and {_count(str(int(seconds)), 'second(s)')}")
    return " ".join(filter(None, words))


def _money(match: re.Match[str]) -> str:
    sign, amount, scale = match.groups()
    large, small = MONEY[sign]
    whole, _, cents = amount.partition(".")
    if scale:
        return _count(f"{amount} {SCALES.get(scale, scale.strip())}", large)
    if len(cents) != 2:
        return _count(amount, large)
    parts = [_count(whole, large)] if whole != "0" or cents == "00" else []
    return " and ".join(parts + ([_count(str(int(cents)), small)] if int(cents) else []))


def _digit_by_digit(match: re.Match[str]) -> str:
    return ", ".join(" ".join(group) for group in re.findall(r"\d+", match[0]))


# In order: each rule sees what the ones above it left.
_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"(?<=\d{4}-\d\d-\d\d)T(\d\d:\d\d(?::\d\d)?)(?:\.\d+)?", r" at \1"),
    (r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)\b", lambda m: f"{MONTHS[int(m[2]) - 1]} {m[3]}, {m[1]}"),
    (rf"\b({_MONTH}) ([0-3]?\d)\b(?![:.]\d)", lambda m: f"{m[1]} {_ordinal(m[2])}"),
    (rf"(?<![\d:.])\b([0-3]?\d) ({_MONTH})\b", lambda m: f"the {_ordinal(m[1])} of {m[2]}"),
    (
        rf"\b((?:{_MONTH})(?: \d+\w\w)?,?|[Ii]n|[Ss]ince|year) (1[1-9]\d\d|20\d\d)\b"
        rf"(?![.,]\d|\s?(?:{_MEASURE})(?![\w'’]))",
        lambda m: f"{m[1]} {_year(m[2])}",
    ),
    (r"\b(1[1-9]|20)([1-9]0s)\b", r"\1 \2"),
    (
        r"(?:(?<=the )|(?<=19 )|(?<=20 )|(?<=low )|(?<=high )|(?<=mid[ -]))([2-9])0s\b",
        lambda m: ("twen", "thir", "for", "fif", "six", "seven", "eigh", "nine")[int(m[1]) - 2] + "ties",
    ),
    (r"(?:\(\d{3}\) |\b(?:\d-)?\d{3}-)\d{3}-\d{4}\b", _digit_by_digit),
    (r"(?<=\d) ?- ?(?=\d[^=a-z]*(?:=|is |equals ))", " minus "),
    (r"(?<![\d-])(\d+)(?:-| - | ?– ?)(?=[$€£]?\d+(?![\d-]))", r"\1 to "),
    (r"(?<![\d:+])([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?(?![\d:])(?: ?([AaPp])\.?[Mm]\b)?", _time),
    (r"(?<=\d) ?([ap])m\b", lambda m: f" {m[1].upper()}M"),
    (rf"({_NUMBER}) ?([€£])(?!\d)", r"\2\1"),
    (rf"([$€£¥])({_NUMBER})((?:[kKmMB]|bn| thousand| [mb]illion| trillion)\b)?", _money),
    (r"(?<![\w)])-(?=\d)", "minus "),
    (r"(?<=\d) x (?=\d)", " times "),
    (r"(?<=\d)e([-+])0*(\d+)\b", lambda m: f" times 10^{'minus ' if m[1] == '-' else ''}{m[2]}"),
    (r"(?<=\w)\^", " to the power of "),
    (r"(?<![\d.])(?!0\.00)(\d{1,9}\.\d{8,})\b", lambda m: f"about {float(m[1]):.4f}".rstrip("0").rstrip(".")),
    (r"(?<=\d)\.0+\b(?!\.\d)", ""),
    (r"(?<=\d)(h|min)(?=\d)", r"\1 "),
    (r"° (?=[CF]\b)", "°"),
    (rf"(?<![\w.])({_NUMBER})\s?({_UNIT})(?![\w'’]|-[A-Za-z])", lambda m: _count(m[1], UNITS[m[2]])),
    (r"(?<=\d )(?=(?:1/[234]|2/3|3/4)(?![\d/]))", "and "),
    (r"(?<![\d/.])(\d+)/(\d+)(?![\d/])", lambda m: FRACTIONS.get(m[0], f"{m[1]} over {m[2]}")),
    (r"#(?=\d)", "number "),
    (r"~ ?(?=\d)", "about "),
    (r"<(?= ?\d)", " less than "),
    (r">(?= ?\d)", " more than "),
]
