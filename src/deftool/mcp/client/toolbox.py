"""`connect`: servers as one live toolbox, for sync and async callers alike."""

import asyncio
import atexit
from collections.abc import Iterable, Sequence
from typing import Any

from deftool.core import Approver, Limits, Middleware, Problem, describe
from deftool.mcp.client.config import read_config
from deftool.mcp.client.connection import ServerConnection, Unreachable
from deftool.mcp.client.names import ToolNames
from deftool.mcp.client.targets import RemoteServer, Target, is_config, lone_server
from deftool.mcp.client.tool import RemoteTool
from deftool.threads import LoopThread, wait
from deftool.toolbox import Toolbox


def connect(
    target: Target,
    *,
    timeout: float = 60,
    start_timeout: float = 30,
    prefix: str = "",
    confirm: Sequence[str] = (),
    approve: Approver | None = None,
    limits: Limits | None = None,
    middleware: Iterable[Middleware] = (),
) -> Toolbox:
    """Give the tools of a command, a URL or an mcpServers file (or its contents). Close the toolbox when done.

    A lone server that cannot be reached raises ToolError; one in a file is a Problem, and the others work.
    `prefix` goes before every name. Tools whose names match a pattern in `confirm` need approval.
    """
    lone: Any = None if is_config(target) else target
    servers, problems = read_config(target) if lone is None else ([lone_server(lone)], [])
    box = _Servers(prefix, confirm=confirm, approve=approve, limits=limits, middleware=middleware)
    try:
        box.open(servers, problems, timeout, start_timeout, required=lone is not None)
    except BaseException:
        box.close()
        raise
    return box


class _Servers(Toolbox):
    """The connections live on an event loop in a thread of their own."""

    def __init__(self, prefix: str, **options: Any) -> None:
        super().__init__(**options)
        self._tool_names = ToolNames(prefix)
        self._connections: list[ServerConnection] = []
        self._start_problems: list[Problem] | None = None
        self._made: dict[tuple[str, str], tuple[dict[str, Any], RemoteTool | Problem]] = {}
        self._thread = LoopThread("mcp")
        atexit.register(self.close)

    def open(
        self,
        servers: list[RemoteServer],
        problems: list[Problem],
        timeout: float,
        start_timeout: float,
        *,
        required: bool,
    ) -> None:
        async def start(connection: ServerConnection) -> None:
            try:
                await connection.client()
            except Unreachable as error:
                if required:
                    raise
                problems.append(connection.server.problem("mcp-server", str(error)))

        async def start_all() -> None:
            await asyncio.gather(*map(start, self._connections))
            self._start_problems = sorted(problems, key=lambda problem: problem.line)
            self._refresh()

        self._connections = [
            ServerConnection(
                each, self._thread, self._refresh, timeout=timeout, start_timeout=start_timeout, limits=self.limits
            )
            for each in servers
        ]
        wait(start_all(), self._thread.loop())

    def close(self) -> None:
        async def close_all() -> None:
            await asyncio.gather(*(connection.close() for connection in self._connections))
            if calls := asyncio.all_tasks() - {asyncio.current_task()}:
                await asyncio.wait(calls, timeout=5)  # They fail now, and their callers are waiting to hear it.

        atexit.unregister(self.close)
        if self._thread.is_running:
            wait(close_all(), self._thread.loop())
            self._thread.close()
        for connection in self._connections:
            connection.closed = True

    def forked(self) -> None:
        """The child starts servers of its own at its first call."""
        super().forked()
        self._thread.forked(keep=[vars(connection).copy() for connection in self._connections])
        for connection in self._connections:
            connection.forget_session()

    def _refresh(self) -> None:
        if self._start_problems is None:  # Names are given once every server has answered.
            return
        problems, listed = list(self._start_problems), {}
        for each in self._connections:
            for entry in each.tools:
                if not (isinstance(entry, dict) and isinstance(entry.get("name"), str) and entry["name"]):
                    problems.append(
                        each.server.problem("mcp-tool", f"{each.server.name} lists a tool that has no name.")
                    )
                elif each.server.offers(entry["name"]):
                    listed[each.server.name, entry["name"]] = each, entry
        names = self._tool_names.assign(list(listed))
        self._made = {
            key: self._made[key] if self._made.get(key, [None])[0] == entry else (entry, _tool(names[key], entry, each))
            for key, (each, entry) in listed.items()
        }
        made = [tool for _, tool in self._made.values()]
        problems += [each for each in made if isinstance(each, Problem)]
        self.update([each for each in made if isinstance(each, RemoteTool)], dict.fromkeys(problems))


def _tool(name: str, entry: dict[str, Any], connection: ServerConnection) -> RemoteTool | Problem:
    try:
        return RemoteTool(name, entry, connection)
    except Exception as error:  # A schema can be malformed in any way at all.
        reason = error if isinstance(error, ValueError) else f"its schema is malformed ({describe(error)})"
        return connection.server.problem("mcp-tool", f"{entry['name'][:100]} is left out: {reason}.")
