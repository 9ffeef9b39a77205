"""What a script header asks for, whether the host has it, and installing it elsewhere if not."""

import importlib.metadata as metadata
import json
import platform
import shutil
import subprocess
import sys
import tempfile
import threading
import tomllib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from deftool.core import mask, plain
from deftool.extras import install_command
from deftool.threads import after_fork

_PACKAGE = Path(__file__).parents[1]
_WORKER_NEEDS = ("psutil", "pydantic", "typing-extensions")
# Takes the place of deftool in a plugin's environment, so that the running copy is used and none of its neighbours.
_POINTER = """import importlib.util, sys
spec = importlib.util.spec_from_file_location("deftool", {!a})
sys.modules["deftool"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["deftool"])
"""
_WRITE_POINTER = "import sys, sysconfig; open(sysconfig.get_path('purelib') + '/deftool.py', 'w').write(sys.argv[1])"
_building: dict[Path, threading.Lock] = {}
after_fork(_building.clear)


class InstallError(Exception):
    """Its message is for the plugin's author."""


@dataclass(frozen=True, kw_only=True)
class Header:
    python: str
    requirements: tuple[str, ...]  # without deftool, but with what its extras need
    uv_settings: str  # such as indexes and sources, as the header wrote them; empty if it has none


def read_header(toml: str, folder: Path) -> Header:
    """Raises ValueError."""
    table = tomllib.loads(toml)
    listed, python = table.get("dependencies", []), table.get("requires-python", "")
    if not (isinstance(listed, list) and all(isinstance(each, str) for each in (*listed, python))):
        raise ValueError("`dependencies` must be a list of strings, and `requires-python` a string")
    settings = table.get("tool", {}).get("uv", {})
    settings.get("sources", {}).pop("deftool", None)
    for source in settings.get("sources", {}).values():
        if "path" in source:  # uv is shown a copy of the header, in another folder
            source["path"] = str(folder / source["path"])
    settings = {key: value for key, value in settings.items() if value}
    return Header(
        python=str(SpecifierSet(python)),
        requirements=tuple(sorted(set(map(str, _without_deftool(map(Requirement, listed), set()))))),
        uv_settings="".join(f"{key} = {_toml(value)}\n" for key, value in settings.items()),
    )


def is_satisfied(header: Header) -> bool:
    if "sources" in header.uv_settings or not _is_this_python(header):
        return False
    return all(_is_installed(each, set()) for each in map(Requirement, header.requirements) if _applies(each))


def build(header: Header, folder: Path, plugin: Path, env: Mapping[str, str]) -> Path:
    """The environment's interpreter. `folder` holds each attempt, and a note of the one that was finished."""
    with _building.setdefault(folder, threading.Lock()):
        note = folder / "ready"
        if note.is_file() and (python := _python_in(folder / note.read_text())).exists():
            return python
        uv = _find_uv()
        print(plain(f"Installing the dependencies of {plugin.name}, once…"), file=sys.stderr, flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        attempt = Path(tempfile.mkdtemp(dir=folder, prefix=""))  # another process may be building it too
        try:
            _install(uv, header, attempt, plugin, env)
        except BaseException:
            shutil.rmtree(attempt, ignore_errors=True)
            raise
        (attempt / "ready").write_text(attempt.name)
        (attempt / "ready").replace(note)
        return _python_in(attempt)


def _install(uv: str, header: Header, attempt: Path, plugin: Path, env: Mapping[str, str]) -> None:
    def run(*command: object) -> None:
        said: deque[str] = deque(maxlen=12)
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(list(map(str, command)), env=env, cwd=plugin.parent, **streams) as running:
            for raw in running.stdout or ():
                said.append(line := plain(mask(raw.decode(errors="replace"), env.items())).strip())
                print(f"{plugin.name}: {line}", file=sys.stderr, flush=True)
        if running.returncode:
            raise InstallError(f"its dependencies could not be installed: {' '.join(' '.join(said).split())}")

    ours = [each for each in map(Requirement, _own_requirements()) if each.name in _WORKER_NEEDS and not each.marker]
    table = f"dependencies = {_toml([*header.requirements, *map(str, ours)])}\n[tool.uv]\n{header.uv_settings}"
    script, overrides, python = attempt / "header.py", attempt / "overrides.txt", _python_in(attempt)
    base = sys.executable if _is_this_python(header) else header.python
    run(uv, "venv", "--quiet", "--no-project", "--python", base, attempt)
    script.write_text("".join(f"# {line}\n" for line in ["/// script", *table.splitlines(), "///"]), encoding="utf-8")
    overrides.write_text('deftool; python_version < "0"')  # so that no dependency can fetch a stranger's package
    run(uv, "pip", "install", "--compile-bytecode", "--python", python, "--overrides", overrides, "-r", script)
    run(python, "-I", "-c", _WRITE_POINTER, _POINTER.format(str(_PACKAGE / "__init__.py")))


def _find_uv() -> str:
    try:
        from uv import find_uv_bin

        return str(find_uv_bin())
    except (ImportError, FileNotFoundError):
        if found := shutil.which("uv"):
            return found
    raise InstallError(f"its dependencies need an environment of their own, which uv builds: {install_command('uv')}")


def _python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _is_this_python(header: Header) -> bool:
    return SpecifierSet(header.python).contains(platform.python_version().rstrip("+"), prereleases=True)


def _own_requirements() -> list[str]:
    try:
        return metadata.requires("deftool") or []
    except metadata.PackageNotFoundError:  # it is run from a folder
        return list(_WORKER_NEEDS)


def _without_deftool(requirements: Iterable[Requirement], seen: set[str]) -> Iterator[Requirement]:
    for requirement in requirements:
        if canonicalize_name(requirement.name) != "deftool":
            yield requirement
            continue
        for extra in requirement.extras - seen:
            seen.add(extra)
            needed = [each for each in map(Requirement, _own_requirements()) if _applies(each, extra)]
            for each in needed:
                each.marker = None
            yield from _without_deftool(needed, seen)


def _applies(requirement: Requirement, extra: str = "") -> bool:
    return requirement.marker is None or requirement.marker.evaluate({"extra": extra})


def _is_installed(requirement: Requirement, seen: set[tuple[str, str]]) -> bool:
    try:
        installed = metadata.distribution(requirement.name)
    except metadata.PackageNotFoundError:
        return False
    if requirement.url or not requirement.specifier.contains(installed.version, prereleases=True):
        return False
    extras = [extra for extra in requirement.extras if (requirement.name, extra) not in seen]
    seen.update((requirement.name, extra) for extra in extras)
    listed = map(Requirement, installed.requires or ()) if extras else ()
    for_extras = [each for each in listed if each.marker and any(_applies(each, extra) for extra in extras)]
    return all(_is_installed(each, seen) for each in for_extras)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
