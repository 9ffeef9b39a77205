"""What the tools of every other framework have in common."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from deftool.calls import LocalTool, read_arguments, refusal_for
from deftool.core import (
    TOOL_NAME,
    Arguments,
    Context,
    InvalidArguments,
    Limits,
    Problem,
    Result,
    Schema,
    ToolError,
    class_names,
    describe,
    explain,
    failure,
)
from deftool.define import locate, mark_of
from deftool.schema import ParameterNames, foreign_parameters, foreign_result, portable

# The frameworks' ways to fail with words that are meant for the model.
_WORDED = {
    "langchain_core.ToolException",
    "pydantic_ai.ModelRetry",
    "pydantic_ai.ToolFailed",
    "fastmcp.ToolError",
    "mcp.ToolError",
}
# The frameworks' ways to hand a tool the application's data, whose type is their first argument.
_RUN_CONTEXTS = {"pydantic_ai.RunContext", "agents.RunContextWrapper", "langgraph.ToolRuntime"}


class Denied(ToolError):
    """The framework's own guard has refused the call."""


class ImportedTool(LocalTool):
    """deftool repairs and bounds the arguments by the tool's schema, and `invoke` then hands them to its framework.

    `function` is the author's own code, which gives the tool its place.
    """

    __slots__ = ("_invoke", "_names", "_returns", "function")

    def __init__(
        self,
        function: Any,
        invoke: Callable[[dict[str, Any], Context], Any],
        *,
        name: str,
        description: str | None,
        schema: Schema,
        is_async: bool,
        confirm: bool = False,
        hints: Mapping[str, bool | None] | None = None,
        timeout: float | None = None,
        serial: bool = False,
        returns: Schema | None = None,
    ) -> None:
        undescribed = {key: value for key, value in schema.items() if key != "description"}  # it repeats the tool's
        self._names = ParameterNames(foreign_parameters(undescribed))
        self.function, self._invoke, self.parameters = function, invoke, self._names.schema
        self.name, self.description = portable(name, TOOL_NAME), (description or "").strip()
        self.is_async, self.confirm, self.timeout, self.serial = is_async, confirm, timeout, serial
        self.hints = {hint: value for hint, value in (hints or {}).items() if value is not None}
        self._returns = returns
        self.path, self.line = locate(function)

    @property
    def output_schema(self) -> Schema | None:
        return None

    @property
    def declared_result(self) -> Schema | None:
        return foreign_result(self._returns)

    def check(self, arguments: Arguments, limits: Limits) -> dict[str, Any] | Result:
        try:
            return read_arguments(arguments, self.parameters, limits, bounds=True)
        except InvalidArguments as error:
            return explain(self.name, error, [])

    def start(self, arguments: Arguments, context: Context, limits: Limits) -> Any:
        checked = read_arguments(arguments, self.parameters, limits, bounds=True)
        return self._invoke(self._names.restore(checked), context)

    def explain(self, error: BaseException, context: Context) -> Result:
        if isinstance(error, Denied):
            return failure("denied", f"{self.name} was not run: {error}", context.actions)
        is_worded = not _WORDED.isdisjoint(class_names(type(error)))
        return super().explain(ToolError(error) if is_worded else error, context)


def imported(
    original: Any, function: Any, invoke: Callable[[dict[str, Any], Context], Any], **facts: Any
) -> ImportedTool | Problem:
    """`original` is the framework's own object for the tool. The rest is as for ImportedTool."""
    try:
        tool = ImportedTool(function, invoke, **facts)
    except ValueError as error:
        return refuse(function, facts["name"], f"{error}.")
    apply_mark(tool, function)
    apply_mark(tool, original)
    return tool


def apply_mark(tool: LocalTool, source: Any) -> None:
    """Add the options of deftool's own @tool, if that was put on `source` as well."""
    if mark := mark_of(source):
        tool.name, tool.description = mark.name or tool.name, mark.description or tool.description
        tool.confirm, tool.hints = tool.confirm or mark.confirm, {**tool.hints, **mark.hints}
        tool.timeout, tool.serial = mark.timeout or tool.timeout, bool(mark.serial or tool.serial)


def refuse(function: Any, name: str, reason: str) -> Problem:
    path, line = locate(function)
    return Problem(path=path, line=line, code="unsupported", message=f"{name}: {reason}")


def unreadable(item: Any, error: Exception) -> Problem:
    reason = " ".join(describe(error).split())
    return refuse(item, getattr(item, "__name__", type(item).__name__), f"its tools cannot be read ({reason}).")


def invalid(error: Any, arguments: dict[str, Any]) -> InvalidArguments:
    """The model's mistake, from the ValidationError with which a framework has refused its arguments."""
    return refusal_for(error.errors(), arguments)


def mentions(function: Any, name: str) -> bool:
    """Whether a function's own code uses a global or an attribute of this name."""
    return name in getattr(getattr(inspect.unwrap(function), "__code__", None), "co_names", ())


def state_class(function: Any) -> type | None:
    """The `Deps` of a parameter such as `ctx: RunContext[Deps]`, unless a dict will do for it."""
    with suppress(Exception):  # annotations that cannot be evaluated are its framework's to refuse
        for annotation in get_type_hints(function).values():
            origin = get_origin(annotation)
            if isinstance(origin, type) and not _RUN_CONTEXTS.isdisjoint(class_names(origin)):
                kind = get_args(annotation)[0]
                is_class = isinstance(kind, type) and kind is not Any and not issubclass(kind, Mapping)
                return kind if is_class and not isinstance({}, kind) else None
    return None


def with_state_as(kind: type | None, context: Context) -> Context:
    """State reaches a worker as JSON data, and is made into the class that the tool expects."""
    if kind is None or type(context.state) is not dict:
        return context
    try:
        return context.with_state(_adapter(kind).validate_python(context.state))
    except Exception:  # its text would quote the state, which is not for the model to see
        raise ToolError(f"The application's state is not a valid {kind.__name__}.") from None


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


async def to_the_end(running: Awaitable[Any]) -> Any:
    """For a sync function that its framework runs in a thread. Cancelling cannot stop that, so it must not seem to."""
    import asyncio

    task = asyncio.ensure_future(running)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise
