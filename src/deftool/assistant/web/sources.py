"""A tool's code as it runs, which is not always what its file now holds."""

import ast
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path

from deftool.core import Tool
from deftool.plugins import Definition, PluginTool
from deftool.toolbox import Toolbox


class Sources:
    """A worker says what it runs. For a tool of this process, that is its file as it was when the tool appeared."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._first_seen: dict[Tool, bytes] = {}
        self.follow()

    def follow(self) -> None:
        """Call this when the tools have changed."""
        known, read = self._first_seen, lru_cache(_saved)
        here = [tool for tool in self._toolbox if not isinstance(tool, PluginTool)]
        self._first_seen = {tool: known[tool] if tool in known else read(tool.path) for tool in here}

    def text(self, tool: Tool) -> str:
        lines, _ = _outline(self._running(tool))
        return "\n".join(lines[number - 1] for number in self.span(tool))

    def span(self, tool: Tool) -> range:
        """The numbers of its lines. There are none if it is not written in Python here."""
        return _outline(self._running(tool))[1].get(tool.line, range(0))

    def is_saved(self, tool: Tool) -> bool:
        """Whether its file, and those of the project that its plugin imports, are on disk as they run."""
        files = {tool.path: self._running(tool)}
        if isinstance(tool, PluginTool) and (version := tool.plugin.version):
            files |= {path: source.encode("latin-1") for path, source in list(version.modules.values())}
            files[str(tool.plugin.target.path)] = version.source or b""
        return all(_saved(path) == source for path, source in files.items())

    def _running(self, tool: Tool) -> bytes:
        source = tool.running_source if isinstance(tool, PluginTool) else self._first_seen.get(tool)
        return _saved(tool.path) if source is None else source


def _saved(path: str) -> bytes:
    try:
        return Path(path).read_bytes() if path.lower().endswith(".py") else b""
    except OSError:
        return b""


@lru_cache(64)
def _outline(source: bytes) -> tuple[list[str], dict[int, range]]:
    """A file's lines, and those of the function or class that starts at each."""
    try:
        text = decode_source(source)
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return [], {}
    spans: dict[int, range] = {}
    for node in ast.walk(tree):
        if isinstance(node, Definition | ast.ClassDef | ast.Lambda):
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            for line in first, node.lineno:
                spans.setdefault(line, range(first, (node.end_lineno or first) + 1))
    return text.split("\n"), spans
