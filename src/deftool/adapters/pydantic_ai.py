"""A toolbox as pydantic-ai's tools."""

from typing import TYPE_CHECKING, Any

from deftool.adapters.shared import needs_package, split, state_for
from deftool.core import Approver
from deftool.toolbox import Toolbox

if TYPE_CHECKING:
    from pydantic_ai import Tool


def to_pydantic_ai(box: Toolbox, *, approve: Approver | None = None) -> "list[Tool[Any]]":
    """A failure is a failed tool return, which uses up no retry. The run's `deps` are the state."""
    with needs_package("pydantic-ai-slim"):
        from pydantic_ai import BinaryContent, RunContext, Tool, ToolFailed

    def convert(name: str, description: str, parameters: dict[str, Any]) -> Tool[Any]:
        async def invoke(context: RunContext[Any], /, **arguments: Any) -> Any:
            state = state_for(box, name, context.deps)
            result = await box.acall(name, arguments, call_id=context.tool_call_id or "", state=state, approve=approve)
            if not result.ok:
                raise ToolFailed(result.text)
            text, media = split(result)
            return [text, *(BinaryContent(each.data, media_type=each.media_type) for each in media)] if media else text

        return Tool.from_schema(invoke, name, description, parameters, takes_ctx=True)

    return [convert(**each) for each in box.definitions("openai-functions")]
