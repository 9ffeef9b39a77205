"""pydantic-ai's tools, toolsets and agents. The call's state is their `deps`."""

import inspect
import json
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any

from deftool.core import HINTS, Context, Problem, Tool, describe, new_call_id
from deftool.define import run_context
from deftool.frameworks.imported import (
    Denied,
    imported,
    invalid,
    mentions,
    refuse,
    state_class,
    to_the_end,
    with_state_as,
)
from deftool.threads import wait

_ADVICE = "Choose tools with Toolbox.only."
_DEFAULT_CAPABILITIES = ("ToolSearch", "PendingMessageDrainCapability")  # every agent has them, and they guard nothing


def contents(toolset: Any) -> list[Any]:
    """The toolsets and tools that are directly inside a toolset."""
    if hasattr(toolset, "wrapped"):
        return [toolset.wrapped]
    if isinstance(toolset, sys.modules["pydantic_ai"].FunctionToolset):
        return list(toolset.tools.values())
    return list(getattr(toolset, "toolsets", ()))


def read_agent(agent: Any) -> Iterator[Tool | Problem]:
    """An agent's capabilities can filter its tools and stand in the way of their calls."""
    root = agent.root_capability
    has_own = any(type(each).__name__ not in _DEFAULT_CAPABILITIES for each in root.capabilities)
    for toolset in agent.toolsets:
        yield from _read_guarded(toolset, root) if has_own else read_toolset(toolset)


def read_toolset(toolset: Any) -> Iterator[Tool | Problem]:
    sdk, cls = sys.modules["pydantic_ai"], type(toolset)
    if cls is sdk.CombinedToolset:
        for inner in toolset.toolsets:
            yield from read_toolset(inner)
    elif cls.call_tool is sdk.FunctionToolset.call_tool and cls.get_tools is sdk.FunctionToolset.get_tools:
        for tool in toolset.tools.values():
            yield from read_tool(tool, toolset.timeout)
    else:
        yield from _read_guarded(toolset)


def read_tool(tool: Any, timeout: float | None = None) -> Iterator[Tool | Problem]:
    """The function is called directly, so that a sync one can be interrupted like any other."""
    if tool.prepare or tool.args_validator:
        yield from _read_guarded(sys.modules["pydantic_ai"].FunctionToolset([tool], timeout=timeout))
        return
    schema, kind = tool.function_schema, state_class(tool.function)
    confirm = tool.requires_approval or mentions(tool.function, "ApprovalRequired")

    def invoke(arguments: dict[str, Any], context: Context) -> Any:
        try:
            values = schema.validator.validate_json(json.dumps(arguments))
        except ValueError as error:
            raise invalid(error, arguments) from None
        theirs = None
        if schema.takes_ctx:
            theirs = run_context(with_state_as(kind, context), tool_name=tool.name, tool_call_approved=confirm)
        positional, named = schema._call_args(values, theirs)
        return schema.function(*positional, **named)

    facts = _facts(tool.tool_def) | {"confirm": confirm, "timeout": tool.timeout or timeout}
    yield imported(tool, tool.function, invoke, is_async=schema.is_async, **facts)


def _read_guarded(toolset: Any, capability: Any = None) -> Iterator[Tool | Problem]:
    """A toolset that filters, renames or guards its tools is asked again at each call, with that caller's state."""

    async def list_tools() -> Any:
        async with _managed(toolset, capability, run_context(Context())) as manager:
            return manager.tools

    parts = list(_parts(toolset))
    own = [part for part in parts if isinstance(part, sys.modules["pydantic_ai"].Tool)]
    place = own[0].function if own else toolset
    try:
        listed = wait(list_tools())
    except Exception as error:
        name = own[0].name if len(own) == 1 else type(toolset).__name__
        yield refuse(place, name, f"its tools cannot be listed without an agent's run ({describe(error)}). {_ADVICE}")
        return
    for tool in own:
        if tool.prepare and not wait(tool.prepare_tool_def(run_context(Context()))):
            yield refuse(tool.function, tool.name, f"its `prepare` hides it until there is a run. {_ADVICE}")
    gates = [part.approval_required_func for part in parts if hasattr(part, "approval_required_func")]
    for name, entry in listed.items():
        # Wrappers may have renamed the tool, but they keep its validator.
        original = next((tool for tool in own if tool.function_schema.validator is entry.args_validator), None)
        function, definition = original.function if original else place, entry.tool_def
        if definition.kind == "external":
            yield refuse(function, name, "it is an external tool, which has no code to run.")
            continue
        confirm = definition.kind == "unapproved" or mentions(function, "ApprovalRequired")
        confirm = confirm or any(_may_ask(gate, definition) for gate in gates)
        invoke = _guarded_invoke(toolset, capability, name, function, approved=confirm)
        yield imported(original, function, invoke, is_async=True, confirm=confirm, **_facts(definition))


def _guarded_invoke(toolset: Any, capability: Any, name: str, function: Any, *, approved: bool) -> Any:
    sdk, kind = sys.modules["pydantic_ai"], state_class(function)
    is_sync = inspect.isfunction(function) and not inspect.iscoroutinefunction(function)

    async def invoke(arguments: dict[str, Any], context: Context) -> Any:
        call = sdk.ToolCallPart(name, json.dumps(arguments), context.call_id or new_call_id())
        async with _managed(toolset, capability, run_context(with_state_as(kind, context))) as manager:
            if name not in manager.tools:
                raise Denied("it is not offered to this caller.")
            try:
                checked = await manager.validate_tool_call(call, approved=approved, wrap_validation_errors=False)
            except ValueError as error:
                raise invalid(error, arguments) if hasattr(error, "errors") else error from None
            running = manager.execute_tool_call(checked, wrap_validation_errors=False)
            return await (to_the_end(running) if is_sync else running)

    return invoke


@asynccontextmanager
async def _managed(toolset: Any, capability: Any, context: Any) -> AsyncIterator[Any]:
    """The ToolManager that one step of an agent's run would have."""
    from pydantic_ai import ApprovalRequired
    from pydantic_ai.tool_manager import ToolManager

    if capability:
        capability = await capability.for_run(context)
        toolset = toolset.prepared(capability.prepare_tools)
    try:
        async with await toolset.for_run(context) as opened:
            yield await ToolManager(opened, root_capability=capability).for_run_step(context)
    except ApprovalRequired:
        raise Denied("it asks for an approval that it had not declared.") from None


def _facts(definition: Any) -> dict[str, Any]:
    return {
        "name": definition.name,
        "description": definition.description,
        "schema": definition.parameters_json_schema,
        "hints": {hint: getattr(getattr(definition, "annotations", None), hint, None) for hint in HINTS},
        "returns": getattr(definition, "return_schema", None),
        "serial": definition.sequential,
    }


def _parts(toolset: Any) -> Iterator[Any]:
    """The toolset, and every toolset and tool inside it."""
    yield toolset
    for inner in contents(toolset):
        yield from _parts(inner)


def _may_ask(gate: Any, definition: Any) -> bool:
    """False only if it says no by the definition alone. With None for a context and arguments, any other use fails."""
    try:
        return bool(gate(None, definition, None))
    except Exception:
        return True
