"""Foreign names of tools and parameters, spelled so that every provider accepts them, and back."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from copy import deepcopy
from typing import Any

from deftool.core import TOOL_NAME, Schema
from deftool.schema import alternatives, children

LONGEST = 64
PARAMETER_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


def portable(name: str, rule: re.Pattern[str], taken: Container[str] = ()) -> str:
    """The nearest spelling that fits `rule`. A checksum stands in where too little of the name would be left."""
    spelled = name
    if not rule.fullmatch(name):
        unaccented = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
        spelled = re.sub(r"^(?=\d)", "_", "_".join(re.findall(r"[A-Za-z0-9_]+", unaccented)))
    checksum = zlib.crc32(name.encode(errors="replace"))
    while not rule.fullmatch(spelled) or spelled in taken:
        spelled = f"{spelled[: LONGEST - 9]}_{checksum:08x}"
        checksum = (checksum + 1) % 2**32
    return spelled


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


class ParameterNames:
    """`schema` is a neutral schema with portable property names at every depth."""

    def __init__(self, foreign: Schema) -> None:
        names = dict.fromkeys(name for node in _nodes(foreign) for name in node.get("properties", ()))
        self._portable: dict[str, str] = {}
        taken = set(names)
        for name in names:
            if not PARAMETER_NAME.fullmatch(name):
                self._portable[name] = portable(name, PARAMETER_NAME, taken)
                taken.add(self._portable[name])
        self._foreign = {ours: theirs for theirs, ours in self._portable.items()}
        self.schema = deepcopy(foreign) if self._portable else foreign
        for node in list(_nodes(self.schema)) if self._portable else ():
            if "properties" in node:
                node["properties"] = {self._portable.get(name, name): part for name, part in node["properties"].items()}
            if "required" in node:
                node["required"] = [self._portable.get(name, name) for name in node["required"]]

    def restore(self, arguments: dict[str, Any]) -> Any:
        return self._restore(arguments, [self.schema]) if self._foreign else arguments

    def _restore(self, value: Any, schemas: list[Any]) -> Any:
        """Follow the schema, so that the keys of a map are left alone."""
        defs = self.schema.get("$defs", {})
        nodes = [node for schema in schemas if isinstance(schema, dict) for node in alternatives(schema, defs)]
        if isinstance(value, list):
            inner = [part for node in nodes for part in (node.get("items"), *node.get("prefixItems", ()))]
            return [self._restore(item, inner) for item in value]
        if not isinstance(value, dict):
            return value
        restored = {}
        for key, item in value.items():
            if declared := [node["properties"][key] for node in nodes if key in node.get("properties", ())]:
                restored[self._foreign.get(key, key)] = self._restore(item, declared)
            else:
                restored[key] = self._restore(item, [node.get("additionalProperties") for node in nodes])
        return restored


def _nodes(schema: Schema) -> Iterator[Schema]:
    yield schema
    for child in children(schema):
        yield from _nodes(child)
