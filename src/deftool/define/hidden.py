"""The parameters that a model never sees, deftool's own and other frameworks', and what is passed for each."""

import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from inspect import Parameter
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from deftool.core import Context, ToolError, class_names

Supply = Callable[[Context], Any]
_OPEN_WEBUI = "user event_emitter event_call metadata model messages chat_id message_id files request oauth_token id"
_NAMES = {"llm_tool_call", *(f"__{name}__" for name in _OPEN_WEBUI.split())}
# Only their own server can fill these.
_SERVER_ONLY = {
    "fastmcp.Context",
    "mcp.Context",
    "mcp.Resolve",
    "uncalled_for.Dependency",
    "docket.Dependency",
    "fastapi.Depends",
}
_PLAIN = {str, int, float, bool, NoneType, list, dict, type}


class NeedsServer(Exception):
    """The parameter is hidden by its framework, and nothing here can fill it."""


def supply_for(name: str, annotation: Any, notes: tuple[Any, ...], default: Any, owner: Any) -> Supply | None:
    """None for an ordinary parameter."""
    if name in _NAMES:
        return _by_name(name, default, owner)
    for part in (*_members(annotation), *notes, *([] if type(default) in _PLAIN else [type(default)])):
        cls = get_origin(part) or part
        if cls is Context:
            return _typed_context(part.__args__[0]) if part is not Context else lambda context: context
        if (cls := cls if isinstance(cls, type) else type(cls)) not in _PLAIN:
            for known in class_names(cls):
                if known in _SERVER_ONLY:
                    raise NeedsServer(known.replace("uncalled_for.Dependency", "Depends"))
                if known in _BY_CLASS:
                    return _BY_CLASS[known]
                if known in ("langchain_core.InjectedToolArg", "langchain_core._DirectlyInjectedToolArg"):
                    return partial(from_state, name, default)
    return None


def from_state(name: str, default: Any, context: Context) -> Any:
    if (value := _mapping(context.state).get(name, default)) is Parameter.empty:
        raise ToolError(f"The application has to supply {name!r}, as in state={{{name!r}: ...}}.")
    return value


def runnable_config(context: Context) -> dict[str, Any]:
    state = _mapping(context.state)
    return dict(state) if "configurable" in state else {"configurable": dict(state)}


def run_context(context: Context, **fields: Any) -> Any:
    """pydantic-ai's, with the state as its `deps`."""
    from pydantic_ai import RunContext, RunUsage

    return RunContext(deps=context.state, model=_no_model(), usage=RunUsage(), tool_call_id=context.call_id, **fields)


def tool_context(context: Context, name: str = "", arguments: str = "") -> Any:
    """openai-agents's, with the state as its `context`."""
    from agents.tool_context import ToolContext

    return ToolContext(context.state, tool_name=name, tool_call_id=context.call_id, tool_arguments=arguments)


def llm_tool_call(context: Context, name: str = "", arguments: dict[str, Any] | None = None) -> Any:
    llm = sys.modules.get("llm")
    return llm and llm.ToolCall(name=name, arguments=arguments or {}, tool_call_id=context.call_id)


_BY_CLASS: dict[str, Supply] = {
    "langchain_core.InjectedToolCallId": lambda context: context.call_id,
    "langchain_core.RunnableConfig": runnable_config,
    "langchain_core.BaseRunManager": lambda _: None,
    "langchain_core.BaseCallbackManager": lambda _: None,
    "pydantic_ai.RunContext": run_context,
    "agents.RunContextWrapper": tool_context,
}


def _typed_context(kind: Any) -> Supply:
    """State reaches a worker as JSON data, and is made into the class that the tool expects."""
    classes = _members(kind)

    def supply(context: Context) -> Context:
        if type(context.state) not in (dict, list, str, int) or isinstance(context.state, classes):
            return context
        try:
            return context.with_state(_adapter(kind).validate_python(context.state))
        except ValueError:  # its text would quote the state, which is not for the model to see
            raise ToolError(f"The application's state is not a valid {classes[0].__name__}.") from None

    return supply if all(map(_can_be_built, classes)) else lambda context: context


def _members(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _can_be_built(kind: Any) -> bool:
    is_class = isinstance(kind, type) and kind is not Any
    return is_class and not (issubclass(kind, Mapping) or getattr(kind, "_is_protocol", False))


def _by_name(name: str, default: Any, owner: Any) -> Supply:
    def user(context: Context) -> Any:
        state = _mapping(context.state)
        known = dict(state.get("__user__") or state.get("user") or {})
        if valves := getattr(getattr(owner, "__globals__", {}).get("Tools"), "UserValves", None):
            known["valves"] = valves(**known.get("valves", {}))
        return known

    async def emit(context: Context, event: dict[str, Any]) -> None:
        if event.get("type") == "status" and (text := event.get("data", {}).get("description")):
            context.action(text)

    async def ask(_event: Any) -> None:
        raise ToolError("This tool asks its user a question through Open WebUI, which cannot be done here.")

    special: dict[str, Supply] = {
        "__user__": user,
        "__event_emitter__": lambda context: partial(emit, context),
        "__event_call__": lambda _: ask,
        "llm_tool_call": llm_tool_call,
    }
    return special.get(name) or partial(from_state, name, None if default is Parameter.empty else default)


def _mapping(state: Any) -> Mapping[str, Any]:
    return state if isinstance(state, Mapping) else {}


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


@cache
def _no_model() -> Any:
    from pydantic_ai.models.function import FunctionModel

    def refuse(*_: Any) -> Any:
        raise ToolError("This tool uses its agent's model, and it has no agent here.")

    return FunctionModel(refuse)
