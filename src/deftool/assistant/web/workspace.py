"""The files around the page: where the plugins are, and the cases that the workbench adds to."""

import shlex
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from deftool.core import Call, ToolError


@dataclass(frozen=True, kw_only=True)
class Workspace:
    """With `write_case`, which is `deftool.evaluation.write_case`, a run can be saved as a case."""

    plugins: Sequence[Path] = ()
    write_case: Callable[[str, Sequence[Call]], str] | None = None

    def add_case(self, file: str, say: str, call: Call) -> None:
        """`file` is under the current folder, and is made if it is not there."""
        if not self.write_case:
            raise ToolError("Cases cannot be saved from this page.")
        if not say.strip():
            raise ToolError("Write what a user would say to get this call.")
        path = Path(file).resolve()
        if path.suffix != ".toml" or not path.is_relative_to(Path.cwd().resolve()):
            raise ToolError(f"Name a .toml file in {Path.cwd()}, or in a folder inside it.")
        before = path.read_bytes() if path.exists() else b""
        case = self.write_case(say.strip(), [call])
        if before:  # A blank line goes between cases.
            case = ("\n" if before.endswith(b"\n") else "\n\n") + case
        added = case.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode(errors="replace")
        try:
            tables = tomllib.loads((before + added).decode("utf-8-sig"))
        except ValueError as error:
            raise ToolError(f"The case was not added, as {file} would not be TOML in UTF-8: {error}.") from None
        if tables.keys() != {"case"}:
            raise ToolError(f"{file} holds something other than cases. Choose another file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as cases:
            cases.write(added)

    def test_command(self, file: str, *, stock: bool) -> str:
        named = [path.as_posix() for path in self.plugins if path.exists() or ":" in path.name]
        return shlex.join(["deftool", "test", *named, "--cases", file, *(["--stock"] if stock else [])])
