"""Who is asking, over HTTP: a request's state, and whether it is the caller that opened a session."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, cast

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from starlette.datastructures import Headers

from deftool.core import describe, logger
from deftool.threads import in_thread

# Takes a request's headers, whose names are in any case, and gives its state or None. It may be async.
Identify = Callable[[Mapping[str, str]], Any]


class Identity:
    """Two requests are one caller's if their states are equal, or if `identify` found the same headers in both."""

    def __init__(self, state: Any, credentials: dict[str, str | None]) -> None:
        self.state, self._credentials = state, credentials

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Identity):
            return False
        return bool(self._credentials and self._credentials == other._credentials) or bool(self.state == other.state)

    def as_user(self) -> AuthenticatedUser:
        """The SDK holds a session to the `client_id` of the user that opened it."""
        return AuthenticatedUser(AccessToken.model_construct(token="", client_id=cast(str, self), scopes=[]))


async def identified(identify: Identify, headers: Headers) -> Identity | None:
    watched = _Watched(headers)
    try:
        state = identify(watched) if inspect.iscoroutinefunction(identify) else await in_thread(identify, watched)
        state = await state if inspect.isawaitable(state) else state
    except Exception as error:  # which is how a library refuses a bad token
        logger().warning("A request was refused, as identify raised %s", describe(error))
        return None
    return None if state is None or state is False else Identity(state, watched.read)


class _Watched(Mapping[str, str]):
    def __init__(self, headers: Headers) -> None:
        self._headers = headers
        self.read: dict[str, str | None] = {}

    def __getitem__(self, name: str) -> str:
        if not name.lower().startswith(("mcp-", "content-")):  # these change from one request of a session to the next
            self.read[name.lower()] = self._headers.get(name)
        return self._headers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._headers)

    def __len__(self) -> int:
        return len(self._headers)
