"""The cases file: requests, and the calls that are right for each."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from deftool.calls import read_arguments
from deftool.core import DefinitionError, InvalidArguments, Limits, Problem, Result, Tool, failure, nearest, quote
from deftool.evaluation.lines import Lines, Place
from deftool.evaluation.values import is_plain, mistakes
from deftool.toolbox import Toolbox

KEYS: dict[str, dict[str, type]] = {
    "file": {"case": list},
    "case": {"say": str, "calls": list, "before": list},
    "earlier turn": {"say": str, "calls": list, "reply": str},
    "call": {"name": str, "arguments": dict, "result": str},
}
NEEDED = {"file": ["case"], "case": ["say", "calls"], "earlier turn": ["say"], "call": ["name"]}
INSIDE = {"case": "case", "before": "earlier turn", "calls": "call"}
SHAPES: dict[type, str] = {str: "text in quotes", list: "a list of tables", dict: "a table"}
EXAMPLE = 'A case is a [[case]] line, then say = "…" and calls = [{ name = "…" }], or calls = [] if none is right.'


class CasesError(DefinitionError):
    """The cases file has mistakes. `problems` gives each with its line."""


@dataclass(frozen=True, kw_only=True)
class ExpectedCall:
    """With `arguments` None, any are right. `result` is what the model is told that the tool gave."""

    name: str
    arguments: Mapping[str, Any] | None = None
    result: str = "Done."


@dataclass(frozen=True, kw_only=True)
class EarlierTurn:
    say: str
    calls: tuple[ExpectedCall, ...] = ()
    reply: str = ""


@dataclass(frozen=True, kw_only=True)
class Case:
    say: str
    calls: tuple[ExpectedCall, ...]
    before: tuple[EarlierTurn, ...] = ()
    path: str = ""
    line: int = 0


def read_cases(path: str | Path, tools: Toolbox) -> list[Case]:
    """Raises CasesError with every mistake, names and values that `tools` would refuse included."""

    def error(found: list[tuple[int, str]]) -> CasesError:
        return CasesError(Problem(path=str(path), line=at, code="bad-case", message=text) for at, text in sorted(found))

    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        data = tomllib.loads(text)
    except UnicodeDecodeError:
        raise error([(1, "save this file as UTF-8.")]) from None
    except tomllib.TOMLDecodeError as refusal:
        line = re.search(r"at line (\d+)", str(refusal))
        raise error([(int(line[1]) if line else len(text.splitlines()), f"this is not TOML: {refusal}.")]) from None
    lines = Lines(text)
    if found := [(lines.of(place), message) for place, message in _mistakes(data, "file", (), tools)]:
        raise error(found)
    return [
        Case(
            say=case["say"],
            calls=_calls(case),
            before=tuple(EarlierTurn(**turn | {"calls": _calls(turn)}) for turn in case.get("before", ())),
            path=str(path),
            line=lines.of(("case", index)),
        )
        for index, case in enumerate(data["case"])
    ]


def _calls(turn: dict[str, Any]) -> tuple[ExpectedCall, ...]:
    return tuple(ExpectedCall(**call) for call in turn.get("calls", ()))


def _mistakes(table: dict[str, Any], kind: str, place: Place, tools: Toolbox) -> Iterator[tuple[Place, str]]:
    sound = True
    for key in NEEDED[kind]:
        value = table.get(key)
        if value is None or (isinstance(value, str) and not value.strip()) or (key == "case" and not value):
            sound = False
            yield place, f"this {kind} has no {key}. {EXAMPLE}"
    for key, value in table.items():
        if (shape := KEYS[kind].get(key)) is None:
            yield (*place, key), f"{quote(key)} is not a key of this {kind}; {nearest(key, KEYS[kind])}"
        elif type(value) is not shape or (isinstance(value, list) and any(type(each) is not dict for each in value)):
            sound = False
            yield (*place, key), f"{key} must be {SHAPES[shape]}. {EXAMPLE}"
        elif isinstance(value, list):
            for index, inner in enumerate(value):
                yield from _mistakes(inner, INSIDE[key], (*place, key, index), tools)
    if kind == "call" and sound:
        yield from _call_mistakes(table["name"], table.get("arguments", {}), place, tools)


def _call_mistakes(name: str, arguments: dict[str, Any], place: Place, tools: Toolbox) -> Iterator[tuple[Place, str]]:
    if name not in tools:
        yield (*place, "name"), f"there is no tool called {quote(name)}; {nearest(name, tools.names)}"
        return
    schema = tools[name].parameters
    known = schema.get("properties", {})
    unknown = [] if schema.get("additionalProperties") else [key for key in arguments if key not in known]
    for key, wanted in arguments.items():
        at = (*place, "arguments", key)
        if key in unknown:
            yield at, f"{name} has no parameter {quote(key)}; {nearest(key, known)}"
        if place[2] == "before" and not is_plain(wanted):
            yield at, f"{key} needs a plain value, since the model is shown an earlier turn as it happened."
        yield from ((at, f"{key}: {mistake}.") for mistake in mistakes(wanted))
    plain = {key: wanted for key, wanted in arguments.items() if key not in unknown and is_plain(wanted)}
    is_whole_call = plain.keys() == arguments.keys() and plain.keys() >= set(schema.get("required", ()))
    for mistake in _value_mistakes(plain, tools[name], tools.limits, is_whole_call):
        yield (*place, "arguments"), mistake


def _value_mistakes(plain: dict[str, Any], tool: Tool, limits: Limits, is_whole_call: bool) -> Iterator[str]:
    """Values that no call could match. The tool judges a whole call, and its schema judges a part of one."""
    data = to_jsonable_python(plain)
    if is_whole_call:
        checked = tool.check(data, limits)
    else:
        try:
            checked = read_arguments(data, tool.parameters | {"required": []}, limits, bounds=True)
        except InvalidArguments as refusal:
            checked = failure("invalid_arguments", str(refusal))
    if not isinstance(checked, Result):
        for key, value in checked.items():
            if value != data.get(key, value):
                yield f"the tool would read {key} as {json.dumps(value, ensure_ascii=False)}, so write it in that way."
    elif checked.error == "invalid_arguments":
        yield f"the tool would refuse these arguments: {' '.join(checked.text.split())}"
