"""What a plugin's author sees of the tools: where each is, what is wrong with it, and what a model is told."""

import ast
import tokenize
from functools import cache
from pathlib import Path

from deftool import formats
from deftool.assistant.display import brief
from deftool.assistant.web.calls import pretty
from deftool.assistant.web.outbox import Json
from deftool.core import DefinitionError, Problem, Tool
from deftool.plugins import Definition, check
from deftool.toolbox import Toolbox

PACKAGE = Path(__file__).resolve().parents[2]
BUILT_IN = "Built in"


class Survey:
    """The tools and their diagnostics at one moment, for one format. Making one blocks."""

    def __init__(self, toolbox: Toolbox, format: str, strict: bool) -> None:
        self._format, self._strict = format, strict
        self._tools = {tool.name: tool for tool in toolbox.tools}
        self._source, self._short = cache(_Source), cache(_short)
        problems = sorted(check(toolbox, format, strict), key=lambda problem: problem.severity != "error")
        troubled = {problem.path for problem in problems}
        owners = {
            (tool.path, line): tool.name
            for tool in self._tools.values()
            if tool.path in troubled
            for line in self._source(tool.path).span(tool.line)
        }
        self._problems = [(problem, owners.get((problem.path, problem.line))) for problem in problems]

    def overview(self) -> Json:
        tools = [self._listed(tool) for tool in self._tools.values()]
        return {
            "tools": sorted(tools, key=lambda tool: tool["group"] == BUILT_IN),
            "problems": [self._problem(problem, owner) for problem, owner in self._problems],
        }

    def describe(self, name: str) -> Json | None:
        if (tool := self._tools.get(name)) is None:
            return None
        try:
            spelled = {"definition": pretty(formats.definitions([tool], self._format, self._strict)[0])}
        except DefinitionError as error:
            spelled = {"refusal": "\n".join(problem.message for problem in error.problems)}
        hints = [hint.replace("_", " ") for hint, holds in tool.hints.items() if holds]
        return {
            "name": name,
            "description": tool.description,
            "place": self._place(tool),
            "marks": ["asks first"] * tool.confirm + hints,
            "parameters": tool.parameters,
            "source": self._source(tool.path).function(tool.line),
            # An error elsewhere in its file may mean that this is the last version that worked.
            "problems": [
                self._problem(problem, owner)
                for problem, owner in self._problems
                if owner == name or (not owner and problem.path == tool.path and problem.severity == "error")
            ],
            **spelled,
        }

    def _listed(self, tool: Tool) -> Json:
        file = self._short(tool.path)
        return {
            "name": tool.name,
            "summary": brief(tool.description),
            "group": BUILT_IN if file.startswith(f"{PACKAGE.name}/assistant/stock/") else file or "Other",
            "place": self._place(tool),
            "confirm": tool.confirm,
        }

    def _problem(self, problem: Problem, owner: str | None) -> Json:
        place = self._place(problem)
        return {
            "place": place,
            "severity": problem.severity,
            "code": problem.code,
            "message": problem.message,
            "tool": owner,
        }

    def _place(self, thing: Tool | Problem) -> str:
        return self._short(thing.path) + (f":{thing.line}" if thing.line else "")


class _Source:
    """A Python file's functions. There are none if it cannot be read as it stands."""

    def __init__(self, path: str) -> None:
        self._lines: list[str] = []
        self._spans: dict[int, range] = {}
        if not path.endswith(".py"):
            return
        try:
            with tokenize.open(path) as file:
                self._lines = file.readlines()
            tree = ast.parse("".join(self._lines))
        except (OSError, SyntaxError, ValueError, RecursionError):
            return
        for node in ast.walk(tree):
            if isinstance(node, Definition):
                first = min(each.lineno for each in (node, *node.decorator_list))
                self._spans[first] = self._spans[node.lineno] = range(first, (node.end_lineno or first) + 1)

    def span(self, line: int) -> range:
        """The lines of the function that starts at `line`."""
        return self._spans.get(line, range(0))

    def function(self, line: int) -> str:
        return "".join(self._lines[number - 1] for number in self.span(line))


def _short(path: str) -> str:
    folder = PACKAGE.parent if Path(path).is_relative_to(PACKAGE) else Path.cwd()
    return Path(path).relative_to(folder).as_posix() if Path(path).is_relative_to(folder) else path
