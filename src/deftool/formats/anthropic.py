"""Anthropic's Messages API."""

import re
from typing import Any

from deftool.core import Call, File, Image, Result, Schema, Tool
from deftool.formats.base import Format, Json, Pairs, Reply, Rules, call_from, encoded, get, listed, visible, with_files
from deftool.formats.openai import FANCY_PATTERN, STRING_FORMATS

LARGE_REPEAT = re.compile(r"\{(\d*,)?\d{3}")

RULES = Rules(provider="Anthropic", names=re.compile(r"[A-Za-z0-9_.-]{1,64}"))
STRICT = Rules(
    provider="Anthropic's strict mode",
    names=RULES.names,
    keywords=frozenset({"const"}),
    keywords_if={
        # A container's default may no longer fit its type once maps and tuples are respelled.
        "default": lambda value: not isinstance(value, dict | list),
        "format": lambda name: name in STRING_FORMATS or name == "uri",
        "minItems": lambda count: count <= 1,
        "pattern": lambda text: not (FANCY_PATTERN.search(text) or LARGE_REPEAT.search(text)),
    },
    strict=True,
    recursion=False,
    request_limits={"tools": 20, "optional parameters": 24, "parameters with union types": 16},
)


def define(tool: Tool, schema: Schema, strict: bool) -> Json:
    entry = {"name": tool.name, "description": tool.description, "input_schema": schema}
    return entry | {"strict": True} if strict else entry


def read(reply: Any) -> Reply | None:
    content = [reply] if get(reply, "type") == "tool_use" else get(reply, "content")
    blocks = listed(reply if content is None else content)
    if not (isinstance(reply, list) or isinstance(content, str | list)) or not all(get(b, "type") for b in blocks):
        return None
    uses = [block for block in blocks if get(block, "type") == "tool_use"]
    calls = [call_from(use, "input", get(use, "id")) for use in uses]
    reason = get(reply, "stop_reason")
    finished = reason in (None, "tool_use", "end_turn", "stop_sequence", "pause_turn")
    return Reply(calls=calls, cut_off=None if finished else reason, id_fields=[(use, "id") for use in uses])


def write(pairs: Pairs) -> list[Json]:
    return [{"role": "user", "content": [result_block(call, result) for call, result in pairs]}]


def result_block(call: Call, result: Result) -> Json:
    text, documents = with_files(result)
    block: Json = {"type": "tool_result", "tool_use_id": call.id, "content": visible(text)}
    media = [{"type": "image", "source": source(image)} for image in result.images]
    media += [{"type": "document", "title": file.name, "source": source(file)} for file in documents]
    if not result.ok:
        block["is_error"] = True
    elif media:
        block["content"] = [{"type": "text", "text": block["content"]}, *media]
    return block


def source(media: Image | File) -> Json:
    return {"type": "base64", "media_type": media.media_type, "data": encoded(media)}


MESSAGES = Format(rules=RULES, strict_rules=STRICT, define=define, read=read, write=write)
