"""The problems found while exporting one request's tools, and the running totals that providers limit."""

from collections import Counter
from typing import Literal

from deftool.core import Problem, Tool
from deftool.formats.base import Rules

Path = tuple[str, ...]  # The names from a parameter down to a field inside it.


class Audit:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.problems: dict[Problem, None] = {}  # In order, and each once.
        self.request_totals: Counter[str] = Counter()
        self.tools = 0

    def begin(self, tool: Tool) -> None:
        self.tool = tool
        self.tool_totals: dict[str, int] = {}
        if self.tools == self.rules.most_tools:
            message = f"{self.rules.provider} takes {self.tools} tools in a request. Choose some with search or only."
            self.report("too-many-tools", (), message, "warning")
        self.tools += 1
        self.count("tools", 1, ())

    def count(self, what: str, amount: int, path: Path) -> None:
        if what in self.rules.tool_limits:
            self.reach(what, self.tool_totals.get(what, 0) + amount, path)
        elif limit := self.rules.request_limits.get(what):
            self.request_totals[what] += amount
            if self.request_totals[what] - amount <= limit < self.request_totals[what]:
                self.refuse("request-limit", path, f"allows {limit} {what} in a whole request. Send fewer")

    def reach(self, what: str, amount: int, path: Path) -> None:
        """Note how high a figure has come in this tool, and report the place where it passes its limit."""
        if (limit := self.rules.tool_limits.get(what)) and amount > (before := self.tool_totals.get(what, 0)):
            self.tool_totals[what] = amount
            if before <= limit < amount:
                self.refuse("schema-limit", path, f"allows {limit:,} {what} in a tool. Use simpler types")

    def refuse(self, code: str, path: Path, message: str) -> None:
        """Report what only strict mode cannot do."""
        if self.rules.strict:
            self.report(f"strict-{code}", path, f"{self.rules.provider} {message}, or export this tool without strict.")

    def report(self, code: str, path: Path, message: str, severity: Literal["error", "warning"] = "error") -> None:
        tool = self.tool
        place = f"{tool.name}, parameter {'.'.join(path)!r}" if path else tool.name
        problem = Problem(path=tool.path, line=tool.line, code=code, message=f"{place}: {message}", severity=severity)
        self.problems[problem] = None
