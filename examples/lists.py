"""A shopping list, a to-do list and any other, kept in one file in the assistant's data folder.

Run it with `deftool chat examples/lists.py`.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from deftool import ToolError, tool
from deftool.assistant.language.words import key_words, limited, listed, sentence, words
from deftool.assistant.settings import data_folder

FORMAT_VERSION = 1
USUAL_LIST = "shopping"
SAME_LISTS = {"grocery": "shopping", "groceries": "shopping", "todo": "to-do", "to do": "to-do", "tasks": "to-do"}


@tool(read_only=False, destructive=False, idempotent=True, open_world=False)
def add_to_list(items: list[str], list_name: str = "") -> str:
    """Add things to the shopping list, the to-do list or another list.

    Args:
        items: The things, each with any amount.
        list_name: Which list, if the user says.
    """
    if not (items := [limited(item, 200, "An item") for item in items if words(item)]):
        raise ToolError("What should I add?")
    name, added, known = _name(list_name) or USUAL_LIST, [], []
    with _lists() as db:
        present = {" ".join(words(item)) for item in _items(db, name)}
        for item in items:
            (known if (key := " ".join(words(item))) in present else added).append(item)
            present.add(key)
        db.executemany("INSERT INTO items VALUES (?, ?)", [(name, item) for item in added])
    news = f"I added {listed(added)} to the {name} list." if added else ""
    return f"{news} {f'The {name} list already has {listed(known)}.' if known else ''}".strip()


@tool(read_only=False, destructive=True, idempotent=False, open_world=False)
def remove_from_list(items: list[str], list_name: str = "") -> str:
    """Take things off a list.

    Args:
        items: The things to take off.
        list_name: Which list, if the user says.
    """
    name, sentences, missing = _name(list_name), [], []
    with _lists() as db:  # A question on one item undoes the rest.
        for item in items:
            rows = db.execute("SELECT list, item FROM items WHERE ? IN ('', list) ORDER BY rowid", (name,)).fetchall()
            found = [row for row in rows if key_words(row[1]) == key_words(item)]
            found = found or [row for row in rows if key_words(item) and key_words(item) <= key_words(row[1])]
            if len(found) > 1:
                raise ToolError(f"Do you mean {listed([f'{row[1]} on the {row[0]} list' for row in found], 'or')}?")
            if found:
                db.execute("DELETE FROM items WHERE list = ? AND item = ?", found[0])
                sentences.append(f"I took {found[0][1]} off the {found[0][0]} list.")
            else:
                missing.append(item)
    if missing:
        sentences.append(f"I can't find {listed(missing, 'or')} on {f'the {name}' if name else 'any'} list.")
    if len(missing) == len(items):
        raise ToolError(" ".join(sentences) or "What should I take off?")
    return " ".join(sentences)


@tool(read_only=True, open_world=False)
def read_list(list_name: str = "") -> str:
    """Tell what is on a list.

    Args:
        list_name: Which list, if the user says.
    """
    with _lists() as db:
        names = (
            [_name(list_name)]
            if _name(list_name)
            else [row[0] for row in db.execute("SELECT DISTINCT list FROM items")]
        )
        contents = {name: _items(db, name) for name in names}
    lines = [
        f"the {name} list {f'has {listed(items, most=100)}' if items else 'is empty'}"
        for name, items in contents.items()
    ]
    return " ".join(map(sentence, lines)) or "Your lists are empty."


@tool(confirm=True, read_only=False, destructive=True, idempotent=True, open_world=False)
def clear_list(list_name: str) -> str:
    """Take everything off a list.

    Args:
        list_name: Which list.
    """
    if not (name := _name(list_name)):
        raise ToolError("Which list should I clear?")
    with _lists() as db:
        if not db.execute("DELETE FROM items WHERE list = ?", (name,)).rowcount:
            raise ToolError(f"There is nothing on a list called {name}.")
    return f"I cleared the {name} list."


def _name(said: str) -> str:
    """Such as "to-do" for "my To Do list"."""
    name = re.sub(r"^(?:my|the|our)\b ?| ?\blists?$", "", " ".join(words(limited(said, 100, "A list's name"))))
    return SAME_LISTS.get(name, name)


def _items(db: sqlite3.Connection, name: str) -> list[str]:
    return [row[0] for row in db.execute("SELECT item FROM items WHERE list = ? ORDER BY rowid", (name,))]


@contextmanager
def _lists() -> Iterator[sqlite3.Connection]:
    """One transaction. Calls can overlap and a worker can be killed, so a file rewritten by hand would lose items."""
    data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(data_folder() / "lists.sqlite", timeout=20, isolation_level=None)) as db, db:
        db.execute("BEGIN IMMEDIATE")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise ToolError("The lists were saved by a newer version of this plugin.")
        if not version:
            db.execute("CREATE TABLE items (list TEXT, item TEXT)")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        yield db
