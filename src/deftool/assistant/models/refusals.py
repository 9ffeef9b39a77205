"""What a service's error means: whether to try again, with what, and how to tell the user."""

import json
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from deftool.assistant.models.base import ContextFull, ModelError
from deftool.core import mask

ERROR_CHARACTERS = 300
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60
TOO_LONG = re.compile(
    r"context.{0,12}(length|size|window)|prompt is too long|exceeds the maximum number of tok|request (is )?too large",
    re.I,
)


class Refusal(Exception):
    """An error that the service sent, with an HTTP status or inside a stream."""

    def __init__(self, status: object, detail: object, headers: Mapping[str, str] | None = None) -> None:
        self._status = status
        self._headers = headers or {}
        self._out_of_credit = "insufficient_quota" in str(detail)
        self._reason = " ".join(mask(_reason(detail)).split())

    @staticmethod
    def of(error: Exception) -> "Refusal | None":
        """The refusal that an SDK's error stands for, if any."""
        if isinstance(error, Refusal):
            return error
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        detail = getattr(error, "body", None) or getattr(error, "message", None)
        headers = getattr(getattr(error, "response", None), "headers", None)
        return Refusal(status, detail, headers) if isinstance(status, int) or isinstance(detail, dict) else None

    @property
    def of_length(self) -> bool:
        """OpenAI and Groq answer 429 to one request that is over a minute's allowance, and waiting cannot help."""
        return self._status == 413 or bool(TOO_LONG.search(self._reason))

    @property
    def of_tools(self) -> bool:
        return self._status == 400 and "does not support tools" in self._reason

    @property
    def of_content(self) -> bool:
        """Whether something in the request, such as an image, may be the cause."""
        if self._status in (400, 422):
            return not self.of_length
        return self._status == 413 or (self._status in (404, 500) and "image" in self._reason)

    def wait(self, retries: int) -> float | None:
        """The seconds to wait before trying again, by the rule of the vendors' SDKs. None if that is of no use."""
        passing = isinstance(self._status, int) and (self._status in (408, 409, 429) or self._status >= 500)
        if not passing or self.of_length or self._out_of_credit or self._headers.get("x-should-retry") == "false":
            return None
        if (asked := self._retry_after()) > 0:
            return asked if asked <= LONGEST_WAIT_SECONDS else None
        return FIRST_WAIT_SECONDS * 2.0**retries * random.uniform(0.75, 1)

    def explained(self, service: str, key_variable: str) -> ModelError:
        status, reason = self._status, self._reason[:ERROR_CHARACTERS]
        if status == 401 or (status in (400, 403) and "API key" in reason):  # The reason may quote part of the key.
            return ModelError(f"{service} refused the key. Check {key_variable}.")
        if status == 429 and not self.of_length:
            return ModelError(f"{service} says that a rate limit or quota was reached: {reason}")
        code = f" (HTTP {status})" if isinstance(status, int) and status != 200 else ""
        return (ContextFull if self.of_length else ModelError)(f"{service} could not answer{code}: {reason}")

    def _retry_after(self) -> float:
        with suppress(KeyError, ValueError):
            return float(self._headers["retry-after-ms"]) / 1000
        with suppress(KeyError, ValueError):
            return float(self._headers["retry-after"])
        with suppress(KeyError, ValueError):
            return parsedate_to_datetime(self._headers["retry-after"]).timestamp() - time.time()
        return 0


def _reason(detail: object) -> str:
    """OpenRouter's own message is only "Provider returned error". The provider's is in `metadata.raw`."""
    if not isinstance(detail, dict):
        return str(detail)
    reason = _reason(detail.get("error") or detail.get("message") or json.dumps(detail))
    if not (isinstance(metadata := detail.get("metadata"), dict) and (raw := metadata.get("raw"))):
        return reason
    with suppress(TypeError, ValueError):
        raw = json.loads(raw)
    return f"{reason}: {_reason(raw)}"
