"""Respelling the annotations that pydantic would refuse or misread."""

import copy
import dataclasses
import enum
import functools
import inspect
import json
import operator
import re
from collections import abc
from types import UnionType, new_class
from typing import Annotated, Any, Generic, Literal, LiteralString, Union, Unpack, cast, get_args, get_origin

import typing_extensions
from pydantic import AfterValidator, BeforeValidator, Field
from typing_extensions import is_typeddict

from deftool.core import class_names
from deftool.define.annotations import described_by, expand_alias, resolve, typed_dict_fields
from deftool.define.records import as_field, record_twin

_SCALAR_BASES = ((str,), (int,), (float,))
_NO_EXTRA_ITEMS = (None, typing_extensions.NoExtraItems)


def rewrite(annotation: Any, seen: dict[type, Any]) -> Any:
    """An annotation that admits the same JSON and gives the same values. It is the same object if nothing changed."""
    annotation = expand_alias(annotation)
    origin, parts = get_origin(annotation), get_args(annotation)
    if isinstance(annotation, type) and annotation in seen:
        return seen[annotation]
    if is_typeddict(annotation):
        return _typed_dict(annotation, seen)
    if annotation is LiteralString:
        return str
    if type(annotation) is type and annotation.__bases__ in _SCALAR_BASES and annotation is not bool:
        knows_pydantic = hasattr(annotation, "__get_pydantic_core_schema__")
        return annotation if knows_pydantic else Annotated[annotation.__base__, AfterValidator(annotation)]
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        return _dataclass(annotation, seen)
    if isinstance(annotation, type):
        seen[annotation] = annotation
        seen[annotation] = record_twin(annotation, lambda part: rewrite(part, seen)) or annotation
        if seen[annotation] is not annotation:
            return seen[annotation]
        del seen[annotation]
    if origin is Annotated:
        notes = [_note(note) for note in parts[1:]]
        inner = rewrite(parts[0], seen)
        return annotation if (inner, *notes) == parts else Annotated[(inner, *notes)]
    if (origin or annotation) in (abc.Iterable, abc.Collection, abc.Iterator):  # pydantic would check items too late
        items = list[rewrite(parts[0], seen) if parts else Any]  # type: ignore[valid-type,misc]
        return Annotated[items, AfterValidator(iter)] if (origin or annotation) is abc.Iterator else items
    if origin in (None, Literal, abc.Callable):
        return annotation
    changed = [rewrite(part, seen) for part in parts]
    if is_typeddict(origin):
        return rewrite(origin, seen)[tuple(changed)]
    if origin in (dict, abc.Mapping) and parts and (spelt := _spellings(parts[0])):
        changed[0] = Annotated[parts[0], BeforeValidator(lambda key: spelt.get(key, key))]
    if origin is tuple and any(getattr(part, "__unpacked__", False) or get_origin(part) is Unpack for part in parts):
        raise TypeError("JSON Schema for tools has no tuple with a starred part")
    if all(map(operator.is_, changed, parts)):
        return annotation
    return (Union if origin is UnionType else origin)[tuple(changed) if len(changed) > 1 else changed[0]]


def _note(note: Any) -> Any:
    if text := described_by(note):
        return Field(description=text)
    if "msgspec.Meta" in class_names(type(note)):
        return as_field(note)
    pattern = getattr(note, "pattern", None)
    if isinstance(pattern, str) and re.search(r"\(\?<?[=!]|\\[1-9]", pattern):  # only Python's engine has these
        note = copy.copy(note)
        vars(note)["pattern"] = re.compile(pattern)
    return note


def _spellings(keys: Any) -> dict[str, Any]:
    """The choices of a map's key type that are not text, by the text that JSON must use for them."""
    members = keys if isinstance(keys, enum.EnumType) else get_args(keys) if get_origin(keys) is Literal else ()
    values = ((getattr(member, "value", member), member) for member in members)
    return {json.dumps(value): member for value, member in values if not isinstance(value, str)}


def _typed_dict(cls: Any, seen: dict[type, Any]) -> Any:
    """pydantic refuses `typing.TypedDict` before Python 3.12, so it gets a twin."""
    if getattr(cls, "__extra_items__", None) not in _NO_EXTRA_ITEMS:
        return cls
    generic = [cast(Any, Generic)[cls.__parameters__]] if getattr(cls, "__parameters__", None) else []
    twin: Any = new_class(cls.__name__, (typing_extensions.TypedDict, *generic))
    seen[cls] = twin
    twin.__doc__, twin.__pydantic_config__ = cls.__doc__, getattr(cls, "__pydantic_config__", {})
    fields = list(typed_dict_fields(cls))
    twin.__annotations__ = {name: rewrite(annotation, seen) for name, annotation, _ in fields}
    twin.__required_keys__ = frozenset(name for name, _, required in fields if required)
    twin.__optional_keys__ = frozenset(twin.__annotations__) - twin.__required_keys__
    return twin


def _dataclass(cls: Any, seen: dict[type, Any]) -> Any:
    """A dataclass whose fields need respelling is validated as a twin, then built from the twin's values."""
    seen[cls] = cls
    if hasattr(cls, "__pydantic_validator__") or getattr(cls, "__parameters__", None):
        return cls
    fields, same = [], True
    for field in dataclasses.fields(cls):
        owner = next((base for base in cls.__mro__ if field.name in getattr(base, "__annotations__", ())), cls)
        annotation = rewrite(resolve(field.type, owner), seen)
        same = same and field.init and annotation is field.type
        if field.init:
            fields.append((field.name, annotation, copy.copy(field)))
    if same or len(fields) != len(inspect.signature(cls).parameters):
        return cls
    twin = dataclasses.make_dataclass(cls.__name__, fields, kw_only=True)
    twin.__doc__ = None if (cls.__doc__ or "").startswith(f"{cls.__name__}(") else cls.__doc__
    seen[cls] = Annotated[twin, AfterValidator(functools.partial(_build, cls))]
    return seen[cls]


def _build(cls: type, twin: Any) -> Any:
    return cls(**vars(twin))
