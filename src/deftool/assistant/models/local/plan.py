"""What the local model has decided. It travels with the assistant's message, to the next round and the next turn."""

from dataclasses import dataclass

from deftool.assistant.models.base import Message, Native
from deftool.core import Call

# What the model writes in place of a call.
CHAT, CANNOT = "chat", "cannot"
SOURCE = "the local model"


@dataclass(frozen=True, kw_only=True)
class Plan:
    calls: tuple[Call, ...] = ()  # To run now.
    deeds: frozenset[str] = frozenset()  # The names of those that change something.
    goes_on: bool = False  # More may follow from their results.
    held: Call | None = None  # Waits for the user: for its arguments that are None or, with none of those, for a yes.
    request: str = ""  # All that the user has said of `held`.
    dropped: str = ""  # What the user said and `held` has no place for.
    has_more: bool = False  # Besides `held`, something was asked for that is not done.
    cannot: bool = False  # No tool does what was asked, or the rest of it.
    passed_over: bool = False  # The model thought of a call, so the user may believe that it was made.
    declined: bool = False  # The user said no to a question.

    @property
    def missing(self) -> list[str]:
        return [key for key, value in self.held.arguments.items() if value is None] if self.held else []

    @property
    def native(self) -> Native:
        return Native(source=SOURCE, data=self)


def plan_of(message: Message) -> Plan | None:
    return message.native.data if message.native and message.native.source == SOURCE else None
