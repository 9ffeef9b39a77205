"""Ranking tools for a request: by keywords, and by meaning too when the search extra is installed."""

from deftool.search.index import Index, load_embedder
from deftool.search.text import STOP_WORDS, spaced, tool_text

__all__ = ["STOP_WORDS", "Index", "load_embedder", "spaced", "tool_text"]
