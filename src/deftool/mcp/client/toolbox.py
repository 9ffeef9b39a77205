"""`connect`: servers as one live toolbox, for sync and async callers alike."""

import asyncio
import atexit
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any, cast

from deftool.core import TOOL_NAME, Approver, Limits, Middleware, Problem, describe
from deftool.mcp.client.config import read_config
from deftool.mcp.client.connection import ServerConnection, Unreachable
from deftool.mcp.client.names import ToolNames
from deftool.mcp.client.targets import RemoteServer, Target, is_config, lone_server
from deftool.mcp.client.tool import RemoteTool
from deftool.schema import portable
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
    `prefix` goes before every name. A tool needs approval if its name, here or on its server, matches a pattern
    in `confirm`.
    """
    is_lone = not is_config(target)
    servers, problems = ([lone_server(cast(Sequence[str], target))], []) if is_lone else read_config(target)
    box = _Servers(prefix, confirm=confirm, approve=approve, limits=limits, middleware=middleware)
    try:
        box.open(servers, problems, timeout, start_timeout, required=is_lone)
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
        problems = list(self._start_problems)
        listed: dict[tuple[str, str], tuple[ServerConnection, dict[str, Any]]] = {}
        for connection in self._connections:
            server = connection.server
            for entry in connection.tools:
                if not (isinstance(entry, dict) and isinstance(entry.get("name"), str) and entry["name"]):
                    problems.append(server.problem("mcp-tool", f"{server.name} lists a tool that has no name."))
                elif server.offers(entry["name"]):
                    listed[server.name, entry["name"]] = connection, entry
        names = self._tool_names.assign(list(listed))
        earlier, self._made = self._made, {}
        for key, (connection, entry) in listed.items():
            is_unchanged = key in earlier and earlier[key][0] == entry
            self._made[key] = earlier[key] if is_unchanged else (entry, self._tool(names[key], entry, connection))
        made = [tool for _, tool in self._made.values()]
        problems += [each for each in made if isinstance(each, Problem)]
        self.update([each for each in made if isinstance(each, RemoteTool)], dict.fromkeys(problems))

    def _tool(self, name: str, entry: dict[str, Any], connection: ServerConnection) -> RemoteTool | Problem:
        try:
            tool = RemoteTool(name, entry, connection)
        except Exception as error:  # A schema can be malformed in any way at all.
            reason = error if isinstance(error, ValueError) else f"its schema is malformed ({describe(error)})"
            return connection.server.problem("mcp-tool", f"{entry['name'][:100]} is left out: {reason}.")
        # A tool gets another name when a second server has one like it, and must not lose its approval for that.
        own_names = entry["name"], portable(entry["name"], TOOL_NAME)
        tool.confirm |= any(fnmatchcase(own, pattern) for own in own_names for pattern in self._confirm)
        return tool
