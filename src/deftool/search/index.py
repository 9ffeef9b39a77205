"""One ranking from keywords and meaning."""

import heapq
import logging
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from deftool.core import Tool
from deftool.search.keywords import Keywords
from deftool.search.text import tool_text

if TYPE_CHECKING:
    from deftool.search.meaning import Embedder

KEYWORD_WEIGHT = 0.25  # Beside a cosine's 1.
QUERY_CHARACTERS = 2_000


class Index:
    """A fixed list of tools, ready for queries from any thread. `meaning=False` uses keywords alone."""

    def __init__(self, tools: Sequence[Tool], *, meaning: bool = True) -> None:
        self._names = [tool.name for tool in tools]
        entries = [tool_text(tool) for tool in tools]
        self._keywords = Keywords(entries)
        self._meaning = None
        if entries and meaning and (embedder := load_embedder()):
            from deftool.search.meaning import Meaning

            self._meaning = Meaning(entries, embedder)

    def rank(self, query: str, limit: int) -> list[str]:
        """The best tools' names, best first. With keywords alone, a tool that shares no word is left out."""
        if limit < 0:
            raise ValueError(f"limit must not be negative, but is {limit}.")
        if not (query := query.strip()[:QUERY_CHARACTERS]):
            return []
        keywords = self._keywords.scores(query)
        if self._meaning:
            triples = zip(self._names, self._meaning.scores(query), keywords, strict=True)
            scores = {name: cosine + KEYWORD_WEIGHT * score for name, cosine, score in triples}
        else:
            scores = {name: score for name, score in zip(self._names, keywords, strict=True) if score}
        if query in self._names:
            scores[query] = float("inf")
        return heapq.nlargest(limit, scores, key=scores.__getitem__)


@cache
def load_embedder() -> "Embedder | None":
    """The model, loaded once a process, or None if it cannot be had."""
    try:
        from deftool.search.meaning import Embedder

        return Embedder()
    except ModuleNotFoundError:  # The base install.
        return None
    except Exception as error:  # No network, or damaged files, which the runtimes report as bare Exceptions.
        logging.getLogger("deftool").warning("Tool search is using keywords alone. %s", error)
        return None
