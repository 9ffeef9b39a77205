"""Changing, snoozing and cancelling what is set."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import pytest

from deftool.assistant.stock import due_timers
from deftool.assistant.store import Store

pytestmark = pytest.mark.usefixtures("set_clock")


def next_ring():
    async def listen():
        async with aclosing(due_timers()) as due:
            return await anext(due)

    return asyncio.run(listen())


def test_a_correction_changes_the_timer_that_was_just_set(say, set_clock):
    say("set_timer", length="20 minutes", label="rice")
    say("set_timer", length="7 minutes", label="egg")
    set_clock("2027-03-12T10:01-05:00")
    assert say("change_timer", to="ten") == "The egg timer is now set for 10 minutes, with 9 minutes left."
    assert say("extend_timer", by="five minutes", name="it").endswith("for 15 minutes, with 14 minutes left.")
    assert say("change_timer", to="2 minutes less").endswith("for 13 minutes, with 12 minutes left.")
    assert say("change_timer", name="rice", new_name="risotto timer").startswith("The risotto timer is now set for 20")
    assert say("list_timers", name="the eggs") == "You have 12 minutes left on the 13 minute egg timer."
    assert [(timer.label, timer.seconds) for timer in Store().timers()] == [("egg", 780), ("risotto", 1200)]


@pytest.mark.parametrize(
    ("length", "to", "seconds"),
    [("2 minutes", "20", 1200), ("1 hour", "45", 2700), ("1 hour", "2", 7200), ("30 seconds", "45", 45)],
)
def test_a_bare_number_takes_the_likely_unit(say, length, to, seconds):
    say("set_timer", length=length)
    say("change_timer", to=to)
    assert [timer.seconds for timer in Store().timers()] == [seconds]


def test_changes_that_overlap_all_count(say):
    say("set_timer", length="5 minutes")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: say("extend_timer", by="a minute"), range(8)))
    assert [timer.seconds for timer in Store().timers()] == [13 * 60]


def test_a_reminder_is_not_taken_for_the_timer(say, refusal, set_clock):
    say("set_timer", length="20 minutes")
    say("set_reminder", text="call Sam", when="5pm")
    assert refusal("extend_timer", by="5 minutes").startswith("Do you mean the 20 minute timer or the reminder")
    assert say("change_timer", to="6").endswith("today at 6:00 PM.")
    say("cancel_timer")
    set_clock("2027-03-12T11:00-05:00")
    assert refusal("extend_timer", by="5 minutes") == 'Do you mean the reminder "call Sam" today at 6:00 PM?'


def test_asks_which_to_change_once_none_is_fresh(say, refusal, set_clock):
    say("set_timer", length="20 minutes", label="rice")
    say("set_timer", length="30 minutes")
    before = Store().timers()
    set_clock("2027-03-12T10:10-05:00")
    assert refusal("extend_timer", by="5 minutes") == "Do you mean the 20 minute rice timer or the 30 minute timer?"
    assert refusal("extend_timer", by="15 minutes less", name="rice").endswith("has less than that left.")
    assert refusal("change_timer", name="rice").endswith("?")
    assert refusal("change_timer", to="5 minutes", name="tea").startswith('Nothing matches "tea"')
    assert Store().timers() == before


@pytest.mark.parametrize(
    ("when", "to", "answer"),
    [
        ("tomorrow at 3", "4", "tomorrow at 4:00 PM"),
        ("tomorrow at 7pm", "half eight", "tomorrow at 8:30 PM"),
        ("tomorrow at 9", "3", "tomorrow at 3:00 PM"),
        ("tomorrow at 3:15", "Monday", "Monday, March 15, 2027 at 3:15 PM"),
        ("tomorrow at 3", "next week", "Friday, March 19, 2027 at 3:00 PM"),
        ("tomorrow at 3", "an hour earlier", "tomorrow at 2:00 PM"),
        ("tomorrow at 3", "a day later", "Sunday, March 14, 2027 at 3:00 PM"),
        ("in 10 minutes", "20 minutes", "today at 10:20 AM"),
        ("today at 11", "9", "today at 9:00 PM"),
        ("every weekday at 7pm", "8", "every weekday at 8:00 PM, starting today"),
        ("every weekday at 7pm", "every Monday", "every Monday at 7:00 PM, starting on Monday, March 15, 2027"),
    ],
)
def test_moving_a_reminder_keeps_what_was_not_said(say, when, to, answer):
    say("set_reminder", text="ring the vet", when=when)
    assert say("change_timer", to=to) == f'The reminder "ring the vet" is now set for {answer}.'
    assert len(Store().timers()) == 1


def test_one_ring_of_a_repeat_can_be_moved_or_skipped(say, refusal, set_clock, rings):
    say("set_alarm", when="every day at 7")
    assert say("cancel_timer", name="tomorrow's alarm") == (
        "I'll skip the alarm tomorrow at 7:00 AM. It rings next on Sunday, March 14, 2027 at 7:00 AM."
    )
    assert refusal("change_timer", to="Wednesday at 8").endswith("?")
    assert say("extend_timer", by="30 minutes earlier").startswith("This once, the alarm rings on Sunday, March 14")
    for moment, count in [("13T07:00-05", 0), ("14T06:30-04", 1), ("14T07:00-04", 0), ("15T07:00-04", 1)]:
        set_clock(f"2027-03-{moment}")
        assert rings() == ["Your alarm is ringing."] * count


def test_snoozes_what_rang_and_keeps_its_repeat(say, refusal, set_clock):
    assert "nothing to snooze" in refusal("snooze")
    say("set_alarm", when="every day at 7")
    set_clock("2027-03-13T07:00-05:00")
    assert next_ring() == "Your alarm is ringing."
    assert say("snooze") == "The alarm will ring again in 10 minutes."
    assert "nothing to snooze" in refusal("snooze")
    set_clock("2027-03-13T07:10-05:00")
    assert next_ring() == "Your alarm is ringing."
    assert say("extend_timer", by="5 more minutes") == "The alarm will ring again in 5 minutes."
    assert say("list_timers") == (
        "You have the alarm today at 7:15 AM and the alarm every day at 7:00 AM (next tomorrow at 7:00 AM)."
    )


@pytest.mark.parametrize("name", ["", "timer", "the timer", "all", "all my timers", "el temporizador"])
def test_cancelling_a_timer_never_takes_another_kind(say, refusal, name):
    say("set_reminder", text="check the oven timer", when="tomorrow at 8am")
    say("set_alarm", when="7")
    assert refusal("cancel_timer", name=name).startswith("No timer is set. You have the alarm")
    assert len(Store().timers()) == 2


@pytest.mark.parametrize(
    ("name", "left"),
    [("7:30 alarm", "work"), ("the 7 o'clock one", "run"), ("my weekday alarm", "run"), ("Saturday's alarm", "work")],
)
def test_an_alarm_is_named_by_its_time(say, name, left):
    say("set_alarm", when="weekdays at 7", label="work")
    say("set_alarm", when="tomorrow at 7:30", label="run")
    say("cancel_timer", name=name)
    assert [timer.label for timer in Store().timers()] == [left]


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
        ("that", ["call the dentist"]),
        ("the reminder", ["call the dentist"]),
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


def test_a_cancelled_timer_does_not_ring(say, refusal, set_clock, rings):
    say("set_timer", minutes=5)
    say("set_timer", minutes=5)
    for _ in range(2):
        assert say("cancel_timer") == "I cancelled the 5 minute timer."
    assert refusal("cancel_timer") == say("list_timers") == "You have no timers or reminders."
    set_clock("2027-03-12T11:00-05:00")
    assert rings() == []
