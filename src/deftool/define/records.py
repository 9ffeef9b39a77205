"""Other libraries' record classes as parameters: attrs, msgspec, pydantic 1 and SQLModel's tables.

pydantic checks a twin of the class, and the class itself is then built from the twin's values.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, cast

import pydantic
from pydantic import AfterValidator, Field, WithJsonSchema
from typing_extensions import NotRequired, TypedDict  # noqa: UP035 - pydantic takes no other before Python 3.12

from deftool.core import class_names
from deftool.define.annotations import resolve
from deftool.define.defaults import shown_default
from deftool.schema import Misfit, foreign_parameters, repair

Rewrite = Callable[[Any], Any]
_CONSTRAINTS = ("gt", "ge", "lt", "le", "multiple_of", "min_length", "max_length", "description")


class _Field(NamedTuple):
    key: str  # in JSON
    name: str  # for the constructor; empty if it takes none
    annotation: Any
    required: bool
    default: Any = None


def record_twin(cls: type, rewrite: Rewrite) -> Any:
    """An annotation that stands for the class, or None if it is none of these."""
    names = class_names(cls)
    if "pydantic.v1.BaseModel" in names:
        return _version_one(cls)
    if any(name.startswith("pydantic.v1.Constrained") for name in names):
        return Annotated[next(base for base in (int, float, str) if issubclass(cls, base)), as_field(cls)]
    if "msgspec.Struct" in names:
        return _twin(cls, _struct_fields(cls), rewrite)
    if hasattr(cls, "__attrs_attrs__"):
        return _twin(cls, _attrs_fields(cls), rewrite)
    return _checked_model(cls, rewrite) if "sqlmodel" in sys.modules and _has_table(cls, set()) else None


def as_field(note: Any, **more: Any) -> Any:
    """pydantic 2's `Field` for pydantic 1's, for one of its constrained types, or for msgspec's `Meta`."""
    given: dict[str, Any] = {key: getattr(note, key, None) for key in _CONSTRAINTS}
    given["pattern"] = getattr(note, "pattern", None) or getattr(note, "regex", None)
    for theirs, ours in (("min_items", "min_length"), ("max_items", "max_length")):
        given[ours] = getattr(note, theirs, None) or given[ours]
    given |= more
    return Field(**{key: value for key, value in given.items() if value is not None or key == "default"})


def from_version_one(info: Any) -> Any:
    if info.default_factory:
        return as_field(info, alias=info.alias, default_factory=info.default_factory)
    is_required = info.default is ... or type(info.default).__name__ == "UndefinedType"
    return as_field(info, alias=info.alias, **{} if is_required else {"default": info.default})


def _attrs_fields(cls: Any) -> list[_Field]:
    nothing = sys.modules["attr"].NOTHING
    return [
        _Field(each.alias, each.alias, resolve(each.type or Any, cls), each.default is nothing, each.default)
        for each in cls.__attrs_attrs__
        if each.init
    ]


def _struct_fields(cls: Any) -> list[_Field]:
    config, fields = cls.__struct_config__, sys.modules["msgspec"].structs.fields(cls)
    tag = [_Field(config.tag_field, "", cast(Any, Literal)[config.tag], True)] if config.tag_field else []
    return tag + [_Field(each.encode_name, each.name, each.type, each.required, each.default) for each in fields]


def _twin(cls: type, fields: list[_Field], rewrite: Rewrite) -> Any:
    def annotation(field: _Field) -> Any:
        plain = type(field.default) in (str, int, float, bool)
        shown = shown_default(field.key, field.default, "") if plain else None
        kind = rewrite(field.annotation)
        kind = kind if shown is None else Annotated[kind, Field(json_schema_extra={"default": shown})]
        return kind if field.required else NotRequired[kind]

    def build(values: dict[str, Any]) -> Any:
        try:
            return cls(**{field.name: values[field.key] for field in fields if field.name and field.key in values})
        except TypeError as error:  # from one of its validators
            raise ValueError(error.args[0]) from None

    twin = cast(Any, TypedDict)(cls.__name__, {field.key: annotation(field) for field in fields})
    twin.__doc__ = cls.__doc__
    return Annotated[twin, AfterValidator(build)]


def _version_one(cls: Any) -> Any:
    schema = foreign_parameters(cls.schema())
    if "$defs" in schema:
        raise TypeError("a recursive pydantic 1 model cannot be described. Move it to pydantic 2")

    def build(value: Any) -> Any:
        try:  # pydantic 1 would take `true` for a number, and pass over a wrong name
            return cls.parse_obj(repair(value, schema))
        except Misfit:
            raise ValueError("it does not fit its type") from None
        except ValueError as error:
            raise ValueError(" ".join(str(error).split("\n")[1:])) from None

    return Annotated[Any, AfterValidator(build), WithJsonSchema(schema)]


def _checked_model(cls: Any, rewrite: Rewrite) -> Any:
    """A table checks nothing when it is built, wherever in a model it stands."""
    fields: dict[str, Any] = {name: (rewrite(field.annotation), field) for name, field in cls.model_fields.items()}
    if cls.model_config.get("table"):
        twin = pydantic.create_model(cls.__name__, __doc__=cls.__doc__, **fields)
        return Annotated[twin, AfterValidator(partial(_build_table, cls))]
    changed = {name: pair for name, pair in fields.items() if _has_table(pair[1].annotation, set())}
    return pydantic.create_model(cls.__name__, __base__=cls, __doc__=cls.__doc__, **changed)


def _has_table(annotation: Any, seen: set[Any]) -> bool:
    if not (isinstance(annotation, type) and hasattr(annotation, "model_fields")):
        return any(_has_table(part, seen) for part in getattr(annotation, "__args__", ()))
    model: Any = annotation
    inner = () if model in seen else model.model_fields.values()
    return bool(model.model_config.get("table")) or any(_has_table(each.annotation, seen | {model}) for each in inner)


def _build_table(cls: Any, twin: Any) -> Any:
    fields = cls.model_fields
    return cls.model_validate({fields[name].alias or name: getattr(twin, name) for name in twin.model_fields_set})
