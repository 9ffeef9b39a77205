"""Finding the facts that a subject is about, by its words in any form."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from deftool.assistant.language.words import is_unspaced, subject_words
from deftool.assistant.store import Store

MOST_SUBJECT_WORDS = 30
# Forms that the stemmer, which knows only regular endings, would keep apart.
SAME_WORDS = (
    "child children kid kids, person people, wife wives, foot feet, tooth teeth, mother mom mum mommy mummy moms mums, "
    "father dad daddy dads, birth born, buy bought, eat ate, drink drank, drive drove, give gave, keep kept, "
    "lend lent, lose lost, meet met, pay paid, take took, hide hid hidden, go went, leave left, favorite favourite, "
    "color colour, bike bicycle"
)
FORMS = {word: group.split() for group in SAME_WORDS.split(", ") for word in group.split()}
SAME, RELATED = 2, 1


@dataclass(frozen=True, kw_only=True)
class Found:
    facts: list[str]  # The newest of the best matches, newest first.
    count: int  # Of all the best matches.
    missing: list[str]  # The subject's words that the first of them lacks.


def find_facts(store: Store, subject: str, limit: int | None = None) -> Found:
    """The facts that share the most words with the subject. Among those, a rarer word counts for more."""
    stem = _stemmer()
    wanted = list(dict.fromkeys(subject_words(subject)))[:MOST_SUBJECT_WORDS]
    holders = {word: _holders(store, word, stem) for word in wanted}
    scores: dict[int, float] = {}
    for likeness in holders.values():
        rarity = 1 / (len(likeness) + 1) / MOST_SUBJECT_WORDS
        for id, score in likeness.items():
            scores[id] = scores.get(id, 0) + score + rarity
    best = max(scores.values(), default=0)
    ids = sorted((id for id, score in scores.items() if score == best), reverse=True)
    texts = store.facts_numbered(ids[:limit])
    missing = [word for word in wanted if ids and holders[word].get(ids[0]) != SAME]
    return Found(facts=list(texts.values()), count=len(ids), missing=missing)


def _holders(store: Store, word: str, stem: Callable[[str], str]) -> dict[int, int]:
    """How well each fact that has the word, or one like it, has it."""

    def likeness(other: str) -> int:
        if is_unspaced(word):
            return SAME * (word in other or (is_unspaced(other) and other in word))
        if any(map(str.isdigit, word + other)):
            return SAME * (word == other)
        short, long = sorted((stem(word), stem(other)), key=len)
        if short == long or (len(short) >= 6 and long[:-1] == short):  # "Allergies" and "allergic".
            return SAME
        return RELATED * (len(short) >= 4 and long.startswith(short))  # "Birth" and "birthday".

    found: dict[int, int] = {}
    for start in {"" if is_unspaced(word) else _start(form, stem) for form in FORMS.get(word, [word])}:
        for other, ids in store.facts_by_word(start, likeness).items():
            score = likeness(other)
            found |= {id: score for id in ids if found.get(id, 0) < score}
    return found


def _start(word: str, stem: Callable[[str], str]) -> str:
    """What every word like it starts with. A stem may end in a letter of its own, as "tri" does for "try"."""
    if any(map(str.isdigit, word)):
        return word
    return word[: max(1, min(4, len(stem(word)) - 1))]


def _stemmer() -> Callable[[str], str]:
    import snowballstemmer  # type: ignore[import-untyped]

    stemmer = snowballstemmer.stemmer("english")  # It keeps state, so calls cannot share one.
    return cache(lambda word: stemmer.stemWord(FORMS.get(word, [word])[0]))
