"""LangChain's tools. They run through `invoke`, so their own schemas, callbacks and error handlers hold."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, get_origin

from deftool.calls import langchain_content
from deftool.core import Context, Problem, Tool, class_names
from deftool.define import EMPTY, from_state, runnable_config
from deftool.frameworks.imported import imported, invalid, mentions, refuse, state_class, with_state_as

Supply = Callable[[Context], Any]
_LEFT_OUT = object()  # for an injected argument that has a default, and no value in the state


def read_toolkit(toolkit: Any) -> Iterator[Tool | Problem]:
    for tool in toolkit.get_tools():
        yield from read_tool(tool)


def read_tool(tool: Any, *, confirm: bool = False) -> Iterator[Tool | Problem]:
    function, is_async = function_of(tool), _is_async(tool)
    if _interrupts(function):
        yield refuse(function, tool.name, "it pauses its graph with `interrupt`. Use deftool's confirm=True instead.")
        return
    schema, model = _schema(tool), None if isinstance(tool.args_schema, dict) else tool.get_input_schema()
    supplies = _supplies(tool, model, schema, function)
    # Only when it is given a whole call does LangChain fill in the id, or say that a handled error was one.
    as_call = _call_id in supplies.values() or tool.handle_tool_error or tool.handle_validation_error

    def request(arguments: dict[str, Any], context: Context) -> tuple[Any, Any]:
        """The input and the config for `invoke`."""
        if supplies:
            arguments = arguments | {name: supply(context) for name, supply in supplies.items()}
            arguments = {name: value for name, value in arguments.items() if value is not _LEFT_OUT}
        call = {"type": "tool_call", "name": tool.name, "args": arguments, "id": context.call_id}
        return call if as_call else arguments, None if context.state is None else runnable_config(context)

    def explained(error: ValueError, arguments: dict[str, Any]) -> Exception:
        """A ValidationError is the model's mistake only if it is about the tool's own arguments."""
        subject = getattr(error, "title", None) or getattr(getattr(error, "model", None), "__name__", None)
        return invalid(error, arguments) if model and subject == model.__name__ else error

    def invoke(arguments: dict[str, Any], context: Context) -> Any:
        try:
            return _for_the_model(tool.invoke(*request(arguments, context)))
        except ValueError as error:
            raise explained(error, arguments) from error.__cause__

    async def ainvoke(arguments: dict[str, Any], context: Context) -> Any:
        try:
            return _for_the_model(await tool.ainvoke(*request(arguments, context)))
        except ValueError as error:
            raise explained(error, arguments) from error.__cause__

    facts = {"name": tool.name, "description": tool.description, "schema": schema, "confirm": confirm}
    yield imported(tool, function, ainvoke if is_async else invoke, is_async=is_async, **facts)


def function_of(tool: Any) -> Any:
    return getattr(tool, "func", None) or getattr(tool, "coroutine", None) or type(tool)


def _is_async(tool: Any) -> bool:
    if hasattr(tool, "coroutine"):
        return not tool.func
    # Many subclasses define the method that they do not support, only to raise in it.
    arun = type(tool)._arun
    has_arun = not (arun.__module__.startswith("langchain_core") or mentions(arun, "NotImplementedError"))
    return has_arun or mentions(type(tool)._run, "NotImplementedError")


def _interrupts(function: Any) -> bool:
    interrupt = getattr(function, "__globals__", {}).get("interrupt")
    return getattr(interrupt, "__module__", "") == "langgraph.types" and mentions(function, "interrupt")


def _schema(tool: Any) -> dict[str, Any]:
    if tool.args_schema is None and "langchain_core.Tool" in class_names(type(tool)):  # it takes one string
        return {"properties": tool.args, "required": list(tool.args)}
    shown = tool.tool_call_schema
    return dict(shown if isinstance(shown, dict) else getattr(shown, "model_json_schema", shown.schema)())


def _supplies(tool: Any, model: Any, schema: dict[str, Any], function: Any) -> dict[str, Supply]:
    """What fills each argument that LangChain hides from the model."""
    if tool.args_schema is None and hasattr(tool, "coroutine"):
        return {}
    # These are in the function's signature, and may be missing from its `args_schema`.
    supplies: dict[str, Supply] = {
        name: _call_id if name == "tool_call_id" else partial(from_state, name, _LEFT_OUT)
        for name in getattr(tool, "_injected_args_keys", ())
    }
    shown = {*schema.get("properties", ()), *getattr(tool.tool_call_schema, "model_fields", ())}
    fields = model.model_fields if hasattr(model, "model_fields") else getattr(model, "__fields__", {})
    for name, field in fields.items():
        if shown.isdisjoint((name, field.alias)):
            supplies[name] = _supply(name, field, function)
    return supplies


def _supply(name: str, field: Any, function: Any) -> Supply:
    notes = [*getattr(field, "metadata", ()), *getattr(field.annotation, "__metadata__", ())]
    annotation = get_origin(field.annotation) or field.annotation
    by_class = {class_names(each if isinstance(each, type) else type(each))[0]: each for each in (annotation, *notes)}
    if "langchain_core.InjectedToolCallId" in by_class:
        return _call_id
    if "langgraph.ToolRuntime" in by_class:
        return partial(_runtime, annotation, state_class(function))
    if graph_state := by_class.get("langgraph.InjectedState"):
        if (key := getattr(graph_state, "field", None)) is None:
            return _graph_state
        name = key
    is_required = field.is_required() if hasattr(field, "is_required") else field.required  # pydantic 2 or 1
    return partial(from_state, name, EMPTY if is_required else _LEFT_OUT)


def _call_id(_context: Context) -> Any:
    """LangChain fills it in from the call."""
    return _LEFT_OUT


def _graph_state(context: Context) -> Any:
    return {} if context.state is None else context.state


def _runtime(cls: Any, kind: type | None, context: Context) -> Any:
    return cls(
        state=_graph_state(context),
        context=with_state_as(kind, context).state,
        config=runnable_config(context),
        stream_writer=lambda chunk: context.action(chunk) if isinstance(chunk, str) else None,
        tool_call_id=context.call_id,
        store=None,
    )


def _for_the_model(output: Any) -> Any:
    """Of a LangGraph Command, a model reads only the message. The rest is the graph's own state."""
    if "langgraph.Command" in class_names(type(output)):
        messages = output.update.get("messages") if isinstance(output.update, Mapping) else None
        return messages[-1] if messages and isinstance(messages, list) else "Done."
    return langchain_content(output)
