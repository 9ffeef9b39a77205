"""Everything that a plugin's author should know before a model sees the tools."""

from pathlib import Path

from deftool import formats
from deftool.core import Problem
from deftool.plugins.box import PluginBox
from deftool.plugins.lint import lint_source, lint_tool
from deftool.plugins.plugin import PluginTool
from deftool.toolbox import Toolbox


def check(box: Toolbox, format: str | None = None, strict: bool = False) -> list[Problem]:
    """A toolbox's problems, the slips in its docstrings and, given a format, what that provider would refuse."""
    problems = box.problems
    plugins = dict.fromkeys(tool.plugin for tool in box if isinstance(tool, PluginTool))
    for plugin in plugins:
        problems += plugin.lint()
    for tool in box:
        problems += lint_tool(tool) if hasattr(tool, "function") else []  # type: ignore[arg-type]
    files = _files(box)
    for path in files.keys() - {plugin.path for plugin in plugins}:
        problems += lint_source(path, files[path])
    if format:
        problems += formats.problems(box.tools, format, strict)
    return sorted(dict.fromkeys(problems), key=lambda problem: (problem.path, problem.line))


def _files(box: Toolbox) -> dict[Path, bytes]:
    if isinstance(box, PluginBox):
        return box.files
    return {path: source for inner in box.inner for path, source in _files(inner).items()}
