"""Everything that a plugin's author should know before a model sees the tools."""

from pathlib import Path

from deftool import formats
from deftool.calls import FunctionTool
from deftool.core import Problem
from deftool.plugins.box import PluginBox
from deftool.plugins.tool import PluginTool
from deftool.toolbox import Toolbox
from deftool.worker import lint_source, lint_tool


def check(box: Toolbox, format: str | None = None, strict: bool = False) -> list[Problem]:
    """A toolbox's problems, the slips in its docstrings and, given a format, what that provider would refuse."""
    problems = box.problems
    one_each = {tool.plugin: tool for tool in box if isinstance(tool, PluginTool)}
    problems += [problem for tool in one_each.values() for problem in tool.lint_plugin()]
    problems += [problem for tool in box if isinstance(tool, FunctionTool) for problem in lint_tool(tool)]
    files = _files(box)
    for path in files.keys() - {plugin.target.path for plugin in one_each}:
        problems += lint_source(path, files[path])
    if format:
        problems += formats.problems(box.tools, format, strict)
    return sorted(dict.fromkeys(problems), key=lambda problem: (problem.path, problem.line))


def _files(box: Toolbox) -> dict[Path, bytes]:
    if isinstance(box, PluginBox):
        return box.files
    return {path: source for inner in box.inner for path, source in _files(inner).items()}
