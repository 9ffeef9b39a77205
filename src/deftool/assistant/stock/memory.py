"""Facts that the user asks the assistant to keep."""

import re

from deftool import Context, ToolError, tool
from deftool.assistant.language.words import counted, limited, listed, sentence, subject_words, unaccented, words
from deftool.assistant.stock._facts import find_facts
from deftool.assistant.stock._shared import announce
from deftool.assistant.store import Store

MOST_CHARACTERS = 1_000
MOST_RECALLED = 10
MOST_RECALLED_IN_PART = 3
ASKING = ("what", "whats", "where", "when", "who", "which", "how", "tell")


@tool(read_only=False, destructive=False, idempotent=True, open_world=False)
def remember(ctx: Context, fact: str) -> str:
    """Save a fact that the user asks you to remember.

    Args:
        fact: The whole fact, in the user's words.
    """
    if not words(fact := limited(fact, MOST_CHARACTERS, "A fact")):
        raise ToolError("What should I remember?")
    announce(ctx, "making a note")
    Store().add_fact(fact)
    return f"I'll remember that: {sentence(fact)}"


@tool(read_only=True, open_world=False)
def recall(ctx: Context, about: str = "") -> str:
    """Find what the user told you earlier about their own life.

    Args:
        about: The subject.
    """
    about = limited(about, MOST_CHARACTERS, "A subject")
    announce(ctx, "thinking back")
    store = Store()
    if not store.facts(1):
        return "You haven't asked me to remember anything yet."
    if not subject_words(about):
        return _told(store.facts(MOST_RECALLED), store.fact_count())
    found = find_facts(store, about, MOST_RECALLED)
    if not found.facts:
        return sentence(f"I don't remember anything about {'that' if _is_question(about) else about}")
    if found.missing:
        nearest = " ".join(map(sentence, found.facts[:MOST_RECALLED_IN_PART]))
        return f"I found only a partial match, with nothing about {_quoted(found.missing)}. You told me: {nearest}"
    if not (own := [fact for fact in found.facts if not _is_someone_elses(fact, about)]):
        return f"I found only a partial match, which may be about someone else. {_told(found.facts, found.count)}"
    return _told(own, found.count - len(found.facts) + len(own))


@tool(confirm=True, read_only=False, destructive=True, open_world=False)
def forget(ctx: Context, fact: str) -> str:
    """Erase one saved fact.

    Args:
        fact: The fact, in the user's words.
    """
    fact = limited(fact, MOST_CHARACTERS, "A fact")
    announce(ctx, "erasing a note")
    store = Store()
    near = find_facts(store, fact).facts if subject_words(fact) else store.facts()
    # The user approved these words, not whatever a search might make of them: the fact must say just that.
    found = [each for each in near if each.casefold().rstrip(".") == fact.casefold().rstrip(".")]
    if not found and subject_words(fact):
        found = [each for each in near if words(each) == words(fact)]
        found = found or [each for each in near if _contains(each, fact)]
        if len(found) != 1:
            quotes = [f'"{each}"' for each in found or near]
            question = f"Do you mean {listed(quotes, 'or', most=5)}?" if quotes else "I have no note of that."
            raise ToolError(f"I erased nothing. {question}")
    if not found:
        raise ToolError("I erase one fact at a time. Which one do you mean?")
    for each in found:
        store.erase_fact(each, ctx.call_id)
    return f"I've forgotten that: {sentence(found[0])}"


def _is_question(text: str) -> bool:
    return text.endswith("?") or words(text)[0] in ASKING


def _told(facts: list[str], count: int) -> str:
    more = f" I have {counted(count - len(facts), 'older note')} too." if count > len(facts) else ""
    return f"You told me{', newest first' if count > 1 else ''}: {' '.join(map(sentence, facts))}{more}"


def _quoted(subject: list[str]) -> str:
    return listed([f'"{word}"' for word in dict.fromkeys(subject)], "or", most=4)


def _is_someone_elses(fact: str, about: str) -> bool:
    """Whether the user asks for "my birthday", and the fact has "my wife's birthday"."""
    return any(
        re.search(rf"\b(?!(?:it|that|what)')\w+'s {thing}\b", unaccented(fact))
        and f"my {thing}" not in unaccented(fact)
        for thing in re.findall(r"\bmy (\w+)\b(?!')", unaccented(about))
    )


def _contains(fact: str, phrase: str) -> bool:
    """Whether the phrase stands in the fact word for word. "My birthday" is not in "my wife's birthday"."""
    wanted = words(phrase)
    while wanted[0] in ("the", "that", "about", "what", "when", "where"):
        del wanted[0]
    return f" {' '.join(wanted)} " in f" {' '.join(words(fact))} "
