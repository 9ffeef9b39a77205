"""Names of countries, states and time zones that need no network."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from zoneinfo import ZoneInfo

from deftool import ToolError
from deftool.assistant.language.words import words
from deftool.extras import needs

COUNTRY_CODES = {
    **dict.fromkeys(["us", "usa", "america", "united states", "united states of america"], "US"),
    **dict.fromkeys(["uk", "britain", "great britain", "united kingdom"], "GB"),
    "uae": "AE",
    "holland": "NL",
}
# By country and zone. A star marks one that lies partly in another zone.
STATES_BY_ZONE = {
    "US America/New_York": "CT Connecticut, DE Delaware, DC District of Columbia, DC Washington DC, FL Florida*, "
    "GA Georgia, IN Indiana*, KY Kentucky*, ME Maine, MD Maryland, MA Massachusetts, MI Michigan*, NH New Hampshire, "
    "NJ New Jersey, NY New York, NC North Carolina, OH Ohio, PA Pennsylvania, RI Rhode Island, SC South Carolina, "
    "VT Vermont, VA Virginia, WV West Virginia",
    "US America/Chicago": "AL Alabama, AR Arkansas, IL Illinois, IA Iowa, KS Kansas*, LA Louisiana, MN Minnesota, "
    "MS Mississippi, MO Missouri, NE Nebraska*, ND North Dakota*, OK Oklahoma, SD South Dakota*, TN Tennessee*, "
    "TX Texas*, WI Wisconsin",
    "US America/Denver": "CO Colorado, ID Idaho*, MT Montana, NM New Mexico, UT Utah, WY Wyoming",
    "US America/Phoenix": "AZ Arizona*",
    "US America/Los_Angeles": "CA California, NV Nevada*, OR Oregon*, WA Washington",
    "US America/Anchorage": "AK Alaska*",
    "US Pacific/Honolulu": "HI Hawaii",
    "CA America/St_Johns": "NL Newfoundland",
    "CA America/Halifax": "NB New Brunswick, NS Nova Scotia, PE Prince Edward Island",
    "CA America/Toronto": "ON Ontario*, QC Quebec*",
    "CA America/Winnipeg": "MB Manitoba",
    "CA America/Regina": "SK Saskatchewan*",
    "CA America/Edmonton": "AB Alberta",
    "CA America/Vancouver": "BC British Columbia*",
    "AU Australia/Sydney": "NSW New South Wales*",
    "AU Australia/Brisbane": "QLD Queensland",
    "AU Australia/Hobart": "TAS Tasmania",
    "AU Australia/Adelaide": "SA South Australia",
    "AU Australia/Darwin": "NT Northern Territory",
    "AU Australia/Perth": "WA Western Australia*",
}
# People say "EST" all year and mean New York's clock.
ZONE_NAMES = {
    "America/New_York": "EST, EDT, ET, Eastern",
    "America/Chicago": "CST, CDT, CT, Central",
    "America/Denver": "MST, MDT, MT, Mountain",
    "America/Los_Angeles": "PST, PDT, PT, Pacific",
    "Asia/Kolkata": "IST",
    "Asia/Tokyo": "JST",
    "Australia/Sydney": "AEST, AEDT",
    "Europe/Berlin": "CET, CEST, Central European",
    "Europe/London": "BST",
}
ZONE_ABBREVIATIONS = {"utc", "gmt", *", ".join(ZONE_NAMES.values()).lower().split(", ")}
# Places that the tz database lacks or gives another meaning.
OTHER_PLACES = {
    "America/New_York": "Atlanta, Boston, Miami, NYC, New York City",
    "America/Chicago": "Austin, Dallas, Houston",
    "America/Los_Angeles": "LA, Las Vegas, San Diego, San Francisco, Seattle",
    "America/Puerto_Rico": "San Juan",
    "America/Sao_Paulo": "Rio de Janeiro, Brasilia",
    "America/Toronto": "Montreal, Ottawa",
    "Asia/Kolkata": "Bangalore, Bengaluru, Chennai, Delhi, Mumbai, New Delhi",
    "Asia/Shanghai": "China, Beijing, Shenzhen",
    "Asia/Tbilisi": "Georgia the country",
    "Asia/Tokyo": "Kyoto, Osaka",
    "Australia/Sydney": "Canberra",
    "Europe/Berlin": "Frankfurt, Hamburg, Munich",
    "Europe/Lisbon": "Portugal",
    "Europe/London": "England, Scotland, Wales, Edinburgh",
    "Europe/Madrid": "Spain, Barcelona",
    "Pacific/Auckland": "New Zealand, Wellington",
}
TWO_MEANINGS = {
    "georgia": "Do you mean Georgia the country, or Georgia the state?",
    "washington": "Do you mean Washington DC, or Washington state?",
}


class Province(NamedTuple):
    """A state of the United States or Australia, or a province of Canada."""

    name: str
    code: str
    country: str
    zone: str
    is_split: bool


def plain(name: str) -> str:
    return " ".join(words(name)).removeprefix("the ")


PROVINCES = {
    plain(name): Province(name.rstrip("*"), code.lower(), key[:2], key[3:], name.endswith("*"))
    for key, entries in STATES_BY_ZONE.items()
    for code, name in (entry.split(" ", 1) for entry in entries.split(", "))
}


def province(place: str) -> Province | None:
    """Reads "Texas", "the state of Texas" and "Texas, USA" alike."""
    countries = "|".join([*COUNTRY_CODES, "canada", "australia"])
    name = re.sub(r"^(us )?state of |( the)?( us)? state$", "", plain(place))
    return PROVINCES.get(name) or PROVINCES.get(re.sub(rf" ({countries})$", "", name))


def known_zone(place: str) -> tuple[str, tzinfo] | None:
    """What to call the place, and its zone."""
    if offset := _offset(place):
        return place.upper(), offset
    name = re.sub(r"( standard| daylight)? time( zone)?$", "", plain(place))
    if name in TWO_MEANINGS:
        raise ToolError(TWO_MEANINGS[name])
    known = _known_places()
    if state := province(name):
        return f"{'most of ' if state.is_split else ''}{state.name}", zone_of(state.zone)
    city, _, country = map(plain, place.partition(","))
    found = known.get(name)
    if not found and city in known and set(known[city][1]) <= set(known.get(country, ("", []))[1]):
        found = known[city]
    if not found:
        return None
    label, zones = found[0], [zone_of(key) for key in found[1]]
    if len({datetime.now(UTC).astimezone(zone).utcoffset() for zone in zones}) > 1:
        raise ToolError(f"{label} has several time zones. Which city do you mean?")
    return label, zones[0]


def zone_of(key: str) -> tzinfo:
    """The zone for which `str` gives that key."""
    return _offset(key) or ZoneInfo(key)


def _offset(text: str) -> tzinfo | None:
    found = re.fullmatch(r"(?:UTC|GMT) ?(?:([+-]) ?(1[0-4]|0?\d)(?::?([0-5]\d))?)?", text.upper())
    if not found:
        return None
    shift = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
    return timezone(-shift if found[1] == "-" else shift)


@cache
def _known_places() -> dict[str, tuple[str, list[str]]]:
    """Each plain name's label and zones. Later entries win."""
    known = {plain(zone): (_city(zone), [zone]) for (zone,) in _table("zones") if re.fullmatch(r"\D+/\D+", zone)}
    zones_in: dict[str, list[str]] = {}
    for code, _, zone, *_ in _table("zoneinfo/zone.tab"):
        zones_in.setdefault(code, []).append(zone)
        known[plain(_city(zone))] = (_city(zone), [zone])
    for code, country in _table("zoneinfo/iso3166.tab"):
        if code in zones_in:
            label = re.sub(r"(.+) \((North|South)\)", r"\2 \1", country).partition(" (")[0].replace("&", "and")
            names = [country, label, *(name for name, meaning in COUNTRY_CODES.items() if meaning == code)]
            known |= {plain(name): (label, zones_in[code]) for name in names}
    for zone, others in (*ZONE_NAMES.items(), *OTHER_PLACES.items()):
        known |= {plain(name): (name, [zone]) for name in others.split(", ")}
    return known


def _table(path: str) -> list[list[str]]:
    with needs("chat"):
        text = files("tzdata").joinpath(path).read_text(encoding="utf-8")
    return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]


def _city(zone: str) -> str:
    return zone.rpartition("/")[2].replace("_", " ")
