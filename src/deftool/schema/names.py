"""Foreign names of tools and parameters, spelled so that every provider accepts them, and back."""

import re
import unicodedata
import zlib
from collections.abc import Container
from copy import deepcopy
from typing import Any

from deftool.core import Schema
from deftool.schema.dialect import nodes
from deftool.schema.unions import alternatives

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


class ParameterNames:
    """`schema` is a neutral schema with portable property names at every depth."""

    def __init__(self, foreign: Schema) -> None:
        names = dict.fromkeys(name for node in nodes(foreign) for name in node.get("properties", ()))
        self._portable: dict[str, str] = {}
        taken = set(names)
        for name in names:
            if not PARAMETER_NAME.fullmatch(name):
                self._portable[name] = portable(name, PARAMETER_NAME, taken)
                taken.add(self._portable[name])
        self._foreign = {ours: theirs for theirs, ours in self._portable.items()}
        self.schema = deepcopy(foreign) if self._portable else foreign
        for node in list(nodes(self.schema)) if self._portable else ():
            if "properties" in node:
                node["properties"] = {self._portable.get(name, name): part for name, part in node["properties"].items()}
            if "required" in node:
                node["required"] = [self._portable.get(name, name) for name in node["required"]]

    def restore(self, arguments: dict[str, Any]) -> Any:
        return self._restore(arguments, [self.schema]) if self._foreign else arguments

    def _restore(self, value: Any, schemas: list[Any]) -> Any:
        """Follow the schema, so that the keys of a map are left alone."""
        defs = self.schema.get("$defs", {})
        members = [node for schema in schemas if isinstance(schema, dict) for node in alternatives(schema, defs)]
        if isinstance(value, list):
            inner = [part for node in members for part in (node.get("items"), *node.get("prefixItems", ()))]
            return [self._restore(item, inner) for item in value]
        if not isinstance(value, dict):
            return value
        restored = {}
        for key, item in value.items():
            if declared := [node["properties"][key] for node in members if key in node.get("properties", ())]:
                restored[self._foreign.get(key, key)] = self._restore(item, declared)
            else:
                restored[key] = self._restore(item, [node.get("additionalProperties") for node in members])
        return restored
