"""Converting units with pint, which is given only unit names and never the user's text as an expression."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from deftool import ToolError
from deftool.assistant.language.measures import read_measurement
from deftool.assistant.language.words import listed, sentence
from deftool.extras import needs

# Everyday names that pint lacks, or reads as a physicist would: to it "C" is a coulomb and "mb" a millibarn.
EVERYDAY = {
    "degree_Celsius": "c, celsius, centigrade",
    "degree_Fahrenheit": "f, fahrenheit",
    "kelvin": "k",
    "kilogram": "kilo, kilos, kgs",
    "stone": "st",
    "fluid_ounce": "fl oz, fluid oz, fl ounce, fl ounces",
    "tablespoon": "tbs, tbsps",
    "kilometer_per_hour": "kmh, kmph",
    "kilocalorie": "calorie, calories, cal, cals",
    "kilowatt_hour": "kwh",
    "kilowatt": "kw",
    "kilobyte": "kb",
    "megabyte": "mb",
    "gigabyte": "gb, gig, gigs",
    "terabyte": "tb",
    "milliliter": "ml, mls",
    "millimeter": "mm",
    "milligram": "mg",
    "mile per gallon": "mpg",
    "megabit per second": "mbps",
    "metric_ton": "tonne, tonnes",
}
NAMES = {name: unit for unit, names in EVERYDAY.items() for name in names.split(", ")}
BITS = {"Kb": "kilobit", "Mb": "megabit", "Gb": "gigabit", "MBps": "megabyte per second"}
# pint's are those of the United States.
IMPERIAL = {name: f"imperial_{name}" for name in ("cup", "pint", "quart", "gallon", "fluid_ounce")} | {
    "ton": "long_ton"
}
OFTEN_IMPERIAL = ("pint", "gallon")
# What a number with no unit is after each of these, as in "5 foot 10".
SMALLER = {"foot": "inch", "stone": "pound", "pound": "ounce", "hour": "minute", "minute": "second"}
MONEY = r"[$€£¥]|\b(?:dollars?|euros?|yen|usd|eur|gbp|sterling|quid|bucks|rupees?|pesos?|francs?|cents?)\b"
PLURALS = {"foot": "feet", "inch": "inches", "stone": "stone", "horsepower": "horsepower", "hertz": "hertz"}
PLURALS |= {"century": "centuries", "kelvin": "kelvin"}


@dataclass(frozen=True, kw_only=True)
class Measure:
    """One unit, and what to call it."""

    unit: Any
    name: str

    def say(self, number: str) -> str:
        """The plural falls on the head of the name: "degrees Celsius", "square feet", "miles per hour"."""
        if number == "1":
            return f"1 {self.name}"
        head = r"\w+(?= (?:Celsius|Fahrenheit|force|per )|$)"
        return f"{number} {re.sub(head, lambda word: PLURALS.get(word[0], f'{word[0]}s'), self.name, count=1)}"


def convert(amount: str, to: str) -> str:
    if re.search(MONEY, f"{amount} {to}".lower()):
        raise ToolError("I have no exchange rates, so I can't convert money.")
    try:
        answer, names = _convert(amount, to, imperial=False)
        if any(f"US {name}" in names for name in OFTEN_IMPERIAL) and not re.search(r"(?i)\bUS\b", f"{amount} {to}"):
            answer += f" {_convert(amount, to, imperial=True)[0]}"
    except (OverflowError, ZeroDivisionError):
        raise ToolError("That number is too large or too small for me to work out.") from None
    return answer


def _convert(amount: str, to: str, *, imperial: bool) -> tuple[str, str]:
    """The answer, and the names of the units in it."""
    parts = read_measurement(amount)
    targets = [_measure(name, imperial) for name in re.sub(r"(?i)^(?:in|to|into) (?=\S)", "", to).split(" and ")[:2]]
    sources: list[Measure] = []
    for _, name in parts:
        if re.fullmatch(r"(?i)(degrees?|°|)", name) and not sources and "degree " in targets[0].name:
            name = "fahrenheit" if "Celsius" in targets[0].name else "celsius"
        if not (name := name or (SMALLER.get(sources[-1].name, "") if sources else "")):
            raise ToolError(f"What unit is {amount} in?")
        sources.append(_measure(name, imperial))
    if any(each.unit.dimensionality == _measure("liter", imperial).unit.dimensionality for each in sources + targets):
        fluid = _measure("fl oz", imperial)
        sources, targets = ([fluid if each.name == "ounce" else each for each in side] for side in (sources, targets))
    values = _values([(float(number), each) for (number, _), each in zip(parts, sources, strict=True)], targets)
    shown = [_rounded(value) for value in values]
    is_exact = math.isclose(float(shown[-1]), values[-1], rel_tol=1e-9, abs_tol=1e-9)
    given = listed([each.say(f"{float(number):.10g}") for (number, _), each in zip(parts, sources, strict=True)])
    result = listed([each.say(number) for number, each in zip(shown, targets, strict=True)])
    names = " ".join(each.name for each in sources + targets)
    return sentence(f"{given} is {'' if is_exact else 'about '}{result}"), names


def _values(parts: list[tuple[float, Measure]], targets: list[Measure]) -> list[float]:
    """With two targets, such as feet and inches, the first takes the whole number and the second the rest."""
    import pint

    quantity, source, target = _registry().Quantity, parts[0][1], targets[-1]
    try:
        total = sum((quantity(number, each.unit) for number, each in parts[1:]), quantity(parts[0][0], source.unit))
        if (
            " per " in source.name
            and " per " in target.name
            and (total.dimensionality * target.unit.dimensionality) == {}
        ):
            total = 1 / total  # Miles per gallon and liters per 100 kilometers.
        value = float(total.to(target.unit).magnitude)
        if len(targets) == 1:
            return [value]
        size = round(float(quantity(1, targets[0].unit).to(target.unit).magnitude), 9)
    except pint.PintError:
        kinds = {str(each.unit.dimensionality) for each in (source, target)}
        reason = (
            "that depends on what is being measured"
            if kinds == {"[mass]", "[length] ** 3"}
            else "they measure different things"
        )
        raise ToolError(f"I can't convert {source.say('').strip()} to {target.say('').strip()}: {reason}.") from None
    if value < 0 or size <= 1:
        raise ToolError("Which one unit do you want it in?")
    whole = round(value, 2) // size  # Rounded first, so that it is never 5 feet and 12 inches.
    return [whole, max(0, value - whole * size)]


def _measure(text: str, imperial: bool) -> Measure:
    text = re.sub(r"(?i)°|\bdeg(?:rees?)? (?=[cfk])|\.| of .*", "", text).replace("-", " ").strip()
    if not text or text.lower() in ("metric", "imperial"):
        raise ToolError("Which unit do you want it in?")
    if found := re.match(r"(?i)(?:(imperial|uk|british)|us|american) (.*)", text):
        return _measure(found[2], bool(found[1]))
    text = BITS.get(text) or NAMES.get(text.lower(), text)
    if len(sides := re.split(r"(?i) per | an? | ?/ ?", text, maxsplit=1)) == 2:
        top, bottom = (_measure(side, imperial) for side in sides)
        if "degree " in top.name + bottom.name:
            raise _unknown(text)
        return Measure(unit=top.unit / bottom.unit, name=f"{top.name} per {bottom.name}")
    if re.fullmatch(r"(?i)100 ?(km|kilomet\w+)", text):
        return Measure(unit=_registry().Unit("hundred_kilometers"), name="100 kilometers")
    if found := re.fullmatch(r"(?i)(square|sq|cubic|cu) (.*)|(.*) (squared|cubed)", text):
        base, power = _measure(found[2] or found[3], imperial), 2 if (found[1] or found[4])[0] in "sS" else 3
        if "degree " in base.name:
            raise _unknown(text)
        return Measure(unit=base.unit**power, name=f"{'square' if power == 2 else 'cubic'} {base.name}")
    name = _known_name(text)
    if name in IMPERIAL:
        system = "imperial" if imperial else "US"
        return Measure(
            unit=_registry().Unit(IMPERIAL[name] if imperial else name), name=f"{system} {name.replace('_', ' ')}"
        )
    return Measure(unit=_registry().Unit(name), name=name.replace("_", " "))


def _known_name(text: str) -> str:
    registry = _registry()
    import pint

    for spelling in (text, text.lower()):
        with suppress(pint.PintError):
            if name := registry.get_name(spelling.replace(" ", "_")):
                return str(name)
    raise _unknown(text)


def _unknown(text: str) -> ToolError:
    return ToolError(f'I don\'t know the unit "{text}".')


def _rounded(value: float) -> str:
    """Two decimals, or three figures for what is smaller than one."""
    if abs(value) < 1e-12:
        return "0"
    places = 2 if abs(value) >= 1 else 2 - math.floor(math.log10(abs(value)))
    return f"{value:.{places}f}".rstrip("0").rstrip(".") if math.isfinite(value) else str(round(value))


@cache
def _registry() -> Any:
    with needs("chat"):
        import pint
    registry: Any = pint.UnitRegistry()
    registry.define("hundred_kilometers = 100 * kilometer")
    return registry
