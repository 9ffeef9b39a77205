"""One parameter of a signature: whether the model sees it, and under what name, type and description."""

import inspect
import sys
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_origin

from deftool.core import Schema, class_names
from deftool.define.annotations import described_by, expand_alias, infer, resolve
from deftool.define.defaults import shown_default
from deftool.define.docstrings import Docstring
from deftool.define.hidden import NeedsServer, Supply, supply_for
from deftool.define.types import ANNOTATED, JsonType, NoJsonForm, json_type
from deftool.schema import hoist

EMPTY: Any = inspect.Parameter.empty
UNSTATED = object()  # the default of an optional parameter that has no value to show
_UNIONS = (Union, UnionType)
_FIELD_EXTRAS = ("discriminator", "examples", "json_schema_extra")


class Parameter(NamedTuple):
    """One parameter of a function. A tuple, because a frozen dataclass takes five times as long to make."""

    name: str
    kind: Any
    default: Any = EMPTY
    wire_name: str = ""  # what the model calls it; empty if the model does not see it
    type: JsonType | None = None
    description: str = ""
    required: bool = False
    field: Any = None  # the Field that holds the default, where Python itself would not supply it
    supply: Supply | None = None  # gives its value, if the model does not


class BadParameter(Exception):
    """Its arguments are a code, and what is wrong with the parameter."""


def read_parameter(declared: inspect.Parameter, owner: Any, docstring: Docstring) -> Parameter | None:
    """None for a bare `*args` or `**kwargs`."""
    name, kind, default = declared.name, declared.kind, declared.default
    variadic = kind is inspect.Parameter.VAR_POSITIONAL or kind is inspect.Parameter.VAR_KEYWORD
    annotation, notes = _split_notes(_annotation(declared, owner, docstring, variadic))
    try:
        if supply := supply_for(name, annotation, notes, default, owner):
            return Parameter(name, kind, default, supply=supply)
    except NeedsServer as error:
        fix = "Give deftool the server that the function is registered on, or use deftool.Context."
        raise BadParameter("unsupported", f"is a {error}, which only its own framework can fill. {fix}") from None
    if variadic:
        if annotation in (Any, object) or type(annotation).__name__.startswith("ParamSpec"):
            return None
        item = Annotated[(annotation, *notes)] if notes else annotation
        annotation, notes = list[item] if kind is inspect.Parameter.VAR_POSITIONAL else dict[str, item], ()  # type: ignore[valid-type]
    if "pydantic.v1" in sys.modules:
        default, notes = _as_version_two(default), tuple(map(_as_version_two, notes))
    if default is not EMPTY and _is_field(default):
        notes, default = (*notes, default), EMPTY
    elif default is ...:  # pydantic's and FastAPI's way to write "required"
        default = EMPTY
    wire_name, description, field = name, "", None
    constraints: list[Any] = []
    for note in notes:
        if not _is_field(note):
            description = described_by(note) or description
            constraints += [] if described_by(note) else [note]
            continue
        description = note.description or description
        alias = getattr(note.validation_alias, "choices", [note.validation_alias])[0]
        wire_name = alias if isinstance(alias, str) else note.alias or wire_name
        constraints += note.metadata
        if rest := {key: getattr(note, key) for key in _FIELD_EXTRAS if getattr(note, key)}:
            constraints.append(sys.modules["pydantic.fields"].Field(**rest))
        if default is EMPTY and not note.is_required():
            field, default = note, UNSTATED if note.default_factory else note.default
    try:
        type_ = json_type(annotation, tuple(constraints))
    except NoJsonForm as error:
        fix = "Use a type made of text, numbers, lists, dicts or dataclasses, or bind it with functools.partial."
        raise BadParameter("no-json-form", f"has no JSON form: {error}. {fix}") from None
    description = description or docstring.parameters.get(name) or docstring.parameters.get(wire_name, "")
    required = (default is EMPTY and not variadic) or name in (docstring.required or ())
    return Parameter(name, kind, default, wire_name, type_, description, required, field)


def _is_field(value: Any) -> bool:
    fields = sys.modules.get("pydantic.fields")  # whoever wrote Field(...) has loaded it
    return isinstance(value, getattr(fields, "FieldInfo", ()))


def _as_version_two(value: Any) -> Any:
    if "pydantic.v1.FieldInfo" not in class_names(type(value)):
        return value
    from deftool.define.records import from_version_one

    return from_version_one(value)


def _annotation(declared: inspect.Parameter, owner: Any, docstring: Docstring, variadic: bool) -> Any:
    if type(written := declared.annotation) is type and written is not EMPTY:
        return written
    if written is EMPTY:
        home = owner.__qualname__.rpartition(".")[0]
        if declared.name == "self" and home and not home.endswith("<locals>"):
            raise BadParameter("unbound-method", "has no object behind it. Pass an instance, or a method of one.")
        default = field.default if _is_field(field := _as_version_two(declared.default)) else declared.default
        return Any if variadic else infer(default, docstring.types.get(declared.name), owner)
    try:
        annotation = resolve(written, owner)
    except Exception as error:  # an annotation is the author's code, and may raise anything
        fix = "Import or define that name at the top level of the file."
        raise BadParameter("unknown-type", f"has an annotation that cannot be evaluated: {error}. {fix}") from None
    return annotation.type if type(annotation).__name__ == "InitVar" else annotation


def _split_notes(annotation: Any) -> tuple[Any, tuple[Any, ...]]:
    """Take the metadata off `Annotated[T, ...]`, and the description and `Field` off `Annotated[T, ...] | None`."""
    if type(annotation) is type:
        return annotation, ()
    parts: Any = getattr(annotation := expand_alias(annotation), "__args__", ())
    if type(annotation) is ANNOTATED:
        inner, notes = _split_notes(parts[0]) if expand_alias(parts[0]) is not parts[0] else (parts[0], ())
        return inner, (*notes, *annotation.__metadata__)
    is_optional = len(parts) == 2 and parts[1] is NoneType and get_origin(annotation) in _UNIONS
    if is_optional and (type(parts[0]) is ANNOTATED or expand_alias(parts[0]) is not parts[0]):
        inner, notes = _split_notes(parts[0])
        validators = any(hasattr(note, "__get_pydantic_core_schema__") for note in notes)  # they must not see None
        return (annotation, ()) if validators else (inner | None, notes)
    return annotation, ()


def parameters_schema(parameters: list[Parameter]) -> Schema:
    properties, required = {}, []
    definitions: dict[str, Schema] = {}
    for parameter in parameters:
        if parameter.type:
            schema = parameter.type.schema
            schema = hoist(schema, definitions) if "$defs" in schema else schema.copy()
            if parameter.description:
                schema["description"] = parameter.description
            if parameter.required:
                required.append(parameter.wire_name)
            elif parameter.default is not None and parameter.default is not EMPTY:
                default = shown_default(parameter.name, parameter.default, parameter.description)
                if default is not None:
                    schema["default"] = default
            properties[parameter.wire_name] = schema
    root = {"type": "object", "properties": properties, "required": required}
    return root | {"$defs": definitions} if definitions else root
