"""A JSON request whose every failure is a sentence for the user."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from deftool import ToolError
from deftool.extras import needs

TIMEOUT_SECONDS = 10


class NotFound(ToolError):
    """The service answered 404."""


def request(service: str, url: str, *, query: dict[str, Any] | None = None, body: Any = None, token: str = "") -> Any:
    """GET, or POST when there is a body. A token goes to that address alone: through no proxy and no redirect."""
    with needs("chat"):
        import httpx

    if not (token.isascii() and token.isprintable()):
        raise ToolError(f"The access token for {service} has characters that no token has. Copy it again.")
    headers = {"User-Agent": _user_agent()} | ({"Authorization": f"Bearer {token}"} if token else {})
    try:
        direct = httpx.HTTPTransport(verify=certificates()) if token else None
        with httpx.Client(timeout=TIMEOUT_SECONDS, verify=certificates(), transport=direct) as client:
            response = client.request("POST" if body else "GET", url, params=query, json=body, headers=headers)
    except httpx.TimeoutException:
        raise ToolError(f"{service} didn't answer within {TIMEOUT_SECONDS:g} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ToolError(f"I can't reach {service} ({error}).") from None
    if response.is_success:
        return response.json()
    if token and response.status_code == 401:
        raise ToolError(f"{service} didn't accept the access token.")
    if response.is_redirect:
        raise ToolError(f"{service} has moved to {response.headers.get('location')}. Set that as its address.")
    reason = f"{response.status_code} {response.reason_phrase}"
    with suppress(ValueError, AttributeError):
        reason = response.json().get("reason") or response.json().get("message") or reason
    failure = NotFound if response.status_code == 404 else ToolError
    raise failure(f"{service} reported an error: {str(reason)[:300].rstrip('.')}.")


@cache
def _user_agent() -> str:
    """Wikipedia refuses a library's own."""
    from importlib.metadata import version

    return f"deftool/{version('deftool')} (personal assistant) httpx/{version('httpx')}"


@cache
def certificates() -> Any:
    """Loading them takes longer than a request on the home network."""
    import httpx

    return httpx.create_ssl_context()


@contextmanager
def understanding(service: str) -> Iterator[None]:
    """Put this round a request and the reading of its reply, which may be a Wi-Fi login page or anything else."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ToolError(f"{service} sent an answer that I can't read.") from error
