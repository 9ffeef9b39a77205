"""Making a plugin importable as it is under plain Python, and noting which of its project's files it runs."""

import ast
import importlib.util
import linecache
import os
import sys
import time
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import takewhile
from pathlib import Path
from types import CodeType
from typing import Any

from deftool.core import mask_dotenv_of
from deftool.worker.protocol import Setup, Source

_LIBRARIES = (os.path.dirname(os.__file__) + os.sep, f"{Path(__file__).parents[1]}{os.sep}")
_PROJECT_FILES = ("pyproject.toml", "setup.py", ".git")
_FRESH_SECONDS = 5


class Project:
    """An import hook. `on_import` hears of each of the project's modules that is read from the disk."""

    def __init__(self, setup: Setup, tree: ast.Module, on_import: Callable[[str, Source], None]) -> None:
        self.path, self.tree, self.on_import = Path(setup["plugin"][0]), tree, on_import
        sys.path += [entry for entry in setup["sys_path"] if entry not in sys.path]
        self.module = self._place(setup["module"])
        self.sources = setup["modules"] | {self.module: setup["plugin"]}
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        mask_dotenv_of(map(str, self.path.parents))

    def owns(self, file: str) -> bool:
        if file == str(self.path):
            return True
        return file.startswith(self._folders) and "-packages" + os.sep not in file and not file.startswith(_LIBRARIES)

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name in self.sources:
            file = self.sources[name][0]
            return importlib.util.spec_from_file_location(name, file, loader=_Loader(name, file, self))
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and self.owns(spec.origin):
            spec.loader = _Loader(name, spec.origin, self)
        return spec

    def _place(self, module: str) -> str:
        """Put the plugin's folders on the path, and give the name to import it under."""
        real = self.path.resolve()
        path = real if _is_package(real.parent) and not _is_package(self.path.parent) else self.path
        is_init = path.stem == "__init__"
        climbs = max((node.level for node in _imports(self.tree.body)), default=0)
        if module:
            parts = module.split(".")
            depth = len(parts) - (not is_init)
        else:
            depth = _package_depth(path, climbs)
            parts = [*path.parts[-depth - 1 : -1], *([] if is_init else [path.stem.replace(".", "_")])]
        root = path.parents[depth]
        sys.path[:] = [entry for entry in sys.path if entry not in (str(root), str(path.parent))]
        is_taken = not module and _is_taken(parts[0], root, as_package=bool(depth))
        # The standard library comes first, and so does a package that the plugin is named after.
        installed = (at for at, entry in enumerate(sys.path) if entry.endswith("-packages") and not is_taken)
        sys.path.insert(next(installed, len(sys.path)), str(root))
        nearby = (self.path.parent, real.parent, *_project_folders(root), Path.cwd())
        others = [str(folder) for folder in dict.fromkeys(nearby) if folder.parent != folder]
        sys.path += [entry for entry in others if entry not in sys.path]
        self._folders = tuple(os.path.join(each, "") for each in (str(root), *others))
        if is_taken or (climbs and not depth):
            os.environ["DEFTOOL_PLUGIN_FOLDER"] = str(root)
            parts = [f"{__package__}.folder", *parts]
        return ".".join(parts)


def _package_depth(path: Path, climbs: int) -> int:
    """How many of the folders above a file are part of its name. `climbs` is the most dots in its relative imports."""
    folders = list(takewhile(lambda folder: folder.name and "." not in folder.name, path.parents))
    depth = climbs if climbs > 1 else 0  # `..` needs no __init__.py
    if climbs:  # nor does a folder inside a package
        inside = takewhile(lambda folder: not _is_project_top(folder), folders)
        depth = max(depth, next((count for count, folder in enumerate(inside, 1) if _is_package(folder)), 0))
    return min(depth + len(list(takewhile(_is_package, folders[depth:]))), len(folders))


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def _is_project_top(folder: Path) -> bool:
    return any((folder / name).exists() for name in _PROJECT_FILES)


def _imports(body: list[ast.stmt]) -> list[ast.ImportFrom]:
    """As `ast.walk` would find them, but without visiting the expressions, which are most of a file."""
    found = [statement for statement in body if isinstance(statement, ast.ImportFrom)]
    for statement in body:
        for block in ("body", "orelse", "finalbody", "handlers"):
            found += _imports(getattr(statement, block, []))
    return found


def _is_taken(name: str, root: Path, *, as_package: bool) -> bool:
    if name in sys.modules:
        return not (as_package and str(getattr(sys.modules[name], "__file__", "")).startswith(str(root / name)))
    return name in sys.stdlib_module_names or (not as_package and importlib.util.find_spec(name) is not None)


def _project_folders(root: Path) -> list[Path]:
    """Where the project's own packages may be, as when it is installed or run from its top folder."""
    found = []
    for folder in (root, *root.parents):
        if _is_package(folder):
            found.append(folder.parent)
        if _is_project_top(folder):
            return [*found, folder, *filter(Path.is_dir, [folder / "src"])]
    return found


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, project: Project) -> None:
        super().__init__(name, path)
        self._project = project

    def is_package(self, fullname: str) -> bool:
        return Path(self.path).stem == "__init__"

    def get_code(self, fullname: str) -> CodeType | None:
        project = self._project
        if known := project.sources.get(self.name):
            source = known[1].encode("latin-1")
        else:
            project.on_import(self.name, (self.path, (source := self.get_data(self.path)).decode("latin-1")))
            # Bytecode files go by the second, so a quick second save would look unchanged.
            if time.time() - os.stat(self.path).st_mtime > _FRESH_SECONDS:
                return super().get_code(fullname)
        lines = importlib.util.decode_source(source).splitlines(keepends=True)
        linecache.cache[self.path] = (len(source), None, lines, self.path)  # for tracebacks, whatever is saved later
        return compile(project.tree if self.name == project.module else source, self.path, "exec", dont_inherit=True)
