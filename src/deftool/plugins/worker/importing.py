"""From a plugin's source to its tools, or to the reason why not."""

import ast
import importlib.machinery as machinery
import importlib.util
import linecache
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from deftool.calls import FunctionTool
from deftool.core import DefinitionError, Problem, describe
from deftool.define import module_tools
from deftool.plugins.source import Definition, Marks, no_tools, saved_at

_PACKAGE = "deftool_plugin"


def import_tools(path: Path, source: bytes, module: ModuleType, all: bool) -> tuple[list[FunctionTool], list[Problem]]:
    """Run the source in `module`, unless it marks nothing."""
    try:
        text = importlib.util.decode_source(source)
        tree = ast.parse(text, str(path))
    except (SyntaxError, ValueError) as error:
        return [], [_unreadable(path, source, error)]
    marks = Marks(tree, path)
    marked = marks.anywhere()
    if not (marked or all):
        return [], [no_tools(path)]
    linecache.cache[str(path)] = (len(source), None, text.splitlines(keepends=True), str(path))
    try:
        _make_home(path, module)
        exec(compile(tree, str(path), "exec", dont_inherit=True), vars(module))
        functions = module_tools(module, all=not marked)
    except BaseException as error:
        return [], [_failed(path, error)]
    tools, problems = [], _lost(path, tree, marks, module, functions)
    for function in functions:
        try:
            tools.append(FunctionTool(function))
        except DefinitionError as error:
            problems += error.problems
    return tools, problems if tools or problems else [no_tools(path)]


def neighbours(path: Path) -> dict[str, int]:
    """The files beside and below a plugin that it has imported, and when each was saved."""
    files = (vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is ModuleType)
    return {file: saved_at(file) for file in files if file and file != str(path) and _is_beside(path, file)}


def _is_beside(path: Path, other: str) -> bool:
    return (
        (other + os.sep).startswith(f"{path.parent}{os.sep}")
        and "site-packages" not in other
        and not other.startswith(_LIBRARIES)
    )


_LIBRARIES = (os.path.dirname(os.__file__), str(Path(__file__).parents[2]))


class _FreshLoader(machinery.SourceFileLoader):
    """Never uses bytecode files: they go by the second, so a quick second save would look unchanged."""

    def path_stats(self, path: str) -> Any:
        raise OSError


def _make_home(path: Path, module: ModuleType) -> None:
    """Let a plugin import its neighbours, while `calendar.py` or `wikipedia.py` can still import its namesake."""

    def finder(folder: str) -> machinery.FileFinder:
        if not (_is_beside(path, folder) and os.path.isdir(folder)):
            raise ImportError
        loaders = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES), (_FreshLoader, [".py"])
        return machinery.FileFinder(folder, *loaders)

    folder = str(path.parent)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    taken = not path.stem.isidentifier() or path.stem in sys.modules or importlib.util.find_spec(path.stem)
    installed = (at for at, entry in enumerate(sys.path) if entry.endswith("-packages") and not taken)
    sys.path.insert(next(installed, len(sys.path)), folder)
    sys.path_hooks.insert(0, finder)
    sys.path_importer_cache.pop(folder, None)
    sys.argv = [str(path)]
    sys.modules[_PACKAGE] = ModuleType(_PACKAGE)
    sys.modules[_PACKAGE].__path__ = [folder]
    module.__name__ = f"{_PACKAGE}.{path.stem}" if taken else path.stem
    module.__file__, module.__package__ = str(path), _PACKAGE
    sys.modules[module.__name__] = module


def _unreadable(path: Path, source: bytes, error: Exception) -> Problem:
    if isinstance(error, UnicodeDecodeError) or b"\0" in source or "encoding" in str(error):
        line = source.count(b"\n", 0, getattr(error, "start", 0)) + 1
        return Problem(
            path=str(path), line=line, code="encoding", message="this file is not UTF-8 text. Save it as UTF-8."
        )
    message = f"{getattr(error, 'msg', error)}. Correct this line."
    return Problem(path=str(path), line=getattr(error, "lineno", None) or 1, code="syntax-error", message=message)


def _failed(path: Path, error: BaseException) -> Problem:
    trace = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in trace if _is_beside(path, frame.filename)]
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
    line = own[-1] if own else getattr(error, "lineno", None)
    return Problem(path=str(path), line=line or 1, code=code, message=f"{message.rstrip('.')}. {fix}")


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
        elif id(vars(module).get(name)) not in alive and marks.on(definition):
            message = f"{name} is marked, but a decorator or an assignment hides it. Decorators need functools.wraps."
            problems.append(Problem(path=str(path), line=line, code="hidden-tool", message=message))
    return problems
