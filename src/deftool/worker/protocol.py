"""Every message between a host and a worker. Each is one line of JSON on their socket.

The host sends `Setup`, and the worker answers `Loaded`. After that each `Run` gets exactly one `Finished`, unless the
worker is retired before it has begun the call, or dies.
"""

import json
from typing import Any, Literal, NotRequired, TypedDict

from pydantic_core import from_json, to_json

from deftool.core import ErrorKind

EXIT_SECONDS = 5.0  # for a worker to save and exit, before it is killed

Source = tuple[str, str]  # a file's path, and its bytes as Latin-1


class Setup(TypedDict):
    plugin: Source
    module: str  # the name to import it under, if the user gave one
    attribute: str  # the object that holds the tools, if the user named one
    all: bool  # whether its public functions count, should it mark none
    foreign: bool  # whether other frameworks' marks count
    modules: dict[str, Source]  # the project's other modules, as they were when this version last worked
    sys_path: list[str]
    state: Any
    import_timeout: float


class Run(TypedDict):
    type: Literal["run", "check", "lint"]
    id: int
    name: str
    arguments: str
    call_id: str
    approved: bool
    limits: tuple[int, int]  # the arguments' depth and the result's size
    state: NotRequired[Any]  # if it is not the one in Setup
    state_error: NotRequired[str]  # why the state could not be sent
    trace: NotRequired[dict[str, str]]
    report_start: NotRequired[bool]  # asked when other calls are in the worker, so that this one may have to wait


class Stop(TypedDict):
    type: Literal["stop"]
    id: int


class Retire(TypedDict):
    """Begin no more calls. Exit once those that are running, and were not told to stop, have ended."""

    type: Literal["retire"]


class Outline(TypedDict):
    name: str
    description: str
    parameters: dict[str, Any]
    titled_parameters: dict[str, Any] | None  # if they differ
    output_schema: dict[str, Any] | None
    declared_result: dict[str, Any] | None  # if it has no output schema
    confirm: bool
    hints: dict[str, bool]
    path: str
    line: int
    is_async: bool
    timeout: float | None
    needs_state: bool


class Loaded(TypedDict):
    type: Literal["loaded"]
    tools: list[Outline]
    problems: list[dict[str, Any]]


class Imported(TypedDict):
    """One of the project's own modules is about to run, at import or later."""

    type: Literal["imported"]
    name: str
    source: Source


class Logged(TypedDict):
    type: Literal["log"]
    text: str


class Acknowledged(TypedDict):
    type: Literal["started", "stopping"]
    id: int


class Acted(TypedDict):
    type: Literal["action"]
    id: int
    text: str


class Progressed(TypedDict):
    type: Literal["progress"]
    id: int
    done: float
    total: float | None
    message: str


class Finished(TypedDict):
    type: Literal["done"]
    id: int
    text: str
    is_json: NotRequired[bool]  # whether the value is what `text` spells, rather than `text` itself
    value: NotRequired[Any]  # if it is neither
    error: NotRequired[ErrorKind]
    images: NotRequired[list[tuple[str, str]]]  # media type and base64
    files: NotRequired[list[tuple[str, str, str]]]  # name, media type and base64
    traceback: NotRequired[str]
    printed: NotRequired[str]


ToWorker = Run | Stop | Retire
ToHost = Loaded | Imported | Logged | Acknowledged | Acted | Progressed | Finished


def encode(message: Setup | ToWorker | ToHost) -> bytes:
    try:
        return to_json(message) + b"\n"
    except ValueError:  # half a surrogate pair, as in the name of a file that is not UTF-8
        return json.dumps(message).encode() + b"\n"


def decode(line: bytes) -> Any:
    """None for a line that was cut short, by a kill or by an interrupted call."""
    try:
        return from_json(line)
    except ValueError:
        try:
            return json.loads(line)
        except ValueError:
            return None
