"""What has been said, and how much of it fits in a model's context."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from deftool.assistant.models.base import Message, ModelError
from deftool.core import Call, Result

# No tokenizer is at hand for most models. English takes about four bytes a token, so this errs on the safe side.
BYTES_PER_TOKEN = 3
MESSAGE_TOKENS = 8
IMAGE_TOKENS = 1_500
SMALLEST_RESULT_TOKENS = 40


def tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def size(messages: Iterable[Message]) -> int:
    return sum(
        MESSAGE_TOKENS
        + tokens(message.dated_text)
        + sum(MESSAGE_TOKENS + tokens(f"{call.name}{call.arguments}") for call in message.calls)
        + sum(MESSAGE_TOKENS + _result_size(result) for _, result in message.results)
        for message in messages
    )


class History:
    """Finished turns. A turn is kept or left out whole, so no call ever loses its result."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.messages: list[Message] = []
        self._start = 0  # Of the messages that the model still sees.
        self._tokens = 0
        self.add(list(messages))

    def add(self, turn: Sequence[Message]) -> None:
        self.messages += turn
        self._tokens += size(turn)

    def window(self, turn: Sequence[Message], budget: int) -> list[Message]:
        """The running turn, after as many of the latest turns as fit in `budget` tokens."""
        turn = _squeezed(turn, budget)
        room = budget - size(turn)
        if self._tokens > room:
            # Moving the start voids the model's prefix cache, so move it seldom and far.
            self._drop_turns(room, target=room * 2 // 3)
        return [*self.messages[self._start :], *turn]

    def _drop_turns(self, room: int, target: int) -> None:
        """Leave out the oldest turns until `target` tokens are left. The last turn stays if it fits in `room`."""
        while self._tokens > target:
            end = self._start + 1
            while end < len(self.messages) and self.messages[end].role != "user":
                end += 1
            if end == len(self.messages) and self._tokens <= room:
                return  # A follow-up needs the last turn.
            self._tokens -= size(self.messages[self._start : end])
            self._start = end


def shortened(message: Message, budget: int) -> Message:
    """Cut the longest results so that all of them fit in about `budget` tokens."""
    sizes = sorted(_result_size(result) for _, result in message.results)
    for index, smallest in enumerate(sizes):
        share = budget // (len(sizes) - index)
        if smallest > share:
            share = max(share, SMALLEST_RESULT_TOKENS)
            return replace(message, results=tuple((call, _cut(result, share)) for call, result in message.results))
        budget -= smallest
    return message


def _squeezed(turn: Sequence[Message], budget: int) -> Sequence[Message]:
    share = budget
    while size(turn) > budget:
        if share < SMALLEST_RESULT_TOKENS:
            raise ModelError(
                f"This request takes about {size(turn):,} tokens, and the model has room for {max(budget, 0):,}. "
                "Ask for less at once, or use a model with a larger context."
            )
        share = share * 2 // 3
        turn = [shortened(message, share) for message in turn]
    return turn


def _result_size(result: Result) -> int:
    return tokens(result.text) + IMAGE_TOKENS * len(result.images)


def _cut(result: Result, budget: int) -> Result:
    if _result_size(result) <= budget:
        return result
    images = result.images[: budget // 2 // IMAGE_TOKENS]
    note = "\n[The rest of this result did not fit. Ask for a smaller part.]"
    length = (budget - IMAGE_TOKENS * len(images)) * BYTES_PER_TOKEN - len(note)
    text = result.text.encode(errors="replace")[:length].decode(errors="ignore")
    return replace(result, text=text + note, value=None, images=images)


def to_record(message: Message) -> dict[str, Any]:
    """A message as the store keeps it: without images and reasoning state."""
    return {
        "role": message.role,
        "text": message.text,
        "time": message.time,
        "calls": [{"name": call.name, "arguments": call.arguments, "id": call.id} for call in message.calls],
        "results": [{"text": each.text, "error": each.error, "actions": each.actions} for _, each in message.results],
    }


def from_records(records: Iterable[dict[str, Any]]) -> list[Message]:
    messages: list[Message] = []
    for record in records:
        calls = tuple(Call(**call) for call in record["calls"])
        results = tuple((messages[-1].calls[index], Result(**each)) for index, each in enumerate(record["results"]))
        messages.append(
            Message(role=record["role"], text=record["text"], time=record["time"], calls=calls, results=results)
        )
    return messages
