"""OpenAI: Chat Completions (which most local servers speak too), Responses, and the legacy functions."""

import re
from dataclasses import replace
from typing import Any

from deftool.core import File, Image, Result, Schema, Tool
from deftool.formats.base import Format, Json, Pairs, Reply, Rules, call_from, encoded, get, listed, with_files

STRING_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
# Lookaround, flags, named groups, backreferences, Unicode classes and anchors other than ^ and $.
FANCY_PATTERN = re.compile(r"\(\?[^:]|\\[1-9kpPbBAZz]")

STRICT = Rules(
    provider="OpenAI's strict mode",
    most_tools=128,
    keywords=frozenset(
        {"const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems"}
    ),
    keywords_if={"format": lambda name: name in STRING_FORMATS, "pattern": lambda text: not FANCY_PATTERN.search(text)},
    strict=True,
    all_required=True,
    tool_limits={
        "levels of objects": 10,
        "properties": 5000,
        "choices": 1000,
        "characters in names and choices": 120_000,
        "characters in a list of over 250 choices": 15_000,
    },
)


def define_function(tool: Tool, schema: Schema, strict: bool = False) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": schema}


def define_chat(tool: Tool, schema: Schema, strict: bool) -> Json:
    return {"type": "function", "function": define_function(tool, schema) | ({"strict": True} if strict else {})}


def define_responses(tool: Tool, schema: Schema, strict: bool) -> Json:
    # Without the flag, the server would try strict mode on a schema that was not written for it.
    return {"type": "function", **define_function(tool, schema), "strict": strict}


def chat_message(reply: Any) -> tuple[Any, str | None]:
    """The assistant message in a response, a choice or itself, if there is one, and why it was cut off."""
    choice = next(iter(listed(get(reply, "choices"))), reply)
    message = get(choice, "message") or choice
    reason = get(choice, "finish_reason", "done_reason")
    is_message = get(message, "role", "content", "tool_calls", "function_call") is not None
    is_anthropic = get(message, "stop_reason") is not None
    cut_off = reason if reason in ("length", "content_filter", "error") else None
    return message if is_message and not is_anthropic else None, cut_off


def read_chat(reply: Any) -> Reply | None:
    if isinstance(reply, list) and all(get(call, "function", "custom") for call in reply):
        reply = {"tool_calls": reply}
    message, cut_off = chat_message(reply)
    asked = [call for call in listed(get(message, "tool_calls")) if get(call, "function")]
    calls = [call_from(get(call, "function"), "arguments", get(call, "id")) for call in asked]
    return None if message is None else Reply(calls=calls, cut_off=cut_off, id_fields=[(call, "id") for call in asked])


def read_functions(reply: Any) -> Reply | None:
    message, cut_off = chat_message(reply)
    function = get(message, "function_call")
    # A Gemini part has this field too, with `args` in it.
    calls = [call_from(function, "arguments", "")] if function and get(function, "args") is None else []
    return None if message is None else Reply(calls=calls, cut_off=cut_off)


def read_responses(reply: Any) -> Reply | None:
    output = get(reply, "output")
    items = output if isinstance(output, list) else reply if isinstance(reply, list) else [reply]
    if any(get(item, "type", "role") in (None, "error", "user") for item in items):
        return None
    asked = [item for item in items if get(item, "type") == "function_call"]
    statuses = [get(each, "status") for each in (reply, *asked)]
    unfinished = next((status for status in statuses if status not in (None, "completed")), None)
    return Reply(
        calls=[call_from(item, "arguments", get(item, "call_id")) for item in asked],
        cut_off=get(get(reply, "incomplete_details"), "reason") or unfinished,
        id_fields=[(item, "call_id") for item in asked],
    )


def write_chat(pairs: Pairs) -> list[Json]:
    answers = [{"role": "tool", "tool_call_id": call.id, "content": flagged(result)} for call, result in pairs]
    return answers + media_messages(pairs)


def write_functions(pairs: Pairs) -> list[Json]:
    answers = [{"role": "function", "name": call.name, "content": flagged(result)} for call, result in pairs]
    return answers + media_messages(pairs)


def write_responses(pairs: Pairs) -> list[Json]:
    def output(result: Result) -> str | list[Json]:
        images = [{"type": "input_image", "image_url": data_url(image)} for image in result.images]
        files = [{"type": "input_file", **as_file(file)} for file in with_files(result)[1]]
        text = flagged(result)
        return [{"type": "input_text", "text": text}, *images, *files] if images or files else text

    return [{"type": "function_call_output", "call_id": call.id, "output": output(result)} for call, result in pairs]


def media_messages(pairs: Pairs) -> list[Json]:
    """Chat's tool messages hold only text, so images and PDFs follow the last of them in one user message."""
    parts: list[Json] = []
    for call, result in pairs:
        documents = with_files(result)[1]
        if result.images or documents:
            parts.append({"type": "text", "text": f"Returned by the tool call {call.name} {call.id}".strip()})
            parts += [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in result.images]
            parts += [{"type": "file", "file": as_file(file)} for file in documents]
    return [{"role": "user", "content": parts}] if parts else []


def flagged(result: Result) -> str:
    """OpenAI has no error flag, so the text says it."""
    return with_files(result)[0] if result.ok else f"Error: {result.text}"


def as_file(file: File) -> Json:
    return {"filename": file.name, "file_data": data_url(file)}


def data_url(media: Image | File) -> str:
    return f"data:{media.media_type};base64,{encoded(media)}"


RULES = Rules(provider="OpenAI", most_tools=128)
CHAT = Format(rules=RULES, strict_rules=STRICT, define=define_chat, read=read_chat, write=write_chat)
FUNCTIONS = Format(rules=RULES, strict_rules=STRICT, define=define_function, read=read_functions, write=write_functions)
RESPONSES = Format(
    rules=Rules(provider="OpenAI"),
    strict_rules=replace(STRICT, most_tools=None),
    define=define_responses,
    read=read_responses,
    write=write_responses,
)
