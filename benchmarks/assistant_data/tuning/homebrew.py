"""Brewing beer in the garage: three fermenters, the kegs and the ingredient shelf."""

from typing import Literal

from deftool import ToolError, tool

STOCK = True
READS = ["fermenter_status", "keg_levels", "ingredient_stock"]
Keg = Literal["bitter", "porter", "cider"]
fermenters = {
    1: {"beer": "pale ale", "day": 6, "temperature_c": 20.4, "target_c": 19.0, "gravity": 1.022},
    2: {"beer": "lager", "day": 15, "temperature_c": 11.2, "target_c": 11.0, "gravity": 1.016},
    3: None,
}
kegs = {"bitter": 21, "porter": 9, "cider": 30}
shelf = {"pale malt": 14000, "crystal malt": 900, "cascade hops": 220, "fuggles hops": 85, "priming sugar": 600}
rig = {"pump": False}


def batch(fermenter):
    if fermenter not in fermenters:
        raise ToolError("The fermenters are numbered 1 to 3.")
    if fermenters[fermenter] is None:
        raise ToolError(f"Fermenter {fermenter} is empty.")
    return fermenters[fermenter]


@tool
def fermenter_status(fermenter: int | None = None) -> list[dict]:
    """What is in a fermenter, with its age, temperature and last gravity; all of them by default."""
    if fermenter is not None and fermenter not in fermenters:
        raise ToolError("The fermenters are numbered 1 to 3.")
    return [
        {"fermenter": number, **(contents or {"beer": "empty"})}
        for number, contents in fermenters.items()
        if fermenter in (None, number)
    ]


@tool
def set_fermenter_temperature(fermenter: int, celsius: float) -> str:
    """Set the temperature that a fermenter is held at."""
    if not 0 <= celsius <= 35:
        raise ToolError("The controller goes from 0 to 35 degrees.")
    batch(fermenter)["target_c"] = celsius
    return f"Fermenter {fermenter} will be held at {celsius:g} degrees."


@tool
def log_gravity(fermenter: int, gravity: float) -> dict:
    """Record a hydrometer reading.

    Args:
        fermenter: The fermenter's number.
        gravity: The specific gravity, such as 1.040.
    """
    batch(fermenter)["gravity"] = gravity
    return {"fermenter": fermenter, "gravity": gravity}


@tool
def start_batch(beer: str, fermenter: int) -> str:
    """Record a new batch going into an empty fermenter."""
    if fermenters.get(fermenter, "missing") is not None:
        raise ToolError(f"Fermenter {fermenter} is not available.")
    fermenters[fermenter] = {"beer": beer, "day": 0, "temperature_c": 21.0, "target_c": 19.0, "gravity": None}
    return f"Started {beer} in fermenter {fermenter}."


@tool
def switch_pump(on: bool) -> None:
    """Switch the wort pump on or off."""
    rig["pump"] = on


@tool(read_only=True)
def keg_levels(keg: Keg | None = None) -> dict:
    """Pints left in one keg, or in each of them."""
    return {f"{name}_pints": pints for name, pints in kegs.items() if keg in (None, name)}


@tool
def log_pour(keg: Keg, pints: int = 1) -> str:
    """Take pints that were poured off a keg's count."""
    if pints > kegs[keg]:
        raise ToolError(f"There are only {kegs[keg]} pints of {keg}.")
    kegs[keg] -= pints
    return f"That leaves {kegs[keg]} pints of {keg}."


@tool(read_only=True)
def ingredient_stock(name: str = "") -> dict:
    """Grams of malt, hops and sugar on the shelf, optionally only those matching a name."""
    return {item: f"{grams} g" for item, grams in shelf.items() if name.lower() in item}
