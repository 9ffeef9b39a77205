import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.docs import blocks

from deftool.assistant.voice.sentences import CODE_NOTE, LONGEST, Sentences, plain_words


def spoken(*pieces):
    sentences = Sentences()
    return [sentence for piece in (*pieces, "\n") for sentence in sentences.add(piece)]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("It is -3°C, or 26.6 °F.", "It is minus 3 degrees Celsius, or 26.6 degrees Fahrenheit."),
        ("1 km at 5 km/h, 80% done", "1 kilometer at 5 kilometers per hour, 80 percent done"),
        ("1 ft and 1.0 kg", "1 foot and 1 kilogram"),
        ("5 in a row, 3 goats, 2 more", "5 in a row, 3 goats, 2 more"),
        ("$4.50, $1, €0.99, 3 £", "4 dollars and 50 cents, 1 dollar, 99 cents, 3 pounds"),
        ("$1.5 million or $20k", "1.5 million dollars or 20 thousand dollars"),
        ("$1,234.00", "1,234 dollars"),
        ("at 3:05 pm, 7:00 AM or 7am", "at 3 oh 5 PM, 7 AM or 7 AM"),
        ("14:00, 00:30, 9:00", "2 PM, 12 30 AM, 9 o'clock"),
        ("9:00-17:30", "9 o'clock to 5 30 PM"),
        ("2027-01-02T08:15:00", "January 2nd, 20 27 at 8 15 AM"),
        ("Saturday 2 January 2027", "Saturday the 2nd of January 20 27"),
        ("in 1905, not the 1990s", "in 19 oh 5, not the 19 nineties"),
        ("ran it in 1500 m, in 2000 days", "ran it in 1500 meters, in 2000 days"),
        ("10-15 min, 1h30min", "10 to 15 minutes, 1 hour 30 minutes"),
        ("7 - 9 pm", "7 to 9 PM"),
        ("0.30000000000000004 or 0.666666666", "about 0.3 or about 0.6667"),
        ("wait 30s", "wait 30 seconds"),
        ("1½ cups, 3/4 full, 5/7", "1 and one half cups, three quarters full, 5 over 7"),
        ("2 * 3 - 1 = 5, 2**8", "2 times 3 minus 1 = 5, 2 to the power of 8"),
        ("Call 555-010-4477", "Call 5 5 5, 0 1 0, 4 4 7 7"),
        ("Version 3.0.1 of #4", "Version 3.0.1 of number 4"),
        ("## **Bold**, _soft_ and `set_timer` 🎉", "Bold, soft and set timer"),
        ("- See [the guide](https://example.com/a_(b)).", "See the guide."),
        ("Go to https://www.example.com/a?b=1.", "Go to example.com."),
        ("| Oslo | 4 |", "Oslo, 4"),
        ("Fish &amp; <b>chips</b> [[ kæt ]]\x1b", "Fish & chips kæt"),
        ("|---|:-:|", ""),
    ],
)
def test_text_is_worded_as_people_say_it(written, said):
    assert plain_words(written) == said


def test_a_sentence_is_ready_before_the_next_is_written():
    sentences = Sentences()
    assert sentences.add("Dr. Lee pays 3.") == []
    assert sentences.add("5 now. The") == ["Dr. Lee pays 3.5 now."]


def test_a_long_first_sentence_starts_at_its_first_clause():
    clause = "The weather in Oslo is cold and clear today,"
    assert spoken(f"{clause} with no wind. {clause} too.") == [clause, "with no wind.", f"{clause} too."]


def test_lists_are_read_and_code_is_not():
    reply = "Steps:\n1. Mix it.\n2. Bake it\n```python\nprint('a. b')\n```\nDone!"
    assert spoken(reply) == ["Steps:", "1, Mix it.", "2, Bake it", CODE_NOTE, "Done!"]


def test_text_with_no_end_is_cut_between_words():
    sentences = spoken("word " * 2000)
    assert max(map(len, sentences)) <= LONGEST
    assert " ".join(sentences).split() == ["word"] * 2000


@given(st.text("ab A1.:-/$%*`|[]()\n?,°") | st.text())
def test_how_a_reply_is_streamed_does_not_change_it(reply):
    assert spoken(*reply) == spoken(reply)


def test_the_manual_is_right():
    [example] = blocks("voice.md")
    exec(example)
