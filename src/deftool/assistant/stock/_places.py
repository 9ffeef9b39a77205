"""Finding a town by name, with Open-Meteo's geocoding service."""

import os
from dataclasses import dataclass
from typing import Any

from deftool import ToolError
from deftool.assistant.language.words import words
from deftool.assistant.stock._web import request, understanding

# What a model writes when the user named no place.
HERE = {"", "here", "home", "local", "local time", "outside", "current", "current location", "my location", "now"}
COUNTRY_CODES = {
    **dict.fromkeys(["us", "usa", "america", "united states", "united states of america"], "US"),
    **dict.fromkeys(["uk", "britain", "great britain", "united kingdom"], "GB"),
    "uae": "AE",
    "holland": "NL",
}
STATES = (
    "al alabama, ak alaska, az arizona, ar arkansas, ca california, co colorado, ct connecticut, de delaware, "
    "dc district of columbia, dc washington dc, fl florida, ga georgia, hi hawaii, id idaho, il illinois, "
    "in indiana, ia iowa, ks kansas, ky kentucky, la louisiana, me maine, md maryland, ma massachusetts, "
    "mi michigan, mn minnesota, ms mississippi, mo missouri, mt montana, ne nebraska, nv nevada, nh new hampshire, "
    "nj new jersey, nm new mexico, ny new york, nc north carolina, nd north dakota, oh ohio, ok oklahoma, or oregon, "
    "pa pennsylvania, ri rhode island, sc south carolina, sd south dakota, tn tennessee, tx texas, ut utah, "
    "vt vermont, va virginia, wa washington, wv west virginia, wi wisconsin, wy wyoming, ab alberta, "
    "bc british columbia, mb manitoba, nb new brunswick, ns nova scotia, on ontario, qc quebec, sk saskatchewan"
)
STATE_CODES = {entry[3:]: entry[:2] for entry in STATES.split(", ")}


@dataclass(frozen=True, kw_only=True)
class Place:
    name: str
    latitude: float
    longitude: float
    zone: str


def plain(name: str) -> str:
    return " ".join(words(name)).removeprefix("the ")


def is_here(place: str) -> bool:
    return plain(place) in HERE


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
    names |= {STATE_CODES[name] for name in [plain(town.get("admin1", ""))] if name in STATE_CODES}
    return names | {name for name, code in COUNTRY_CODES.items() if code == town.get("country_code")}


def _label(town: dict[str, Any]) -> str:
    """Enough for the user to notice a namesake."""
    region = town.get("admin1" if town.get("country_code") == "US" else "country")
    return f"{town['name']}, {region}" if region and region != town["name"] else str(town["name"])
