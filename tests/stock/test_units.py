"""Converting units, and counting days."""

import pytest
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("amount", "to", "answer"),
    [
        ("350 F", "C", "350 degrees Fahrenheit is about 176.67 degrees Celsius"),
        ("180 degrees", "fahrenheit", "180 degrees Celsius is 356 degrees Fahrenheit"),
        ("minus forty °C", "°F", "-40 degrees Celsius is -40 degrees Fahrenheit"),
        ("eight ounces", "grams", "8 ounces is about 226.8 grams"),
        ("8 oz", "ml", "8 US fluid ounces is about 236.59 milliliters"),
        ("1 1/2 cups", "tbsp", "1.5 US cups is 24 tablespoons"),
        ("a pint", "ml", "1 US pint is about 473.18 milliliters. 1 imperial pint is about 568.26 milliliters"),
        ("2 UK pints", "litres", "2 imperial pints is about 1.14 liters"),
        ("5'10\"", "cm", "5 feet and 10 inches is 177.8 centimeters"),
        ("11 stone 4", "kilos", "11 stone and 4 pounds is about 71.67 kilograms"),
        ("182.88 cm", "feet and inches", "182.88 centimeters is 6 feet and 0 inches"),
        ("a mile and a half", "KM", "1.5 miles is about 2.41 kilometers"),
        ("1,500 m", "miles", "1500 meters is about 0.932 miles"),
        ("1,5 l", "ml", "1.5 liters is 1500 milliliters"),
        ("60 miles an hour", "km/h", "60 miles per hour is about 96.56 kilometers per hour"),
        ("7 l/100km", "US mpg", "7 liters per 100 kilometers is about 33.6 miles per US gallon"),
        ("50 m²", "sq ft", "50 square meters is about 538.2 square feet"),
        ("100 Mb", "mb", "100 megabits is 12.5 megabytes"),
        ("500 calories", "kJ", "500 kilocalories is 2092 kilojoules"),
        ("2 million seconds", "days", "2000000 seconds is about 23.15 days"),
    ],
)
def test_converts(say, amount, to, answer):
    assert say("convert_units", amount=amount, to=to) == f"{answer}."


@pytest.mark.parametrize(
    ("amount", "to", "cause"),
    [
        ("1 cup of flour", "grams", "depends on what is being measured"),
        ("5 km", "kg", "different things"),
        ("10 pounds", "euros", "exchange rates"),
        ("5", "km", "What unit"),
        ("5 km", "metric", "Which unit"),
        ("3 bananas", "kg", "don't know the unit"),
        ("9**9**9 m", "km", "don't know the unit"),
        ("1.000 m", "km", "thousands or decimals"),
    ],
)
def test_refuses_with_the_cause(refusal, amount, to, cause):
    assert cause in refusal("convert_units", amount=amount, to=to)


PIECES = st.lists(st.sampled_from("0 5 1/2 -3 . , and per a / square c f m feet mpg % dB half 100km of".split()))  # noqa: SIM905


@given(st.text(max_size=20) | PIECES.map(" ".join), st.text(max_size=9) | PIECES.map(" ".join))
def test_any_text_gets_an_answer_or_a_plain_refusal(box, amount, to):
    assert "Error" not in box.call("convert_units", {"amount": amount, "to": to}).text


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        ({"until": "Christmas"}, "Saturday, December 25, 2027 is in 288 days."),
        ({"until": "Easter"}, "Sunday, March 28, 2027 is in 16 days."),
        ({"until": "Noël"}, "Saturday, December 25, 2027 is in 288 days."),
        ({"until": "in 6 weeks"}, "Friday, April 23, 2027 is in 42 days."),
        ({"since": "New Year's Eve"}, "Thursday, December 31, 2026 was 71 days ago."),
        ({"since": "June 1", "until": "July 4"}, "From Tuesday, June 1, 2027 to Sunday, July 4, 2027 is 33 days."),
        ({"since": "2024-02-01", "until": "1 March 2024"}, "to Friday, March 1, 2024 is 29 days."),
        ({"since": "March 1", "until": "April 1"}, "From Monday, March 1, 2027 to Thursday, April 1, 2027 is 31 days."),
    ],
)
def test_counts_days(say, set_clock, arguments, answer):
    assert say("count_days", **arguments).endswith(answer)


def test_asks_for_a_date_that_it_cannot_read(refusal):
    for until in ("", "my birthday", "3/4", "February 30"):
        assert refusal("count_days", until=until).endswith("?")


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("2027-12-25 - 2027-01-02", "is 357 days."),
        ("Days until Christmas", "is in 288 days."),
        ("8 ounces in grams", "is about 226.8 grams."),
        ("how many feet are in a mile?", "is 5280 feet."),
    ],
)
def test_the_calculator_passes_these_on(say, set_clock, expression, answer):
    assert say("calculate", expression=expression).endswith(answer)
