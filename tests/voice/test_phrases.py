import pytest
from hypothesis import given
from hypothesis import strategies as st

from deftool.assistant.language import answers, wake
from deftool.assistant.voice import phrases
from deftool.core import Call


@pytest.mark.parametrize(
    ("heard", "asked"),
    [
        ("Miles, what time is it?", "What time is it?"),
        ("Miles set a timer for 10 minutes.", "Set a timer for 10 minutes."),
        ("Hey Myles, play Miles Davis.", "Play Miles Davis."),
        ("OK, Miles. Louder.", "Louder."),
        ("Miles defrost the car", "Defrost the car"),
        ("Miles lights off.", "Lights off."),
        ("Miles, kitchen lights off.", "Kitchen lights off."),
        ("Miles is the back door locked.", "Is the back door locked."),
        ("Miles can you help", "Can you help"),
        ("Miles can't you hear me", "Can't you hear me"),
        ("Miles, my name is Sam.", "My name is Sam."),
        ("Miles, my brother is coming, remind me to shop.", "My brother is coming, remind me to shop."),
        ("Miles, tomorrow is my birthday.", "Tomorrow is my birthday."),
        ("Miles, it is too dark.", "It is too dark."),
        ("Miles, I walked five miles.", "I walked five miles."),
        ("Miles, and what about tomorrow?", "And what about tomorrow?"),
        ("Miles, in Paris, what time is it?", "In Paris, what time is it?"),
        ("That was fun. Miles, roll a die.", "Roll a die."),
        ("Miles never mind.", "Never mind."),
        ("Miles.", ""),
        ("Hey, miles", ""),
    ],
)
def test_a_request_follows_the_name(heard, asked):
    assert wake.request_to("Miles", heard) == asked


@pytest.mark.parametrize(
    "heard",
    [
        "Miles Davis played the trumpet.",
        "Miles, Davis played the trumpet.",
        "Hey, Miles Davis is on the radio.",
        "Miles away from here, a storm was building.",
        "Miles, away from home.",
        "Miles and miles of sand.",
        "Miles to go before I sleep.",
        "Miles is coming to dinner.",
        "Miles is the best cook I know.",
        "Miles is the one who called.",
        "Miles will be late.",
        "Miles did it again.",
        "Miles called this morning.",
        "Miles plays the piano.",
        "Miles put his coat on.",
        "Miles never calls.",
        "Miles's car is red.",
        "Miles' car is red.",
        "Miles, my cousin, lives in Ohio.",
        "Miles, my brother lives in Ohio.",
        "Smiles, what else?",
        "I ran five miles, can you believe it?",
        "How far is it? Miles.",
        "",
    ],
)
def test_a_mention_is_not_a_request(heard):
    assert wake.request_to("Miles", heard) is None


@pytest.mark.parametrize(
    ("name", "heard"),
    [("Jarvis", "Jarvis"), ("Zoë", "Zoe"), ("Sara", "Sarah"), ("Mary Jane", "Maryjane"), ("R2-D2", "R2 D2")],
)
def test_any_name_wakes(name, heard):
    assert wake.request_to(name, f"{heard}, what time is it?") == "What time is it?"
    assert wake.request_to(name, "Miles, what time is it?") is None


@pytest.mark.parametrize("heard", ["Yes.", "Yes, please.", "Yeah, go ahead!", "OK, do it.", "Yes, unlock the door."])
def test_a_clear_yes(heard):
    assert answers.is_yes(heard, "Miles", "unlock_door")


@pytest.mark.parametrize(
    "heard",
    [
        *["No.", "Yes?", "Yes, but later.", "Yes. No, wait.", "Don't do it.", "Not sure.", "Yesterday.", "Please."],
        *["I guess.", "Yeah, right.", "Unlock the door.", "Yes, the other door.", "She said yes.", "Thank you.", ""],
    ],
)
def test_anything_else_is_not_a_yes(heard):
    assert not answers.is_yes(heard, "Miles", "unlock_door")


def test_stop_is_the_whole_utterance():
    assert all(map(answers.is_stop, ["Stop.", "Okay, stop, stop!", "Never mind.", "Be quiet, please."]))
    assert not any(map(answers.is_stop, ["Stop the music.", "Cancel my timer.", "Don't stop."]))


def test_the_question_names_the_call_and_no_end_of_it_is_a_yes():
    question = phrases.approval_question(Call(name="unlock_door", arguments={"door": "back", "sure": "yes"}))
    assert "unlock door, with door back, sure yes" in question
    said = question.rstrip("?").split()
    assert not any(answers.is_yes(" ".join(said[start:])) for start in range(len(said)))


@pytest.mark.parametrize(
    ("heard", "own", "users"),
    [
        ("It is sunny and Miles, what time is it?", "It is sunny and warm.", "Miles, what time is it?"),
        ("Miles. Open it. Sunny and worm.", "It is sunny and warm.", "Miles. Open it."),
        ("It is stop and warm.", "It is sunny and warm.", "Stop."),
        ("It is sunny.", "It is sunny and warm.", ""),
        ("Miles, how can I help?", "I am Miles. How can I help?", ""),
        ("Miles, tell a story.", "Smiles tell a story.", ""),
        ("The next stop.", "The next stop is Leeds.", ""),
    ],
)
def test_cutting_in_needs_a_word_that_miles_did_not_say(heard, own, users):
    assert phrases.cutting_in("Miles", heard, own) == users


@given(st.text(min_size=1), st.text())
def test_no_name_or_transcript_raises(name, text):
    assert len(wake.request_to(name, f"{name}, {text}") or "") <= len(name + text) + 4
    assert phrases.cutting_in(name, text, text) == ""


@pytest.mark.parametrize("heard", ["Yes, Miles.", "Myles, yes please", "OK Miles, go ahead"])
def test_a_yes_may_use_the_name(heard):
    assert answers.is_yes(heard, "Miles")
