"""The plain data that passes between a model, a toolbox and a tool."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from deftool.core.names import media_type_of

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
    """A model's request to run a tool. Middleware and approvers see `arguments` as a dict, and the caller's `state`."""

    name: str
    arguments: Any
    id: str = ""
    state: Any = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True, slots=True)
class Image:
    """A picture for the model to look at: the bytes of a PNG, JPEG, GIF or WebP file."""

    data: bytes
    media_type: str = "image/png"

    def __repr__(self) -> str:
        return f"Image({self.media_type}, {len(self.data):,} bytes)"


@dataclass(frozen=True, kw_only=True, slots=True)
class File:
    """A document, a sound or any other file that a tool returns."""

    data: bytes
    name: str = "file"
    media_type: str = ""  # if left out, it is guessed from the name

    def __post_init__(self) -> None:
        data: Any = self.data
        object.__setattr__(self, "data", data.encode() if isinstance(data, str) else bytes(memoryview(data)))
        media_type = self.media_type or media_type_of(self.name)
        object.__setattr__(self, "media_type", media_type.partition(";")[0].strip().lower())

    @property
    def text(self) -> str | None:
        """Its contents, if it is a UTF-8 text file."""
        if self.media_type.startswith("text/") or self.media_type.endswith(("json", "/xml", "+xml", "yaml")):
            with suppress(UnicodeDecodeError):
                return self.data.decode("utf-8-sig")
        return None

    def __repr__(self) -> str:
        return f"File({self.name!r}, {self.media_type}, {len(self.data):,} bytes)"


@dataclass(frozen=True, kw_only=True)
class Result:
    """How a call ended. `text` is what the model reads, and is never empty.

    `traceback` and `printed` are for the tool's author, and never go to a model. Only a worker fills `printed`.
    """

    text: str
    value: Any = None
    error: ErrorKind | None = None
    actions: list[str] = field(default_factory=list)
    images: tuple[Image, ...] = ()
    files: tuple[File, ...] = ()
    traceback: str = field(default="", repr=False, compare=False)
    printed: str = field(default="", repr=False, compare=False)

    @property
    def ok(self) -> bool:
        return self.error is None


def success(text: str, value: Any, actions: list[str]) -> Result:
    """The usual Result, whose text is its value as a string or as JSON.

    It skips the frozen `__init__`, which would take a quarter of a quick call.
    """
    result = object.__new__(Result)
    vars(result).update(text=text, value=value, actions=actions)
    return result


def is_success(result: Result) -> bool:
    """Whether `success` made it, so that its value can be read back from its text."""
    return "error" not in vars(result)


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
# Takes a call and `proceed`, and gives a Result. Under `async def`, `proceed` is async too.
Middleware = Callable[[Call, Callable[[Call], Any]], Result | Awaitable[Result]]
