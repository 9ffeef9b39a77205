"""Facts that the user asks the assistant to keep."""

from collections import Counter
from collections.abc import Callable
from functools import cache

from deftool import Context, ToolError, tool
from deftool.assistant.language.words import counted, limited, listed, sentence, words
from deftool.assistant.stock._shared import announce
from deftool.assistant.store import Store, StoreError
from deftool.search import STOP_WORDS

MOST_CHARACTERS = 1_000
MOST_RECALLED = 10
ASKING = ("what", "whats", "where", "when", "who", "which", "tell")
# Words that say nothing of a fact's subject.
FILLER = STOP_WORDS | set(
    words(
        "am has have had on about when where user tell told said know "
        "remember fact memory memories all everything anything myself"
    )
)
# Forms that the stemmer, which knows only regular endings, would keep apart.
SAME_WORDS = (
    "children=child kid=child kids=child people=person wives=wife feet=foot teeth=tooth mom=mother mum=mother "
    "dad=father born=birth bought=buy ate=eat drank=drink drove=drive gave=give kept=keep lent=lend lost=lose "
    "met=meet paid=pay took=take hid=hide hidden=hide went=go favourite=favorite colour=color"
)
IRREGULAR = dict(pair.split("=") for pair in SAME_WORDS.split())


@tool(idempotent=True)
def remember(ctx: Context, fact: str) -> str:
    """Save a fact that the user asks you to remember.

    Args:
        fact: The whole fact, in the words of the user.
    """
    if not words(fact := limited(fact, MOST_CHARACTERS, "A fact")):
        raise ToolError("What should I remember?")
    announce(ctx, "making a note")
    Store().add_fact(fact)
    return f"I'll remember that: {sentence(fact)}"


@tool(read_only=True)
def recall(ctx: Context, about: str = "") -> str:
    """Look up facts that the user told you earlier.

    Args:
        about: The subject, like "locker code".
    """
    about = limited(about, MOST_CHARACTERS, "A subject")
    announce(ctx, "thinking back")
    if not (facts := Store().facts()):
        return "You haven't asked me to remember anything yet."
    if not (found := _best_matches(about, facts) if _subject(about) else facts):
        return sentence(f"I don't remember anything about {about}")
    more = f" I have {counted(len(found) - MOST_RECALLED, 'older note')} too." if len(found) > MOST_RECALLED else ""
    order = ", newest first" if len(found) > 1 else ""
    return f"You told me{order}: {' '.join(map(sentence, found[:MOST_RECALLED]))}{more}"


@tool(confirm=True, destructive=True)
def forget(ctx: Context, fact: str) -> str:
    """Erase one saved fact.

    Args:
        fact: The fact to erase, like "my locker code".
    """
    fact = limited(fact, MOST_CHARACTERS, "A fact")
    announce(ctx, "erasing a note")
    store = Store()
    facts = store.facts()
    # The user approved these words, not whatever a search might make of them: the fact must say just that.
    found = [each for each in facts if each.casefold().rstrip(".") == fact.casefold().rstrip(".")]
    if not found and _subject(fact):
        found = [each for each in facts if words(each) == words(fact)]
        found = found or [each for each in facts if _contains(each, fact)]
        if len(found) != 1:
            near = [f'"{each}"' for each in found or _best_matches(fact, facts)]
            question = f"Do you mean {listed(near, 'or', most=5)}?" if near else "I have no note of that."
            raise ToolError(f"I erased nothing. {question}")
    if not found:
        raise ToolError("I erase one fact at a time. Which one do you mean?")
    store.remove_facts(found)
    return f"I've forgotten that: {sentence(found[0])}"


def asks_for_a_fact(request: str) -> bool:
    """Whether this is a question about the user, and a saved fact has at least half of its subject."""
    said = words(request) if len(request) <= MOST_CHARACTERS else []
    if not (said and (said[0] in ASKING or request.endswith("?")) and {"i", "me", "my", "we", "our"} & set(said)):
        return False
    try:
        facts = Store().facts()
    except StoreError:  # The turn can go on without, and saving it reports the fault.
        return False
    subject, best = _subject(request), _best_matches(request, facts)[:1]
    return bool(best) and 2 * sum(bool(_best_matches(word, best)) for word in subject) >= len(subject)


def _contains(fact: str, phrase: str) -> bool:
    """Whether the phrase stands in the fact word for word. "My birthday" is not in "my wife's birthday"."""
    wanted = words(phrase)
    while wanted[0] in ("the", "that", "about", "what", "when", "where"):
        del wanted[0]
    return f" {' '.join(wanted)} " in f" {' '.join(words(fact))} "


def _subject(text: str) -> set[str]:
    return set(words(text)) - FILLER


def _best_matches(text: str, facts: list[str]) -> list[str]:
    """The facts that share the most words with the text, in any form."""
    stem = _stemmer()
    wanted = {stem(word) for word in _subject(text)}
    scores: Counter[str] = Counter()
    for fact in facts:
        stems = {stem(word) for word in _subject(fact)}
        scores[fact] = sum(2 if one in stems else any(_related(one, other) for other in stems) for one in wanted)
    best = max(scores.values(), default=0)
    return [fact for fact in facts if scores[fact] == best > 0]


def _stemmer() -> Callable[[str], str]:
    import snowballstemmer  # type: ignore[import-untyped]

    stemmer = snowballstemmer.stemmer("english")  # It keeps state, so calls cannot share one.
    return cache(lambda word: stemmer.stemWord(IRREGULAR.get(word, word)))


def _related(one: str, other: str) -> bool:
    """Such as "birth" and "birthday". Some scripts put no space between words, so there any part will do."""
    short, long = sorted((one, other), key=len)
    return len(short) >= 4 and long.startswith(short) if short.isascii() else short in long
