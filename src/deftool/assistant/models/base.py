"""What the conversation asks of a model, in no vendor's terms."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from deftool.assistant.events import Notice
from deftool.core import Call, Result, Tool


class ModelError(Exception):
    """The model could not answer. The message says why in one line, with the fix if there is one."""


class ContextFull(ModelError):
    """The request was too long for the model. The conversation tries again with less history."""


@dataclass(frozen=True, kw_only=True)
class Native:
    """An assistant message as its vendor sent it, with reasoning state. Only `source` may be given it back."""

    source: str
    data: Any
    call_ids: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Message:
    """One entry of the history.

    A "user" message has `text` and `time`. An "assistant" message has `text`, `calls` or both. One with calls is
    always followed by one "tool" message, whose `results` answer them in order.
    """

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    # The date travels with each request, so the system prompt and the history never change under a prefix cache.
    time: str = ""
    calls: tuple[Call, ...] = ()
    results: tuple[tuple[Call, Result], ...] = ()
    # Why an assistant message ended early, if it did. Its calls are then not run.
    cut_off: str | None = None
    native: Native | None = None

    @property
    def dated_text(self) -> str:
        return f"[{self.time}] {self.text}" if self.time else self.text


@dataclass(frozen=True, kw_only=True)
class Request:
    """`messages` starts with a user's and ends with a user's or a tool's.

    The first `fixed_tools` of `tools` are the same from turn to turn. Any others were found for this turn.
    """

    system: str
    messages: Sequence[Message] = ()
    tools: Sequence[Tool] = ()
    fixed_tools: int = 0


class Model(Protocol):
    """Making one is quick: downloading and loading belong in `warm`."""

    name: str
    # The whole window, reply included. Read after `warm`.
    context_tokens: int
    # How many tools it chooses between well. With more than this, the conversation searches them.
    max_tools: int

    async def warm(self, request: Request) -> None:
        """Get ready, and cache this prefix: `request` has the system prompt and fixed tools, and no messages.

        Called before the first `reply`, and again if it failed or was cancelled. Raises ModelError.
        """

    def reply(self, request: Request) -> AsyncGenerator[str | Notice | Message, None]:
        """Yield pieces of text as they come, then the whole assistant message. Raises ModelError.

        The conversation gives each call its `id`. `arguments` is a mapping or JSON text. Cancelling stops the work.
        """

    async def close(self) -> None:
        """Let go of memory and connections."""
