"""One look at the disk: the files that a toolbox's plugins are, have imported, or may be waiting for."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from deftool.core import Problem
from deftool.plugins.disk import Disk
from deftool.plugins.targets import Target, files_of


@dataclass(frozen=True, kw_only=True)
class Look:
    files: dict[Target, bytes] = field(default_factory=dict)  # marked or not
    imported: dict[Path, bytes | None] = field(default_factory=dict)
    neighbours: set[tuple[Path, bytes | None]] = field(default_factory=set)  # of the plugins that failed to import
    unreadable: list[Problem] = field(default_factory=list)


def look_at(disk: Disk, roots: list[Target], imported: Iterable[Path], folders: Iterable[Path], before: Look) -> Look:
    """What cannot be read is a problem, and is taken to be as it was `before`, since that may soon pass."""
    look, taken, resolve = Look(), set(), cache(os.path.realpath)
    disk.forget_stamps()

    def refuse(path: Path, what: str, error: OSError) -> None:
        message = f"this {what} cannot be read: {error.strerror}."
        look.unreadable.append(Problem(path=str(path), line=1, code="unreadable", message=message))

    def read(path: Path, earlier: bytes | None) -> bytes | None:
        try:
            return disk.read(path)
        except OSError as error:
            refuse(path, "file", error)
            return earlier

    for root in roots:
        try:
            disk.note(root.path)
            targets = files_of(root)
        except OSError as error:
            refuse(root.path, "folder", error)
            targets = [target for target in before.files if target.path.parent == root.path]
        for target in targets:
            path = target.path
            real = resolve(path) if path.is_symlink() else os.path.join(resolve(path.parent), path.name)
            identity = real, target.attribute  # a file may be named twice, or through a link
            if identity not in taken and (text := read(path, before.files.get(target))) is not None:
                taken.add(identity)
                look.files[target] = text
    known = {target.path: text for target, text in look.files.items()}
    look.imported.update((path, known.get(path) or read(path, before.imported.get(path))) for path in imported)
    for folder in folders:
        disk.note(folder)
        with suppress(OSError):
            paths = [*folder.glob("*.py"), *folder.glob("*/__init__.py"), folder / ".env"]
            look.neighbours.update((path, disk.read(path)) for path in paths)
    return look
