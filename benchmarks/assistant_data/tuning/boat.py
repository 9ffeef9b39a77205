"""Living on a narrowboat: batteries, tanks, heating, lights and the boat's books."""

from typing import Literal

from deftool import ToolError, tool

STOCK = True
READS = ["battery_status", "tank_levels", "canal_stoppages", "read_cruising_log"]
batteries = {"charge_percent": 58, "volts": 12.2, "solar_watts": 45}
tanks = {"water": 30, "diesel": 55, "toilet": 80}
cabin = {"heating_c": 15.0, "bilge_pump_minutes": 0}
lights = {"saloon": False, "galley": True, "deck": False, "tunnel": False}
cruises = [
    {"destination": "Tanner's Bridge", "miles": 7.0, "locks": 2},
    {"destination": "Otter Basin", "miles": 4.5, "locks": 5},
]
stoppages = [{"where": "Lock 19", "what": "closed for gate repairs until the end of next week"}]
purchases = []


@tool
def battery_status() -> dict:
    """Charge and voltage of the leisure batteries, and what the solar panels are giving."""
    return batteries


@tool
def tank_levels(tank: Literal["water", "diesel", "toilet"] | None = None) -> dict:
    """How full one tank is, or all of them, in percent."""
    return {name: f"{percent}% full" for name, percent in tanks.items() if tank in (None, name)}


@tool
def set_heating(degrees: float) -> str:
    """Set the cabin thermostat, in Celsius."""
    if not 5 <= degrees <= 26:
        raise ToolError("The thermostat goes from 5 to 26 degrees.")
    cabin["heating_c"] = degrees
    return f"The heating is set to {degrees:g} degrees."


@tool
def switch_light(light: Literal["saloon", "galley", "deck", "tunnel"], on: bool) -> None:
    """Switch one of the boat's lights."""
    lights[light] = on


@tool
def run_bilge_pump(minutes: int = 2) -> str:
    """Pump water out of the bilge. Calling it again replaces the run time."""
    cabin["bilge_pump_minutes"] = minutes
    return f"Running the bilge pump for {minutes} minutes."


@tool
def log_cruise(destination: str, miles: float, locks: int = 0) -> str:
    """Write a trip in the cruising log.

    Args:
        destination: Where the trip ended.
        miles: How far it was.
        locks: How many locks were worked.
    """
    cruises.append({"destination": destination, "miles": miles, "locks": locks})
    return f"Logged {miles:g} miles and {locks} locks to {destination}."


@tool
def read_cruising_log() -> dict:
    """This month's trips, oldest first, with the total miles and locks."""
    return {
        "trips": cruises,
        "total_miles": sum(each["miles"] for each in cruises),
        "total_locks": sum(each["locks"] for each in cruises),
    }


@tool
def log_expense(item: str, pounds: float) -> str:
    """Record money spent on the boat in the accounts.

    Args:
        item: What was bought.
        pounds: What it cost.
    """
    purchases.append((item, pounds))
    return f"Recorded £{pounds:.2f} for {item}."


@tool
def canal_stoppages() -> list[dict]:
    """Closed locks and other stoppages on this canal."""
    return stoppages
