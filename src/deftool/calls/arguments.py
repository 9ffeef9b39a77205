"""A model's arguments, from whatever form they came in to checked Python values."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, to_json, to_jsonable_python

from deftool.core import Arguments, InvalidArguments, Limits, Schema, quote
from deftool.schema import DECIMAL_PATTERN, Fault, Misfit, children, choices, parse, repair

_SHOWN_FAULTS = 5
_MOST_CHOICES = 30
_ZEROED = bytes.maketrans(b"123456789E", b"000000000e"), b"+"
_TEXT_FORMATS = {None, "uuid", "uri", "email", "path", "file-path", "directory-path", "password", "time"}


def as_text(arguments: Arguments, limits: Limits) -> str:
    """The arguments as JSON text, within the size limit."""
    try:
        if not isinstance(arguments, str):
            if not isinstance(arguments, bytes):
                arguments = _encoded(dict(arguments) if isinstance(arguments, Mapping) else arguments)
            arguments = arguments.decode("utf-8-sig")
        size = len(arguments) if arguments.isascii() else len(arguments.encode())
    except ValueError as error:
        raise InvalidArguments(f"they are not JSON data ({str(error)[:200]})") from None
    except RecursionError:
        raise _too_deep(limits) from None
    if size > limits.argument_bytes:
        raise InvalidArguments(f"they take {size:,} bytes, and the limit is {limits.argument_bytes:,}")
    return arguments


def _encoded(value: Any) -> bytes:
    try:
        return to_json(value)
    except ValueError as error:
        if "ircular" not in str(error) and "depth" not in str(error):
            raise
    # pydantic gives up at 255 levels, and on Windows at 99.
    return json.dumps(value, default=to_jsonable_python, check_circular=False).encode()


def read_arguments(arguments: Arguments, schema: Schema, limits: Limits, *, bounds: bool = False) -> dict[str, Any]:
    """Parse, bound and repair arguments against a neutral schema."""
    text = as_text(arguments, limits).strip()
    try:
        value = parse(text) if text else None
        if len(text) > limits.argument_depth:
            _bound_depth(value, limits)
        repaired: dict[str, Any] = repair({} if value is None else value, schema, bounds=bounds)
    except ValueError as error:
        raise InvalidArguments(f"they are not valid JSON ({str(error)[:200]}); send one complete object") from None
    except RecursionError:
        raise _too_deep(limits) from None
    except Misfit as misfit:
        raise _refusal(misfit.faults) from None
    if repaired is not value and len(text) > limits.argument_depth:
        _bound_depth(repaired, limits)
    return repaired


def loosely_read(arguments: Arguments, schema: Schema, limits: Limits) -> dict[str, Any] | None:
    """The arguments repaired or, failing that, as they came. None if they are no JSON object."""
    for each in (schema, {"type": "object", "additionalProperties": True}):
        with suppress(InvalidArguments):
            if isinstance(value := read_arguments(arguments, each, limits), dict):
                return value
    return None


class ArgumentValidator:
    """Checks one tool's arguments.

    Most calls are exactly right, and pydantic's strict mode takes those straight from the text. That shortcut is
    only for schemas on which it is known to agree with `repair`. All else is repaired first, and then validated.
    """

    __slots__ = ("_depth", "_finite", "_is_safe", "_schema", "_validate")

    def __init__(self, schema: Schema, validator: SchemaValidator, *, rejects_nan: bool) -> None:
        self._schema = schema
        self._validate = validator.validate_json
        self._is_safe, self._depth = _is_safe(schema), _depth(schema)
        # A class is validated with its own settings, which let NaN and infinity through.
        self._finite = not _has_open_numbers(schema, -1 if rejects_nan else 0)

    def __call__(self, arguments: Arguments, limits: Limits) -> Any:
        text = as_text(arguments, limits)
        shallow = self._depth <= limits.argument_depth or text.count("[") + text.count("{") <= limits.argument_depth
        if self._is_safe and shallow and (self._finite or _is_finite(text)):
            try:
                return self._validate(text, strict=True, extra="forbid")
            except ValidationError:
                pass
        repaired = read_arguments(text, self._schema, limits)
        try:
            return self._validate(as_text(repaired, limits))
        except ValidationError as error:
            raise refusal_for(error.errors(include_url=False), repaired) from None


def refusal_for(errors: list[Any], arguments: Any) -> InvalidArguments:
    """For the errors that pydantic has found."""
    return _refusal(list(dict.fromkeys(_fault(each, arguments) for each in errors[:100])))


def _is_safe(schema: Schema) -> bool:
    """Text, numbers, booleans, choices of text, and lists, objects and unions of those."""
    if (allowed := choices(schema)) is not None:
        # pydantic writes out every choice again for each wrong item
        return len(allowed) <= _MOST_CHOICES and all(choice is None or type(choice) is str for choice in allowed)
    if schema.get("type") == "string":
        return schema.get("format") in _TEXT_FORMATS and schema.get("pattern") != DECIMAL_PATTERN
    return all(map(_is_safe, _parts(schema)))


def _has_open_numbers(schema: Schema, classes_above: int) -> bool:
    if _is_untyped(schema) or (schema.get("type") == "number" and classes_above > 0):
        return True
    return any(_has_open_numbers(part, classes_above + ("properties" in schema)) for part in _parts(schema))


def _is_finite(text: str) -> bool:
    """False if the text may hold NaN, or a number too large for a float: 1e999, or hundreds of digits."""
    zeroed = text.encode().translate(*_ZEROED)
    return not (b"NaN" in zeroed or b"Infinity" in zeroed or b"e000" in zeroed or b"0" * 99 in zeroed)


def _depth(schema: Schema) -> float:
    """How deeply a valid value can be nested."""
    inner = max(map(_depth, _parts(schema)), default=0)
    return math.inf if _is_untyped(schema) else inner + (schema.get("type") in ("object", "array"))


def _is_untyped(schema: Schema) -> bool:
    return not schema.keys() & {"type", "enum", "const", "anyOf"} or schema.get("additionalProperties") is True


def _parts(schema: Schema) -> list[Schema]:
    return [child for child in children(schema) if child is not schema.get("propertyNames")]


def _bound_depth(value: Any, limits: Limits) -> None:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(limits.argument_depth):
        items = (item for each in level for item in (each.values() if type(each) is dict else each))
        if not (level := [item for item in items if type(item) in (dict, list)]):
            return
    raise _too_deep(limits)


def _too_deep(limits: Limits) -> InvalidArguments:
    return InvalidArguments(f"they are nested more than {limits.argument_depth} levels deep")


def _fault(error: Any, value: Any) -> Fault:
    path = []
    for step in error["loc"]:  # pydantic's paths also name union branches and validators, which the model never saw
        if step in (value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()):
            path.append(step)
            value = value[step]
    if error["type"] == "missing":
        return (*path, error["loc"][-1]), "missing"
    return tuple(path), f"{error['msg'].removeprefix('Value error, ')[:300]}, got {quote(error.get('input', value))}"


def _refusal(faults: list[Fault]) -> InvalidArguments:
    parts = []
    for path, message in faults[:_SHOWN_FAULTS]:
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in path).removeprefix(".")
        parts.append(f"{place if len(place) < 120 else f'{place[:60]}…{place[-59:]}'}: {message}" if place else message)
    return InvalidArguments("; ".join(parts) + ("; and more" if len(faults) > _SHOWN_FAULTS else ""))
