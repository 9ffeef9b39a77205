"""The Model Context Protocol, in a form that is valid in all its revisions.

Before 2026 a structured result had to be an object, so any other value is wrapped as {"result": value}.
"""

from typing import Any

from deftool.calls import as_json
from deftool.core import HINTS, File, Result, Schema, Tool
from deftool.formats.base import Format, Json, Pairs, Reply, Rules, call_from, encoded, get
from deftool.schema import alternatives

CONFIRM_MARK = "deftool/confirm"  # in a listed tool's _meta


def define(tool: Tool, schema: Schema, strict: bool) -> Json:
    entry = {"name": tool.name, "description": tool.description, "inputSchema": schema}
    if output := output_schema(tool.output_schema or {}):
        entry["outputSchema"] = output
    if tool.hints:
        entry["annotations"] = {HINTS[hint]: value for hint, value in tool.hints.items()}
    return entry


def output_schema(returned: Schema) -> Schema | None:
    """Describe what `call_result` makes of the values of a return type. None if they could be anything."""
    defs = returned.get("$defs", {})
    kinds = alternatives({key: value for key, value in returned.items() if key != "$defs"}, defs)
    if not all(kind.keys() & {"type", "enum"} for kind in kinds):
        return None
    shapes = [kind for kind in kinds if kind.get("type") == "object"]
    if others := [kind for kind in kinds if kind.get("type") != "object"]:
        result = others[0] if len(others) == 1 else {"anyOf": others}
        shapes.append({"type": "object", "properties": {"result": result}, "required": ["result"]})
    schema = shapes[0] if len(shapes) == 1 else {"type": "object", "anyOf": shapes}
    return schema | {"$defs": defs} if defs else schema


def read(request: Any) -> Reply | None:
    """Read a tools/call request, or its params."""
    params = get(request, "params") if get(request, "method") == "tools/call" else request
    if not isinstance(get(params, "name"), str) or get(params, "type", "role", "input", "args"):
        return None
    return Reply(calls=[call_from(params, "arguments", get(request, "id"))])


def write(pairs: Pairs) -> list[Json]:
    return [call_result(result) for _, result in pairs]


def call_result(result: Result, *, structured: bool = True) -> Json:
    """A CallToolResult. It must be `structured` if the tool's definition has an outputSchema."""
    images = [{"type": "image", "data": encoded(image), "mimeType": image.media_type} for image in result.images]
    media = [*images, *map(resource, result.files)]
    answer: Json = {"content": [{"type": "text", "text": result.text}, *media], "isError": not result.ok}
    if structured and result.ok and not media:
        value = as_json(result.value)
        answer["structuredContent"] = value if isinstance(value, dict) else {"result": value}
    return answer


def resource(file: File) -> Json:
    from urllib.parse import quote

    contents = {"blob": encoded(file)} if (text := file.text) is None else {"text": text}
    uri = f"file:///{quote(file.name, safe='', errors='replace')}"
    return {"type": "resource", "resource": {"uri": uri, "mimeType": file.media_type, **contents}}


TOOLS = Format(rules=Rules(provider="MCP"), define=define, read=read, write=write)
