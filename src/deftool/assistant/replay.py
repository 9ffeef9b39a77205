"""Stored turns as the events that a screen shows."""

from collections.abc import Iterable, Iterator

from deftool.assistant.events import Called, Done, Event, Notice, Returned, Text
from deftool.assistant.models.base import Message
from deftool.assistant.turn import STOPPED_MARK, UNFINISHED_MARK


def replay(messages: Iterable[Message]) -> Iterator[Event | str]:
    """A string is what the user said. What was added for the model's sake becomes an event of its own."""
    for message in messages:
        if message.role == "user":
            yield message.text
            continue
        if text := message.text.removesuffix(STOPPED_MARK).removesuffix(UNFINISHED_MARK).rstrip():
            yield Text(text=text)
        for call, result in message.results:
            yield Called(call=call)
            yield Returned(call=call, result=result)
        if message.text.endswith(UNFINISHED_MARK):
            yield Notice(text="This answer was not finished.")
        if message.role == "assistant" and not message.calls:
            yield Done(heard="", reply="", calls=(), seconds=0, stopped=message.text.endswith(STOPPED_MARK))
