"""What a tool says about itself, as plain words."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from deftool.core import Tool

# Words that say nothing of a subject. Descriptions seldom hold "I" or "my", so rarity alone would favour those.
STOP_WORDS = frozenset(
    re.findall(r"\w+", """a an the of for to in at by with from and or if as is are was were be been do does did it its
    this that these those i me my we our you your what which who how can could would should will please s""")
)  # fmt: skip
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class ToolText(NamedTuple):
    name: str
    description: str
    parameters: str


def tool_text(tool: Tool) -> ToolText:
    return ToolText(spaced(tool.name), tool.description, " ".join(_phrases(tool.parameters)))


def spaced(name: str) -> str:
    """`getHTTPStatus` and `get_HTTP.status` are three words each."""
    return " ".join(re.findall(r"[^\W_]+", _CAMEL_HUMP.sub(" ", name)))


def _phrases(schema: Any) -> Iterator[str]:
    """The names, descriptions and choices in a schema, at any depth."""
    if not isinstance(schema, dict):
        return
    if description := schema.get("description"):
        yield str(description)
    yield from (spaced(choice) for choice in schema.get("enum", [schema.get("const")]) if isinstance(choice, str))
    for name, part in schema.get("properties", {}).items():
        yield f"{spaced(name)}:"
        yield from _phrases(part)
    inner = schema.get("items"), schema.get("additionalProperties")
    for part in (*inner, *schema.get("anyOf", ()), *schema.get("$defs", {}).values()):
        yield from _phrases(part)
