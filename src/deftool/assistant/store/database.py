"""Opening the file: privately, in the current format, and for one transaction."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from deftool.assistant.settings import store_file
from deftool.assistant.store.formats import MIGRATIONS
from deftool.core import ToolError

FORMAT_VERSION = len(MIGRATIONS)
BUSY_SECONDS = 20

_creating = threading.Lock()


class StoreError(ToolError):
    """The file cannot be used. The message names it and says why."""


class Database:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or store_file()

    def _read(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._transaction(writing=False) as db:
            return db.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self, *, writing: bool = True) -> Iterator[sqlite3.Connection]:
        with self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")  # A lock taken later fails instead of waiting.
            if self._version(db) < FORMAT_VERSION:
                db.rollback()
                db.execute("BEGIN IMMEDIATE")
                # Another process may have migrated meanwhile. A kill undoes every step, the version included.
                for migrate in MIGRATIONS[self._version(db) :]:
                    migrate(db)
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                db.commit()
                db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield db

    def _compact(self) -> None:
        """Write the file anew. Deleting a row overwrites it, but not the copies left where SQLite once moved it."""
        # On a full disk the rows are gone all the same, and the next erasure tries again.
        with suppress(StoreError), self._connection() as db:
            db.execute("VACUUM")

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            self._make_private()
            with closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                db.execute("PRAGMA secure_delete = ON")
                yield db
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"The assistant's data in {self.path} cannot be used: {error}.") from error

    def _make_private(self) -> None:
        """SQLite gives its journal the mode of the file, so this covers both."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any descriptor of a file drops the process's locks on it: never open one that is in use.
        with _creating, suppress(FileExistsError):
            self.path.touch(mode=0o600, exist_ok=False)
        if self.path.stat().st_mode & 0o077:
            self.path.chmod(0o600)

    def _version(self, db: sqlite3.Connection) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path} was written by a newer deftool (format {version}; this one reads {FORMAT_VERSION}). "
                "Upgrade deftool, or set DEFTOOL_HOME to another folder."
            )
        return version
