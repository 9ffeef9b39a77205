import asyncio
import time
from contextlib import aclosing
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deftool.assistant.stock import due_timers
from deftool.assistant.store import Store, Timer

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="The local zone cannot be changed on Windows.")


@pytest.fixture(autouse=True)
def set_clock():
    """New York on Friday, March 12, 2027 at 10 AM. The clocks go forward on the 14th, and back on November 7."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()

        def set_to(moment):
            patch.setattr(time, "time", datetime.fromisoformat(moment).timestamp)

        set_to("2027-03-12T10:00-05:00")
        yield set_to
    time.tzset()


def rings():
    """What has rung by the time that a marker, due now, does."""

    async def listen():
        heard = []
        async with aclosing(due_timers()) as due:
            while (text := await anext(due)) != "Reminder: marker.":
                heard.append(text)
        return heard

    Store().add_timer(Timer(kind="reminder", label="marker", due=time.time()))
    return asyncio.run(listen())


@pytest.mark.parametrize(
    ("place", "answer"),
    [
        ("", "10:00 AM on Friday, March 12"),
        ("current location", "10:00 AM on Friday, March 12"),
        ("tokyo", "12:00 AM in Tokyo on Saturday, March 13"),
        ("Asia/Kathmandu", "8:45 PM in Kathmandu"),
        ("São Paulo", "12:00 PM in Sao Paulo"),
        ("Mumbai", "8:30 PM in Mumbai"),
        ("Paris, France", "4:00 PM in Paris"),
        ("Germany", "4:00 PM in Germany"),
        ("the UK", "3:00 PM in Britain"),
        ("South Korea", "12:00 AM in South Korea"),
        ("Pacific Standard Time", "7:00 AM in Pacific"),
        ("Washington, D.C.", "10:00 AM in Washington DC"),
        ("utc", "3:00 PM in UTC"),
        ("GMT+5:30", "8:30 PM"),
        ("UTC-3", "12:00 PM"),
    ],
)
def test_tells_the_time_without_the_network(say, meteo, place, answer):
    assert say("get_time", place=place).startswith(f"It's {answer}")
    assert not meteo.requests


def test_looks_up_other_towns(say, refusal):
    assert say("get_time", place="Paris, Texas") == "It's 9:00 AM in Paris, Texas on Friday, March 12, 2027."
    assert "4:00 PM in Tromsø, Norway" in say("get_time", place="Tromsø")
    assert "Which city" in refusal("get_time", place="USA")
    assert "can't find" in refusal("get_time", place="Atlantis")
    assert "which time zone" in refusal("get_time", place="Bouvet")


def test_a_timer_counts_down_and_rings_once(say, set_clock):
    assert say("set_timer", hours=1, minutes=30, label="roast timer") == "Roast timer set for 1 hour and 30 minutes."
    assert say("set_timer", minutes=1.5) == "Timer set for 1 minute and 30 seconds."
    assert rings() == []
    set_clock("2027-03-12T10:01:31-05:00")
    assert rings() == ["Your 1 minute 30 second timer is done."]
    assert rings() == []
    assert say("list_timers") == "You have 1 hour, 28 minutes and 29 seconds left on the 1 hour 30 minute roast timer."


def test_what_fell_due_while_away_says_when(say, set_clock):
    assert say("set_reminder", text="call Sam", when="5pm") == "I'll remind you today at 5:00 PM: call Sam."
    set_clock("2027-03-13T08:00-05:00")
    assert rings() == ["Reminder: call Sam. It was due yesterday at 5:00 PM."]


@pytest.mark.parametrize("length", [{"minutes": -5}, {"hours": 1, "minutes": -5}, {"hours": 1e308}])
def test_refuses_impossible_timers(refusal, length):
    assert refusal("set_timer", **length).startswith("A timer")
    assert Store().timers() == []


@pytest.mark.parametrize(
    ("due", "phrases"),
    [
        ("03-12T17:00-05:00", ["5 pm", "at 5", "17:00", "five p.m.", "5 o'clock", "today at 5PM", "Friday at 5 pm"]),
        ("03-12T17:30-05:00", ["5:30pm", "five thirty", "half past five", "5.30 this afternoon", "17:30:00"]),
        ("03-12T16:45-05:00", ["quarter to five", "a quarter to 5 pm", "445 pm", "Fri 4:45pm"]),
        ("03-12T13:05-05:00", ["five past one", "one oh five"]),
        ("03-12T21:00-05:00", ["at 9", "tonight at 9", "9 in the evening", "today at 9"]),
        ("03-12T12:00-05:00", ["noon", "12 pm", "at 12", "in two hours", "2 hours from now"]),
        ("03-12T11:30-05:00", ["in an hour and a half", "in 1h30m", "90 minutes", "in one and a half hours"]),
        ("03-12T10:30-05:00", ["in half an hour", "in 30 mins", "2027-03-12T15:30:00Z", "2027-03-12 10:30"]),
        ("03-13T00:00-05:00", ["midnight", "12 am", "tonight at midnight", "tonight at 12"]),
        ("03-13T09:00-05:00", ["9 am", "09:00", "tomorrow", "tomorrow morning", "tomorrow at 9", "on Saturday"]),
        ("03-13T15:00-05:00", ["tomorrow at 3", "3pm tomorrow", "March 13 at 3 pm", "3 pm on the 13th of March"]),
        ("03-19T09:00-04:00", ["Friday at 9 am", "next Friday", "Friday, March 19, 2027", "2027-03-19"]),
        # Across the change to summer time: a day keeps its hour, and hours are counted as they pass.
        ("03-14T09:00-04:00", ["Sunday at 9", "the day after tomorrow", "in 2 days at 9 am"]),
        ("03-14T10:00-04:00", ["in 2 days", "in 47 hours"]),
        ("03-14T11:00-04:00", ["in 48 hours", "after 2880 minutes"]),
        ("03-14T03:30-04:00", ["Sunday at 2:30 am"]),
        ("11-07T01:30-04:00", ["November 7 at 1:30 am"]),
    ],
)
def test_reads_when(say, due, phrases):
    for phrase in phrases:
        say("set_reminder", text=phrase, when=phrase)
    expected = datetime.fromisoformat(f"2027-{due}").timestamp()
    assert {timer.label: timer.due for timer in Store().timers()} == dict.fromkeys(phrases, expected)


def test_the_repeated_hour_rings_once(say, set_clock):
    set_clock("2027-11-07T01:00-04:00")
    say("set_reminder", text="first", when="1:30 am")
    say("set_timer", hours=1)
    set_clock("2027-11-07T01:30:05-04:00")
    assert rings() == ["Reminder: first."]
    say("set_reminder", text="second", when="1:30 am")
    set_clock("2027-11-07T01:00-05:00")
    assert rings() == ["Your 1 hour timer is done."]
    set_clock("2027-11-07T01:30-05:00")
    assert rings() == ["Reminder: second."]


@pytest.mark.parametrize(
    ("cause", "phrases"),
    [
        ("can't read", ["soon", "25:00", "13 am", "February 30", "3/4", "in -5 minutes"]),
        ("can't read", ["10 minutes ago", "10 minutes before 5", "Monday March 19"]),
        ("already passed", ["today at 9 am", "2020-01-01 10:00", "this morning"]),
        ("10 years", ["9999-01-01"]),
    ],
)
def test_refuses_a_time_rather_than_guess(refusal, cause, phrases):
    for phrase in phrases:
        assert cause in refusal("set_reminder", text="x", when=phrase), phrase
    assert Store().timers() == []


PIECES = "in at 5 12 30 0 99999 :30 pm am hours days and a half tomorrow night March Friday 2027-02-29 midnight to"


@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES.split()), max_size=6).map(" ".join))
def test_any_time_is_in_the_future_or_refused(box, when):
    assert "Error" not in box.call("set_reminder", {"text": "x", "when": when}).text
    assert all(timer.due > time.time() for timer in Store().timers())


@pytest.fixture
def cancel(say):
    """Cancels among several, and gives the labels of those that went."""
    say("set_timer", minutes=5, label="pasta")
    say("set_timer", minutes=15, label="pasta sauce")
    say("set_timer", minutes=90, label="roast")
    say("set_reminder", text="call the dentist", when="5 pm")

    def cancel(name):
        before = Store().timers()
        assert say("cancel_timer", name=name).startswith("I cancelled the ")
        return [timer.label for timer in before if timer not in Store().timers()]

    return cancel


@pytest.mark.parametrize(
    ("name", "gone"),
    [
        ("pasta", ["pasta"]),
        ("the pasta timer", ["pasta"]),
        ("sauce", ["pasta sauce"]),
        ("five-minute timer", ["pasta"]),
        ("90 minutes", ["roast"]),
        ("dentist reminder", ["call the dentist"]),
        ("5pm", ["call the dentist"]),
        ("all", ["pasta", "pasta sauce", "roast"]),
        ("all reminders", ["call the dentist"]),
        ("all timers and reminders", ["pasta", "pasta sauce", "roast", "call the dentist"]),
    ],
)
def test_cancels_just_what_is_named(cancel, name, gone):
    assert cancel(name) == gone


def test_asks_which_to_cancel(cancel, refusal):
    assert refusal("cancel_timer").startswith("Do you mean the 5 minute pasta timer, the 15 minute")
    assert refusal("cancel_timer", name="eggs").startswith('Nothing matches "eggs"')
    assert len(Store().timers()) == 4


def test_a_cancelled_timer_does_not_ring(say, refusal, set_clock):
    say("set_timer", minutes=5)
    say("set_timer", minutes=5)
    for _ in range(2):
        assert say("cancel_timer") == "I cancelled the 5 minute timer."
    assert refusal("cancel_timer") == say("list_timers") == "You have no timers or reminders."
    set_clock("2027-03-12T11:00-05:00")
    assert rings() == []
