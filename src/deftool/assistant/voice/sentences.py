"""Streamed Markdown, cut into sentences of plain words."""

import html
import re
import unicodedata
from itertools import islice

from deftool.assistant.language.pronunciation import spell_out

LONGEST = 300  # Characters. The synthesizer's time and memory grow faster than its text.
CODE_NOTE = "The code is on the screen."

_END = re.compile(r"""\n|[.!?…]["'”’)\]*_`]*[ \t]""")
# A long first sentence starts at its first clause, so that the user does not wait for all of it.
_FIRST_CLAUSE = re.compile(r"[^\n]{40,}?[,;:] (?=[A-Za-z])")
_NOT_AN_END = re.compile(r"(?:^[\s#>*]*\d+|\b(?:Mrs?|Ms|Dr|Prof|St|Mt|vs|approx|e\.g|i\.e)|(?<![\w°])[A-HJ-Z])\.\s$")
_FENCE = re.compile(r"\s*(?:```|~~~)[^`]*$")
_MARKUP = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^\s*(?:(?:#{1,6}|>+|[-+*•]|\[[ xX]\])\s+)+", ""),
        (r"^(\d+)[.)]\s", r"\1, "),
        (r"!?\[([^\]]*)\]\((?:[^()]|\([^()]*\))*\)", r"\1"),
        (r"<?https?://(?:[^\s/@]*@)?(?:www\.)?([\w.-]*\w)(?:\S*[\w/=])?>?", r"\1"),
        (r"</?(?:a|b|i|u|p|br|em|strong|code|su[bp]|span|div|[uo]l|li)\b[^<>]*>", " "),
        (r"^\s*\||\|\s*$", ""),
        (r"\s*\|\s*", ", "),
        (r"(?<=\d) ?\*\* ?(?=\d)", "^"),
        (r"(?<=[\d)])(?: \* |\*)(?=[\d(])", " × "),
        (r"[*`]|~~", ""),
        (r"[_\\\[\]{}]", " "),
    ]
]


class Sentences:
    """Give it the pieces of one reply, and a newline at the end."""

    def __init__(self) -> None:
        self._pending = ""
        self._in_code = False
        self._started = False

    def add(self, piece: str) -> list[str]:
        """The sentences that this piece completes."""
        self._pending += piece
        sentences = []
        while end := self._next_end():
            text, self._pending = self._pending[:end], self._pending[end:]
            if sentence := self._spoken(text):
                sentences.append(sentence)
                self._started = True
        return sentences

    def _next_end(self) -> int:
        text = self._pending[:LONGEST]
        stops = (
            end.end() for end in _END.finditer(text) if end[0] == "\n" or not _NOT_AN_END.search(text, 0, end.end())
        )
        ends = list(islice(stops, 1))
        if not self._started and (clause := _FIRST_CLAUSE.match(text)):
            ends.append(clause.end())
        if len(text) == LONGEST:
            ends.append(text.rfind(" ") + 1 or LONGEST)
        return min(ends, default=0)

    def _spoken(self, text: str) -> str:
        if _FENCE.match(text):
            self._in_code = not self._in_code
            return CODE_NOTE if self._in_code else ""
        return "" if self._in_code else plain_words(text)


def plain_words(markdown: str) -> str:
    """One line as a person would read it out. Empty if it has no words."""
    text = html.unescape(markdown)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    text = "".join(" " if _is_silent(character) else character for character in spell_out(text))
    text = re.sub(r" (?=[,.!?](?: |$))", "", " ".join(text.split()))
    return text if any(map(str.isalnum, text)) else ""


def _is_silent(character: str) -> bool:
    """Emoji, drawings and control characters, which the synthesizer would name."""
    return unicodedata.category(character).startswith(("So", "Sk", "C")) or character == "\N{VARIATION SELECTOR-16}"
