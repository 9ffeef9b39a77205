"""Looking things up in Wikipedia, whose text is under CC BY-SA 4.0."""

import os
import re
from typing import Any

from deftool import Context, ToolError, tool
from deftool.assistant.language.words import key_words, limited, listed, sentence, subject_words, words
from deftool.assistant.stock._shared import announce
from deftool.assistant.stock._web import request, understanding

MOST_CHARACTERS = 600
QUERY = {
    "action": "query",
    "format": "json",
    "formatversion": 2,
    "generator": "search",
    "gsrlimit": 5,
    "prop": "extracts|pageprops",
    "exintro": 1,
    "explaintext": 1,
    "ppprop": "disambiguation",
}
# A full stop after an initial or a short title ends no sentence.
SENTENCE_END = r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!\bMrs\.) (?=[A-Z\"“])"


@tool(read_only=True, open_world=True)
def look_up(ctx: Context, topic: str) -> str:
    """Look up a person, place, thing or event in Wikipedia.

    Args:
        topic: What to look up.
    """
    if not words(topic := limited(topic, 250, "A topic")):
        raise ToolError("What should I look up?")
    announce(ctx, f"looking up {topic} in Wikipedia")
    url = os.environ.get("WIKIPEDIA_API_URL") or "https://en.wikipedia.org/w/api.php"
    with understanding("Wikipedia"):
        reply = request("Wikipedia", url, query={**QUERY, "gsrsearch": _search_terms(topic)})
        if "error" in reply:  # It comes with status 200.
            raise ToolError(sentence(f"Wikipedia reported an error: {_plain(reply['error']['info'])[:300]}"))
        # The pages come in no order. One with the very title goes before the search's own first choice.
        pages = reply.get("query", {}).get("pages", [])
        pages.sort(key=lambda page: (key_words(page["title"]) != key_words(topic), page["index"]))
        articles = [page for page in pages if not _lists_meanings(page) and page.get("extract", "").strip()]
        if pages and _lists_meanings(pages[0]):
            choices = listed([_plain(page["title"]) for page in articles[:4]], "or")
            raise ToolError(f'"{topic}" can mean several things. {f"Do you mean {choices}?" if choices else "Which?"}')
        if not articles:
            raise ToolError(f'I found nothing about "{topic}" in Wikipedia.')
        title = _plain(articles[0]["title"])
        summary = _summary(articles[0]["extract"], key_words(topic) - key_words(title))
        return f'Wikipedia\'s article "{title}" says: {summary}'


def _search_terms(topic: str) -> str:
    """Every word must be in an article, and signs such as a minus or a colon would be operators."""
    terms = re.findall(r"\w[\w.'’+#-]*", topic.lower())
    is_question = len(terms) > 2 and (topic.endswith("?") or re.match("wh(o|at|en|ere|ich|y)|how|tell", terms[0]))
    return " ".join([term for term in terms if not is_question or subject_words(term)] or terms)


def _lists_meanings(page: dict[str, Any]) -> bool:
    return "disambiguation" in page.get("pageprops", {})


def _summary(extract: str, asked: set[str]) -> str:
    """The first sentence, then those with the words that were asked about, then the second."""
    sentences = re.split(SENTENCE_END, _plain(extract))
    wanted = [index for index, each in enumerate(sentences) if asked & key_words(each)]
    kept, length = [], 0
    for index in list(dict.fromkeys([0, *wanted, *range(len(sentences))]))[:3]:
        if (length := length + len(sentences[index])) <= MOST_CHARACTERS:
            kept.append(index)
    if not kept:
        return f"{sentences[0][:MOST_CHARACTERS].rsplit(' ', 1)[0]}…"
    return " ".join(sentences[index] for index in sorted(kept))


def _plain(text: str) -> str:
    """On one line, and without what is left of the pronunciations that the service takes out."""
    text = "".join(letter for letter in " ".join(text.split()) if letter.isprintable())
    return re.sub(r" \(\)", "", re.sub(r"\([;, ]+", "(", text))
