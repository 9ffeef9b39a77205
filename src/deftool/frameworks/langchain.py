"""LangChain's tools. They run through `invoke`, so their own schemas, callbacks and error handlers hold."""

from collections.abc import Iterator
from inspect import Parameter
from typing import Any

from deftool.calls import langchain_content
from deftool.core import Context, Problem, Tool, class_names
from deftool.define import from_state, runnable_config
from deftool.frameworks.imported import imported, invalid


def read_toolkit(toolkit: Any) -> Iterator[Tool | Problem]:
    for tool in toolkit.get_tools():
        yield from read_tool(tool)


def read_tool(tool: Any) -> Iterator[Tool | Problem]:
    schema, model = _schema(tool), None if isinstance(tool.args_schema, dict) else tool.get_input_schema()
    hidden, needs_id = _hidden(tool, model, schema)
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or type(tool)
    is_async = (
        not tool.func if hasattr(tool, "coroutine") else not type(tool)._arun.__module__.startswith("langchain_core")
    )
    # Only when it is given a whole call does LangChain fill in the id, or say that a handled error was one.
    as_call = needs_id or tool.handle_tool_error or tool.handle_validation_error

    def request(arguments: dict[str, Any], context: Context) -> tuple[Any, Any]:
        arguments = {name: value for name, value in arguments.items() if name not in hidden}
        for name, is_required in hidden.items():
            if (value := from_state(name, Parameter.empty if is_required else hidden, context)) is not hidden:
                arguments[name] = value
        call = {"type": "tool_call", "name": tool.name, "args": arguments, "id": context.call_id}
        return call if as_call else arguments, None if context.state is None else runnable_config(context)

    def refused(error: ValueError, arguments: dict[str, Any]) -> Exception:
        is_about = getattr(error, "title", None) or getattr(getattr(error, "model", None), "__name__", None)
        return invalid(error, arguments) if model and is_about == model.__name__ else error

    def invoke(arguments: dict[str, Any], context: Context) -> Any:
        try:
            return langchain_content(tool.invoke(*request(arguments, context)))
        except ValueError as error:
            raise refused(error, arguments) from error.__cause__

    async def ainvoke(arguments: dict[str, Any], context: Context) -> Any:
        try:
            return langchain_content(await tool.ainvoke(*request(arguments, context)))
        except ValueError as error:
            raise refused(error, arguments) from error.__cause__

    facts = {"name": tool.name, "description": tool.description, "schema": schema, "is_async": is_async}
    yield imported(function, ainvoke if is_async else invoke, **facts)


def _schema(tool: Any) -> dict[str, Any]:
    if tool.args_schema is None and "langchain_core.Tool" in class_names(type(tool)):  # it takes one string
        return {"properties": tool.args, "required": list(tool.args)}
    shown = tool.tool_call_schema
    return dict(shown if isinstance(shown, dict) else getattr(shown, "model_json_schema", shown.schema)())


def _hidden(tool: Any, model: Any, schema: dict[str, Any]) -> tuple[dict[str, bool], bool]:
    """The arguments that the application supplies, each with whether it has to, and whether one takes the call's id."""
    if tool.args_schema is None and hasattr(tool, "coroutine"):
        return {}, False
    fields = getattr(model, "model_fields", None) or getattr(model, "__fields__", {})
    hidden, needs_id = dict.fromkeys(getattr(tool, "_injected_args_keys", ()), False), False
    for name, field in fields.items():
        if not {name, field.alias} & schema.get("properties", {}).keys() and name not in getattr(
            tool.tool_call_schema, "model_fields", ()
        ):
            hidden[name] = field.is_required() if hasattr(field, "is_required") else field.required
            notes = [*getattr(field, "metadata", ()), *getattr(field.annotation, "__metadata__", ())]
            if any("InjectedToolCallId" in repr(note) for note in notes):
                needs_id = True
                del hidden[name]
    needs_id |= hidden.pop("tool_call_id", None) is not None
    return hidden, needs_id
