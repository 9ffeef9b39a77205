"""A Python callable as a tool that runs in this process."""

import inspect
from collections.abc import Callable
from types import AsyncGeneratorType, CoroutineType
from typing import Any

from pydantic_core import SchemaValidator, core_schema, to_json

from deftool.calls.arguments import ArgumentValidator, read_arguments
from deftool.calls.binding import invoker
from deftool.calls.results import encode
from deftool.core import (
    TOOL_NAME,
    Arguments,
    Context,
    DefinitionError,
    Limits,
    Problem,
    Result,
    Schema,
    Tool,
    describe,
    explain,
    too_large,
)
from deftool.define import (
    EMPTY,
    JsonType,
    Signature,
    is_model,
    json_type,
    locate,
    parameters_schema,
    read_signature,
    resolve,
)

_PLAIN_RESULTS = {str, dict, list, int, float, bool, type(None)}


class FunctionTool(Tool):
    """Defining one only writes its schema. The validator waits for the first call, which many tools never get."""

    __slots__ = (
        *("confirm", "description", "hints", "line", "name", "parameters", "path"),
        *("_invoke", "_returns", "_types", "_validator", "function"),
    )

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.path, self.line = locate(function)
        try:
            signature = read_signature(function)
        except Exception as error:
            name = getattr(function, "__name__", type(function).__name__)
            fix = "Wrap it in a function with plain parameters."
            raise self._error(
                name, [("no-signature", f"its signature cannot be read ({describe(error)}). {fix}")]
            ) from None
        if faults := signature.faults + _name_faults(signature):
            raise self._error(signature.name, faults)
        self.name = signature.name
        self.description = signature.mark.description or signature.docstring.description
        self.parameters = parameters_schema(signature.parameters)
        self.confirm = signature.mark.confirm or signature.docstring.confirm
        self.hints = signature.mark.hints
        self._types = tuple([parameter.type for parameter in signature.parameters if parameter.type])
        self._returns = signature.returns, signature.owner, signature.docstring.returns
        self._validator: ArgumentValidator | None = None
        self._invoke = invoker(function, signature)

    def _error(self, name: str, faults: list[tuple[str, str]]) -> DefinitionError:
        path, line = self.path, self.line
        return DefinitionError(
            Problem(path=path, line=line, code=code, message=f"{name}: {text}") for code, text in faults
        )

    @property
    def output_schema(self) -> Schema | None:
        annotation, owner, description = self._returns
        try:
            annotation = resolve(annotation, owner)
            if annotation in (EMPTY, None, type(None)):
                return None
            schema = json_type(annotation, output=True).schema
        except Exception:  # the value itself is checked when there is one
            return None
        if not schema or b'"format":"binary"' in to_json(schema):  # bytes and images do not travel as JSON
            return None
        return schema | {"description": description} if description else schema

    def check(self, arguments: Arguments, limits: Limits) -> dict[str, Any] | Result:
        try:
            (self._validator or self._prepare())(arguments, limits)
            return read_arguments(arguments, self.parameters, limits)
        except (Exception, SystemExit) as error:
            return explain(self.name, error, [])

    def run(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        try:
            value = self._start(arguments, context, limits)
            if type(value) not in _PLAIN_RESULTS and _is_pending(value):
                from deftool.threads import wait

                return wait(self._finish(value, context, limits))
            return encode(value, context.actions, limits)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return explain(self.name, error, context.actions)

    async def arun(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        from deftool.threads import in_thread

        def start() -> Any:
            try:
                value = self._start(arguments, context, limits)
                return value if _is_pending(value) else encode(value, context.actions, limits)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                return explain(self.name, error, context.actions)

        begun = start() if inspect.iscoroutinefunction(self.function) else await in_thread(start)
        return begun if isinstance(begun, Result) else await self._finish(begun, context, limits)

    def _start(self, arguments: Arguments, context: Context, limits: Limits) -> Any:
        values = (self._validator or self._prepare())(arguments, limits)
        return self._invoke(values, context) if self._invoke else self.function(**values)

    async def _finish(self, value: Any, context: Context, limits: Limits) -> Result:
        import asyncio

        try:
            while inspect.isawaitable(value):
                value = await value
            if isinstance(value, AsyncGeneratorType):
                value = await _drain(value, limits)
            return encode(value, context.actions, limits)
        except BaseException as error:
            task = asyncio.current_task()
            cancelled = isinstance(error, asyncio.CancelledError) and task and task.cancelling()
            if cancelled or isinstance(error, KeyboardInterrupt | GeneratorExit):
                raise
            return explain(self.name, error, context.actions)

    def _prepare(self) -> ArgumentValidator:
        function: Any = self.function
        model = is_model(function)
        validator = function.__pydantic_validator__ if model else _compose(self.parameters, self._types)
        self._validator = ArgumentValidator(self.parameters, validator, rejects_nan=not model)
        return self._validator


def _name_faults(signature: Signature) -> list[tuple[str, str]]:
    faults = []
    if not TOOL_NAME.fullmatch(signature.name):
        rule = "providers take only 1 to 64 ASCII letters, digits, _ and -, starting with a letter or _"
        faults.append(("bad-name", f'{rule}. Rename it, or give it a name with tool(function, name="...").'))
    names = [parameter.wire_name for parameter in signature.parameters if parameter.wire_name]
    if len(set(names)) < len(names):
        faults.append(("bad-name", f"two parameters are called {max(names, key=names.count)!r}. Change the alias."))
    return faults


def _compose(parameters: Schema, types: tuple[JsonType, ...]) -> SchemaValidator:
    """One validator from the parameters' cached schemas, with no model class to build."""
    fields, definitions = {}, dict[str, Any]()
    for name, type_ in zip(parameters["properties"], types, strict=True):
        schema: Any = type_.core
        if schema["type"] == "definitions":
            definitions |= {each["ref"]: each for each in schema["definitions"]}
            schema = schema["schema"]
        fields[name] = core_schema.typed_dict_field(schema, required=name in parameters["required"])
    config = core_schema.CoreConfig(allow_inf_nan=False)
    root = core_schema.typed_dict_schema(fields, extra_behavior="forbid", config=config)
    return SchemaValidator(core_schema.definitions_schema(root, list(definitions.values())), config)


def _is_pending(value: Any) -> bool:
    return isinstance(value, CoroutineType | AsyncGeneratorType) or hasattr(type(value), "__await__")


async def _drain(generator: Any, limits: Limits) -> list[Any]:
    items, size = [], 0
    async for item in generator:
        items.append(item)
        size += len(item if isinstance(item, str | bytes) else encode(item, [], limits).text) + 1
        if size > limits.result_bytes:
            raise too_large(limits)
    return items
