"""A large toolbox behind two tools: one to find, one to call."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from deftool.core import Call, Result
from deftool.define import tool
from deftool.mcp.server.replies import define
from deftool.toolbox import Toolbox


class Finder:
    def __init__(self, box: Toolbox) -> None:
        self._box = box
        self.front = Toolbox([self.find_tools, self.call_tool], limits=box.limits)

    @tool(read_only=True, open_world=False)
    def find_tools(self, query: str, limit: Annotated[int, Field(ge=1, le=50)] = 5) -> Any:
        """Find this server's tools for a task, best first. Run one with call_tool.

        Args:
            query: The task, in plain words.
            limit: How many tools to give.
        """
        found = define(self._box.search(query, limit).tools)
        return [{key: entry[key] for key in ("name", "description", "inputSchema")} for _, entry in found]

    def call_tool(self, name: str, arguments: dict[str, Any] | None = None) -> Any:
        """Run a tool that find_tools gave.

        Args:
            name: The tool's name.
            arguments: Its arguments, as its inputSchema describes them.
        """
        return {"name": name, "arguments": arguments}

    def route(self, call: Call) -> tuple[Toolbox, Call] | Result:
        """Unwrap a call_tool, so that the inner call gets approval, progress and cancellation like any other."""
        if call.name != "call_tool":
            return self.front, call
        checked = self.front[call.name].check(call.arguments, self._box.limits)
        return checked if isinstance(checked, Result) else (self._box, replace(call, **self.call_tool(**checked)))
