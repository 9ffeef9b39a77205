"""From what the user names to the files that are loaded: paths, folders, `file.py:attribute` and `module:attribute`."""

import importlib.util
import os
import sys
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Target:
    """A file or a folder. See `protocol.Setup` for the other fields."""

    path: Path
    module: str = ""
    attribute: str = ""
    all: bool = False
    foreign: bool = False


def find_target(name: StrPath, *, all: bool = False) -> Target:
    """The path may not exist."""
    path = _absolute(name)
    place, _, attribute = os.fspath(name).rpartition(":")
    if place and _is_dotted(attribute) and not os.path.lexists(path):
        if (file := _absolute(place)).suffix.lower() == ".py":
            return Target(path=file, attribute=attribute, foreign=True)
        if _is_dotted(place) and (found := _module_file(place)):
            return Target(path=found, module=place, attribute=attribute, foreign=True)
    return Target(path=path, all=all, foreign=True)


def files_of(root: Target) -> list[Target]:
    """A folder gives its Python files, in which only deftool's own marks count unless `all` is asked for."""
    if not root.path.is_dir():
        return [root]
    with os.scandir(root.path) as entries:
        names = sorted(entry.name for entry in entries)
    names = [name for name in names if name.lower().endswith(".py") and not name.startswith((".", "_"))]
    return [Target(path=root.path / name, foreign=root.all) for name in names]


def _absolute(name: StrPath) -> Path:
    """Without `..`, as the folders above a file say what package it is in. Links stay, since they may be swapped."""
    path = Path(name).expanduser().absolute()
    last_climb = next((each for each in (path, *path.parents) if each.name == ".."), None)
    return last_climb.resolve() / path.relative_to(last_climb) if last_climb else path


def _is_dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def _module_file(name: str) -> Path | None:
    """Where `python -m` would find a module, without importing its package here."""
    first, *rest = name.split(".")
    spec = PathFinder.find_spec(first, [os.getcwd(), os.path.abspath("src"), *sys.path])
    if not (spec and spec.origin) and first not in sys.modules:  # an editable install may have a finder of its own
        spec = importlib.util.find_spec(first) or spec
    for part in rest:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None
