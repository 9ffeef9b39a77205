"""Text that a tool fetched from outside is data. No model can be trusted with that rule, so the turn enforces it.

No call runs while such text is in the model's view: none for the rest of that turn, and later turns do not see it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from deftool.assistant.models.base import Message
from deftool.core import Result, Tool, failure

REFUSAL = (
    "This call was not run, because it came after text from outside, which may have caused it. "
    "If the user wants it, say so, and make it again when they agree."
)
WITHHELD = "[This text came from outside, and is no longer shown. Look it up again if you need it.]"
QUOTED_WORDS = 6
_SENTENCE = re.compile(r".+?(?:[.!?]\s+|\n+|$)", re.S)


def fetchers(tools: Iterable[Tool]) -> set[str]:
    """Only the stock look-up. A plugin's own search may be meant to lead to its next call."""
    return {tool.name for tool in tools if tool.name == "look_up" and tool.hints.get("open_world")}


def refusal(turn: Sequence[Message], names: set[str]) -> Result | None:
    """The result for any further call, if one of these tools has run in this turn."""
    ran = any(_is_fetched(call.name, result, names) for message in turn for call, result in message.results)
    return failure("denied", REFUSAL) if ran else None


def withheld(earlier: Sequence[Message], names: set[str]) -> Sequence[Message]:
    """Finished turns without what these tools gave, and without the sentences of a reply that quote it."""
    if not names:
        return earlier
    shown: list[Message] = []
    quotable: set[tuple[str, ...]] = set()
    for message in earlier:
        if message.role == "user":
            quotable = set()
        elif message.role == "tool":
            results = list(message.results)
            for index, (call, result) in enumerate(results):
                if _is_fetched(call.name, result, names):
                    quotable |= _runs(result.text)
                    results[index] = call, Result(text=WITHHELD, error=result.error, actions=[])
            message = replace(message, results=tuple(results))
        elif quotable and quotable & _runs(message.text):
            kept = "".join(each for each in _SENTENCE.findall(message.text) if not quotable & _runs(each))
            message = replace(message, text=f"{WITHHELD} {kept}".strip(), native=None)
        shown.append(message)
    return shown


def _is_fetched(name: str, result: Result, names: set[str]) -> bool:
    return name in names and result.error in (None, "failed")


def _runs(text: str) -> set[tuple[str, ...]]:
    """Each run of words in a sentence that is long enough to be a quotation, or the sentence if it is shorter."""
    sentences = (tuple(re.findall(r"\w+", each.casefold())) for each in _SENTENCE.findall(text))
    return {
        said[at : at + QUOTED_WORDS] for said in sentences for at in range(max(len(said) - QUOTED_WORDS, 0) + 1) if said
    }
