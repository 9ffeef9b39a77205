"""A typed answer to a request for approval, in the terminal and on the page."""

from deftool.assistant.language.answers import is_no, is_yes


def typed_decision(text: str, name: str = "", tool: str = "") -> bool | None:
    """None if it is more than a plain yes or no. It may add the assistant's `name` or the `tool`'s."""
    answer = text.strip().lower()
    if answer in ("y", "approve", "allow") or is_yes(text, name, tool):
        return True
    return False if answer == "n" or (is_no(text) and len(text.split()) <= 2) else None
