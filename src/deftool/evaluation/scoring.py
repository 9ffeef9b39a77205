"""A model's calls beside the right ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deftool.core import Call, Result, Schema
from deftool.evaluation.cases import ExpectedCall
from deftool.evaluation.values import members_fit
from deftool.toolbox import Toolbox


@dataclass(frozen=True, kw_only=True)
class Score:
    """`missing` holds the right calls that were not made, and `wrong` the calls that were made and are not right."""

    matched: tuple[tuple[Call, ExpectedCall], ...]
    missing: tuple[ExpectedCall, ...]
    wrong: tuple[Call, ...]

    @property
    def ok(self) -> bool:
        return not (self.missing or self.wrong)


def score(calls: Sequence[Call], expected: Sequence[ExpectedCall], tools: Toolbox) -> Score:
    """The order of the calls does not count. Arguments are repaired and checked as for a real call."""
    fitting = [_fitting(call, expected, tools) for call in calls]
    taken: dict[int, int] = {}  # From an expected call to the call that is its match.

    def place(call: int, tried: set[int]) -> bool:
        """Match a call, moving an earlier one to another expected call that it fits if that makes room."""
        for candidate in fitting[call]:
            if candidate not in tried:
                tried.add(candidate)
                if candidate not in taken or place(taken[candidate], tried):
                    taken[candidate] = call
                    return True
        return False

    wrong = tuple(call for index, call in enumerate(calls) if not place(index, set()))
    return Score(
        matched=tuple((calls[call], expected[index]) for index, call in taken.items()),
        missing=tuple(each for index, each in enumerate(expected) if index not in taken),
        wrong=wrong,
    )


def _fitting(call: Call, expected: Sequence[ExpectedCall], tools: Toolbox) -> list[int]:
    named = [index for index, each in enumerate(expected) if each.name == call.name]
    if not named or isinstance(arguments := tools[call.name].check(call.arguments, tools.limits), Result):
        return []
    return [index for index in named if _agrees(arguments, expected[index], tools[call.name].parameters)]


def _agrees(arguments: dict[str, Any], expected: ExpectedCall, schema: Schema) -> bool:
    if expected.arguments is None:
        return True
    # A required parameter that the case does not list may have any value.
    open_ended = {key: {"any": True} for key in schema.get("required", ())}
    return members_fit(arguments, {**open_ended, **expected.arguments}, schema, schema.get("$defs", {}))
