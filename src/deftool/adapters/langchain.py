"""A toolbox as LangChain's tools."""

from typing import TYPE_CHECKING, Any

from deftool.adapters.shared import encoded, needs_package, split, state_for
from deftool.core import Approver, File, Image, Result
from deftool.toolbox import Toolbox

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


def to_langchain(box: Toolbox, *, approve: Approver | None = None) -> "list[BaseTool]":
    """A failure is a ToolMessage whose status is "error". The run's `configurable` is the state."""
    with needs_package("langchain-core"):
        from langchain_core.runnables import RunnableConfig
        from langchain_core.tools import BaseTool, ToolException

    def content(result: Result) -> str | list[dict[str, Any]]:
        if not result.ok:
            raise ToolException(result.text)
        text, media = split(result)
        return [{"type": "text", "text": text}, *map(_block, media)] if media else text

    class DeftoolTool(BaseTool):
        def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> Any:
            """As one value, so that a parameter may be called `config` or `run_manager`."""
            return (tool_input, tool_call_id or ""), {}

        def _options(self, call_id: str, config: RunnableConfig) -> dict[str, Any]:
            configurable = (config or {}).get("configurable", {})
            own = {key: value for key, value in configurable.items() if not key.startswith("__")}  # not LangGraph's
            return {"call_id": call_id, "approve": approve, "state": state_for(box, self.name, own or None)}

        def _run(self, arguments: Any, call_id: str, config: RunnableConfig) -> Any:
            return content(box.call(self.name, arguments, **self._options(call_id, config)))

        async def _arun(self, arguments: Any, call_id: str, config: RunnableConfig) -> Any:
            return content(await box.acall(self.name, arguments, **self._options(call_id, config)))

    return [
        DeftoolTool(
            name=each["name"], description=each["description"], args_schema=each["parameters"], handle_tool_error=True
        )
        for each in box.definitions("openai-functions")
    ]


def _block(media: Image | File) -> dict[str, Any]:
    kind = {"type": "file", "filename": media.name} if isinstance(media, File) else {"type": "image"}
    return kind | {"base64": encoded(media), "mime_type": media.media_type}
