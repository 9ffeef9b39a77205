"""Times as people say them."""

import time
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deftool.assistant.store import Store

pytestmark = pytest.mark.usefixtures("set_clock")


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
        ("03-12T18:30-05:00", ["half six", "6:30 evening", "1830", "à 18h30", "um halb sieben", "18:30 Uhr"]),
        ("03-13T06:45-05:00", ["quarter to 7 tomorrow", "demain à sept heures moins le quart", "morgen früh 6:45"]),
        ("03-12T23:50-05:00", ["ten to midnight", "tonight at ten to twelve"]),
        ("03-15T09:00-04:00", ["the 15th", "on the fifteenth", "Monday the 15th", "15.03.", "15/3", "le 15 mars"]),
        ("03-15T09:00-04:00", ["Monday next week", "lundi prochain à 9h", "am Montag um 9 Uhr", "segunda às 9h"]),
        ("03-13T09:00-05:00", ["this weekend", "mañana por la mañana", "domattina"]),
        ("03-20T09:00-04:00", ["next weekend", "a week on Saturday", "Saturday week", "a week tomorrow"]),
        ("03-27T09:00-04:00", ["two weeks from tomorrow", "the day before Easter"]),
        ("03-31T09:00-04:00", ["the end of the month", "the thirty-first"]),
        ("04-15T14:00-04:00", ["the 15th of next month at 2", "am 15. April um 14 Uhr"]),
        ("06-12T10:00-04:00", ["in 3 months", "dans trois mois"]),
        ("12-24T18:00-05:00", ["Christmas Eve at 6pm"]),
        ("03-12T17:00-05:00", ["5pm EST", "2 pm Pacific", "22:00 UTC", "midnight UTC+2", "10 pm in London"]),
        ("03-13T03:00-05:00", ["5 pm Tokyo time"]),
        ("03-15T12:00-04:00", ["Monday at 4 pm UK time"]),
        ("03-13T07:00-05:00", ["demain à 7h", "mañana a las 7", "morgen um 7 Uhr", "domani alle 7", "amanhã às 7h"]),
        ("03-12T20:00-05:00", ["ce soir à 8h", "esta noche a las ocho", "heute Abend um 8", "stasera alle otto"]),
        ("03-12T10:10-05:00", ["dans 10 minutes", "en diez minutos", "in zehn Minuten", "tra 10 minuti"]),
        ("03-12T12:00-05:00", ["dans 2h", "daqui a duas horas", "ao meio-dia"]),
        ("11-07T01:30-04:00", ["November 7 at 1:30 am"]),
    ],
)
def test_reads_when(say, due, phrases):
    for phrase in phrases:
        say("set_reminder", text=phrase, when=phrase)
    expected = datetime.fromisoformat(f"2027-{due}").timestamp()
    assert {timer.label: timer.due for timer in Store().timers()} == dict.fromkeys(phrases, expected)


@pytest.mark.parametrize(
    ("cause", "phrases"),
    [
        ("can't read", ["soon", "25:00", "13 am", "February 30", "3/4", "in -5 minutes"]),
        ("can't read", ["10 minutes ago", "10 minutes before 5", "Monday March 19"]),
        ("can't read", ["in 10", "at 8 and 10", "twice a day", "every 10 seconds", "every at 8", "5 pm Narnia time"]),
        ("can't read", ["vor 10 Minuten", "il y a 10 minutes", "hace 10 minutos", "a las 12 de la mañana"]),
        ("morning or in the", ["demain à 3h", "à 7h", "morgen um 5 Uhr"]),
        ("that long from now", ["2h", "7h30"]),
        ("At what time", ["today", "later today"]),
        ("too far", ["in 99999999999 weeks"]),
        ("already passed", ["today at 9 am", "2020-01-01 10:00", "this morning"]),
        ("10 years", ["9999-01-01"]),
    ],
)
def test_refuses_a_time_rather_than_guess(refusal, cause, phrases):
    for phrase in phrases:
        assert cause in refusal("set_reminder", text="x", when=phrase), phrase
    assert Store().timers() == []


PIECES = "in at 5 12 30 0 99999 :30 pm am hours days and a half tomorrow night March Friday 2027-02-29 midnight to"
PIECES += " every other month last 31st of until for h EST weekend next à demain half the year"


@settings(max_examples=400)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES.split()), max_size=7).map(" ".join))
def test_any_time_is_in_the_future_or_refused(box, when):
    assert "Error" not in box.call("set_reminder", {"text": "x", "when": when}).text
    assert all(timer.due > time.time() for timer in Store().timers())


@pytest.mark.parametrize(
    ("name", "arguments", "answer"),
    [
        ("set_reminder", {"text": "Wake me", "when": "tomorrow at 6:30"}, "tomorrow at 6:30 AM"),
        ("set_reminder", {"text": "dinner with Sam", "when": "tomorrow at 8"}, "tomorrow at 8:00 PM"),
        ("set_alarm", {"when": "half six tomorrow"}, "Alarm set for tomorrow at 6:30 AM."),
        ("set_alarm", {"when": "7"}, "tomorrow at 7:00 AM"),
        ("set_alarm", {"when": "at 2", "label": "nap"}, "Nap alarm set for today at 2:00 PM."),
        ("set_alarm", {"when": "demain à 6h30"}, "tomorrow at 6:30 AM"),
        ("set_alarm", {"when": "in 20 minutes"}, "today at 10:20 AM"),
        ("set_alarm", {"when": "weekdays at 6"}, "every weekday at 6:00 AM, starting on Monday, March 15, 2027."),
    ],
)
def test_what_it_is_for_tells_morning_from_evening(say, name, arguments, answer):
    assert answer in say(name, **arguments)


def test_an_alarm_asks_when_it_could_be_either(say, refusal, set_clock):
    assert refusal("set_alarm", when="tomorrow morning") == "What time should the alarm ring?"
    assert refusal("set_alarm", when="tomorrow at 3") == "Do you mean 3:00 in the morning or in the afternoon?"
    set_clock("2027-03-12T17:00-05:00")
    assert refusal("set_alarm", when="6:30") == "Do you mean 6:30 in the morning or in the evening?"
    assert say("set_alarm", when="6:30 morning") == "Alarm set for tomorrow at 6:30 AM."
    set_clock("2027-03-13T00:30-05:00")
    assert refusal("set_alarm", when="tomorrow at 7") == "It's past midnight. Do you mean Saturday or Sunday?"
    assert say("set_alarm", when="tomorrow at 7 Saturday") == "Alarm set for today at 7:00 AM."


@pytest.mark.parametrize(
    ("when", "said", "moments"),
    [
        ("every morning at 8", "every day at 8:00 AM", "03-13T08:00-05 03-14T08:00-04 03-15T08:00-04"),
        ("tous les jours à 8h", "every day at 8:00 AM", "03-13T08:00-05 03-14T08:00-04"),
        ("daily at 2:30 am", "every day at 2:30 AM", "03-13T02:30-05 03-14T03:30-04 03-15T02:30-04"),
        ("every day at 1:30 am starting November 6", "every day", "11-06T01:30-04 11-07T01:30-04 11-08T01:30-05"),
        ("every day at 4 pm UK time", "4:00 PM London time", "03-12T11:00-05 03-13T11:00-05 03-14T12:00-04"),
        ("Mon to Fri at 5", "every weekday at 5:00 PM", "03-12T17:00-05 03-15T17:00-04 03-16T17:00-04"),
        ("Mondays and Thursdays at 6pm", "every Monday and Thursday", "03-15T18:00-04 03-18T18:00-04 03-22T18:00-04"),
        ("every day except weekends at 7", "every weekday at 7:00 AM", "03-15T07:00-04"),
        ("every third day", "every 3 days", "03-15T09:00-04 03-18T09:00-04"),
        ("Mon-Wed 7am", "every Monday, Tuesday and Wednesday", "03-15T07:00-04"),
        ("every other Tuesday", "every 2 weeks on Tuesday", "03-16T09:00-04 03-30T09:00-04"),
        ("every Friday at midnight", "every Friday at 12:00 AM", "03-13T00:00-05 03-20T00:00-04"),
        ("every 20 hours", "every 20 hours", "03-13T06:00-05 03-14T03:00-04"),
        ("the 31st of every month", "every month on the 31st", "03-31T09:00-04 04-30T09:00-04 05-31T09:00-04"),
        ("the last Friday of each month", "on the last Friday", "03-26T09:00-04 04-30T09:00-04"),
        ("every 3 months", "every 3 months on the 12th", "06-12T09:00-04 09-12T09:00-04 12-12T09:00-05"),
        ("every year on May 3", "every year on May 3", "05-03T09:00-04"),
    ],
)
def test_repeats_across_a_change_of_the_clocks(say, set_clock, rings, when, said, moments):
    assert said in say("set_reminder", text="pills", when=when)
    for moment in moments.split():
        assert [timer.due for timer in Store().timers()] == [datetime.fromisoformat(f"2027-{moment}").timestamp()]
        set_clock(f"2027-{moment}")
        assert rings() == ["Reminder: pills."]


@pytest.mark.parametrize("when", ["every day at 8pm for 2 days", "every evening at 8 until Saturday"])
def test_a_repeat_can_end(say, set_clock, rings, when):
    say("set_reminder", text="pills", when=when)
    for day in (12, 13):
        set_clock(f"2027-03-{day}T20:00-05:00")
        assert rings() == ["Reminder: pills."]
    assert Store().timers() == []


def test_a_repeat_that_was_missed_many_times_rings_once(say, set_clock, rings):
    say("set_alarm", when="every day at 7")
    set_clock("2027-04-01T12:00-04:00")
    assert rings() == ["Your alarm is ringing. It was due on Saturday, March 13, 2027 at 7:00 AM."]
    assert say("list_timers") == "You have the alarm every day at 7:00 AM (next tomorrow at 7:00 AM)."
