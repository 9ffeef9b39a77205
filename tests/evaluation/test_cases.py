"""Reading, writing and scoring cases. No model is needed."""

import datetime
from typing import Any, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scripted import call

from deftool import Call, Toolbox
from deftool.evaluation import CasesError, ExpectedCall, read_cases, score, write_case


def book(room: Literal["red", "blue"], day: datetime.date, people: int = 2, note: str | None = None): ...


def keep(value: Any): ...


BOX = Toolbox([book, keep])
FAULTY = """\
# [[case]] in a comment
[[case]]
say = '''Two lines, and
[[case]] in the text'''
calls = [
    { name = "book", arguments = { room = { pattern = "re" } } },  # ] }
    { name = "bok" },
    { name = "book", arguments = { peple = 3 } },
]

[[case]]
sey = "Hello"
calls = []

[[case]]
say = "Again"
[[case.before]]
say = "First"
calls = [{ name = "keep", arguments = { value = { any = true } } }]
[[case.calls]]
name = "keep"
[[case.calls]]
name = "book"
arguments.room = "red"
arguments.note = { pattern = "(" }

[[case]]
say = 5
calls = [{ name = "book", arguments = { room = "green", day = 2027-03-01 } }]
"""


def problems(tmp_path, text, encoding="utf-8"):
    (tmp_path / "cases.toml").write_bytes(text.encode(encoding))
    with pytest.raises(CasesError) as raised:
        read_cases(tmp_path / "cases.toml", BOX)
    return [(problem.line, problem.message) for problem in raised.value.problems]


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_every_mistake_is_named_by_its_line(tmp_path, ending, encoding):
    found = problems(tmp_path, FAULTY.replace("\n", ending), encoding)
    expected = [
        (7, 'did you mean "book"'),
        (8, 'did you mean "people"'),
        (11, "has no say"),
        (12, 'did you mean "say"'),
        (19, "needs a plain value"),
        (25, "pattern cannot be read"),
        (28, "text in quotes"),
        (29, "would refuse"),
    ]
    assert [line for line, _ in found] == [line for line, _ in expected]
    assert all(words in message for (_, message), (_, words) in zip(found, expected, strict=True))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "has no case"),
        ('[case]\nsay = "Hi"', 1, "list of tables"),
        ('[[case]]\nsay = "Hi"', 1, "calls = []"),
        ('[[case]]\nsay = "Hi"\ncalls = ["book"]', 3, "list of tables"),
        ("[[case]]\n\nsay = Hi\n", 3, "not TOML"),
        ('[[case]]\nsay = "Hi"\ncalls = [', 3, "not TOML"),
    ],
)
def test_a_file_of_the_wrong_shape(tmp_path, text, line, words):
    [(found, message)] = problems(tmp_path, text)
    assert found == line and words in message


DAY = datetime.date(2027, 3, 1)


@pytest.mark.parametrize(
    ("given_", "wanted", "ok"),
    [
        ({"people": "3"}, {"people": 3}, True),
        ({"people": 3}, {"people": 4}, False),
        ({}, {"people": 2, "day": DAY}, True),
        ({"people": 2, "note": None}, {}, True),
        ({"people": 3}, {}, False),
        ({"people": 3}, None, True),
        ({"people": 3}, {"people": {"any": True}, "note": {"any": True}}, True),
        ({"people": 3}, {"people": {"one_of": [1, {"pattern": "^3$"}]}}, True),
        ({"note": " By the  Window"}, {"note": "by the window"}, True),
        ({"note": "By the door"}, {"note": {"pattern": "window"}}, False),
        ({}, {"note": {"pattern": ""}}, False),
        ({"room": "green"}, None, False),
    ],
)
def test_arguments(given_, wanted, ok):
    made = Call(name="book", arguments={"room": "red", "day": "2027-03-01"} | given_)
    assert score([made], [ExpectedCall(name="book", arguments=wanted)], BOX).ok is ok


def test_order_does_not_count_but_number_does():
    expected = [ExpectedCall(name="keep"), ExpectedCall(name="keep", arguments={"value": 1})]
    one, true = call("keep", value=1), call("keep", value=True)
    assert score([one, true], expected, BOX).ok
    assert score([true, true], expected, BOX).missing == (expected[1],)
    assert score([one, true, call("other")], expected, BOX).wrong == (call("other"),)


KEYS = st.sampled_from(["pattern", "any", "json", "a b", "é", ""])
SCALARS = st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.floats(-1e30, 1e30) | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2))


@given(st.text().filter(str.strip), st.lists(VALUES, max_size=3))
def test_a_written_case_reads_back_and_accepts_its_own_calls(tmp_path, say, values):
    calls = [call("keep", value=value) for value in values]
    (tmp_path / "cases.toml").write_text(write_case(say, calls) * 2, encoding="utf-8")
    first, second = read_cases(tmp_path / "cases.toml", BOX)
    assert first.say == say and second.line > first.line == 1
    assert score(calls, first.calls, BOX).ok
