"""Facts, and an index of their words."""

from collections.abc import Callable, Collection

from deftool.assistant.language.words import words
from deftool.assistant.store.database import Database
from deftool.assistant.store.erasing import erase_from_history

# Sorts after every other character.
LAST = "\U0010ffff"


class FactTables(Database):
    def add_fact(self, text: str) -> None:
        """Saving one again makes it the newest."""
        with self._transaction() as db:
            for (old,) in db.execute("SELECT id FROM facts WHERE text = ?", (text,)).fetchall():
                db.executemany("DELETE FROM fact_words WHERE word = ? AND fact = ?", [(w, old) for w in words(text)])
            id = db.execute("INSERT OR REPLACE INTO facts (text) VALUES (?)", (text,)).lastrowid
            db.executemany("INSERT INTO fact_words VALUES (?, ?)", [(word, id) for word in set(words(text))])

    def facts(self, limit: int = -1) -> list[str]:
        """Newest first."""
        return [row["text"] for row in self._read("SELECT text FROM facts ORDER BY id DESC LIMIT ?", limit)]

    def fact_count(self) -> int:
        return int(self._read("SELECT count(*) FROM facts")[0][0])

    def facts_numbered(self, ids: Collection[int]) -> dict[int, str]:
        with self._transaction(writing=False) as db:
            return dict(row for id in ids for row in db.execute("SELECT id, text FROM facts WHERE id = ?", (id,)))

    def facts_by_word(self, start: str, fits: Callable[[str], object]) -> dict[str, list[int]]:
        """The ids of the facts that have each word which starts that way and `fits`. A newer fact has a higher id."""
        with self._transaction(writing=False) as db:
            known = db.execute("SELECT DISTINCT word FROM fact_words WHERE word BETWEEN ? AND ?", (start, start + LAST))
            query = "SELECT fact FROM fact_words WHERE word = ?"
            return {word: [id for (id,) in db.execute(query, (word,))] for (word,) in known.fetchall() if fits(word)}

    def erase_fact(self, text: str, call_id: str = "") -> None:
        """Erase it from the file, history included. The turn that holds the call `call_id` will not be stored."""
        with self._transaction() as db:
            db.execute("DELETE FROM fact_words WHERE fact IN (SELECT id FROM facts WHERE text = ?)", (text,))
            db.execute("DELETE FROM facts WHERE text = ?", (text,))
            db.execute("INSERT INTO erasures VALUES (?)", (call_id,))
            erase_from_history(db, text)
        self._compact()

    def erasures(self) -> int:
        """How many facts have been erased. When this grows, read again any history that is held in memory."""
        return int(self._read("SELECT count(*) FROM erasures")[0][0])
