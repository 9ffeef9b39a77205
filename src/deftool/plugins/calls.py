"""A call to a worker, as its host keeps track of it."""

import base64
import enum
import itertools
import json
import math
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from deftool.core import Context, File, Image, Limits, Result, fit, success
from deftool.worker import protocol

if TYPE_CHECKING:
    from deftool.plugins.process import Worker

Event = protocol.Acted | protocol.Progressed | protocol.Finished | Result
next_id = itertools.count(1).__next__


class CallState(enum.Enum):
    QUEUED = "in the host, until a worker can take it"
    SENT = "in the worker, waiting for its turn. If the worker ends, it is queued again"
    RUNNING = "begun. Only this time counts towards its limit"
    STOPPING = "told to stop"
    STUCK = "told to stop, and has not. Its worker has to be replaced"
    ENDED = "answered by the worker, or dropped"


class WorkerCall:
    """`deliver` gets its actions and progress, and then one Finished or Result. Its plugin's lock guards it."""

    __slots__ = ("cause", "deadline", "deliver", "output_start", "request", "state", "stopped_at", "timeout", "worker")

    def __init__(self, request: protocol.Run, timeout: float, deliver: Callable[[Event], object]) -> None:
        self.request, self.timeout = request, timeout
        self.deliver: Callable[[Event], object] | None = deliver  # None once the caller is answered or has left
        self.state = CallState.QUEUED
        self.worker: Worker | None = None
        self.deadline = self.stopped_at = math.inf
        self.cause: Literal["timeout", "closed", "cancelled"] | None = None  # why it was told to stop
        self.output_start = 0  # how much the worker had printed before it

    def answer(self, outcome: protocol.Finished | Result) -> None:
        if deliver := self.deliver:
            self.deliver = None
            deliver(outcome)


def read_event(event: Event, context: Context, limits: Limits) -> Result | None:
    """Pass on an action or progress, or build the final Result."""
    if isinstance(event, Result):
        event.actions.extend(context.actions)
        return event
    if event["type"] == "action":
        context.action(event["text"])
        return None
    if event["type"] == "progress":
        context.progress(event["done"], event["total"], event["message"])
        return None
    text = event["text"]
    value = event.get("value", text)
    if "is_json" in event:
        with suppress(ValueError):  # an image's placeholder, text that was cut, or an integer of thousands of digits
            value = json.loads(text)
    if not ("error" in event or "images" in event or "printed" in event):
        return success(fit(text, limits), value, context.actions)
    return Result(
        text=fit(text, limits),
        value=None if "error" in event else value,
        error=event.get("error"),
        actions=context.actions,
        images=tuple(Image(media_type=kind, data=base64.b64decode(data)) for kind, data in event.get("images", ())),
        files=tuple(
            File(name=name, media_type=kind, data=base64.b64decode(data)) for name, kind, data in event.get("files", ())
        ),
        traceback=event.get("traceback", ""),
        printed=event.get("printed", ""),
    )
