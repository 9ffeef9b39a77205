"""The weather, from Open-Meteo.com (CC BY 4.0; free for non-commercial use, with no key)."""

import os
from datetime import date, timedelta
from typing import Any

from deftool import Context, ToolError, tool
from deftool.assistant.language.places import province
from deftool.assistant.language.times import read_days, say_date
from deftool.assistant.language.words import counted, limited, listed, sentence
from deftool.assistant.stock._places import Place, find_place, is_here
from deftool.assistant.stock._shared import announce, settings_of
from deftool.assistant.stock._web import request, understanding

USUAL_DAYS = 7
MOST_DAYS = 16
# Each is also a city, which is what the geocoder finds.
CITY_STATES = ("New York", "Washington", "Washington DC", "Quebec")
QUERY = {
    "current": "temperature_2m,weather_code,wind_speed_10m",
    "daily": "weather_code,temperature_2m_max,temperature_2m_min,precipitation_probability_max",
    "timezone": "auto",  # So that "tomorrow" is the place's own.
}
UNITS = {
    "metric": {"temperature_unit": "celsius", "wind_speed_unit": "kmh"},
    "imperial": {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph"},
}
# By WMO weather code.
SKIES = {
    "clear skies": (0,),
    "mostly clear skies": (1,),
    "some clouds": (2,),
    "overcast skies": (3,),
    "fog": (45, 48),
    "drizzle": (51, 53, 55),
    "freezing drizzle": (56, 57),
    "light rain": (61,),
    "rain": (63,),
    "heavy rain": (65,),
    "freezing rain": (66, 67),
    "light snow": (71, 77),
    "snow": (73,),
    "heavy snow": (75,),
    "showers": (80, 81),
    "heavy showers": (82,),
    "snow showers": (85, 86),
    "thunderstorms": (95,),
    "thunderstorms and hail": (96, 99),
}
SNOW_CODES = (71, 73, 75, 77, 85, 86)


@tool(read_only=True, open_world=True)
def get_weather(ctx: Context, place: str = "", day: str = "") -> str:
    """Get the weather now, or the forecast.

    Args:
        place: A city, if the user names one.
        day: Which day, if the user says.
    """
    settings = settings_of(ctx)
    place = settings.home_town if is_here(place := limited(place, 200, "A place")) else place
    if not place:
        raise ToolError("There is no home town in my settings. Which place do you want the weather for?")
    if (state := province(place)) and (state.name not in CITY_STATES or "state" in place.lower()):
        raise ToolError(f"Which town in {state.name} do you want the weather for?")
    day = limited(day, 100, "A day") or "today"
    announce(ctx, f"finding the weather in {place}")
    town = find_place(place)
    with understanding("Open-Meteo"):
        reply = _fetch(town, settings.units, USUAL_DAYS)
        today = date.fromisoformat(reply["daily"]["time"][0])
        first, *others = read_days(day, today)
        days = [first, *(each for each in others if each == first + timedelta(days=1))]  # A weekend has two.
        if first < today or (days[-1] - today).days >= MOST_DAYS:
            raise ToolError(f"The forecast covers today and the next {MOST_DAYS - 1} days.")
        if (days[-1] - today).days >= USUAL_DAYS:
            reply = _fetch(town, settings.units, MOST_DAYS)
        return " ".join(_report(reply, town, settings.units, each, today) for each in days)


def _fetch(town: Place, units: str, days: int) -> Any:
    url = os.environ.get("OPEN_METEO_URL") or "https://api.open-meteo.com"
    query = {"latitude": town.latitude, "longitude": town.longitude, "forecast_days": days, **QUERY, **UNITS[units]}
    return request("Open-Meteo", f"{url.rstrip('/')}/v1/forecast", query=query)


def _report(reply: dict[str, Any], town: Place, units: str, day: date, today: date) -> str:
    """Any of a day's values may be null."""
    ahead = (day - today).days
    forecast = {name: values[ahead] for name, values in reply["daily"].items()}
    scale = f" {UNITS[units]['temperature_unit'].title()}"
    if not ahead and reply["current"].get("temperature_2m") is not None:
        now = _now(reply["current"], scale, "kilometer" if units == "metric" else "mile")
        outlook = _outlook(forecast)
        return f"In {town.name}, it's {now}." + (f" Today, expect {listed(outlook)}." if outlook else "")
    if not (outlook := _sky(forecast) + _outlook(forecast, scale)):
        raise ToolError(f"Open-Meteo has no forecast for {town.name} on that day.")
    name = ("today", "tomorrow")[ahead] if ahead < 2 else f"on {day:%A}" if ahead < 7 else f"on {say_date(day)}"
    return sentence(f"{name} in {town.name}, expect {listed(outlook)}")


def _now(current: dict[str, Any], scale: str, distance: str) -> str:
    details = _sky(current)
    if wind := round(current.get("wind_speed_10m") or 0):
        details.append(f"wind at {counted(wind, distance)} an hour")
    temperature = counted(round(current["temperature_2m"]), "degree") + scale
    return f"{temperature} with {listed(details)}" if details else temperature


def _sky(values: dict[str, Any]) -> list[str]:
    return [sky for sky, codes in SKIES.items() if values.get("weather_code") in codes]


def _outlook(forecast: dict[str, Any], scale: str = "") -> list[str]:
    parts = []
    if (high := forecast.get("temperature_2m_max")) is not None:
        parts.append(f"a high of {counted(round(high), 'degree') + scale if scale else round(high)}")
    if (low := forecast.get("temperature_2m_min")) is not None:
        parts.append(f"a low of {round(low)}")
    if (chance := forecast.get("precipitation_probability_max")) is not None:
        kind = "snow" if forecast.get("weather_code") in SNOW_CODES else "rain"
        article = "an" if str(round(chance)).startswith("8") or round(chance) in (11, 18) else "a"
        parts.append(f"{article} {round(chance)} percent chance of {kind}")
    return parts
