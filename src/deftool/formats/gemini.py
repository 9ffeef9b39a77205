"""Gemini's generateContent. The wire spells fields in camel case, and the SDK in snake case."""

import re
from typing import Any

from deftool.core import Call, File, Image, Result, Schema, Tool
from deftool.formats.base import Format, Json, Pairs, Reply, Rules, call_from, encoded, get, listed, with_files
from deftool.formats.ids import UNSENT

RULES = Rules(
    provider="Gemini",
    names=re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}"),
    most_tools=512,
    keywords=frozenset({"default", "minimum", "maximum", "minItems", "maxItems"}),
    keywords_if={"format": lambda name: name in ("date-time", "date", "time")},
    boolean_choices=False,
    required_recursion=False,
)


def define(tool: Tool, schema: Schema, strict: bool) -> Json:
    entry = {"name": tool.name, "description": tool.description}
    # An object with no properties has been refused.
    takes_arguments = schema["properties"] or schema.get("additionalProperties")
    return entry | {"parametersJsonSchema": schema} if takes_arguments else entry


def gather(entries: list[Json]) -> list[Json]:
    return [{"functionDeclarations": entries}] if entries else []


def read(reply: Any) -> Reply | None:
    candidate = next(iter(listed(get(reply, "candidates"))), reply)
    content = get(candidate, "content") or candidate
    parts = reply if isinstance(reply, list) else get(content, "parts")
    feedback = get(reply, "promptFeedback", "prompt_feedback")
    reason = get(candidate, "finishReason", "finish_reason") or get(feedback, "blockReason", "block_reason")
    if parts is None and candidate is reply and not feedback and get(content, "role") != "model":
        return None
    if any(isinstance(part, str) or get(part, "role", "type") for part in listed(parts)):
        return None
    functions = [get(part, "functionCall", "function_call") for part in listed(parts)]
    calls = [call_from(function, "args", get(function, "id")) for function in functions if function]
    reason = getattr(reason, "value", reason)
    return Reply(calls=calls, cut_off=None if reason in (None, "STOP", "FINISH_REASON_UNSPECIFIED") else reason)


def write(pairs: Pairs) -> list[Json]:
    return [{"role": "user", "parts": [{"functionResponse": response(call, result)} for call, result in pairs]}]


def response(call: Call, result: Result) -> Json:
    images = [image for image in result.images if image.media_type != "image/gif"]
    note = "" if len(images) == len(result.images) else "\n[A GIF image was left out: Gemini does not take them.]"
    text, documents = with_files(result)
    media: list[Image | File] = [*images, *documents]
    # Always text: in structured output, Gemini would read a "$ref" key as a pointer to media.
    answer: Json = {"name": call.name, "response": {"output" if result.ok else "error": text + note}}
    if call.id and not call.id.startswith(UNSENT):
        answer["id"] = call.id
    if media:
        answer["parts"] = [{"inlineData": {"mimeType": each.media_type, "data": encoded(each)}} for each in media]
    return answer


GENERATE_CONTENT = Format(rules=RULES, define=define, gather=gather, read=read, write=write)
