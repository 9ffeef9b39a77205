"""Ids for the calls that came without one, or with the same one as another."""

import json
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import replace

from deftool.core import new_call_id
from deftool.formats.base import Reply, get

UNSENT = "local-"  # starts an id that the provider never saw, and so must not get back


def with_ids(read: Reply, reply: object) -> Reply:
    """One reply gives the same ids in any process. They are written into it, as it goes back with the results."""
    calls, seen = list(read.calls), {""}
    for position, call in enumerate(calls):
        if call.id in seen:
            facts = f"{get(reply, 'id', 'responseId', 'response_id')} {position} {call.name}"
            with suppress(TypeError, ValueError, RecursionError):  # arguments that will be refused anyway
                facts += json.dumps(call.arguments, sort_keys=True, default=str)
            made = new_call_id(facts)
            calls[position] = replace(call, id=made if read.id_fields else UNSENT + made)
            if read.id_fields:
                _write(*read.id_fields[position], made)
        seen.add(calls[position].id)
    return replace(read, calls=calls)


def _write(holder: object, name: str, value: str) -> None:
    if isinstance(holder, MutableMapping):
        holder[name] = value
    else:
        with suppress(AttributeError, TypeError, ValueError):  # a frozen object
            setattr(holder, name, value)
