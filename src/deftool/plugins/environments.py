"""A plugin's own dependencies: its PEP 723 header, and the cached environment that uv builds for it."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from deftool.core import Problem

if TYPE_CHECKING:
    from deftool.plugins.requirements import Header

_BLOCK = re.compile(r"^# /// script[ \t]*\n((?:#(?:[ \t].*)?\n)*?)# ///[ \t]*$", re.M)
_OPENING = re.compile(r"^# /// script[ \t]*$", re.M)


def python_for(path: Path, source: bytes, env: Mapping[str, str]) -> str | Problem:
    """The interpreter to run a plugin with. It is the host's own, unless the header asks for what that lacks."""
    if b"/// script" not in source:
        return sys.executable
    text = source.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    if not (opening := _OPENING.search(text)):
        return sys.executable
    from deftool.plugins.requirements import InstallError, build, is_satisfied, read_header

    line = text.count("\n", 0, opening.start()) + 1
    try:
        if not (block := _BLOCK.match(text, opening.start())):
            raise ValueError("it has no closing `# ///` line, or a line in it does not start with `# `")
        header = read_header(re.sub(r"(?m)^#[ \t]?", "", block[1]), path.parent)
    except (ValueError, TypeError, AttributeError) as error:  # the last two, for a [tool.uv] of the wrong shape
        message = f"the script header cannot be read: {error}. Correct it."
        return Problem(path=str(path), line=line, code="bad-header", message=message)
    if is_satisfied(header):
        return sys.executable
    try:
        return str(build(header, _folder(header), path, env))
    except InstallError as error:
        return Problem(path=str(path), line=line, code="install-failed", message=str(error))


def _folder(header: "Header") -> Path:
    """Files with the same header share one environment."""
    import hashlib

    from platformdirs import user_cache_path

    facts = repr((header, sys.base_prefix, sys.version_info[:2], __file__))
    cache = Path(os.environ.get("DEFTOOL_ENVIRONMENTS") or user_cache_path("deftool") / "environments")
    return cache.absolute() / hashlib.sha256(facts.encode(errors="replace")).hexdigest()[:16]
