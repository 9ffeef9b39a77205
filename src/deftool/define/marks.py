"""Which functions are tools: the `@tool` decorator, and finding what is marked."""

import copy
import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypedDict, TypeVar, Unpack, overload

from deftool.core import HINTS, nearest
from deftool.define.docstrings import has_main_mark

F = TypeVar("F", bound=Callable[..., Any])
HOW_TO_MARK = "Put @tool above a function, or add the line `Main Function: Yes` to its docstring."
_COPIES = "__deftool_copies__"
_LIBRARY_BASES = ("builtins", "typing", "abc", "enum", "pydantic", "typing_extensions")


@dataclass(frozen=True, kw_only=True, slots=True)
class Mark:
    name: str | None = None
    description: str | None = None
    confirm: bool = False
    timeout: float | None = None
    serial: bool | None = None
    hints: Mapping[str, bool] = field(default_factory=dict)
    module: str = ""  # where @tool was written


class Options(TypedDict, total=False):
    name: str | None
    description: str | None
    confirm: bool  # ask for approval before each call
    timeout: float | None  # seconds that a call may run
    serial: bool | None  # never overlap another serial call of the same file
    # What the tool does, for MCP clients and the assistant.
    read_only: bool | None
    destructive: bool | None
    idempotent: bool | None
    open_world: bool | None


@overload
def tool(function: F, /, **options: Unpack[Options]) -> F: ...
@overload
def tool(**options: Unpack[Options]) -> Callable[[F], F]: ...
def tool(function: Any = None, /, **options: Any) -> Any:
    """Mark a function as a tool, and return that same function.

    `tool(function, name=...)` gives a renamed copy instead, so that the function keeps its name elsewhere.
    """
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"@tool has no option {min(unknown)!r}; {nearest(min(unknown), Options.__annotations__)}")
    options = {key: value for key, value in options.items() if value is not None}
    if "timeout" in options and not (type(options["timeout"]) in (int, float) and options["timeout"] > 0):
        raise ValueError(f"A timeout is a number of seconds above 0, not {options['timeout']!r}.")
    hints = {hint: options.pop(hint) for hint in HINTS if hint in options}
    caller = sys._getframe(1)
    scope, at_top_level = caller.f_globals, caller.f_code.co_name == "<module>"
    value = Mark(**options, hints=hints, module=scope.get("__name__", ""))

    def mark(target: Any) -> Any:
        inner: Any = target.__func__ if isinstance(target, staticmethod | classmethod) else target
        if not (callable(inner) or isinstance(getattr(inner, "name", None), str)):  # or another framework's tool
            raise TypeError(f"@tool takes a function, not {target!r}. To name a tool, write @tool(name=...).")
        earlier = mark_of(inner)
        renames = (value.name or value.description) if function is not None else value.name and earlier and earlier.name
        if not renames or inner is not target:
            with suppress(AttributeError, TypeError, ValueError):  # bound methods and built-ins take no attributes
                inner.__deftool__ = overlay(value, earlier)
                return target
        twin = _copy(inner)
        twin.__deftool__ = overlay(value, earlier)
        if at_top_level:  # it is one of the file's tools even if it is given no variable
            scope.setdefault(_COPIES, []).append(twin)
        return twin

    return mark if function is None else mark(function)


def _copy(target: Any) -> Any:
    if type(target) is not FunctionType:
        return functools.partial(target) if callable(target) and not hasattr(target, "name") else copy.copy(target)
    twin = FunctionType(target.__code__, target.__globals__, None, target.__defaults__, target.__closure__)
    twin.__kwdefaults__ = target.__kwdefaults__
    functools.update_wrapper(twin, target)
    return twin


def mark_of(target: Any) -> Mark | None:
    found = vars(target).get("__deftool__") if isinstance(target, type) else getattr(target, "__deftool__", None)
    return found if isinstance(found, Mark) else None


def overlay(outer: Mark | None, inner: Mark | None) -> Mark | None:
    """A wrapper may rename a tool, but it never drops the need for approval."""
    if not (outer and inner):
        return outer or inner
    return Mark(
        name=outer.name or inner.name,
        description=outer.description or inner.description,
        confirm=outer.confirm or inner.confirm,
        timeout=outer.timeout or inner.timeout,
        serial=inner.serial if outer.serial is None else outer.serial,
        hints={**inner.hints, **outer.hints},
        module=outer.module,
    )


def docstring_of(target: Any) -> str:
    """The author's own docstring, inherited if need be, and never a library's boilerplate."""
    if not isinstance(target, type):
        text = target.__doc__ or inspect.getdoc(target)
        return text if isinstance(text, str) else ""
    for base in _own_classes(target):
        if base.__doc__ and not base.__doc__.startswith(f"{base.__name__}("):  # dataclasses write that one
            return base.__doc__
    return ""


def is_marked(target: Any) -> bool:
    return bool(mark_of(target)) or has_main_mark(docstring_of(target))


def module_tools(module: ModuleType, *, all: bool = False) -> list[Any]:
    """What a module defines and marks, in source order. With `all`, an unmarked module gives its public functions."""
    marked, public = [], []
    members = [*vars(module).items(), *(("", twin) for twin in vars(module).get(_COPIES, ()))]
    for name, value in {id(value): (name, value) for name, value in reversed(members)}.values():
        wraps = inspect.getattr_static(value, "__wrapped__", None) is not None
        if inspect.isfunction(value) or isinstance(value, type) or wraps:
            if value.__module__ == module.__name__:
                marked += [value] if is_marked(value) else []
                public += [value] if not (name.startswith("_") or isinstance(value, type)) else []
                continue
        elif type(value).__module__ == module.__name__:
            marked += [method for method in methods(value) if is_marked(method)]
        mark = inspect.getattr_static(value, "__deftool__", None)
        if isinstance(mark, Mark) and mark.module == module.__name__:
            marked.append(value)
    return sorted(marked or (public if all else []), key=lambda target: locate(target)[1])


def object_tools(instance: Any) -> list[Any]:
    """An object's marked methods. With none marked, the object itself if it is callable, or else its public methods."""
    found = methods(instance)
    if marked := [method for method in found if method.__name__ != "__call__" and is_marked(method)]:
        return marked
    return [instance] if callable(instance) else [method for method in found if not method.__name__.startswith("_")]


def methods(instance: Any) -> list[Any]:
    members = {name: member for base in reversed(_own_classes(type(instance))) for name, member in vars(base).items()}
    names = (name for name, member in members.items() if inspect.isfunction(inspect.unwrap(member)))
    return [getattr(instance, name) for name in names]


def locate(target: Any) -> tuple[str, int]:
    """The file and line where a callable is defined."""
    while isinstance(target, functools.partial | MethodType) or hasattr(target, "__wrapped__"):
        target = getattr(target, "func", None) or getattr(target, "__func__", None) or target.__wrapped__
    if code := getattr(target, "__code__", None):
        return code.co_filename, code.co_firstlineno
    cls = target if isinstance(target, type) else type(target)
    path = getattr(sys.modules.get(cls.__module__), "__file__", None) or f"<{cls.__module__}>"
    if line := getattr(cls, "__firstlineno__", None):
        return path, line
    import linecache

    starts = (f"class {cls.__name__}(", f"class {cls.__name__}:")
    lines = (number for number, text in enumerate(linecache.getlines(path), 1) if text.lstrip().startswith(starts))
    return path, next(lines, 1)


def _own_classes(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if base.__module__.partition(".")[0] not in _LIBRARY_BASES]
