"""What every tool offers a toolbox, wherever its code runs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from deftool.core.context import Context
from deftool.core.records import Arguments, Limits, Result, Schema

HINTS = {  # what a tool may say of itself, and MCP's word for it
    "read_only": "readOnlyHint",
    "destructive": "destructiveHint",
    "idempotent": "idempotentHint",
    "open_world": "openWorldHint",
}


class Tool(ABC):
    """A function in this process, a plugin's function in a worker, or an MCP server's tool.

    `parameters` is the neutral schema (see `deftool.schema`). Tools share its parts, so never change it.
    `hints` may hold any of `HINTS`.
    """

    __slots__ = ()

    name: str
    description: str
    parameters: Schema
    confirm: bool
    hints: Mapping[str, bool]
    path: str
    line: int
    is_async: bool = False  # whether it is known to be written for running beside other calls

    @property
    def titled_parameters(self) -> Schema:
        """`parameters` for a person's form: where a union has several objects, each has its class's name as `title`."""
        return self.parameters

    @property
    @abstractmethod
    def output_schema(self) -> Schema | None:
        """The neutral schema of the returned value, if the tool declares one."""

    @property
    def declared_result(self) -> Schema | None:
        """What the tool says that it returns, even if nothing holds it to that."""
        return self.output_schema

    @abstractmethod
    def check(self, arguments: Arguments, limits: Limits) -> dict[str, Any] | Result:
        """Give the repaired arguments, for an approver to see, or the refusal. Runs nothing."""

    @abstractmethod
    def run(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        """Validate, run and encode. Only Ctrl-C raises."""

    @abstractmethod
    async def arun(self, arguments: Arguments, context: Context, limits: Limits) -> Result:
        """As `run`, without blocking the event loop. Cancelling stops the tool where that is possible."""
