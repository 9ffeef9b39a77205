"""Amounts as people say them: "5 foot 10", "half a cup", "a couple of degrees up"."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from deftool import ToolError
from deftool.assistant.language.numbers import SCALES, with_digits
from deftool.assistant.language.words import unaccented

SHARES = {"half": 2, "third": 3, "quarter": 4}
_SHARE = "|".join(SHARES)
NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:/[1-9]\d*)?"
UP = r"up|higher|more|brighter|brighten|warmer|hotter|louder|raise|increase|plus|\+"
DOWN = "down|lower|less|dimmer|dim|darker|cooler|colder|quieter|softer|decrease|reduce|minus|-"
LEVELS = {100: "full|max|maximum|all the way up|brightest", 50: "halfway", 1: "min|minimum|lowest", 0: "off"}
# With the words for degrees and percent in the other five languages.
IDLE_WORDS = (
    "a|an|the|it|turn|make|set|by|of|bit|little|tad|touch|slightly|please|brightness|volume|°|%|percent|per|cent|"
    "degrees?|degres?|grados?|grad|gradi|graus?|pour|por|ciento|cento|prozent"
)


@dataclass(frozen=True, kw_only=True)
class Adjustment:
    """A level to set or, with a `direction`, a change. "A bit louder" has a direction and no number."""

    number: float | None
    direction: int = 0
    scale: str = ""  # "C" or "F", if one was named.

    def applied_to(self, level: float, step: float) -> float:
        amount = step if self.number is None else self.number
        return level + self.direction * amount if self.direction else amount

    def on_the_other_scale(self) -> "Adjustment":
        if self.number is None:
            return self
        zero = 0 if self.direction else 32
        return replace(self, number=self.number * 1.8 + zero if self.scale == "C" else (self.number - zero) / 1.8)


def read_adjustment(said: str | float, *, in_percent: bool) -> Adjustment:
    if not isinstance(said, str):
        return Adjustment(number=said)
    text = unaccented(said).strip().rstrip(".!")
    if in_percent:
        for level, names in LEVELS.items():
            text = re.sub(rf"\b(?:{names})\b", f"to {level}", text)
        text = re.sub(r"^(?:to )?half\b", "to 50", text)
    is_vague = bool(re.search(r"\b(?:by|couple|few|bit|little)\b", text))
    text = re.sub(r"\bfew\b", "3", _with_numbers(text))
    tokens = re.findall(r"\d*\.?\d+(?:/[1-9]\d*)?|[a-z]+|\S", text)
    numbers = [float(Fraction(token)) for token in tokens if token[-1].isdigit()]
    directions = {sign for sign, names in ((1, UP), (-1, DOWN)) for token in tokens if re.fullmatch(names, token)}
    scales = [token[0].upper() for token in tokens if re.fullmatch("c|celsius|centigrade|f|fahrenheit", token)]
    known = rf"{UP}|{DOWN}|{IDLE_WORDS}|to|at|[\d./]*\d" + ("" if in_percent else "|c|celsius|centigrade|f|fahrenheit")
    if len(numbers) > 1 or len(directions) > 1 or not all(re.fullmatch(known, token) for token in tokens):
        raise ToolError(f'I can\'t read "{said}" as an amount. What should I set it to?')
    if numbers and re.search(r"\b(?:to|at) [\d.]", text):  # "Down to 18" is a level.
        directions = set()
    elif not directions and (is_vague or not numbers):
        raise ToolError("Up or down, or to what level?")
    return Adjustment(number=numbers[0] if numbers else None, direction=sum(directions), scale="".join(scales[:1]))


def read_measurement(said: str) -> list[tuple[Fraction, str]]:
    """Each number and the words after it. A unit with no number is one of it."""
    text = re.sub(r"(?<=\d) ?['′’]", " feet ", re.sub(r"(?<=\d) ?(?:[\"″”]|'')", " inches ", said))
    # Capitals tell some units apart, such as megabits from megabytes.
    capitals = {word.lower(): word for word in re.findall(r"[^\W\d]+", text)}
    text = re.sub(r"^(?:minus|negative) |^−", "-", _with_numbers(text.replace("²", " squared").replace("³", " cubed")))
    text = re.sub(r"^(?:an? )?(?=[^\d.-])", "1 ", text)
    parts = re.findall(rf"({NUMBER}) ?((?:[^\d.,-]|(?<=[a-z])[.-]|(?:(?<=per )|(?<=/))100)*),? ?", text)
    if re.sub(r"[ ,]", "", "".join(number + unit for number, unit in parts)) != re.sub(r"[ ,]", "", text) or not parts:
        raise ToolError(f'I can\'t read "{said}" as a number and a unit. How much is it?')
    units = [re.sub(r"^(?:of )?an? |^of | and$", "", unit.strip()) for _, unit in parts]
    units = [re.sub(r"[^\W\d]+", lambda word: capitals.get(word[0], word[0]), unit) for unit in units]
    return [(Fraction(number), unit) for (number, _), unit in zip(parts, units, strict=True)]


def as_conversion(text: str) -> tuple[str, str] | None:
    """The measurement and the unit wanted, if the text asks for a conversion."""
    text = re.sub(r"(?i)^(?:what'?s|what is|convert) |[?. ]+$", "", text)
    unit = r"[a-z°][a-z°/ ²³]*"
    found = re.fullmatch(rf"(?i)how many (?P<to>{unit}?) (?:are |is |are there )?in (?P<amount>.+)", text)
    found = found or re.fullmatch(rf"(?i)(?P<amount>[^*+^()=]*[a-z°\"'²³]) (?:in|to|into) (?!the )(?P<to>{unit})", text)
    return (found["amount"], found["to"]) if found else None


def _with_numbers(text: str) -> str:
    """Every number as one token: a decimal, or a fraction with a slash."""
    if re.search(r"(?<![\d.])[1-9]\d{0,2}\.000\b", text):
        raise ToolError("Does that point mark thousands or decimals?")
    text = with_digits(text)
    for glyph, fraction in {"½": "1/2", "¼": "1/4", "¾": "3/4", "⅓": "1/3", "⅔": "2/3"}.items():
        text = text.replace(glyph, f" {fraction}").strip()
    text = re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text))
    text = re.sub(
        rf"(?<![\d./])(\d+(?:\.\d+)?) ({'|'.join(SCALES)})", lambda said: str(Fraction(said[1]) * SCALES[said[2]]), text
    )
    text = re.sub(r"\b(?:a )?couple(?: of)?\b", "2", text)
    text = re.sub(rf"\b(?:a |([1-3]) )?({_SHARE})s?\b", lambda said: f"{said[1] or 1}/{SHARES[said[2]]}", text)
    text = re.sub(r"^an? (?=[a-z]+ and \d/)", "1 ", text)
    mixed = r"(?<![\d./])(\d+)(?: +(?:and )?|( [a-z]+) and )(\d/[1-9]\d*)"  # "1 1/2 cups", "1 cup and 1/2"
    return re.sub(mixed, lambda said: f"{int(said[1]) + Fraction(said[3])}{said[2] or ''}", text)
