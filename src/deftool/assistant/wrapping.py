"""Breaking a terminal's lines between words, while the text is still arriving."""

import unicodedata


class Wrapper:
    """Nothing is held back: a word that turns out not to fit is rubbed out, and written again on the next line."""

    def __init__(self, columns: int, indent: int = 0) -> None:
        self._columns, self._indent = columns, indent
        self._column = 0
        self._word: list[str] = []  # The one being written.
        self._word_width = 0

    def feed(self, text: str) -> str:
        """What to print for the next piece."""
        output: list[str] = []
        last = self._columns - 1  # Terminals differ on where the cursor is once a line is full.
        for character in text.replace("\t", "    "):
            width = _width(character)
            if character in " \n" or width == 2:  # Chinese and Japanese may break at any character.
                self._word, self._word_width = [], 0
            if character == "\n":
                self._column = 0
            elif self._column + width > last:
                if character == " ":
                    continue
                if self._word_width < self._column - self._indent:
                    self._move_word(output)
            output.append(character)
            self._column = (self._column + width) % self._columns
            if character not in " \n":
                self._word.append(character)
                self._word_width += width
        return "".join(output)

    def _move_word(self, output: list[str]) -> None:
        unprinted = min(len(self._word), len(output))
        del output[len(output) - unprinted :]
        printed = sum(map(_width, self._word[: len(self._word) - unprinted]))
        output += ["\b" * printed + " " * printed + "\n" + " " * self._indent, *self._word]
        self._column = self._indent + self._word_width


def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf", "Cc"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
