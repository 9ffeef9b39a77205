"""What the tools of every other framework have in common."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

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
    explain,
    failure,
)
from deftool.define import locate
from deftool.schema import ParameterNames, foreign_parameters, foreign_result, portable

# The frameworks' ways to fail with words that are meant for the model.
_WORDED = {
    "langchain_core.ToolException",
    "pydantic_ai.ModelRetry",
    "pydantic_ai.ToolFailed",
    "fastmcp.ToolError",
    "mcp.ToolError",
}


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
        self._names = ParameterNames(
            foreign_parameters({key: value for key, value in schema.items() if key != "description"})
        )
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
        return self._invoke(
            self._names.restore(read_arguments(arguments, self.parameters, limits, bounds=True)), context
        )

    def explain(self, error: BaseException, context: Context) -> Result:
        if isinstance(error, Denied):
            return failure("denied", f"{self.name} was not run: {error}", context.actions)
        is_worded = not _WORDED.isdisjoint(class_names(type(error)))
        return super().explain(ToolError(error) if is_worded else error, context)


def imported(function: Any, invoke: Callable[[dict[str, Any], Context], Any], **facts: Any) -> ImportedTool | Problem:
    try:
        return ImportedTool(function, invoke, **facts)
    except ValueError as error:
        return refuse(function, facts["name"], f"{error}.")


def refuse(function: Any, name: str, reason: str) -> Problem:
    path, line = locate(function)
    return Problem(path=path, line=line, code="unsupported", message=f"{name}: {reason}")


def invalid(error: Any, arguments: dict[str, Any]) -> InvalidArguments:
    """The model's mistake, from the ValidationError with which a framework has refused its arguments."""
    return refusal_for(error.errors(), arguments)


async def to_the_end(running: Awaitable[Any]) -> Any:
    """For a sync function that its framework runs in a thread. Cancelling cannot stop that, so it must not seem to."""
    import asyncio

    task = asyncio.ensure_future(running)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise
