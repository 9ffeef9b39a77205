"""What goes wrong, and whose mistake it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True, slots=True)
class Problem:
    """An author's mistake. The message includes the fix. An error costs a tool or a file; a warning costs nothing."""

    path: str
    line: int
    code: str
    message: str
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.code} {self.message}"


class ToolError(Exception):
    """Raise this in a tool to fail with a message that the model reads as written."""


class DefinitionError(ToolError):
    """Some functions cannot be tools as they are written."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class InvalidArguments(Exception):
    """A model's mistake. It never leaves deftool: the pipeline turns it into a Result."""
