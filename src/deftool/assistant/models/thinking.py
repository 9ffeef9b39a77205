"""Keeping a model's `<think>` passages out of its reply."""

import re

OPEN, CLOSE = "<think>", "</think>"
_TAG = re.compile(f"{OPEN}|{CLOSE}")


class WithoutThinking:
    """Takes a reply in pieces, which may end anywhere, and gives back what is meant for the user."""

    def __init__(self) -> None:
        self._held = ""  # What may be the start of a tag.
        self._before = " "  # The character ahead of that.
        self._thinking = False

    def add(self, piece: str) -> str:
        text, start, said = self._before + self._held + piece, 1, ""
        for tag in _TAG.finditer(text, 1):
            if not self._thinking and text[tag.start() - 1] == "`":
                continue  # In backticks, the reply is about the tag.
            said += "" if self._thinking else text[start : tag.start()]
            start, self._thinking = tag.end(), tag[0] == OPEN
        end = text.rfind("<", start)
        if end < 0 or not (OPEN.startswith(text[end:]) or CLOSE.startswith(text[end:])):
            end = len(text)
        self._before, self._held = text[end - 1], text[end:]
        return said if self._thinking else said + text[start:end]

    def finish(self) -> str:
        return "" if self._thinking else self._held
