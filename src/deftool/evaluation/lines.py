"""Which line of a TOML file a value is on. tomllib keeps no positions."""

import re
from collections.abc import Iterator

Place = tuple[str | int, ...]  # The keys and indexes that lead to a value.

_STRING = r'"""(?:\\[\s\S]|[^\\])*?"{3,5}' + r"|'''[\s\S]*?'{3,5}" + r'|"(?:\\.|[^"\\])*"' + r"|'[^']*'"
_TOKEN = re.compile(rf"#.*|{_STRING}|[\w-]+|\S|\n")


class Lines:
    """`text` must be valid TOML."""

    def __init__(self, text: str) -> None:
        self._lines = dict(_places(text))

    def of(self, place: Place) -> int:
        """The line of the value at `place`, or else of the nearest thing around it."""
        while place and place not in self._lines:
            place = place[:-1]
        return self._lines.get(place, 1)


def _places(text: str) -> Iterator[tuple[Place, int]]:
    table: Place = ()
    latest: dict[Place, int] = {}  # For each [[list of tables]], the index of its last one.
    brackets: list[tuple[Place, int | None]] = []  # Those that are open. A list's has the index of its current item.
    value: Place = ()  # The one that is being read.
    keys: list[str] = []  # The parts of a dotted key, so far.
    line, tokens = 1, iter(_TOKEN.findall(text + "\n"))
    for token in tokens:
        around, index = brackets[-1] if brackets else (table, None)
        if token == "[" and not (brackets or value):
            table = _header(list(iter(tokens.__next__, "\n")), latest)
            yield table, line
            token = "\n"
        elif token == "=":
            value = (*around, *keys)
            yield value, line
        elif token in ("[", "{"):
            if index is not None:
                value = (*around, index)
                yield value, line
            brackets.append((value, 0 if token == "[" else None))
        elif token in ("]", "}"):
            brackets.pop()
        elif token == "," and index is not None:
            brackets[-1] = around, index + 1
        elif token == "\n" and not brackets:
            value = ()
        if token in ("\n", "{", ","):
            keys = []
        elif token != ".":
            keys.append(token.strip("\"'"))
        line += token.count("\n")


def _header(tokens: list[str], latest: dict[Place, int]) -> Place:
    """Where a [table] or a [[list.of.tables]] line leads, from the tokens after its first bracket."""
    names = [token.strip("\"'") for token in tokens if token[0] not in "[].#"]
    table: Place = ()
    for depth, name in enumerate(names, 1):
        table += (name,)
        if tokens[0] == "[" and depth == len(names):
            latest[table] = latest.get(table, -1) + 1
        if table in latest:
            table += (latest[table],)
    return table
