"""A Python callable as a tool that runs in this process."""

import sys
from collections.abc import Callable
from typing import Any

from pydantic_core import SchemaValidator, core_schema, to_json

from deftool.calls.arguments import ArgumentValidator, read_arguments
from deftool.calls.binding import invoker
from deftool.calls.local import LocalTool
from deftool.core import (
    TOOL_NAME,
    Arguments,
    Context,
    DefinitionError,
    Limits,
    Problem,
    Result,
    Schema,
    describe,
    explain,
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
    with_titles,
)
from deftool.schema import object_unions


class FunctionTool(LocalTool):
    """Defining one only writes its schema. The validator waits for the first call, which many tools never get."""

    __slots__ = ("_invoke", "_returns", "_types", "_validator", "function")

    def __init__(self, function: Callable[..., Any]) -> None:
        self.path, self.line = locate(function)
        try:
            signature = read_signature(function)
        except Exception as error:
            name = getattr(function, "__name__", type(function).__name__)
            fix = "Wrap it in a function with plain parameters."
            fault = "no-signature", f"its signature cannot be read ({describe(error)}). {fix}"
            raise self._error(name, [fault]) from None
        if faults := signature.faults + _name_faults(signature):
            raise self._error(signature.name, faults)
        self.function, self.name = signature.function, signature.name
        self.description = signature.mark.description or signature.docstring.description
        self.parameters = parameters_schema(signature.parameters)
        self.confirm = signature.mark.confirm or signature.docstring.confirm
        self.hints, self.timeout = signature.mark.hints, signature.mark.timeout
        # MILES runs one call at a time, so the functions written for it use their files with no lock.
        self.serial = signature.docstring.is_main if signature.mark.serial is None else signature.mark.serial
        self.is_async = signature.is_async
        self._types = tuple([parameter.type for parameter in signature.parameters if parameter.type])
        self._returns = signature.returns, signature.owner, signature.docstring.returns
        self._validator: ArgumentValidator | None = None
        self._invoke = invoker(signature)

    def _error(self, name: str, faults: list[tuple[str, str]]) -> DefinitionError:
        path, line = self.path, self.line
        return DefinitionError(
            Problem(path=path, line=line, code=code, message=f"{name}: {text}") for code, text in faults
        )

    @property
    def needs_context(self) -> bool:
        return self._invoke is not None

    @property
    def titled_parameters(self) -> Schema:
        schemas = [each.schema for each in self._types if len(each.schema) > 1 or "anyOf" in each.schema]
        if not any(map(object_unions, schemas)):
            return self.parameters
        parameters = read_signature(self.function).parameters
        return parameters_schema([each._replace(type=each.type and with_titles(each.type)) for each in parameters])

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

    def start(self, arguments: Arguments, context: Context, limits: Limits) -> Any:
        values = (self._validator or self._prepare())(arguments, limits)
        return self._invoke(values, context) if self._invoke else self.function(**values)

    def _prepare(self) -> ArgumentValidator:
        function: Any = self.function
        model = is_model(function)
        if not model:
            validator = _compose(self.parameters, self._types)
        elif "sqlmodel" in sys.modules:  # its tables need a twin to check them
            validator = SchemaValidator(json_type(function).core)
        else:
            validator = function.__pydantic_validator__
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
