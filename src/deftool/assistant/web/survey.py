"""What a plugin's author sees of the tools: where each is, what is wrong with it, and what a model is told.

Only `diagnose` asks the workers anything, so a busy one holds up nothing else.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from deftool import formats
from deftool.assistant.display import brief
from deftool.assistant.web.calls import pretty
from deftool.assistant.web.outbox import Json
from deftool.assistant.web.sources import Sources
from deftool.assistant.welcome import is_stock, suggestions
from deftool.core import DefinitionError, Problem, Tool
from deftool.plugins import PluginTool, check
from deftool.toolbox import Toolbox

PACKAGE = Path(__file__).resolve().parents[2]
BUILT_IN = "Built in"


class Survey:
    """Its methods block."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox, self._sources, self._short = toolbox, Sources(toolbox), cache(_short)

    def overview(self) -> Json:
        self._sources.follow()
        tools = self._toolbox.tools
        return {
            "tools": [self._listed(tool) for tool in sorted(tools, key=is_stock)],
            "suggestions": suggestions(tools),
            "problems": self._problems(self._toolbox.problems),
        }

    def diagnose(self, format: str, strict: bool) -> list[Json]:
        return self._problems(check(self._toolbox, format, strict))

    def is_saved(self, name: str) -> bool:
        return not (tool := self._tool(name)) or self._sources.is_saved(tool)

    def describe(self, name: str, format: str, strict: bool) -> Json | None:
        if (tool := self._tool(name)) is None:
            return None
        try:
            spelled = {"definition": pretty(formats.definitions([tool], format, strict)[0])}
        except DefinitionError as error:
            spelled = {"refusal": "\n".join(problem.message for problem in error.problems)}
        hints = [hint.replace("_", " ") for hint, holds in tool.hints.items() if holds]
        # An error in any function of a plugin can keep all of them at the last version that worked.
        faults = tool.plugin.problems if isinstance(tool, PluginTool) else []
        return {
            "name": name,
            "description": tool.description,
            "place": self._place(tool),
            "marks": ["asks first", *hints] if tool.confirm else hints,
            "parameters": json.dumps(tool.titled_parameters),  # As text, or JavaScript would round a long integer.
            "source": self._sources.text(tool),
            "is_saved": self._sources.is_saved(tool),
            "reloads": isinstance(tool, PluginTool) and not is_stock(tool),
            "errors": self._problems([problem for problem in faults if problem.severity == "error"]),
            **spelled,
        }

    def _tool(self, name: str) -> Tool | None:
        return next((tool for tool in self._toolbox if tool.name == name), None)

    def _listed(self, tool: Tool) -> Json:
        return {
            "name": tool.name,
            "summary": brief(tool.description),
            "group": BUILT_IN if is_stock(tool) else self._short(tool.path) or "Other",
            "place": self._place(tool),
            "confirm": tool.confirm,
        }

    def _problems(self, problems: Sequence[Problem]) -> list[Json]:
        """Errors first, each with the tool that it is about."""
        troubled, at_loading = {problem.path for problem in problems}, set(self._toolbox.problems)
        tools_at: dict[tuple[str, int], dict[str, Tool]] = defaultdict(dict)
        for tool in self._toolbox:
            for line in (self._sources.span(tool) or [tool.line]) if tool.path in troubled else ():
                tools_at[tool.path, line][tool.name] = tool

        def owner(problem: Problem) -> str | None:
            there = tools_at[problem.path, problem.line]
            # One line may make many tools, as a server's entry or a factory does.
            names = there if len(there) == 1 else re.findall(r"[\w-]+", problem.message)
            tool = next((there[name] for name in names if name in there), None)
            # The lines of a file that failed to load are not those of the version that runs.
            return tool.name if tool and (problem not in at_loading or self._sources.is_saved(tool)) else None

        return [
            {
                "place": self._place(problem),
                "severity": problem.severity,
                "code": problem.code,
                "message": problem.message,
                "tool": owner(problem),
            }
            for problem in sorted(problems, key=lambda problem: problem.severity != "error")
        ]

    def _place(self, thing: Tool | Problem) -> str:
        return self._short(thing.path) + (f":{thing.line}" if thing.line else "")


def _short(path: str) -> str:
    folder = PACKAGE.parent if Path(path).is_relative_to(PACKAGE) else Path.cwd()
    return Path(path).relative_to(folder).as_posix() if Path(path).is_relative_to(folder) else path
