"""One HTTP request on its way through the SDK: whose it is, whether it needs a stream, and freeing its answer."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from pydantic_core import from_json

_KEY = "deftool.exchange"
_PEEKED_BYTES = 256 * 1024
current: ContextVar["Exchange | None"] = ContextVar("exchange", default=None)


class Exchange:
    """`is_plain` says whether a JSON-RPC message is a call that will send nothing before its result."""

    def __init__(self, scope: dict[str, Any], receive: Any, state: Any, is_plain: Callable[[Any], bool]) -> None:
        scope[_KEY] = self
        self.state, self.wants_json = state, False
        self._receive, self._is_plain = receive, is_plain
        self._result: dict[str, Any] = {}
        self._is_first = self._is_open = True

    async def receive(self) -> Any:
        event = await self._receive()
        if self._is_first and not event.get("more_body") and len(body := event.get("body", b"")) <= _PEEKED_BYTES:
            with suppress(ValueError):
                self.wants_json = self._is_plain(from_json(body))
        self._is_first = False
        return event

    def keep_until_sent(self, result: dict[str, Any]) -> None:
        self._result = result
        if not self._is_open:
            self.close()

    def close(self) -> None:
        """A session's loop holds its last message until the next, which may be half an hour. So that is emptied."""
        self._is_open = False
        for part in self._result.values():
            if isinstance(part, list | dict) and part is not self._result.get("_meta"):
                part.clear()


class JsonWhenPlain:
    """The SDK's `json_response`, which it reads at each request. An event stream costs it as much as all the rest."""

    def __bool__(self) -> bool:
        return bool((exchange := current.get()) and exchange.wants_json)


def exchange_of(request: Any) -> Exchange | None:
    """`request` is the HTTP request that the SDK gives a handler, or None on stdio."""
    found: Exchange | None = request.scope.get(_KEY) if request is not None else None
    return found
