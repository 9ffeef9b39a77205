"""What a plugin's source says without being run."""

import ast
import importlib.util
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from deftool.core import Problem
from deftool.define import HOW_TO_MARK, has_main_mark

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_MARK_WORDS = re.compile(rb"main[\W_]*function|\btool\b", re.I)
_FRAMEWORKS = re.compile(r"(?:langchain\w*|langgraph|agents|pydantic_ai|smolagents|llm|fastmcp|mcp)\b")
_FOREIGN_WORDS = re.compile(r"tool|FastMCP|MCPServer", re.I)


@lru_cache(maxsize=256)
def may_be_marked(source: bytes) -> bool:
    """A quick look that spares most helper files a worker. Zero bytes go, so that UTF-16 gets its diagnostic."""
    return bool(_MARK_WORDS.search(source.replace(b"\0", b"")))


def definitions(body: list[ast.stmt]) -> Iterator[Definition]:
    """The functions, classes and methods of a file, without those inside functions."""
    for statement in body:
        if isinstance(statement, Definition):
            yield statement
        if not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from definitions(getattr(statement, "body", []) + getattr(statement, "orelse", []))


class Marks:
    """Finds `Main Function: Yes`, and deftool's `tool` under whatever name the file imports it."""

    def __init__(self, tree: ast.Module, path: Path) -> None:
        self._tree = tree
        self._names = {"tool", "deftool.tool"}
        for statement in tree.body:
            if isinstance(statement, ast.Import):
                self._names |= {f"{each.asname}.tool" for each in statement.names if each.name == "deftool"}
            elif isinstance(statement, ast.ImportFrom):
                for name in (each.asname or each.name for each in statement.names if each.name == "tool"):
                    (self._names.add if _may_be_ours(statement, path) else self._names.discard)(name)

    def on(self, definition: Definition) -> bool:
        docstring = ast.get_docstring(definition, clean=False) or ""
        return any(map(self._is_tool, definition.decorator_list)) or has_main_mark(docstring)

    def anywhere(self) -> bool:
        calls = (node for node in ast.walk(self._tree) if isinstance(node, ast.Call))
        return any(map(self.on, definitions(self._tree.body))) or any(map(self._is_tool, calls))

    def has_foreign(self) -> bool:
        """Whether another framework's tools may be made here, by a decorator, a class or a call."""
        nodes = list(ast.walk(self._tree))
        modules = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
        modules += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
        uses_framework = any(map(_FRAMEWORKS.match, modules))
        for node in nodes:
            decorators = [getattr(each, "func", each) for each in getattr(node, "decorator_list", ())]
            if any(getattr(each, "attr", "") in ("tool", "tool_plain") for each in decorators):  # as in @app.tool()
                return True
            if isinstance(node, ast.ClassDef) and node.name == "Tools" and node in self._tree.body:
                return True
            names = (getattr(node, field, None) for field in ("id", "attr", "name"))
            if uses_framework and any(isinstance(name, str) and _FOREIGN_WORDS.search(name) for name in names):
                return True
        return False

    def _is_tool(self, node: ast.expr) -> bool:
        node = node.func if isinstance(node, ast.Call) else node
        return isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) in self._names


def _may_be_ours(statement: ast.ImportFrom, path: Path) -> bool:
    """Whether it imports from deftool, or from the plugin's own project, which may pass deftool's names on."""
    top = (statement.module or "").partition(".")[0]
    if statement.level or top == "deftool" or path.with_name(f"{top}.py").exists():
        return True
    folders = [path.parent / top, *(folder for folder in path.parents if folder.name == top)]
    return any((folder / "__init__.py").exists() for folder in folders) and not _FRAMEWORKS.match(top)


def assigned_names(tree: ast.Module) -> set[str]:
    """The names that a file gives a value, other than by importing."""
    stored = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {definition.name for definition in definitions(tree.body)}


def parse(path: Path, source: bytes) -> ast.Module | Problem:
    try:
        return ast.parse(importlib.util.decode_source(source), str(path))
    except (SyntaxError, ValueError, RecursionError) as error:
        return _unreadable(path, source, error)


def _unreadable(path: Path, source: bytes, error: Exception) -> Problem:
    if isinstance(error, UnicodeDecodeError) or b"\0" in source or "encoding" in str(error):
        line = source.count(b"\n", 0, getattr(error, "start", 0)) + 1
        message = "this file is not UTF-8 text. Save it as UTF-8."
        return Problem(path=str(path), line=line, code="encoding", message=message)
    message = f"{getattr(error, 'msg', error)}. Correct this line."
    return Problem(path=str(path), line=getattr(error, "lineno", None) or 1, code="syntax-error", message=message)


def no_tools(path: Path) -> Problem:
    takes = "other frameworks' tools in a folder" if path.is_dir() else "every public function"
    message = f"nothing here is marked as a tool. {HOW_TO_MARK} Or pass --all (all=True) to take {takes}."
    return Problem(path=str(path), line=1, code="no-tools", message=message)
