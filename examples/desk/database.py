"""The desk's SQLite file, which the app and its workers share."""

import os
import sqlite3
from contextlib import closing

TABLES = """
create table if not exists orders (tenant text, number integer, total real, refunded integer default 0);
create table if not exists waiting (id text primary key, tenant text, messages text, reply text);
create table if not exists audit (time default current_timestamp, tenant text, tool text, arguments text, outcome text);
"""


def query(sql: str, *values: object) -> list[sqlite3.Row]:
    with closing(sqlite3.connect(os.environ.get("DESK_DATABASE", "desk.sqlite"))) as connection:
        connection.row_factory = sqlite3.Row
        connection.executescript(TABLES)
        with connection:
            return connection.execute(sql, values).fetchall()
