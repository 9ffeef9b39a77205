"""Holding a call's arguments to what the user said. A small model makes some up, and overlooks others."""

import math
import re
from typing import Any, NamedTuple

from deftool.assistant.language.words import words
from deftool.assistant.models.local.notation import read_arguments
from deftool.assistant.models.local.server import Filled
from deftool.assistant.models.local.wording import is_stated
from deftool.core import Schema

# A value that follows from the request ("TSLA" for Tesla, 30 for half an hour) is likely. A made-up one is not.
SURE = math.log(0.5)


class Grounded(NamedTuple):
    arguments: dict[str, Any]
    invented: int  # How many of the required ones are guesses.


def ground(filled: Filled, parameters: Schema, *, asked: str, said: str) -> Grounded:
    """`asked` is the request, and `said` the whole of the recent conversation."""
    arguments, guesses = {}, set()
    for key, value, place in read_arguments(filled.text, parameters):
        arguments[key] = value
        if sum(filled.logprobs[place]) < SURE:
            if not is_stated(value, said):
                guesses.add(key)
            elif isinstance(value, list) and all(isinstance(item, str) for item in value):
                arguments[key] = [item for item in value if is_stated(item, said)]

    used = {word for value in arguments.values() if isinstance(value, str) for word in words(value)}
    unused = " ".join(word for word in words(asked) if word not in used)
    for key, schema in parameters["properties"].items():
        if (key in guesses or key not in arguments) and (value := _named(key, schema, unused)) is not None:
            arguments[key] = value
            guesses.discard(key)

    required = set(parameters["required"])
    kept = {key: value for key, value in arguments.items() if key in required or key not in guesses}
    # One of two is always about as likely as the other.
    return Grounded(kept, sum(not isinstance(arguments[key], bool) for key in guesses & required))


def _named(key: str, schema: Schema, text: str) -> str | bool | None:
    """The one choice that `text` names, or whether it asks for or against the switch `key`."""
    branches = schema.get("anyOf", [schema])
    if any(branch.get("type") == "boolean" for branch in branches):
        return not mention["against"] if (mention := _mention(key, text)) else None
    choices = [choice for branch in branches for choice in branch.get("enum", ()) if isinstance(choice, str)]
    named = [choice for choice in choices if (mention := _mention(choice, text)) and not mention["against"]]
    return named[0] if len(named) == 1 else None


def _mention(name: str, text: str) -> re.Match[str] | None:
    """Very short names, such as "on" and "in", turn up by chance."""
    phrase = " ".join(words(name))
    pattern = rf"\b(?P<against>(?:no|not|non|without|dont) (?:\w+ )?)?{re.escape(phrase)}(?:e?d|e?s|ly)?\b"
    return re.search(pattern, text) if len(phrase) > 2 else None
