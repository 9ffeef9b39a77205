"""Reading, writing and scoring cases. No model is needed."""

import datetime
from dataclasses import dataclass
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


@dataclass
class Stop:
    town: str
    country: str = "NO"
    street: str | None = None


def route(stops: list[Stop] | None = None, days: int = 5, avoid: set[str] | None = None, limit: int | None = 9):
    """Plan a route.

    Args:
        days: From 1 to 30. Defaults to 5.
    """


@pytest.mark.parametrize(
    ("given_", "wanted", "ok"),
    [
        ({"days": 5}, {}, True),
        ({"days": 30}, {}, False),
        ({}, {"days": 5}, True),
        ({}, {"days": {"one_of": [4, 5]}}, True),
        ({}, {"days": 1}, False),
        ({"limit": None}, {}, False),
        ({"stops": [{"town": "Oslo", "country": "NO", "street": None}]}, {"stops": [{"town": "oslo"}]}, True),
        ({"stops": [{"town": "Oslo"}]}, {"stops": [{"town": "Oslo", "country": "NO"}]}, True),
        ({"stops": [{"town": "Oslo", "country": "US"}]}, {"stops": [{"town": "Oslo"}]}, False),
        ({"stops": [{"town": "A"}, {"town": "B"}]}, {"stops": [{"town": "B"}, {"town": "A"}]}, False),
        ({"avoid": ["tolls", "ferries"]}, {"avoid": ["ferries", "tolls"]}, True),
        ({"avoid": ["tolls", "Tolls"]}, {"avoid": ["ferries", "tolls"]}, False),
    ],
)
def test_a_default_counts_however_it_is_declared_and_a_set_has_no_order(given_, wanted, ok):
    assert score([call("route", **given_)], [ExpectedCall(name="route", arguments=wanted)], Toolbox([route])).ok is ok


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ('people = "many"', "would refuse"),
        ('room = "green", note = { any = true }', "would refuse"),
        ('people = "3"', "would read people as 3"),
    ],
)
def test_a_value_that_could_never_match_is_a_mistake_in_part_of_a_call_too(tmp_path, arguments, words):
    text = f'[[case]]\nsay = "Hi"\ncalls = [{{ name = "book", arguments = {{ {arguments} }} }}]'
    [(line, message)] = problems(tmp_path, text)
    assert line == 3 and words in message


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
