"""What the voice loop says without the model, and how it tells its own echo from the user."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher, get_close_matches

from deftool.assistant.events import Called, Done, Event, Failure, Text
from deftool.assistant.language.wake import find_name, request_to, words
from deftool.core import Call

LONGEST_DETAILS = 200


def repeats(text: str, sentence: str) -> bool:
    return SequenceMatcher(None, words(text), words(sentence)).ratio() > 0.85


def cutting_in(name: str, text: str, own_speech: str) -> str:
    """The part of `text` that calls `name` or says stop, when the rest may be `own_speech` from the loudspeaker."""
    own_words = words(own_speech)

    def is_foreign(word: str) -> bool:
        return not get_close_matches(word, own_words, 1, 0.75) and not any(word in own for own in own_words)

    def is_echo(sentence: str) -> bool:
        return 2 * sum(word in own_words for word in words(sentence)) > len(words(sentence))

    if any(map(is_foreign, words(name))) and not find_name(name, own_speech):
        for start, _ in find_name(name, text):
            if request_to(name, text[start:]) is not None:
                call, *later = re.split(r"(?<=[.!?]) ", text[start:])
                return " ".join([call, *(sentence for sentence in later if not is_echo(sentence))])
    return "Stop." if "stop" in words(text) and is_foreign("stop") else ""


def approval_question(call: Call) -> str:
    arguments = call.arguments if isinstance(call.arguments, Mapping) else {}
    details = ", ".join(f"{name} {value}" for name, value in arguments.items())
    if len(details) > LONGEST_DETAILS:
        details = "the details that are on the screen"
    action = f"{call.name}, with {details}" if details else call.name
    return " ".join(f"I am about to run {action}. Do you allow that?".replace("_", " ").split())


def words_of(event: Event) -> str:
    """What to say for an event. A newline ends the sentence that is under way."""
    match event:
        case Text():
            return event.text
        case Failure():
            return f"\nSorry. {event.text}\n"
        case Called() | Done():
            return "\n"
    return ""
