"""The names that servers' tools get in one toolbox."""

from collections import Counter
from collections.abc import Sequence

from deftool.core import TOOL_NAME
from deftool.schema import portable


class ToolNames:
    """A name, once given, stays with its tool, so a model never reaches another server by an old name."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._given: dict[tuple[str, str], str] = {}

    def assign(self, tools: Sequence[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """Name pairs of server and tool. The server's name is added only where two servers share a tool's name."""
        taken = set(self._given.values())
        shared = Counter(name for _, name in {*tools, *self._given})
        new = [pair for pair in dict.fromkeys(tools) if pair not in self._given]
        for server, name in sorted(new, key=lambda pair: not TOOL_NAME.fullmatch(pair[1])):
            wanted = f"{server}_{name}" if shared[name] > 1 else name
            self._given[server, name] = portable(self._prefix + wanted, TOOL_NAME, taken)
            taken.add(self._given[server, name])
        return self._given
