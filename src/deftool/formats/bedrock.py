"""Amazon Bedrock's Converse API. Its schema rules are those of Claude, the strictest model there."""

import re
from dataclasses import replace
from typing import Any

from deftool.core import Call, Result, Schema, Tool
from deftool.formats import anthropic
from deftool.formats.base import Format, Json, Pairs, Reply, call_from, get, visible, with_files

DOCUMENT_FORMATS = {
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
}


def define(tool: Tool, schema: Schema, strict: bool) -> Json:
    described = {"description": tool.description} if tool.description else {}  # An empty one is refused.
    spec = {"name": tool.name, **described, "inputSchema": {"json": schema}}
    return {"toolSpec": spec | {"strict": True} if strict else spec}


def read(reply: Any) -> Reply | None:
    output = get(reply, "output") or reply
    blocks = reply if isinstance(reply, list) else get(get(output, "message") or output, "content")
    if not isinstance(blocks, list) or not all(isinstance(b, dict) and len(b) == 1 for b in blocks):
        return None
    uses = [use for block in blocks if (use := block.get("toolUse")) and get(use, "type") != "server_tool_use"]
    reason = get(reply, "stopReason")
    return Reply(
        calls=[call_from(use, "input", get(use, "toolUseId")) for use in uses],
        cut_off=None if reason in (None, "tool_use", "end_turn", "stop_sequence") else reason,
        id_fields=[(use, "toolUseId") for use in uses],
    )


def write(pairs: Pairs) -> list[Json]:
    return [{"role": "user", "content": [result_block(call, result) for call, result in pairs]}]


def result_block(call: Call, result: Result) -> Json:
    # boto3 wants the bytes, and does the base64 itself.
    images = [{"format": i.media_type.removeprefix("image/"), "source": {"bytes": i.data}} for i in result.images]
    text, documents = with_files(result, DOCUMENT_FORMATS)
    content: list[Json] = [{"text": visible(text)}, *({"image": image} for image in images)]
    for number, file in enumerate(documents, 1):
        # Its name may hold only letters, digits and a few signs, and must be the only such name in the conversation.
        name = "-".join(re.findall(r"[A-Za-z0-9]+", f"{file.name[:60]} {call.id} {number}"))
        document = {"format": DOCUMENT_FORMATS[file.media_type], "name": name, "source": {"bytes": file.data}}
        content.append({"document": document})
    block = {"toolUseId": call.id, "content": content}
    return {"toolResult": block if result.ok else block | {"status": "error"}}


CONVERSE = Format(
    rules=replace(anthropic.RULES, provider="Bedrock"),
    strict_rules=replace(anthropic.STRICT, provider="Bedrock's strict mode"),
    define=define,
    read=read,
    write=write,
)
