"""Short answers that are understood without a model: yes, no and stop."""

import re

from deftool.assistant.language.wake import find_name, words

# No question of ours may end in one of these, or its echo would approve.
_YES = "yes|yeah|yep|yup|sure|ok|okay|alright|all right|go ahead|do it|please do|of course|absolutely|i approve|confirm"
_NO = {"no", "nope", "nah", "not", "don't", "never", "deny"}
_STOP = "stop|stop it|stop that|stop talking|cancel|cancel that|quiet|be quiet|shut up|enough|that's enough|never ?mind"
_POLITE = "please|thanks|thank you|oh|now"
_DANGLING = {"a", "an", "the", "to", "for", "and", "or", "but", "of", "at", "with", "my", "plus", "um", "uh"}


def is_yes(text: str, name: str = "", tool: str = "") -> bool:
    """Only a plain yes, which may add the assistant's `name` or the `tool`'s. "Yes, but later" and "Yes?" are not."""
    for start, end in find_name(name, text)[:1]:
        text = text[:start] + text[end:]
    harmless = "|".join(
        [_POLITE, "it|that|them|the|and|i do|you can|you may", *map(re.escape, words(tool.replace("_", " ")))]
    )
    pattern = rf"(?:(?:{_POLITE}) )*(?:{_YES}) (?:(?:{_YES}|{harmless}) )*"
    return "?" not in text and _is_only(pattern, text)


def is_no(text: str) -> bool:
    return not _NO.isdisjoint(words(text))


def is_stop(text: str) -> bool:
    return _is_only(rf"(?:(?:{_POLITE}|ok|okay|no) )*(?:(?:{_STOP}) )+(?:(?:{_POLITE}) )*", text)


def _is_only(pattern: str, text: str) -> bool:
    said = words(text)
    return len(said) <= 12 and re.fullmatch(pattern, " ".join([*said, ""])) is not None


def is_unfinished(text: str) -> bool:
    """Whether the speaker has only paused to think, as in "Set a timer for"."""
    return text.endswith((",", "...", "-")) or (not text.endswith("?") and not _DANGLING.isdisjoint(words(text)[-1:]))
