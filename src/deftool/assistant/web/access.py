"""Who is let in: whoever has this run's link, and a browser that was let in before on the same port."""

import hmac
import os
import secrets
import tempfile
from collections.abc import Iterable
from contextlib import suppress

from deftool.assistant.settings import data_folder

SECRET_BYTES = 32


class Gate:
    """A browser that is let in is given `key`. After a restart it gets in by signing the new run's `challenge`.

    Any program can take the port while deftool is off, so the key itself is never sent back: all that an impostor can
    collect is the signature of a challenge that no later run will set.
    """

    def __init__(self, port: int) -> None:
        self.token = secrets.token_urlsafe(24)
        self.challenge = secrets.token_hex(16)
        self.key = hmac.digest(_secret(), f"port {port}".encode(), "sha256")
        self._accepted = self.token, hmac.digest(self.key, self.challenge.encode(), "sha256").hex()

    def admits(self, offered: Iterable[str]) -> bool:
        return any(
            secrets.compare_digest(each.encode(), f"token.{token}".encode())
            for each in offered
            for token in self._accepted
        )


def _secret() -> bytes:
    """A file that is damaged, or that others can read, is replaced. If none can be written, it lasts for this run."""
    path = data_folder() / "page.key"
    with suppress(OSError):
        is_private = os.name == "nt" or not path.stat().st_mode & 0o077
        if is_private and len(secret := path.read_bytes()) == SECRET_BYTES:
            return secret
    secret = secrets.token_bytes(SECRET_BYTES)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(prefix=".page.key.", dir=path.parent, delete=False) as draft:
            draft.write(secret)
        os.replace(draft.name, path)
    return secret
