"""`connect`: servers as one live toolbox, for sync and async callers alike."""

import asyncio
import atexit
import threading
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from deftool.core import Approver, Limits, Problem
from deftool.mcp.client.connection import ServerConnection, Unreachable
from deftool.mcp.client.names import ToolNames
from deftool.mcp.client.targets import RemoteServer, Target, is_config, lone_server, read_config
from deftool.mcp.client.tool import RemoteTool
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
) -> Toolbox:
    """Give the tools of a command, a URL or an mcpServers file (or its contents). Close the toolbox when done.

    A lone server that cannot be reached raises ToolError; one in a file is a Problem, and the others work.
    `prefix` goes before every name. Tools whose names match a pattern in `confirm` need approval.
    """
    lone: Any = None if is_config(target) else target
    servers, problems = read_config(target) if lone is None else ([lone_server(lone)], [])
    box = _Servers(prefix, [confirm] if isinstance(confirm, str) else confirm, approve, limits)
    try:
        box.open(servers, problems, timeout, start_timeout, required=lone is not None)
    except BaseException:
        box.close()
        raise
    return box


class _Servers(Toolbox):
    """The connections live on an event loop in a thread of their own."""

    def __init__(self, prefix: str, confirm: Sequence[str], approve: Approver | None, limits: Limits | None) -> None:
        super().__init__(approve=approve, limits=limits)
        self._tool_names = ToolNames(prefix)
        self._confirm_patterns = confirm
        self._connections: list[ServerConnection] = []
        self._start_problems: list[Problem] | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="deftool-mcp", daemon=True)
        self._thread.start()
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
                each, self._loop, self._refresh, timeout=timeout, start_timeout=start_timeout, limits=self.limits
            )
            for each in servers
        ]
        asyncio.run_coroutine_threadsafe(start_all(), self._loop).result()

    def close(self) -> None:
        async def close_all() -> None:
            await asyncio.gather(*(connection.close() for connection in self._connections))
            if calls := asyncio.all_tasks() - {asyncio.current_task()}:
                await asyncio.wait(calls, timeout=5)  # They fail now, and their callers are waiting to hear it.

        if not self._loop.is_closed():
            atexit.unregister(self.close)
            asyncio.run_coroutine_threadsafe(close_all(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _refresh(self) -> None:
        if self._start_problems is None:  # Names are given once every server has answered.
            return
        listed = {(each.server.name, tool.name): (each, tool) for each in self._connections for tool in each.tools}
        names = self._tool_names.assign(list(listed))
        tools, problems = [], list(self._start_problems)
        for key, (connection, tool) in listed.items():
            confirm = any(fnmatchcase(names[key], pattern) for pattern in self._confirm_patterns)
            try:
                tools.append(RemoteTool(names[key], tool, connection, confirm=confirm))
            except Exception as error:  # A schema can be malformed in any way at all.
                problems.append(connection.server.problem("mcp-tool", f"{tool.name} has an unusable schema: {error}"))
        self.update(tools, problems)
