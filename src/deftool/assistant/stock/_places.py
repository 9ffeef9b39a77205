"""Finding a town by name, with Open-Meteo's geocoding service."""

import os
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from deftool import ToolError
from deftool.assistant.language.places import COUNTRY_CODES, PROVINCES, known_zone, plain, zone_of
from deftool.assistant.stock._web import request, understanding

# What a model writes when the user named no place.
HERE = {"", "here", "home", "local", "local time", "outside", "current", "current location", "my location", "now"}


@dataclass(frozen=True, kw_only=True)
class Place:
    name: str
    latitude: float
    longitude: float
    zone: str


def is_here(place: str) -> bool:
    return plain(place) in HERE


def find_zone(place: str) -> tuple[str, tzinfo]:
    """What to call the place, and its zone. Well-known places need no network."""
    if known := known_zone(place):
        return known
    town = find_place(place)
    try:
        return town.name, zone_of(town.zone)
    except (KeyError, ValueError, OSError):
        raise ToolError(f"I don't know which time zone {town.name} is in.") from None


def find_place(text: str) -> Place:
    """The best-known town of that name. In "Paris, Texas" the region must fit: the service searches names alone."""
    url = os.environ.get("OPEN_METEO_GEOCODING_URL") or "https://geocoding-api.open-meteo.com"
    hint = ""
    for name, regions in _readings(text):
        with understanding("Open-Meteo"):
            reply = request("Open-Meteo", f"{url.rstrip('/')}/v1/search", query={"name": name, "count": 100})
            for town in reply.get("results") or []:  # Left out when nothing matches.
                if all(plain(region) in _regions(town) for region in regions):
                    latitude, longitude = float(town["latitude"]), float(town["longitude"])
                    return Place(
                        name=_label(town), latitude=latitude, longitude=longitude, zone=town.get("timezone", "")
                    )
                hint = hint or f" Do you mean {_label(town)}?"
    raise ToolError(f"I can't find a place called {text}.{hint}")


def _readings(text: str) -> list[tuple[str, list[str]]]:
    """Ways to split the text into a town and its regions. Speech has no commas, so the last words may be a region."""
    name, *regions = [part.strip() for part in text.split(",") if part.strip()] or [""]
    parts = name.split()
    cuts = [] if regions else [cut for cut in (1, 2) if cut < len(parts)]
    return [(name, regions), *((" ".join(parts[:-cut]), [" ".join(parts[-cut:])]) for cut in cuts)]


def _regions(town: dict[str, Any]) -> set[str]:
    names = {plain(town.get(field, "")) for field in ("country", "country_code", "admin1", "admin2", "admin3")}
    names |= {name.removesuffix(" county") for name in names}
    names |= {PROVINCES[name].code for name in [plain(town.get("admin1", ""))] if name in PROVINCES}
    return names | {name for name, code in COUNTRY_CODES.items() if code == town.get("country_code")}


def _label(town: dict[str, Any]) -> str:
    """Enough for the user to notice a namesake."""
    region = town.get("admin1" if town.get("country_code") == "US" else "country")
    return f"{town['name']}, {region}" if region and region != town["name"] else str(town["name"])
