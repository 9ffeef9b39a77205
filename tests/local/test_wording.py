import pytest

from deftool.assistant.models.local import wording


@pytest.mark.parametrize(
    "text",
    ["Don't lock it", "please do not call", "I don’t want music", "No need to book", "Never do that", "Let's not"],
)
def test_a_prohibition_is_seen(text):
    assert wording.wanted_and_forbidden(text) == ("", text)


@pytest.mark.parametrize(
    "text",
    [
        "Don't forget the milk",
        "I don't know the time",
        "Remember that I don't smoke",
        "Note this",
        "Why don't you play",
    ],
)
def test_other_uses_of_not_forbid_nothing(text):
    assert wording.wanted_and_forbidden(text) == (text, "")


def test_a_prohibition_reaches_across_and_but_not_across_a_comma():
    text = "Don't dim the hall and the study, and play jazz"
    assert wording.wanted_and_forbidden(text) == ("and play jazz", "Don't dim the hall and the study,")


@pytest.mark.parametrize(
    ("text", "steps", "waits"),
    [
        ("Dim the hall and play jazz", ["Dim the hall", "play jazz"], False),
        ("Toss a coin, and then sing, please", ["Toss a coin,", "sing, please"], True),
        ("Roll a die and note it", ["Roll a die", "note it"], True),
        ("And in Bergen?", ["in Bergen?"], False),
    ],
)
def test_steps(text, steps, waits):
    assert (wording.steps(text), wording.must_wait(text)) == (steps, waits)


@pytest.mark.parametrize(
    ("text", "refers"),
    [
        ("Remember that", True),
        ("Add that to the list", True),
        ("ChatMessage it up", True),
        ("Remember that my code is 4821", False),
        ("What day is it?", False),
    ],
)
def test_the_last_reply_is_needed_only_when_the_request_points_at_it(text, refers):
    assert wording.refers_back(text) is refers


def test_clauses_leave_quotes_and_numbers_whole():
    text = 'Pay 1,200.50, send "no, and don\'t wait" and then stop'
    assert wording.clauses(text) == ["Pay 1,200.50,", 'send "no, and don\'t wait"', "and then stop"]


@pytest.mark.parametrize(
    ("value", "stated"),
    [(35, True), (1200, True), (12, False), ("Olive", True), (["ham", "olives"], True), ("the oven", False)],
)
def test_what_counts_as_stated(value, stated):
    assert wording.is_stated(value, "thirty-five of the olives for 1,200") is stated


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("Each person pays 28.00.", True),
        ("Do you mean the hall or the study?", True),
        ("Done.", True),
        ('["milk", "eggs."]', False),
        ("42", False),
        ("null", False),
        ("One.\nTwo.", False),
        ("ValueError: no such row.", False),
        ("Long. " * 100, False),
    ],
)
def test_only_plain_sentences_are_said_as_they_are(text, spoken):
    assert wording.is_sentence(text) is spoken
