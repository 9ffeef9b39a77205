"""Scores from shared words: BM25F over stems."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from deftool.search.text import STOP_WORDS, ToolText, spaced

FIELD_WEIGHTS = (3.0, 1.5, 1.0)  # Name, description, parameters.
SATURATION = 1.2  # BM25's k1.
LENGTH_PENALTY = 0.75  # BM25's b.
LONGEST_STEMMED = 40

# Chinese and Japanese put no spaces between words, so each character counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")


class Keywords:
    def __init__(self, entries: Sequence[ToolText]) -> None:
        self._count = len(entries)
        frequencies: defaultdict[str, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        for field, weight in enumerate(FIELD_WEIGHTS):
            texts = [_stems(entry[field]) for entry in entries]
            total_length = sum(map(len, texts))
            for position, stems in enumerate(texts):
                for stem in stems:
                    relative_length = len(stems) * len(texts) / total_length
                    frequencies[stem][position] += weight / (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length)

        self._postings: dict[str, list[tuple[int, float]]] = {}
        for stem, found in frequencies.items():
            rarity = math.log(1 + (self._count - len(found) + 0.5) / (len(found) + 0.5))
            self._postings[stem] = [(at, rarity * count / (count + SATURATION)) for at, count in found.items()]

    def scores(self, query: str) -> list[float]:
        """One score an entry, from 0 for no shared word to 1 for the best match."""
        scores = [0.0] * self._count
        for stem in dict.fromkeys(_stems(query)):
            for position, score in self._postings.get(stem, ()):
                scores[position] += score
        best = max(scores, default=0.0)
        return [score / best for score in scores] if best else scores


def _stems(text: str) -> list[str]:
    words = _WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return [stem for word in words for stem in _word_stems(word[:LONGEST_STEMMED])]


@lru_cache(maxsize=50_000)
def _word_stems(word: str) -> tuple[str, ...]:
    """A word with humps is found whole and by its parts, so that "github" and "hub" both match "GitHub"."""
    import snowballstemmer  # type: ignore[import-untyped]

    forms = dict.fromkeys([word.casefold(), *spaced(word).casefold().split()])
    stemmer = snowballstemmer.stemmer("english")  # A stemmer has state, so threads cannot share one.
    return tuple(stemmer.stemWord(form) for form in forms if form not in STOP_WORDS)
