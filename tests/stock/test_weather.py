import pytest

from deftool.assistant.settings import settings_file
from deftool.assistant.stock import _web


def test_now_and_the_days_ahead(say):
    assert say("get_weather", place="Oslo") == (
        "In Oslo, Norway, it's -3 degrees Celsius with light snow and wind at 16 kilometers an hour. "
        "Today, expect a high of 0, a low of -6 and an 80 percent chance of snow."
    )
    assert say("get_weather", place="Oslo", day="tomorrow") == (
        "Tomorrow in Oslo, Norway, expect light rain, a high of 4 degrees Celsius, a low of 1 "
        "and a 55 percent chance of rain."
    )
    assert say("get_weather", place="Oslo", day="friday").startswith("On Friday in Oslo, Norway, expect thunderstorms")


@pytest.mark.parametrize(
    ("day", "opening"),
    [
        ("Saturday", "In Oslo, Norway, it's"),
        ("this evening", "In Oslo, Norway, it's"),
        ("Monday", "On Monday in Oslo"),
        ("morgen", "Tomorrow in Oslo"),
        ("the day after tomorrow", "On Monday in Oslo"),
        ("the 12th", "On Tuesday, January 12, 2027 in Oslo"),
    ],
)
def test_reads_the_day_on_the_places_own_calendar(say, day, opening):
    assert say("get_weather", place="Oslo", day=day).startswith(opening)


def test_a_weekend_has_two_days_and_the_forecast_has_an_end(say, refusal):
    assert "Tomorrow in Oslo" in say("get_weather", place="Oslo", day="this weekend")
    for day in ("yesterday", "March 3"):
        assert refusal("get_weather", place="Oslo", day=day) == "The forecast covers today and the next 15 days."


def test_a_state_is_not_taken_for_a_town(refusal, meteo):
    assert refusal("get_weather", place="Florida") == "Which town in Florida do you want the weather for?"
    assert meteo.requests == []


def test_follows_the_settings(box, refusal):
    assert "Which place" in refusal("get_weather")
    settings_file().write_text('name = "Ada"\nunits = "imperial"\nhome_town = "Portland, Maine"')
    result = box.call("get_weather", {"place": "here"})
    assert result.text.startswith("In Portland, Maine, it's 26 degrees Fahrenheit with light snow and wind at 10 miles")
    assert result.actions == ["Ada is finding the weather in Portland, Maine…"]


@pytest.mark.parametrize(
    ("place", "latitude"),
    [
        ("paris", 48.9),
        ("Paris, Texas", 33.7),
        ("Paris, TX, USA", 33.7),
        ("Paris Texas", 33.7),
        ("Portland, ME", 43.7),
        ("York, U.K.", 54.0),
        ("Santa Fe New Mexico", 35.7),
        ("Bouvet", -54.4),
    ],
)
def test_finds_the_town_that_is_meant(say, meteo, place, latitude):
    say("get_weather", place=place)
    assert float(meteo.requests[-1][1]["latitude"]) == latitude


def test_does_not_settle_for_a_namesake(refusal, meteo):
    assert refusal("get_weather", place="Paris, Spain").endswith("Paris, Spain. Do you mean Paris, France?")
    assert refusal("get_weather", place="x&count=1") == "I can't find a place called x&count=1."
    assert meteo.requests[-1][1]["name"] == "x&count=1"


def test_leaves_out_what_the_service_does_not_know(say, refusal, meteo):
    meteo.current |= {"weather_code": 42, "wind_speed_10m": None}
    meteo.daily = {name: [None] * 7 for name in meteo.daily}
    assert say("get_weather", place="Oslo") == "In Oslo, Norway, it's -3 degrees Celsius."
    assert "no forecast" in refusal("get_weather", place="Oslo", day="monday")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((429, {"error": True, "reason": "Daily limit exceeded."}), "reported an error: Daily limit exceeded."),
        ((502, "<html>"), "reported an error: 502 Bad Gateway."),
        ((200, "<html>Log in to the Wi-Fi"), "sent an answer that I can't read."),
        ((200, {"results": [{"name": "Oslo"}]}), "sent an answer that I can't read."),
        ("hang", "didn't answer within 0.2 seconds."),
    ],
)
def test_a_failure_is_one_sentence(refusal, meteo, monkeypatch, fault, message):
    if fault == "hang":
        monkeypatch.setattr(_web, "TIMEOUT_SECONDS", 0.2)
    meteo.fault = fault
    assert refusal("get_weather", place="Oslo") == f"Open-Meteo {message}"


def test_a_service_that_is_down(refusal, meteo):
    meteo.__exit__()
    assert refusal("get_weather", place="Oslo").startswith("I can't reach Open-Meteo")
