"""Which calls of one reply have to wait for which."""

from collections import defaultdict
from collections.abc import Sequence

from deftool.core import Tool


def waits(tools: Sequence[Tool | None], *, in_order: bool) -> list[list[int]]:
    """For each call, the positions of the earlier ones that must end first.

    Calls that need approval go one by one. With `in_order` so do the sync calls into one file, except that
    read-only ones need not wait for each other.
    """
    last_change: dict[str, list[int]] = defaultdict(list)
    reads_since: dict[str, list[int]] = defaultdict(list)
    last_confirm: list[int] = []
    found: list[list[int]] = []
    for position, tool in enumerate(tools):
        found.append(earlier := [])
        if tool and tool.confirm:
            earlier += last_confirm
            last_confirm = [position]
        if tool and in_order and not tool.is_async:
            earlier += last_change[tool.path]
            if tool.hints.get("read_only"):
                reads_since[tool.path].append(position)
            else:
                earlier += reads_since.pop(tool.path, [])
                last_change[tool.path] = [position]
    return found
