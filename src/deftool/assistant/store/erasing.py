"""Taking a fact out of the stored history.

A turn in which a tool handled the fact is deleted, as the user and the model may have put it in any words there.
Elsewhere, what is blanked is each sentence that has all of the fact's words, and each code or password in the fact.
"""

import json
import re
import sqlite3
from typing import Any

from deftool.assistant.language.words import is_unspaced, subject_words, words
from deftool.assistant.store.conversations import NEWEST, Record

BLANK = "[forgotten]"
# These hold nothing that anyone said.
STRUCTURE = ("role", "time", "id", "error")
ORDINARY_NUMBER = r"(?:19|20)\d\d|\d+(?:st|nd|rd|th)|\d\d?(?:[:.]\d\d)?(?:[ap]m)?"


class Traces:
    """What gives a fact away."""

    def __init__(self, fact: str) -> None:
        phrase = " ".join(words(fact))
        self._phrase = phrase if is_unspaced(phrase) else f" {phrase} "
        self._subject = set(subject_words(fact))
        tokens = [token.strip("\"'“”‘’().,;:!?") for token in fact.split()]
        self._codes = [token for token in tokens if _is_code(token)]
        self._any_code = "|".join(rf"(?<!\w){re.escape(code)}(?!\w)" for code in self._codes) or "(?!)"
        # One of these is in the JSON of each message with a trace. JSON spells out all that is not ASCII.
        spelled = [run for run in re.findall(r"[a-z0-9]+", fact.lower()) if not self._subject or subject_words(run)]
        texts = [" ".join(spelled), *self._codes]
        self.clues = [max(re.findall(r"[A-Za-z0-9]+", text), key=len, default="\\u") for text in texts]

    def is_quoted_in(self, value: Any) -> bool:
        if isinstance(value, dict | list):
            return any(map(self.is_quoted_in, value.values() if isinstance(value, dict) else value))
        return isinstance(value, str) and self._phrase in f" {' '.join(words(value))} "

    def blanked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.blanked(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.blanked(each) for each in value]
        if not isinstance(value, str):
            return BLANK if str(value) in self._codes else value
        sentences = re.split(r"((?<=[.!?。])\s+|\n)", value)
        value = "".join(BLANK if self._states_it(each) else each for each in sentences)
        return BLANK if self.is_quoted_in(value) else re.sub(self._any_code, BLANK, value, flags=re.I)

    def _states_it(self, sentence: str) -> bool:
        return self.is_quoted_in(sentence) or (len(self._subject) > 1 and self._subject <= set(words(sentence)))


def erase_from_history(db: sqlite3.Connection, fact: str) -> None:
    traces = Traces(fact)
    query = f"SELECT id, conversation, json FROM messages WHERE {' OR '.join(['json LIKE ?'] * len(traces.clues))}"
    for id, conversation, text in db.execute(query, [f"%{clue}%" for clue in traces.clues]).fetchall():
        message = json.loads(text)
        if traces.is_quoted_in([message.get("calls"), message.get("results")]):
            _delete_turn(db, conversation, id)
        elif (blanked := _blanked(message, traces)) != message:
            db.execute("UPDATE messages SET json = ? WHERE id = ?", (json.dumps(blanked), id))


def _blanked(record: Record, traces: Traces) -> Record:
    blanked = {key: value if key in (*STRUCTURE, "name") else traces.blanked(value) for key, value in record.items()}
    return blanked | {key: [_blanked(each, traces) for each in record[key]] for key in {"calls", "results"} & {*record}}


def _delete_turn(db: sqlite3.Connection, conversation: str, message: int) -> None:
    def request(condition: str, default: int) -> int:
        rows = db.execute(
            f"SELECT id, json FROM messages WHERE conversation = ? AND {condition}", (conversation, message)
        )
        return next((id for id, text in rows if json.loads(text).get("role") == "user"), default)

    if not db.execute("SELECT 1 FROM messages WHERE id = ?", (message,)).fetchone():  # It went with its call.
        return
    start, end = request("id <= ? ORDER BY id DESC", 0), request("id > ? ORDER BY id", NEWEST)
    db.execute("DELETE FROM messages WHERE conversation = ? AND id >= ? AND id < ?", (conversation, start, end))
    (last,) = db.execute("SELECT max(id) FROM messages WHERE conversation = ?", (conversation,)).fetchone()
    db.execute("UPDATE conversations SET last_message = ? WHERE id = ?", (last, conversation))
    db.execute("DELETE FROM conversations WHERE last_message IS NULL")


def _is_code(token: str) -> bool:
    """Such as a PIN, a password or an email address, but not a year or a time of day."""
    is_odd = re.search(r"[\d@*&#$%_\\]", token) and not re.fullmatch(ORDINARY_NUMBER, token.lower())
    return len(token) >= 4 and bool(is_odd)
