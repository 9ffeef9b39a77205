"""From a plugin's source to its tools, or to the reason why not."""

import ast
import importlib
import os
import re
import sys
import traceback
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from deftool.core import Problem, Tool, describe, nearest
from deftool.define import module_tools
from deftool.frameworks import foreign_tools, reader_for
from deftool.toolbox import Toolbox, define
from deftool.worker.project import Project
from deftool.worker.protocol import Setup, Source
from deftool.worker.source import Definition, Marks, assigned_names, no_tools, parse

# Spares most plugins a walk through their whole tree.
_FOREIGN_HINT = re.compile(
    r"(?:from|import)\s[^\n#]{0,200}?(?:langchain|langgraph|agents|pydantic_ai|llm|mcp)"
    r"|\.tool(?:_plain)?\b|class Tools\b"
)


def import_plugin(setup: Setup, on_import: Callable[[str, Source], None]) -> tuple[ModuleType, Toolbox, list[Problem]]:
    """Run the plugin, unless it marks nothing."""
    path, nothing = Path(setup["plugin"][0]), (ModuleType("plugin"), Toolbox())
    if isinstance(tree := parse(path, setup["plugin"][1].encode("latin-1")), Problem):
        return *nothing, [tree]
    marks = Marks(tree, path)
    marked = marks.anywhere()
    foreign = setup["foreign"] and _FOREIGN_HINT.search(setup["plugin"][1]) and marks.has_foreign()
    if not (marked or foreign or setup["all"] or setup["attribute"]):
        return *nothing, [no_tools(path)]
    project = Project(setup, tree, on_import)
    try:
        module = importlib.import_module(project.module)
        if setup["attribute"]:
            items, problems = _attribute(path, module, setup["attribute"])
        else:
            items = module_tools(module)
            theirs = foreign_tools(module, assigned_names(tree), only_marks=bool(items)) if foreign else []
            problems = [entry for entry in theirs if isinstance(entry, Problem)]
            problems += _lost(path, tree, marks, module, items)
            # One that has both kinds of mark is among theirs, with what deftool's mark adds.
            items = [item for item in items if not (theirs and reader_for(item))]
            items += [entry for entry in theirs if isinstance(entry, Tool)]
            if setup["all"] and not (marked or theirs):
                items = module_tools(module, all=True)
        tools = _each_that_works(items, problems)
    except BaseException as error:
        return *nothing, [_failed(project, error)]
    return module, tools, problems if tools or problems else [no_tools(path)]


def _attribute(path: Path, module: ModuleType, name: str) -> tuple[list[Any], list[Problem]]:
    try:
        value = reduce(getattr, name.split("."), module)
    except AttributeError:
        message = f"there is no {name!r} here; {nearest(name, (each for each in vars(module) if each[0] != '_'))}"
        return [], [Problem(path=str(path), line=1, code="no-attribute", message=message)]
    return list(value) if isinstance(value, list | tuple) else [value], []


def _each_that_works(items: list[Any], problems: list[Problem]) -> Toolbox:
    sources = [each for item in items for each in ([item] if isinstance(item, Toolbox) else define(item, problems))]
    box = Toolbox()
    box.update(sources)
    problems += box.problems
    return box


def _failed(project: Project, error: BaseException) -> Problem:
    path, trace = project.path, traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in trace if project.owns(frame.filename)]
    own = [frame.lineno for frame in frames if frame.filename == str(path)]
    message, code, fix = describe(error), "import-error", "Fix that, or move the work into a function."
    if frames and frames[-1].filename != str(path):
        message += f" (at {frames[-1].filename}:{frames[-1].lineno})"
    if isinstance(error, ModuleNotFoundError):
        code, fix = "missing-import", f"Install the package that has it: {sys.executable} -m pip install ..."
    elif isinstance(error, SystemExit):
        code, fix = "import-exit", 'Move script code under `if __name__ == "__main__":`.'
    elif isinstance(error, KeyError) and trace[-1].filename in ("<frozen os>", os.__file__):
        fix = "Set that environment variable."
    elif isinstance(error, NameError) and error.name in ("tool", "Context", "ToolError"):
        fix = f"Add `from deftool import {error.name}`."
    if isinstance(error, SyntaxError) and error.filename == str(path):  # one that only compiling finds has no frame
        own = own or [error.lineno]
    return Problem(
        path=str(path), line=(own[-1] if own else 0) or 1, code=code, message=f"{message.rstrip('.')}. {fix}"
    )


def _lost(path: Path, tree: ast.Module, marks: Marks, module: ModuleType, found: list[Any]) -> list[Problem]:
    """Marked functions that running the file has hidden, by a second definition or by a decorator."""
    problems, alive = [], set(map(id, found))
    top = [statement for statement in tree.body if isinstance(statement, Definition)]
    last = {definition.name: definition for definition in top}
    for definition in top:
        name, line = definition.name, definition.lineno
        if last[name] is not definition and marks.on(definition):
            message = f"{name} is already the name of the tool at {path}:{line}, which this hides. Rename one of them."
            problems.append(Problem(path=str(path), line=last[name].lineno, code="duplicate-name", message=message))
        elif id(value := vars(module).get(name)) not in alive and marks.on(definition) and not reader_for(value):
            message = f"{name} is marked, but a decorator or an assignment hides it. Decorators need functools.wraps."
            problems.append(Problem(path=str(path), line=line, code="hidden-tool", message=message))
    return problems
