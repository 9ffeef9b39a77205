"""Taking any callable apart into a name, a docstring and the parameters that a model may set."""

import functools
import inspect
import re
import sys
from dataclasses import dataclass
from types import FunctionType, SimpleNamespace
from typing import Any, get_args

from typing_extensions import is_typeddict

from deftool.core import class_names
from deftool.define.annotations import resolve, typed_dict_fields
from deftool.define.docstrings import Docstring, read_docstring
from deftool.define.marks import Mark, docstring_of, mark_of, overlay
from deftool.define.parameters import EMPTY, UNSTATED, BadParameter, Parameter, read_parameter

_STARRED = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_KEYWORD_ONLY = inspect.Parameter.KEYWORD_ONLY
_UNMARKED = Mark()
_NOTHING_BOUND: frozenset[str] = frozenset()
_SIGNATURE_OPTIONS: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    import annotationlib

    _SIGNATURE_OPTIONS["annotation_format"] = annotationlib.Format.FORWARDREF


@dataclass(frozen=True, kw_only=True, slots=True)
class Signature:
    function: Any
    is_async: bool
    name: str
    mark: Mark
    docstring: Docstring
    parameters: list[Parameter]
    declared: dict[str, inspect.Parameter]  # every name in the signature, shown or not
    bound: frozenset[str]
    returns: Any
    owner: Any  # the function or class in whose scope the annotations were written
    faults: list[tuple[str, str]]  # a code and a message


def read_signature(target: Any) -> Signature:
    """Raises ValueError or TypeError if Python cannot tell the signature."""
    inner, mark, bound = target, mark_of(target), _NOTHING_BOUND
    while isinstance(inner, functools.partial):
        bound = bound.union(inner.keywords)
        inner = inner.func
        mark = overlay(mark, mark_of(inner))
    if type(inner) is FunctionType or inspect.isroutine(inner) or hasattr(inner, "__wrapped__"):
        name, text, owner = inner.__name__, docstring_of(inner), inner
    else:
        name, text, owner = _class_or_object(inner)
        mark = overlay(mark, mark_of(owner))
    if target is not inner:  # a partial may have been given a name and docstring of its own
        name, text = getattr(target, "__name__", name), vars(target).get("__doc__") or text
    is_async = bool(getattr(getattr(owner, "__code__", None), "co_flags", 0) & _ASYNC)
    if type(target) is functools.partial and not (target.args or target.keywords):  # it only carries a mark
        target = target.func
    owner = inspect.unwrap(owner) if hasattr(owner, "__wrapped__") else owner
    declared, returns = _declared(target, owner)
    docstring = read_docstring(text, declared)
    parameters, faults = [], []
    for written in declared.values():
        try:
            if written.name not in bound and (parameter := read_parameter(written, owner, docstring)):
                parameters.append(parameter)
        except BadParameter as fault:
            faults.append((fault.args[0], f"parameter {written.name!r} {fault.args[1]}"))
    mark = mark or _UNMARKED
    return Signature(
        function=target,
        is_async=is_async,
        name=mark.name or name,
        mark=mark,
        docstring=docstring,
        parameters=parameters,
        declared=declared,
        bound=bound,
        returns=returns,
        owner=owner,
        faults=faults,
    )


def is_model(target: Any) -> bool:
    return isinstance(target, type) and hasattr(target, "model_fields") and hasattr(target, "model_validate")


def _class_or_object(target: Any) -> tuple[str, str, Any]:
    """The name, the docstrings of the class and of the method that runs, and whichever of the two has the signature."""
    cls = target if isinstance(target, type) else type(target)
    name, method = getattr(target, "__name__", cls.__name__), cls.__init__ if cls is target else target.__call__
    if not inspect.isfunction(getattr(method, "__func__", method)) or method.__module__.startswith("pydantic"):
        return name, docstring_of(cls), cls
    return name, f"{docstring_of(cls)}\n\n{method.__doc__ or ''}", method


def _declared(target: Any, owner: Any) -> tuple[dict[str, inspect.Parameter], Any]:
    if type(target) is FunctionType and not _SIGNATURE_OPTIONS and vars(target).keys() <= {"__deftool__"}:
        code, hints = target.__code__, target.__annotations__
        if not (code.co_posonlyargcount or code.co_kwonlyargcount or code.co_flags & _STARRED):
            # The usual function, for which inspect.signature would be a sixth of the work.
            names, defaults = code.co_varnames[: code.co_argcount], target.__defaults__ or ()
            pairs = zip(names, (EMPTY,) * (len(names) - len(defaults)) + defaults, strict=True)
            declared = {name: _keyword(name, hints.get(name, EMPTY), default) for name, default in pairs}
            return declared, hints.get("return", EMPTY)
    if is_model(target):
        fields = target.model_fields.items()
        return {name: _keyword(name, field.annotation, field) for name, field in fields}, target
    if isinstance(target, type) and "pydantic.v1.BaseModel" in class_names(target):
        fields = vars(target)["__fields__"].values()
        return {field.alias: _keyword(field.alias, field.annotation, field.field_info) for field in fields}, target
    if isinstance(target, type) and is_typeddict(target):
        return _keys(target), target
    signature = inspect.signature(target, **_SIGNATURE_OPTIONS)
    declared = signature.parameters.copy()
    last = next(reversed(declared.values()), None)
    if last and last.kind is inspect.Parameter.VAR_KEYWORD and re.match(r"\*|[\w.]*Unpack\[", str(last.annotation)):
        del declared[last.name]
        declared |= _keys(get_args(resolve(last.annotation, owner))[0])
    return declared, target if isinstance(target, type) else signature.return_annotation


def _keys(typed_dict: Any) -> dict[str, inspect.Parameter]:
    fields = typed_dict_fields(typed_dict)
    return {name: _keyword(name, annotation, EMPTY if required else UNSTATED) for name, annotation, required in fields}


def _keyword(name: str, annotation: Any, default: Any) -> Any:
    """Stands in for an `inspect.Parameter`, which refuses names such as "from"."""
    return SimpleNamespace(name=name, annotation=annotation, default=default, kind=_KEYWORD_ONLY)
