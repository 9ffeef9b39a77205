"""The code that runs inside a worker process, and what its host shares with it."""

from deftool.worker import protocol
from deftool.worker.handover import share_socket
from deftool.worker.lint import lint_source, lint_tool
from deftool.worker.processes import kill_family, kill_group
from deftool.worker.source import Definition, may_be_marked, no_tools, parse

__all__ = [
    "Definition", "kill_family", "kill_group", "lint_source", "lint_tool", "may_be_marked", "no_tools", "parse",
    "protocol", "share_socket",
]  # fmt: skip
