"""Right arguments skip the repair step. That must never change what a function receives."""

import json
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, IntEnum
from pathlib import Path
from typing import Annotated, Any, Literal, Optional
from uuid import UUID

from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import create_model
from support.core import properties, taking
from typing_extensions import TypedDict

from deftool import Toolbox

Colour, Level = Enum("Colour", {"red": "red", "five": "5"}), IntEnum("Level", {"low": 0, "high": 1})
LEAVES = [str, int, float, bool, Any, date, datetime, time, timedelta, Decimal, UUID, Path, Colour, Level]
LEAVES += [Literal["red", "5"], Literal[0, 1], Literal[True], int | str, float | bool, date | int, bytes, complex]
TOKENS = r"""0 1 5 5.0 -0.0 1e2 1e999 1E+400 0.1234567890123456789012 NaN -Infinity true false null [] {}
    "" "0" "\u0030" "5" "\u0035" "1e3" "red" "true" "2030-01-02" "2030-01-02T03:04:05" "03:04" "P1D" "NaN"
    "00000000-0000-0000-0000-000000000000" "\ud800" """.split()  # noqa: SIM905
TOKENS.append("9" * 400)


def in_dataclass(kind):
    return dataclass(type("Record", (), {"__annotations__": {"a": kind}}))


WRAPPERS = [
    (lambda kind: kind | None, "%s"),
    (lambda kind: list[kind], "[%s]"),
    (lambda kind: tuple[kind, ...], "[%s]"),
    (lambda kind: dict[str, kind], '{"a": %s}'),
    (lambda kind: create_model("Model", a=(kind, ...)), '{"a": %s}'),
    (lambda kind: create_model("Model", a=(kind, "default")), '{"a": %s}'),
    (lambda kind: TypedDict("Keys", {"a": kind}), '{"a": %s}'),
    (in_dataclass, '{"a": %s}'),
]


@settings(max_examples=150)
@given(st.sampled_from(LEAVES), st.lists(st.sampled_from(WRAPPERS), max_size=2))
@example(date, [])
def test_the_shortcut_and_the_repair_agree(kind, wrappers):
    template = "%s"
    for wrap, around in wrappers:
        kind, template = wrap(kind), around % template
    box = Toolbox([function := taking(kind)])

    def outcome(text):
        function.seen = None
        return box.call("f", text).error, repr(function.seen)

    for token in TOKENS:
        text = f'{{"x": {template % token}}}'
        assert outcome(text) == outcome(json.dumps(text)), text  # arguments inside a string always need repair


def test_a_number_is_no_date_however_it_is_escaped():
    assert Toolbox([taking(date)]).call("f", r'{"x": "\u0030"}').error == "invalid_arguments"


COMMON = st.recursive(
    st.sampled_from([str, int, float, bool, Any, list, dict, Literal["a"], Literal["a", "b"], Literal[2, 1]]),
    lambda inner: st.one_of(
        inner.map(lambda x: list[x]), inner.map(lambda x: dict[str, x]), inner.map(lambda x: Optional[x])
    ),
    max_leaves=3,
)


@settings(max_examples=80)
@given(COMMON)
def test_the_commonest_types_are_read_as_pydantic_reads_them(kind):
    ours, theirs = taking(kind), taking(Annotated[kind, object()])  # any note sends it to pydantic
    assert json.dumps(properties(ours)) == json.dumps(properties(theirs))
    boxes = Toolbox([ours]), Toolbox([theirs])
    for text in (
        f'{{"x": {shape % token}}}' for token in [*TOKENS[:18], '"a"'] for shape in ("%s", "[%s]", '{"k": %s}')
    ):
        ours.seen = theirs.seen = None
        assert (boxes[0].call("f", text), repr(ours.seen)) == (boxes[1].call("f", text), repr(theirs.seen))
