"""My allotment: four beds on drip lines, a greenhouse and the harvest book."""

from typing import Literal

from deftool import ToolError, tool

STOCK = True
READS = ["soil_moisture", "greenhouse_climate", "harvest_totals", "planting_plan"]
beds = {1: ["potatoes"], 2: ["courgettes", "runner beans"], 3: ["leeks", "beetroot"], 4: ["strawberries"]}
moisture = {1: 41, 2: 14, 3: 22, 4: 35}
harvest = {"potatoes": 12.5, "courgettes": 4.0, "strawberries": 3.2}
greenhouse = {"temperature_c": 34, "humidity_percent": 78, "vent": "closed"}
watering, shopping = {}, []


def check(bed):
    if bed not in beds:
        raise ToolError(f"There is no bed {bed}. The beds are numbered 1 to 4.")


@tool
def soil_moisture(bed: int | None = None) -> dict:
    """Read the soil moisture in percent, for one bed or all of them."""
    if bed is None:
        return {f"bed {number}": percent for number, percent in moisture.items()}
    check(bed)
    return {"bed": bed, "moisture_percent": moisture[bed]}


@tool
def water_bed(bed: int, minutes: int = 10) -> str:
    """Run the drip line on a bed. Calling it again replaces the run time.

    Args:
        bed: The bed's number.
        minutes: How long to water for.
    """
    check(bed)
    watering[bed] = minutes
    return f"Watering bed {bed} for {minutes} minutes."


@tool
def stop_watering() -> None:
    """Shut off all the drip lines."""
    watering.clear()


@tool
def greenhouse_climate() -> dict:
    """Temperature, humidity and vent position in the greenhouse."""
    return greenhouse


@tool
def set_vent(position: Literal["closed", "half", "open"]) -> None:
    """Move the greenhouse roof vent."""
    greenhouse["vent"] = position


@tool
def log_harvest(crop: str, kilos: float) -> str:
    """Write a picking in the harvest book."""
    harvest[crop.lower()] = harvest.get(crop.lower(), 0) + kilos
    return f"Added {kilos:g} kg of {crop}."


@tool
def harvest_totals(crop: str | None = None) -> dict:
    """Kilos picked this season, of one crop or of everything."""
    return {name: kilos for name, kilos in harvest.items() if not crop or crop.lower() in name}


@tool
def record_sowing(crop: str, bed: int) -> str:
    """Record that something has been sown or planted.

    Args:
        crop: What went in.
        bed: The number of the bed it went into.
    """
    check(bed)
    beds[bed].append(crop)
    return f"Bed {bed} now has {', '.join(beds[bed])}."


@tool
def planting_plan() -> list[dict]:
    """Show what is growing in each bed."""
    return [{"bed": bed, "crops": crops} for bed, crops in beds.items()]


@tool
def add_to_shopping(items: list[str]) -> dict:
    """Put things on the garden centre shopping list."""
    shopping.extend(items)
    return {"added": items, "on_list": len(shopping)}
