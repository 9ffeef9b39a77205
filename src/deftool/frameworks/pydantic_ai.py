"""pydantic-ai's tools, toolsets and agents. The call's state is their `deps`."""

import inspect
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from deftool.core import HINTS, Context, Problem, Tool, describe
from deftool.define import run_context
from deftool.frameworks.imported import Denied, imported, invalid, refuse, to_the_end
from deftool.threads import wait


def read_agent(agent: Any) -> Iterator[Tool | Problem]:
    for toolset in agent.toolsets:
        yield from read_toolset(toolset)


def read_toolset(toolset: Any) -> Iterator[Tool | Problem]:
    if isinstance(toolset, sys.modules["pydantic_ai"].CombinedToolset):
        for inner in toolset.toolsets:
            yield from read_toolset(inner)
    elif type(toolset).call_tool is sys.modules["pydantic_ai"].FunctionToolset.call_tool and _lists_plainly(toolset):
        for tool in toolset.tools.values():
            yield from read_tool(tool, toolset.timeout)
    else:
        yield from _read_wrapped(toolset)


def read_tool(tool: Any, timeout: float | None = None) -> Iterator[Tool | Problem]:
    """The function is called directly, so that a sync one can be interrupted like any other."""
    if tool.prepare or tool.args_validator:
        yield from _read_wrapped(sys.modules["pydantic_ai"].FunctionToolset([tool], timeout=timeout))
        return
    schema, confirm = tool.function_schema, tool.requires_approval or _asks_for_approval(tool.function)

    def invoke(arguments: dict[str, Any], context: Context) -> Any:
        theirs = run_context(context, tool_name=tool.name, tool_call_approved=confirm) if schema.takes_ctx else None
        positional, named = schema._call_args(_validated(schema.validator, arguments), theirs)
        return schema.function(*positional, **named)

    facts = _facts(tool.tool_def) | {"confirm": confirm, "timeout": tool.timeout or timeout}
    yield imported(tool.function, invoke, is_async=schema.is_async, **facts)


def _read_wrapped(toolset: Any) -> Iterator[Tool | Problem]:
    """A toolset that filters, renames or guards its tools is asked again at each call, with that caller's state."""
    layers = list(_layers(toolset))
    own = [tool for layer in layers for tool in getattr(layer, "tools", {}).values() if hasattr(tool, "function")]
    place = own[0].function if own else toolset
    try:
        listed = wait(_list(toolset, run_context(Context())))
    except Exception as error:
        reason = (
            f"its tools cannot be listed without an agent's run ({describe(error)}). Choose them with Toolbox.only."
        )
        yield refuse(place, own[0].name if len(own) == 1 else type(toolset).__name__, reason)
        return
    for tool in own:
        if tool.prepare and not wait(tool.prepare_tool_def(run_context(Context()))):
            yield refuse(
                tool.function, tool.name, "its `prepare` hides it until there is a run. Choose tools with Toolbox.only."
            )
    gates = [layer.approval_required_func for layer in layers if hasattr(layer, "approval_required_func")]
    for name, entry in listed.items():
        function = next(
            (tool.function for tool in own if tool.function_schema.validator is entry.args_validator), place
        )
        if entry.tool_def.kind == "external":
            yield refuse(function, name, "it is an external tool, which has no code to run.")
            continue
        confirm = entry.tool_def.kind == "unapproved" or _asks_for_approval(function)
        yield _wrapped_tool(
            toolset, entry, function, confirm=confirm or any(_may_ask(gate, entry.tool_def) for gate in gates)
        )


def _wrapped_tool(toolset: Any, entry: Any, function: Any, *, confirm: bool) -> Tool | Problem:
    name, is_sync = entry.tool_def.name, inspect.isfunction(function) and not inspect.iscoroutinefunction(function)

    async def invoke(arguments: dict[str, Any], context: Context) -> Any:
        theirs = run_context(context, tool_name=name, tool_call_approved=confirm)
        with _denying():
            async with toolset:
                if (now := (await toolset.get_tools(theirs)).get(name)) is None:
                    raise Denied("it is not offered to this caller.")
                values = _validated(now.args_validator, arguments)
                if now.args_validator_func and inspect.isawaitable(
                    checking := now.args_validator_func(theirs, **values)
                ):
                    await checking
                running = toolset.call_tool(name, values, theirs, now)
                return await (to_the_end(running) if is_sync else running)

    return imported(function, invoke, is_async=True, confirm=confirm, **_facts(entry.tool_def))


def _facts(definition: Any) -> dict[str, Any]:
    return {
        "name": definition.name,
        "description": definition.description,
        "schema": definition.parameters_json_schema,
        "hints": {hint: getattr(getattr(definition, "annotations", None), hint, None) for hint in HINTS},
        "returns": getattr(definition, "return_schema", None),
        "serial": definition.sequential,
    }


def _validated(validator: Any, arguments: dict[str, Any]) -> Any:
    try:
        return validator.validate_json(json.dumps(arguments))
    except ValueError as error:
        raise invalid(error, arguments) from None


async def _list(toolset: Any, context: Any) -> Any:
    async with toolset:
        return await toolset.get_tools(context)


def _lists_plainly(toolset: Any) -> bool:
    return type(toolset).get_tools is sys.modules["pydantic_ai"].FunctionToolset.get_tools


def _layers(toolset: Any) -> Iterator[Any]:
    yield toolset
    for inner in [toolset.wrapped] if hasattr(toolset, "wrapped") else getattr(toolset, "toolsets", ()):
        yield from _layers(inner)


def _asks_for_approval(function: Any) -> bool:
    """Whether its code can raise ApprovalRequired."""
    return "ApprovalRequired" in getattr(getattr(inspect.unwrap(function), "__code__", None), "co_names", ())


def _may_ask(gate: Any, definition: Any) -> bool:
    """False only if it says no by the definition alone. With None for a context and arguments, any other use fails."""
    try:
        return bool(gate(None, definition, None))
    except Exception:
        return True


@contextmanager
def _denying() -> Iterator[None]:
    try:
        yield
    except sys.modules["pydantic_ai"].ApprovalRequired:
        raise Denied("it asks for an approval that it had not declared.") from None
