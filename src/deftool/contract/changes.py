"""What has changed between two contracts, and whether it can break a caller."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from deftool.contract.lock import Contract, visible
from deftool.contract.narrowing import KEYS, Loss, Place, losses, show_place
from deftool.core import HINTS, Schema

_NARROWED = {
    "name": "is removed",
    "required": "is now required",
    "choices": "no longer takes {old}",
    "type": "was {old}, and is now {new}",
    "keyword": "had {old}, and now has {new}",
    "unknown": "has changed in a way that cannot be compared ({old})",
}
# The same findings with the two schemas swapped.
_WIDENED = {
    "name": "is new",
    "required": "is no longer required",
    "choices": "now also takes {old}",
    "type": "was {new}, and is now {old}",
    "keyword": "had {new}, and now has {old}",
}
_RESULT_WIDENED = _WIDENED | {
    "required": "may now be missing",
    "choices": "may now also be {old}",
    "unknown": _NARROWED["unknown"],
}


@dataclass(frozen=True, kw_only=True)
class Change:
    tool: str
    breaking: bool
    message: str

    def __str__(self) -> str:
        return f"{'breaking' if self.breaking else 'changed '}  {self.tool}: {self.message}"


def compare(old: Contract, new: Contract) -> list[Change]:
    """Breaking changes first. Whatever is not called breaking accepts every argument that `old` did."""
    changes = []
    for name in sorted(old.keys() | new.keys()):
        if name not in new:
            changes.append(Change(tool=name, breaking=True, message="the tool is removed"))
        elif name not in old:
            changes.append(Change(tool=name, breaking=False, message="the tool is new"))
        elif _text(old[name]) != _text(new[name]):  # as text, in which `true` is not 1
            found = dict.fromkeys(_changes(old[name], new[name])) or [(False, "its schema is spelled differently")]
            changes += [Change(tool=name, breaking=breaking, message=message) for breaking, message in found]
    return sorted(changes, key=lambda change: not change.breaking)


def _changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[bool, str]]:
    if old["confirm"] != new["confirm"]:
        yield old["confirm"], "it no longer needs approval" if old["confirm"] else "it now needs approval"
    for hint in HINTS:
        if (before := old["hints"].get(hint)) != (after := new["hints"].get(hint)):
            yield hint == "read_only" and before is True, f"{hint} was {_shown(before)}, and is now {_shown(after)}"
    if old["description"] != new["description"]:
        yield False, f"its description was {_shown(old['description'])}, and is now {_shown(new['description'])}"
    yield from _parameter_changes(old["parameters"], new["parameters"])
    yield from _result_changes(old.get("returns"), new.get("returns"))


def _parameter_changes(old: Schema, new: Schema) -> Iterator[tuple[bool, str]]:
    narrowed = losses(old, new)
    yield from ((True, _worded("", loss, _NARROWED)) for loss in narrowed)
    told = {loss.place for loss in narrowed if loss.kind != "choices"}
    for loss in losses(new, old):
        if loss.place not in told and loss.kind in _WIDENED:
            yield False, _worded("", loss, _WIDENED)
    yield from _note_changes("", old, new)


def _result_changes(old: Schema | None, new: Schema | None) -> Iterator[tuple[bool, str]]:
    """A result goes the other way: a caller must be able to read whatever the new one may hold."""
    if not (old and new):
        if old or new:
            yield bool(old), f"its result's type is {'no longer' if old else 'now'} declared"
        return
    removed = [loss for loss in losses(old, new, names_only=True) if loss.kind == "name"]
    yield from ((True, _worded("result", loss, _NARROWED)) for loss in removed)
    for loss in losses(new, old, open_objects=True):
        if loss.place not in {each.place for each in removed}:
            yield True, _worded("result", loss, _RESULT_WIDENED)
    added = [loss for loss in losses(new, old, names_only=True) if loss.kind == "name"]
    yield from ((False, _worded("result", loss, _WIDENED)) for loss in added)
    yield from _note_changes("result", old, new)


def _note_changes(root: str, old: Schema, new: Schema) -> Iterator[tuple[bool, str]]:
    """Descriptions, defaults and examples change what a model is told."""
    before, after = _notes(old, (), {}), _notes(new, (), {})
    for place, now in after.items():
        earlier = before.get(place)
        for key in sorted((earlier or {}).keys() | now.keys()):
            was, subject = (earlier or {}).get(key), f"the {key} of {show_place(root, place)}"
            if _text(was) != _text(now.get(key)):
                verb = "is" if earlier is None else f"was {_shown(was)}, and is now"
                yield False, f"{subject} {verb} {_shown(now.get(key))}"


def _notes(schema: Any, place: Place, found: dict[Place, dict[str, Any]]) -> dict[Place, dict[str, Any]]:
    if isinstance(schema, dict):
        notes = found.setdefault(place, {})
        for key in schema.keys() & {"description", "default", "examples", "deprecated"}:
            notes[key] = [notes[key], schema[key]] if key in notes else schema[key]  # a union's members share a place
        for name, part in (*schema.get("properties", {}).items(), *schema.get("$defs", {}).items()):
            _notes(part, (*place, name), found)
        for part in (schema.get("items"), schema.get("additionalProperties"), *schema.get("prefixItems", ())):
            _notes(part, (*place, "[]"), found)
        _notes(schema.get("propertyNames"), (*place, KEYS), found)
        for part in (*schema.get("anyOf", ()), *schema.get("allOf", ())):
            _notes(part, place, found)
    return found


def _worded(root: str, loss: Loss, phrases: dict[str, str]) -> str:
    return f"{show_place(root, loss.place)} {phrases[loss.kind].format(old=loss.old, new=loss.new)}"


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _shown(value: Any) -> str:
    return "not set" if value is None else visible(json.dumps(value, ensure_ascii=False))
