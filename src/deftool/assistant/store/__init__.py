"""The assistant's one SQLite file: remembered facts, timers and conversation history."""

from deftool.assistant.store.conversations import ConversationTables, Excerpt, StoredConversation
from deftool.assistant.store.database import StoreError
from deftool.assistant.store.erasing import BLANK
from deftool.assistant.store.facts import FactTables
from deftool.assistant.store.timers import Timer, TimerTables

__all__ = ["BLANK", "Excerpt", "Store", "StoreError", "StoredConversation", "Timer"]


class Store(FactTables, ConversationTables, TimerTables):
    """Each method is one transaction on a connection of its own, so any thread or process may call it."""
