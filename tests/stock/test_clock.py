import pytest

from deftool.assistant.store import Store

pytestmark = pytest.mark.usefixtures("set_clock")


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
        ("Florida", "10:00 AM in most of Florida"),
        ("new mexico", "8:00 AM in New Mexico"),
        ("Ohio, USA", "10:00 AM in Ohio"),
        ("Washington state", "7:00 AM in Washington"),
        ("Georgia the state", "10:00 AM in Georgia"),
        ("Georgia the country", "7:00 PM in Georgia"),
        ("Queensland", "1:00 AM in Queensland"),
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
    assert refusal("get_time", place="Georgia") == "Do you mean Georgia the country, or Georgia the state?"
    assert "can't find" in refusal("get_time", place="Atlantis")
    assert "which time zone" in refusal("get_time", place="Bouvet")


def test_a_timer_counts_down_and_rings_once(say, set_clock, rings):
    assert say("set_timer", hours=1, minutes=30, label="roast timer") == "Roast timer set for 1 hour and 30 minutes."
    assert say("set_timer", minutes=1.5) == "Timer set for 1 minute and 30 seconds."
    assert rings() == []
    set_clock("2027-03-12T10:01:31-05:00")
    assert rings() == ["Your 1 minute 30 second timer is done."]
    assert rings() == []
    assert say("list_timers") == "You have 1 hour, 28 minutes and 29 seconds left on the 1 hour 30 minute roast timer."


def test_what_fell_due_while_away_says_when(say, set_clock, rings):
    assert say("set_reminder", text="call Sam", when="5pm") == "I'll remind you today at 5:00 PM: call Sam."
    set_clock("2027-03-13T08:00-05:00")
    assert rings() == ["Reminder: call Sam. It was due yesterday at 5:00 PM."]


@pytest.mark.parametrize("length", [{"minutes": -5}, {"hours": 1, "minutes": -5}, {"hours": 1e308}])
def test_refuses_impossible_timers(refusal, length):
    assert refusal("set_timer", **length).startswith("A timer")
    assert Store().timers() == []


def test_the_repeated_hour_rings_once(say, set_clock, rings):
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
    ("seconds", "phrases"),
    [
        (20, ["twenty seconds", "20s", "a twenty second timer", "vingt secondes"]),
        (90, ["a minute and a half", "1 minute 30", "1.5 mins", "0:01:30", "minuto y medio"]),
        (120, ["a couple of minutes", "two-minute", "due minuti", "dos minutos", "zwei Minuten"]),
        (900, ["quarter of an hour", "un quart d'heure", "eine Viertelstunde", "un quarto d'ora"]),
        (1500, ["twenty-five minutes", "vingt-cinq minutes", "veinticinco minutos", "fünfundzwanzig Minuten"]),
        (1500, ["venticinque minuti", "vinte e cinco minutos", "for 25 min.", "25m"]),
        (1800, ["half an hour", "a half hour", "media hora", "une demi-heure", "eine halbe Stunde", "mezz'ora"]),
        (5400, ["an hour and a half", "hour and a half", "1h30", "1½ hours", "1 1/2 hours", "1 hour, 30 minutes"]),
        (5400, ["1,5 Stunden", "anderthalb Stunden", "une heure et demie", "uma hora e meia", "un'ora e mezza"]),
    ],
)
def test_reads_lengths(say, seconds, phrases):
    for phrase in phrases:
        say("set_timer", length=phrase)
    assert [timer.seconds for timer in Store().timers()] == [seconds] * len(phrases)


def test_asks_about_a_length_with_no_one_meaning(say, refusal):
    unclear = ["", "ten", "1:30", "a few minutes", "5 or 10 minutes", "5-10 minutes", "1.000 Sekunden", "at 5", "0s"]
    for length in [*unclear, "5 minutes 10 minutes", "-5 minutes", "zweieinhalb Stunden"]:
        assert refusal("set_timer", length=length).endswith("?"), length
    assert refusal("set_timer", length="5 minutes", minutes=6).endswith("?")
    assert Store().timers() == []
    assert say("set_timer", length="5 minutes", minutes=5, label="for the eggs") == "Eggs timer set for 5 minutes."
