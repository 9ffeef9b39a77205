"""A running tool's line to its caller."""

from typing import Any, Generic

from typing_extensions import TypeVar

from deftool.core.log import logger
from deftool.core.records import Action, Listener, Progress

MAX_ACTIONS = 1_000
MAX_ACTION_CHARACTERS = 1_000
State = TypeVar("State", default=Any)


class Context(Generic[State]):
    """Annotate a parameter with this type to receive it. The model never sees that parameter.

    `Context[Tenant]` says that `state` is a Tenant, and builds one if the state came as JSON data.
    """

    __slots__ = ("_listener", "actions", "call_id", "state")

    def __init__(self, call_id: str = "", state: Any = None, listener: Listener | None = None) -> None:
        self.call_id = call_id
        self.state: State = state
        self.actions: list[str] = []
        self._listener = listener

    def with_state(self, state: Any) -> "Context":
        """The same call, seeing another state."""
        twin: Context = Context(self.call_id, state, self._listener)
        twin.actions = self.actions
        return twin

    def action(self, text: str) -> None:
        """Tell the user what the tool is doing."""
        if len(self.actions) < MAX_ACTIONS:
            self.actions.append(text := str(text)[:MAX_ACTION_CHARACTERS])
            self._tell(Action(call_id=self.call_id, text=text))

    def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        """Tell the user how far the tool has come."""
        total = None if total is None else float(total)
        message = str(message)[:MAX_ACTION_CHARACTERS]
        self._tell(Progress(call_id=self.call_id, done=float(done), total=total, message=message))

    def _tell(self, event: Action | Progress) -> None:
        if self._listener:
            try:
                self._listener(event)
            except Exception:  # A broken display must not fail a tool halfway through its work.
                logger().exception("A listener failed")
