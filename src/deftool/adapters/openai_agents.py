"""A toolbox as the tools of OpenAI's Agents SDK."""

from functools import partial
from typing import TYPE_CHECKING, Any

from deftool.adapters.shared import encoded, needs_package, split, state_for
from deftool.core import Approver, File
from deftool.toolbox import Toolbox

if TYPE_CHECKING:
    from agents import FunctionTool


def to_openai_agents(box: Toolbox, *, approve: Approver | None = None, strict: bool = False) -> "list[FunctionTool]":
    """The SDK has no mark for a failure, so its text starts with "Error:". The run's `context` is the state."""
    with needs_package("openai-agents"):
        import agents

    async def invoke(name: str, context: Any, arguments: str) -> Any:
        state = state_for(box, name, context.context)
        result = await box.acall(name, arguments, call_id=context.tool_call_id, state=state, approve=approve)
        if not result.ok:
            return f"Error: {result.text}"
        text, media = split(result)
        urls = [(each, f"data:{each.media_type};base64,{encoded(each)}") for each in media]
        parts = [
            agents.ToolOutputFileContent(file_data=url, filename=each.name)
            if isinstance(each, File)
            else agents.ToolOutputImage(image_url=url)
            for each, url in urls
        ]
        return [agents.ToolOutputText(text=text), *parts] if parts else text

    return [
        agents.FunctionTool(
            name=each["name"],
            description=each["description"],
            params_json_schema=each["parameters"],
            on_invoke_tool=partial(invoke, each["name"]),
            strict_json_schema=strict,
        )
        for each in box.definitions("openai-functions", strict=strict)
    ]
