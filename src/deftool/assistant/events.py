"""What happens in a conversation. The terminal, JSON, voice and the web page only present these."""

import asyncio
from dataclasses import dataclass, field

from deftool.core import Action as Action
from deftool.core import Call, Result
from deftool.core import Progress as Progress


@dataclass(frozen=True, kw_only=True)
class Text:
    """The next piece of the reply."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Called:
    """The model asked for a tool. `call.id` is unique, and is the `call_id` of its actions.

    `call.arguments` is a dict, or the model's own text if that was not a JSON object.
    """

    call: Call


@dataclass(frozen=True, kw_only=True)
class Approval:
    """A tool needs the user's consent. Taking the next event without answering denies it."""

    call: Call
    decision: asyncio.Future[bool | str] = field(default_factory=asyncio.Future, repr=False, compare=False)

    def answer(self, decision: bool | str) -> None:
        """True approves. A string denies, and tells the model why. Only the first answer counts."""
        if not self.decision.done():
            self.decision.set_result(decision)

    async def answered(self) -> None:
        """Wait until another task has answered, or the turn is stopped."""
        await asyncio.wait([self.decision])


@dataclass(frozen=True, kw_only=True)
class Returned:
    """A call ended. Each `Called` has exactly one, in a stopped turn too."""

    call: Call
    result: Result


@dataclass(frozen=True, kw_only=True)
class Notice:
    """Something for the user to know that is not part of the reply."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Failure:
    """Why the turn could not finish. The conversation can go on."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Done:
    """The last event of every turn, with all that happened in it."""

    heard: str
    reply: str
    calls: tuple[Returned, ...]
    seconds: float
    error: str | None = None
    stopped: bool = False


@dataclass(frozen=True, kw_only=True)
class Ring:
    """A timer or reminder is due. `text` is a whole sentence."""

    text: str


Event = Text | Called | Approval | Action | Progress | Returned | Notice | Failure | Done
# What can happen at any time, between turns too.
Alert = Ring | Notice
