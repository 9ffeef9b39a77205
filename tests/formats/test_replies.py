import asyncio
import threading
from dataclasses import dataclass
from datetime import date
from itertools import permutations
from types import MappingProxyType
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import validate
from mcp_types.methods import validate_server_result
from support.providers import APIS, reply

from deftool import Image, Toolbox, ToolError, tool
from deftool.formats import FORMATS, read_reply

CALLS = [("add", {"a": 1, "b": 2})]


def add(a: int, b: int) -> int:
    return a + b


def broken():
    raise ToolError("No paper.")


def parts(format, whole):
    """The pieces of a response that a user might pass in place of it."""
    match format:
        case "openai":
            return [choice := whole["choices"][0], choice["message"], choice["message"].get("tool_calls", [])]
        case "openai-functions":
            return [choice := whole["choices"][0], choice["message"]]
        case "openai-responses":
            return [whole["output"], whole["output"][-1]]
        case "anthropic":
            return [{"role": "assistant", "content": whole["content"]}, whole["content"]]
        case "gemini":
            return [candidate := whole["candidates"][0], candidate["content"], candidate["content"]["parts"]]
        case "bedrock":
            return [output := whole["output"], output["message"], output["message"]["content"]]


def sdk_object(format, whole):
    from anthropic.types import Message
    from google.genai.types import GenerateContentResponse
    from openai.types.chat import ChatCompletion
    from openai.types.responses import Response

    if format == "gemini":
        return GenerateContentResponse(**whole)
    if format == "bedrock":
        return whole
    return {"anthropic": Message, "openai-responses": Response}.get(format, ChatCompletion).construct(**whole)


@pytest.mark.parametrize("format", APIS)
def test_every_form_of_a_reply_gets_the_same_answer(format):
    box, whole = Toolbox([add]), reply(format, CALLS)
    (expected,) = box.respond(whole, format)
    assert "'3'" in str(expected)
    for form in [*parts(format, whole), sdk_object(format, whole)]:
        assert box.respond(form, format) == [expected]


@pytest.mark.parametrize("format", APIS)
def test_a_reply_without_calls_gets_no_answer(format):
    whole = reply(format, "Hello.")
    for form in [whole, *parts(format, whole), sdk_object(format, whole)]:
        assert Toolbox([add]).respond(form, format) == []


def test_gemini_objects_dumped_in_snake_case():
    dumped = sdk_object("gemini", reply("gemini", CALLS, cut=True)).model_dump()
    assert [(call.name, call.arguments) for call in read_reply(dumped, "gemini").calls] == [("add", {"a": 1, "b": 2})]
    assert read_reply(dumped, "gemini").cut_off == "MAX_TOKENS"


def test_a_blocked_gemini_prompt_has_no_calls():
    read = read_reply({"promptFeedback": {"blockReason": "SAFETY"}}, "gemini")
    assert (read.calls, read.cut_off) == ([], "SAFETY")


@pytest.mark.parametrize("format", APIS)
def test_calls_from_a_cut_off_reply_are_answered_and_not_run(format):
    ran = []

    def add(a: int, b: int):
        ran.append(a)

    whole = reply(format, CALLS, cut=True)
    for form in whole, sdk_object(format, whole):
        (answer,) = Toolbox([add]).respond(form, format)
        assert "error" in str(answer).lower()
    assert not ran


@pytest.mark.parametrize(("actual", "named"), [pair for pair in permutations(FORMATS, 2) if pair[0] != "mcp"])
def test_the_wrong_format_names_the_right_one(actual, named):
    whole = reply(actual, CALLS)
    for form in [whole, *parts(actual, whole), sdk_object(actual, whole)]:
        with pytest.raises(ValueError, match=f"format='{actual}'"):
            read_reply(form, named)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "thing",
    [None, "Hello.", 3, {}, ["Hello."], iter([]), {"choices": [{"delta": {"content": "He"}}]}, {"type": "error"}],
    ids=["none", "text", "number", "empty", "texts", "stream", "chunk", "error"],
)
def test_what_is_no_reply_is_an_error(thing, format):
    with pytest.raises(ValueError, match="is not a reply"):
        read_reply(thing, format)


FIELDS = "choices message content role type tool_calls function name output parts candidates toolUse functionCall id"
WORDS = st.sampled_from([*FIELDS.split(), "function_call", "tool_use", "status", "stop_reason"])
JUNK = st.recursive(
    st.none() | st.integers() | WORDS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner)
)


@given(JUNK, st.sampled_from(FORMATS))
def test_a_malformed_reply_is_read_or_refused_clearly(junk, format):
    try:
        assert all(isinstance(call.name, str) for call in read_reply(junk, format).calls)
    except ValueError as error:
        assert "format" in str(error)


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("openai", {"role": "tool", "tool_call_id": "call_0", "content": "Error: No paper."}),
        ("openai-functions", {"role": "function", "name": "broken", "content": "Error: No paper."}),
        ("openai-responses", {"type": "function_call_output", "call_id": "call_0", "output": "Error: No paper."}),
        ("anthropic", {"type": "tool_result", "tool_use_id": "call_0", "content": "No paper.", "is_error": True}),
        ("gemini", {"functionResponse": {"name": "broken", "response": {"error": "No paper."}}}),
        ("bedrock", {"toolResult": {"toolUseId": "call_0", "content": [{"text": "No paper."}], "status": "error"}}),
    ],
)
def test_error_flags(format, expected):
    (message,) = Toolbox([broken]).respond(reply(format, [("broken", {})]), format)
    assert expected in (message, *message.get("parts", ())) or message["content"] == [expected]


def test_missing_ids_are_made_up_and_distinct():
    call = {"function": {"name": "add", "arguments": {"a": 1, "b": 2}}}
    first, second = Toolbox([add]).respond({"message": {"role": "assistant", "tool_calls": [call, call]}})
    assert first["tool_call_id"] != second["tool_call_id"]
    assert len(first["tool_call_id"]) == 9 and first["content"] == "3"


def test_gemini_gets_its_id_back():
    (message,) = Toolbox([add]).respond([{"functionCall": {"name": "add", "id": "x7"}}], "gemini")
    assert message["parts"][0]["functionResponse"]["id"] == "x7"


def test_server_side_tools_are_left_alone():
    use = {"type": "server_tool_use", "id": "s", "toolUseId": "s", "name": "web_search", "input": {}}
    assert read_reply([use], "anthropic").calls == read_reply([{"toolUse": use}], "bedrock").calls == []


def test_arespond_runs_calls_side_by_side_and_answers_in_order():
    barrier = threading.Barrier(3, timeout=30)

    def meet(n: int):
        barrier.wait()
        return n

    whole = reply("openai", [("meet", {"n": n}) for n in range(3)])
    assert [m["content"] for m in asyncio.run(Toolbox([meet]).arespond(whole))] == ["0", "1", "2"]


@dataclass
class Tree:
    day: date
    children: list["Tree"]


LEAF, LEAF_JSON = Tree(date(2020, 1, 2), []), {"day": "2020-01-02", "children": []}


@pytest.mark.parametrize(
    ("returns", "value", "structured"),
    [
        (int, 1, {"result": 1}),
        (dict[str, int], {"a": 1}, {"a": 1}),
        (dict[int, float], {1: 0.5}, {"1": 0.5}),
        (dict[str, int], MappingProxyType({"a": 1}), {"a": 1}),
        (Tree, LEAF, LEAF_JSON),
        (list[Tree], [LEAF], {"result": [LEAF_JSON]}),
        (Tree | None, LEAF, LEAF_JSON),
        (Tree | None, None, {"result": None}),
        (tuple[int, set[str]], (1, {"a"}), {"result": [1, ["a"]]}),
    ],
)
def test_mcp_results_fit_their_output_schema_in_both_eras(returns, value, structured):
    def give() -> returns:
        return value

    box = Toolbox([give])
    (definition,) = box.definitions("mcp")
    (result,) = box.respond({"method": "tools/call", "id": 1, "params": {"name": "give"}}, "mcp")
    assert result["structuredContent"] == structured
    validate(structured, definition["outputSchema"])
    modern = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    for revision, extra in ("2025-06-18", {}), ("2026-07-28", modern):
        validate_server_result("tools/list", revision, {"tools": [definition], **extra})
        validate_server_result("tools/call", revision, result | extra)


def test_mcp_hints_images_and_errors():
    @tool(read_only=True, open_world=False)
    def draw() -> Any:
        return Image(data=b"\x89PNG\r\n\x1a\n")

    box = Toolbox([draw, broken])
    drawing, breaking = box.definitions("mcp")
    assert drawing["annotations"] == {"readOnlyHint": True, "openWorldHint": False}
    assert "outputSchema" not in drawing and "annotations" not in breaking
    image = {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}
    assert box.respond({"name": "draw"}, "mcp")[0]["content"][1] == image
    assert box.respond({"name": "broken"}, "mcp") == [
        {"content": [{"type": "text", "text": "No paper."}], "isError": True}
    ]
