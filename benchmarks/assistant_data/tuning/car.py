"""An electric car, beside the stock tools."""

from typing import Literal

from deftool import ToolError, tool

STOCK = True
READS = ["car_status", "tyre_pressures"]

car = {"battery_percent": 58, "range_km": 236, "charge_limit_percent": 80, "plugged_in": False, "locked": False}
cabin = {"climate_on": False, "target_celsius": 21.0}
seats = {"driver": "off", "passenger": "off"}
route = []
trips = []


@tool(read_only=True)
def car_status() -> dict:
    """Battery level, range, charge limit, locks and climate of the car."""
    return car | cabin


@tool
def tyre_pressures() -> dict:
    """Read the tyre pressure sensors, in bar."""
    return {"front_left": 2.6, "front_right": 2.6, "rear_left": 2.1, "rear_right": 2.6, "recommended": 2.6}


@tool
def lock_car() -> str:
    """Lock all the doors."""
    car["locked"] = True
    return "The car is locked."


@tool(confirm=True)
def unlock_car() -> str:
    """Unlock the doors."""
    car["locked"] = False
    return "The car is unlocked."


@tool
def set_climate(on: bool, celsius: float | None = None) -> dict:
    """Start or stop heating or cooling the cabin.

    Args:
        on: True to run it, False to stop it.
        celsius: Target temperature. Leave out to keep the last one.
    """
    if celsius is not None:
        if not 16 <= celsius <= 28:
            raise ToolError("The cabin can be set between 16 and 28 degrees.")
        cabin["target_celsius"] = celsius
    cabin["climate_on"] = on
    return cabin


@tool
def set_seat_heater(level: Literal["off", "low", "high"], seat: Literal["driver", "passenger"] = "driver") -> None:
    """Set a heated seat."""
    seats[seat] = level


@tool
def set_charge_limit(percent: int) -> str:
    """Set the battery level at which charging stops."""
    if not 50 <= percent <= 100:
        raise ToolError("The limit must be between 50 and 100 percent.")
    car["charge_limit_percent"] = percent
    return f"Charging will stop at {percent}%."


@tool
def start_charging() -> str:
    """Start charging now instead of waiting for the night tariff."""
    if not car["plugged_in"]:
        raise ToolError("The charging cable is not plugged in.")
    return "Charging has started."


@tool
def navigate_to(destination: str, avoid_tolls: bool = False) -> str:
    """Send a destination to the car's satnav, replacing the current route.

    Args:
        destination: An address or the name of a place.
        avoid_tolls: Keep off toll roads.
    """
    route[:] = [destination]
    return f"Route to {destination} is ready, {'41 minutes without tolls' if avoid_tolls else '28 minutes'}."


@tool
def log_trip(km: float, purpose: Literal["business", "private"] = "business", note: str = "") -> dict:
    """Add a journey to the mileage logbook."""
    trips.append({"km": km, "purpose": purpose, "note": note})
    return {"entry": len(trips), **trips[-1]}
