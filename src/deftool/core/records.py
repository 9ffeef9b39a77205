"""The plain data that passes between a model, a toolbox and a tool."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

Schema = dict[str, Any]
Arguments = str | bytes | Mapping[str, Any] | None
ErrorKind = Literal["unknown_tool", "invalid_arguments", "denied", "failed", "timeout", "crashed"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Limits:
    """Bounds on one call, and on how many calls of one reply run at once."""

    argument_bytes: int = 4 * 2**20
    argument_depth: int = 100
    text_characters: int = 100_000
    result_bytes: int = 16 * 2**20
    parallel_calls: int = 8


@dataclass(frozen=True, kw_only=True, slots=True)
class Call:
    """A model's request to run a tool. An approver sees `arguments` as a checked dict."""

    name: str
    arguments: Any
    id: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Image:
    """A picture for the model to look at: the bytes of a PNG, JPEG, GIF or WebP file."""

    data: bytes
    media_type: str = "image/png"

    def __repr__(self) -> str:
        return f"Image({self.media_type}, {len(self.data):,} bytes)"


@dataclass(frozen=True, kw_only=True)
class Result:
    """How a call ended. `text` is what the model reads, and is never empty."""

    text: str
    value: Any = None
    error: ErrorKind | None = None
    actions: list[str]
    images: tuple[Image, ...] = ()

    @property
    def ok(self) -> bool:
        return self.error is None


def failure(error: ErrorKind, text: str, actions: list[str] | None = None) -> Result:
    return Result(text=text, error=error, actions=actions or [])


@dataclass(frozen=True, kw_only=True, slots=True)
class Action:
    """What a running tool says it is doing, such as "Miles is finding the weather…"."""

    call_id: str
    text: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Progress:
    """How far a running tool has come."""

    call_id: str
    done: float
    total: float | None = None
    message: str = ""


Listener = Callable[[Action | Progress], object]
# Only True approves. A string denies, and tells the model why.
Approver = Callable[[Call], bool | str | Awaitable[bool | str]]
