"""A call of a tool as the page shows it, in the chat and on the workbench."""

import base64
import json
import math
import re
from collections import deque
from dataclasses import replace
from typing import Any, Literal
from uuid import uuid4

from deftool.assistant.display import about, brief
from deftool.assistant.events import Action, Approval, Progress
from deftool.assistant.store import BLANK
from deftool.assistant.turn import STOPPED
from deftool.assistant.web.outbox import Json
from deftool.assistant.web.results import as_file, present
from deftool.core import Call, File, Result, ToolError

ACTIONS_IN_SIGHT = 5
# Characters that hide or reorder text, so that a reader could approve something other than what is shown.
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")


class CallRecord:
    """`entry` is small, and is sent at each change. `whole` is sent when the user opens the call."""

    def __init__(self, call: Call) -> None:
        self.id = uuid4().hex
        self.approval: Approval | None = None
        self.call = call
        self._gist = _gist(call.arguments)
        self._actions: deque[str] = deque(maxlen=ACTIONS_IN_SIGHT)
        self._progress: Json | None = None
        self._result: Result | None = None

    def note(self, news: Action | Progress | Result) -> None:
        if self._result:
            return
        match news:
            case Action(text=text):
                self._actions.append(text)
            case Progress(done=done, total=total, message=message):
                fraction = done / total if total else math.nan
                self._progress = {"fraction": fraction if math.isfinite(fraction) else None, "message": message}
            case Result():
                self._result, self._progress = news, None
                self._actions = deque(news.actions or self._actions, ACTIONS_IN_SIGHT)

    def enrich(self, live: "CallRecord | None") -> None:
        """Give a stored call the files and images of its record from this run, unless a fact was erased from it."""
        if live and live._result and self._result and live.call == self.call and BLANK not in self._result.text:
            self._result = replace(self._result, files=live._result.files, images=live._result.images)

    @property
    def question(self) -> Approval | None:
        """The approval that is waiting for an answer, if there is one."""
        return self.approval if self.approval and not self.approval.decision.done() else None

    def entry(self) -> Json:
        files = self._result.files if self._result else ()
        return {
            "id": self.id,
            "kind": "call",
            "name": brief(self.call.name),
            "gist": self._gist,
            "state": self._state(),
            "actions": list(self._actions),
            "progress": self._progress,
            "question": self.question and pretty(self.question.call.arguments),
            "images": len(self._result.images) if self._result else 0,
            "files": [{"name": pretty(brief(each.name)), "about": about(each)} for each in files],
        }

    def whole(self, more: int) -> Json:
        result = self._result or Result(text="", actions=[])
        return {
            "arguments": pretty(self.call.arguments),
            "actions": result.actions if len(result.actions) > ACTIONS_IN_SIGHT else [],
            "result": self._result and present(result, more),
            "traceback": result.traceback,
            "printed": result.printed,
            "images": [
                f"data:{each.media_type};base64,{base64.b64encode(each.data).decode()}" for each in result.images
            ],
        }

    def file(self, part: Literal["result", "file", "image"], index: int) -> File:
        if (result := self._result) and part == "result":
            return as_file(result, self.call.name)
        if result and part == "file" and index < len(result.files):
            return result.files[index]
        if result and part == "image" and index < len(result.images):
            image = result.images[index]
            return File(data=image.data, name=f"{self.call.name}-{index + 1}.{image.media_type.partition('/')[2]}")
        raise ToolError("That call has no such file.")

    def _state(self) -> str:
        if self._result is None:
            return "asking" if self.question else "running"
        return "stopped" if self._result.text == STOPPED else self._result.error or "ok"


def pretty(value: Any) -> str:
    """JSON for people. It travels as text, because JavaScript would round a long integer."""
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False, default=str)
    return _INVISIBLE.sub(lambda match: json.dumps(match[0])[1:-1], text)


def _gist(arguments: Any) -> str:
    if not isinstance(arguments, dict):
        return ""
    return brief(
        ", ".join(f"{name}: {json.dumps(value, ensure_ascii=False, default=str)}" for name, value in arguments.items())
    )
