"""From what an author wrote to a real type: strings, forward references, and types given in a docstring."""

import collections.abc
import datetime
import decimal
import enum
import functools
import inspect
import pathlib
import re
import sys
import typing
from collections.abc import Iterator
from types import CodeType, FrameType, SimpleNamespace
from typing import Annotated, Any, ForwardRef, Literal, NotRequired, Required, cast, get_args, get_origin

from typing_extensions import ReadOnly, TypeAliasType

_DOCSTRING_TYPES: dict[str, Any] = {
    **{name: getattr(typing, name) for name in ("Any", "Optional", "Union", "Literal", "Sequence", "Mapping")},
    **dict.fromkeys(("string", "String", "text", "Str"), str),
    **dict.fromkeys(("integer", "Integer", "Int"), int),
    **dict.fromkeys(("number", "Number", "Float"), float),
    **dict.fromkeys(("boolean", "Boolean", "Bool"), bool),
    **dict.fromkeys(("array", "List"), list),
    **dict.fromkeys(("dictionary", "Dict"), dict),
    **{kind.__name__: kind for kind in (datetime.date, datetime.datetime, decimal.Decimal, pathlib.Path)},
    "Tuple": tuple,
    "Set": set,
}
_INFERRED = (str, int, float, list, dict, tuple, set, enum.Enum, datetime.date, decimal.Decimal, pathlib.PurePath)


def resolve(annotation: Any, owner: Any) -> Any:
    """Evaluate the quoted parts of an annotation on `owner`, a function or class. Raises what the evaluation raises."""
    if type(annotation) is type or not _is_quoted(annotation):
        return annotation
    module = getattr(owner, "__globals__", None) or getattr(sys.modules.get(owner.__module__), "__dict__", {})
    extra = {parameter.__name__: parameter for parameter in getattr(owner, "__type_params__", ())}
    while True:
        try:
            value = eval(_compile(annotation), module, extra) if isinstance(annotation, str) else annotation
            return _unquote(value, module, extra) if _is_quoted(value) else value
        except NameError as error:
            name = error.name or ""
            scope = next((scope for scope in _other_scopes(name, owner, module) if name in scope), None)
            if scope is None or name in extra:
                raise
            extra[name] = scope[name]


def _unquote(annotation: Any, module: dict[str, Any], extra: dict[str, Any]) -> Any:
    holder = SimpleNamespace(__annotations__={"it": annotation})
    value = typing.get_type_hints(holder, module, extra, include_extras=True)["it"]
    # A name that is still quoted is an alias that mentions itself, which pydantic takes only as a named alias.
    names = re.findall(r"ForwardRef\('(\w+)'", repr(value)) if _is_quoted(value) else []
    if aliases := {name: cast(Any, TypeAliasType)(name, module[name]) for name in names if name in module}:
        return typing.get_type_hints(holder, module, extra | aliases, include_extras=True)["it"]
    return value


def expand_alias(annotation: Any) -> Any:
    """What a `type` statement's name stands for. A recursive alias stays, as it can only be described by its name."""
    alias = getattr(annotation, "__origin__", annotation)
    is_alias = type(alias).__name__ == "TypeAliasType" and not hasattr(annotation, "__metadata__")
    if not is_alias or _mentions(alias.__value__, alias, set()):
        return annotation
    value = alias.__value__
    if alias is not annotation and (used := getattr(value, "__parameters__", ())):
        given = dict(zip(alias.__type_params__, annotation.__args__, strict=False))
        value = value[tuple(given.get(each, each) for each in used)]
    return annotation if isinstance(value, typing.TypeVar) else expand_alias(value)


def _mentions(annotation: Any, alias: Any, seen: set[int]) -> bool:
    """A name in quotes may be the alias too."""
    inner = getattr(annotation, "__origin__", annotation)
    if inner is alias or isinstance(annotation, str | ForwardRef):
        return True
    parts = [] if inner is Literal else list(getattr(annotation, "__args__", ()))
    if type(inner).__name__ == "TypeAliasType" and id(inner) not in seen:
        seen.add(id(inner))
        parts.append(inner.__value__)
    return any(_mentions(part, alias, seen) for part in parts)


def described_by(note: Any) -> str | None:
    """The description that a piece of `Annotated` metadata gives, if it is a string or a `Doc`."""
    return note if isinstance(note, str) else getattr(note, "documentation", None)


def typed_dict_fields(cls: Any) -> Iterator[tuple[str, Any, bool]]:
    """Each key's name, its annotation, and whether it is required."""
    for name, written in cls.__annotations__.items():
        home = sys.modules.get(getattr(written, "__forward_module__", None) or cls.__module__)
        inherited = home is not sys.modules.get(cls.__module__)
        annotation = resolve(written, type(name, (), {"__module__": home.__name__}) if home and inherited else cls)
        required, notes = name in cls.__required_keys__, []
        while (origin := get_origin(annotation)) in (Required, NotRequired, ReadOnly, Annotated):
            required = origin is Required or (required and origin is not NotRequired)
            annotation, *more = get_args(annotation)
            notes += more
        yield name, Annotated[(annotation, *notes)] if notes else annotation, required


def infer(default: Any, written: str | None, owner: Any) -> Any:
    """The type of a parameter with no annotation: the docstring's, or else the default's, or else Any."""
    if written and (found := _from_docstring(written, owner)):
        return found
    if isinstance(default, pathlib.PurePath):
        return pathlib.Path
    return type(default) if isinstance(default, _INFERRED) else Any


def _from_docstring(text: str, owner: Any) -> Any:
    text = re.sub(r",? ?\b(optional|required|defaults?\b.*)$", "", text[:200].strip("` ")).replace(" or ", " | ")
    text = re.sub(r"^(\w+) of (\w+?)s?$", r"\1[\2]", text)
    text = re.sub(r"^\{(.*)\}$", r"Literal[\1]", text)
    if not re.fullmatch(r"[\w\[\], |.'\"-]+", text):
        return None
    try:
        found = eval(text, _DOCSTRING_TYPES | getattr(owner, "__globals__", {}), dict(_DOCSTRING_TYPES))
    except Exception:  # prose, such as "a positive amount"
        return None
    return found if isinstance(found, type) or typing.get_origin(found) else None


@functools.lru_cache(maxsize=1024)
def _compile(text: str) -> CodeType:
    return compile(text.strip(), "<annotation>", "eval")


def _is_quoted(annotation: Any) -> bool:
    if isinstance(annotation, str | ForwardRef):
        return True
    if getattr(annotation, "__origin__", None) in (Literal, collections.abc.Callable):
        return False
    for part in getattr(annotation, "__args__", ()):  # noqa: SIM110 - this runs for every parameter
        if type(part) is not type and _is_quoted(part):
            return True
    return False


def _other_scopes(name: str, owner: Any, module: dict[str, Any]) -> Iterator[collections.abc.Mapping[str, Any]]:
    """Where a name may live besides the module: a class body, a running function, an `if TYPE_CHECKING` block."""
    outer: Any = SimpleNamespace(**module)
    for step in owner.__qualname__.split("."):
        outer = getattr(outer, step, None)
        if isinstance(outer, type):
            yield dict(inspect.getmembers_static(outer))
    frame: FrameType | None = sys._getframe()
    while frame := frame and frame.f_back:
        if frame.f_globals is module and owner.__qualname__.startswith(frame.f_code.co_qualname + ".<locals>"):
            yield frame.f_locals
    yield _import_for_type_checkers(name, module)


def _import_for_type_checkers(name: str, module: dict[str, Any]) -> dict[str, Any]:
    import ast
    import linecache

    scope = {"__name__": module.get("__name__"), "__package__": module.get("__package__")}
    for block in ast.parse("".join(linecache.getlines(module.get("__file__") or "", module))).body:
        if isinstance(block, ast.If) and "TYPE_CHECKING" in ast.unparse(block.test):
            for statement in block.body:
                if re.search(rf"\b{name}\b", source := ast.unparse(statement)):
                    exec(source, module | scope, scope)
    return scope
