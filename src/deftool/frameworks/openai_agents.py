"""The tools of OpenAI's Agents SDK, with their approval, guardrails, timeouts and `is_enabled`."""

import copy
import inspect
import json
import sys
from collections.abc import Iterator
from typing import Any

from deftool.core import Context, InvalidArguments, Problem, Tool, ToolError
from deftool.define import tool_context
from deftool.frameworks.imported import Denied, imported, invalid, refuse, state_class, with_state_as

HOSTED = [
    f"agents.{name}Tool"
    for name in ("FileSearch", "WebSearch", "Computer", "HostedMCP", "CodeInterpreter", "ImageGeneration", "Shell")
]


def read_agent(agent: Any) -> Iterator[Tool | Problem]:
    for tool in agent.tools:
        is_function = isinstance(tool, sys.modules["agents"].FunctionTool)
        yield from read_tool(tool) if is_function else refuse_hosted(tool)


def refuse_hosted(tool: Any) -> Iterator[Problem]:
    yield refuse(tool, type(tool).__name__, "only OpenAI's own API can run it. Leave it out.")


def read_tool(original: Any) -> Iterator[Tool | Problem]:
    if original.is_enabled is False:
        return
    tool, sdk = copy.copy(original), sys.modules["agents"]
    function = getattr(tool, "__wrapped__", tool.on_invoke_tool)
    word_failure, kind = getattr(tool, "_failure_error_function", None), state_class(function)

    async def fail(context: Any, error: Exception) -> None:
        """The SDK would turn a failure into a sentence, and return that as a success."""
        if isinstance(error, sdk.ModelBehaviorError) and "Invalid JSON input" in str(error):
            if error.__cause__ is None:
                raise InvalidArguments("the tool's own checks refuse them")
            raise invalid(error.__cause__, json.loads(context.tool_arguments))
        raise ToolError(await _awaited(word_failure(context, error))) if word_failure else error

    tool._failure_error_function, tool._use_default_failure_error_function = fail, False

    async def invoke(arguments: dict[str, Any], context: Context) -> Any:
        text = json.dumps(arguments)
        theirs = tool_context(with_state_as(kind, context), tool.name, text)
        if callable(tool.is_enabled) and not await _awaited(tool.is_enabled(theirs, sdk.Agent(name="deftool"))):
            raise Denied("it is not enabled for this caller.")
        for guardrail in tool.tool_input_guardrails or ():
            if reason := await _objection(guardrail, sdk.ToolInputGuardrailData(theirs, sdk.Agent(name="deftool"))):
                raise Denied(reason)
        output = await tool.on_invoke_tool(theirs, text)
        for guardrail in tool.tool_output_guardrails or ():
            data = sdk.ToolOutputGuardrailData(theirs, sdk.Agent(name="deftool"), output)
            if reason := await _objection(guardrail, data):
                raise ToolError(f"The tool ran, but its result was held back: {reason}")
        return output

    yield imported(
        original,
        function,
        invoke,
        name=tool.name,
        description=tool.description,
        schema=_with_defaults(tool.params_json_schema, function),
        is_async=True,
        confirm=bool(getattr(tool, "needs_approval", False)),  # a function may say yes to any call
        timeout=getattr(tool, "timeout_seconds", None),
    )


def _with_defaults(schema: dict[str, Any], function: Any) -> dict[str, Any]:
    """Its strict schemas require every parameter, though the function does not."""
    parameters, properties = inspect.signature(function).parameters, schema.get("properties", {})
    optional = {name for name, each in parameters.items() if each.default is None}  # which the schema does not show
    optional |= {name for name, part in properties.items() if isinstance(part, dict) and "default" in part}
    return schema | {"required": [name for name in schema.get("required", ()) if name not in optional]}


async def _objection(guardrail: Any, data: Any) -> str | None:
    behaviour = (await guardrail.run(data)).behavior
    if behaviour["type"] == "allow":
        return None
    return behaviour.get("message") or f"the guardrail {guardrail.get_name()} refused."


async def _awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
