"""An angler's catch log and bait, beside the stock tools."""

from typing import Literal

from deftool import ToolError, tool

STOCK = True
READS = ["tide_times", "list_catches", "bait_left", "size_limit"]
Bait = Literal["lugworm", "shrimp", "squid", "maggots"]
catches, orders, messages = [], [], []
bait_packs = {"lugworm": 1, "shrimp": 4, "squid": 0, "maggots": 2}
lamp = {"on": False}


@tool(read_only=True)
def tide_times(day: Literal["today", "tomorrow"] = "today") -> dict:
    """High and low water at the harbour."""
    return {"today": {"high": "09:40", "low": "15:55"}, "tomorrow": {"high": "10:25", "low": "16:45"}}[day]


@tool
def log_catch(species: str, length_cm: int, released: bool = False) -> str:
    """Record a fish in the catch log.

    Args:
        species: The kind of fish.
        length_cm: Its length from nose to tail.
        released: True if it was put back.
    """
    catches.append({"species": species, "length_cm": length_cm, "released": released})
    return f"Logged a {length_cm} cm {species}."


@tool
def fix_last_catch(species: str | None = None, length_cm: int | None = None) -> dict:
    """Correct the species or length of the latest entry in the catch log."""
    if not catches:
        raise ToolError("The catch log is empty.")
    catches[-1].update({key: value for key, value in [("species", species), ("length_cm", length_cm)] if value})
    return catches[-1]


@tool
def list_catches() -> list[dict]:
    """Show the fish logged on this trip."""
    return catches


@tool(read_only=True)
def size_limit(species: str) -> str:
    """Look up the smallest size at which a fish may be kept."""
    for name, cm in {"cod": 40, "mackerel": 30, "plaice": 27, "trout": 35, "pollock": 40}.items():
        if name in species.lower():
            return f"The minimum size for {name} is {cm} cm."
    return f"No minimum size is listed for {species}."


@tool
def bait_left() -> dict:
    """How many packs of each bait are in the cooler."""
    return bait_packs


@tool(confirm=True)
def order_bait(bait: Bait, packs: int) -> str:
    """Order bait from the tackle shop.

    Args:
        bait: Which bait.
        packs: How many packs to buy.
    """
    if bait == "squid":
        raise ToolError("The shop has sold out of squid.")
    orders.append((bait, packs))
    return f"Ordered {packs} packs of {bait}."


@tool
def set_lantern(on: bool) -> None:
    """Switch the fishing lantern on or off."""
    lamp["on"] = on


@tool
def message_buddy(name: str, text: str) -> dict:
    """Send a text to a fishing buddy."""
    messages.append((name, text))
    return {"sent": True, "to": name}
