"""A diary for baby Nora and her sound machine, beside the stock tools."""

from typing import Literal

from deftool import ToolError, tool

STOCK = True
READS = ["last_feed", "daily_summary"]

diary = [{"type": "bottle", "ml": 110, "milk": "formula"}]
nursery = {"asleep": False, "sound": "off"}


def entries(kind: str) -> list[dict]:
    return [entry for entry in diary if entry["type"] == kind]


@tool
def log_bottle(ml: int, milk: Literal["formula", "breast"] = "formula") -> str:
    """Record a bottle feed.

    Args:
        ml: How much the baby drank, in millilitres.
        milk: What was in the bottle.
    """
    diary.append({"type": "bottle", "ml": ml, "milk": milk})
    return f"Logged {ml} ml of {milk} milk."


@tool
def log_nappy(kind: Literal["wet", "dirty", "both"]) -> None:
    """Record a nappy change."""
    diary.append({"type": "nappy", "kind": kind})


@tool
def track_sleep(event: Literal["fell_asleep", "woke_up"]) -> str:
    """Record that the baby has just fallen asleep or woken up."""
    nursery["asleep"] = event == "fell_asleep"
    diary.append({"type": "sleep", "event": event})
    return "Sleep started." if nursery["asleep"] else "Sleep ended."


@tool
def log_temperature(celsius: float) -> dict:
    """Record the baby's body temperature."""
    if not 34 <= celsius <= 43:
        return {"error": "not a plausible body temperature"}
    diary.append({"type": "temperature", "celsius": celsius})
    return {"celsius": celsius, "fever": celsius >= 38}


@tool(confirm=True)
def log_medicine(name: str, dose: str = "") -> str:
    """Record medicine or vitamins given to the baby.

    Args:
        name: What was given.
        dose: The amount with its unit, e.g. "2.5 ml".
    """
    diary.append({"type": "medicine", "name": name, "dose": dose})
    return f"Recorded {f'{dose} of ' if dose else ''}{name}."


@tool
def delete_last_entry() -> dict:
    """Remove the most recent entry from the baby's diary."""
    if not diary:
        raise ToolError("The diary is empty.")
    return {"deleted": diary.pop()}


@tool(read_only=True)
def last_feed() -> str:
    """When the baby was last fed, and how much."""
    if not (bottles := entries("bottle")):
        return "No feeds have been logged."
    ago = "3 hours ago" if len(bottles) == 1 else "less than an hour ago"
    return f"The last feed was {bottles[-1]['ml']} ml, {ago}."


@tool
def daily_summary(day: Literal["today", "yesterday"] = "today") -> dict:
    """Totals of feeds, nappies and sleep for a day."""
    if day == "yesterday":
        return {"day": day, "feeds": 6, "milk_ml": 780, "nappies": 7, "sleep_hours": 14.5}
    bottles = entries("bottle")
    totals = {"feeds": len(bottles), "milk_ml": sum(bottle["ml"] for bottle in bottles)}
    return {"day": day, **totals, "nappies": len(entries("nappy")), "sleep_hours": 9}


@tool
def sound_machine(sound: Literal["white_noise", "rain", "heartbeat", "lullaby", "off"]) -> str:
    """Play a sound by the cot, or turn it off."""
    nursery["sound"] = sound
    return "The sound machine is off." if sound == "off" else f"Playing {sound.replace('_', ' ')}."
