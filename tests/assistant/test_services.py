"""What OpenRouter, Ollama, Mistral and busy services do differently, against loopback stand-ins."""

import asyncio
import base64
import json
from itertools import pairwise
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field
from support.scripted import Handler, call, openai_server

from deftool import Image, Toolbox
from deftool.assistant.conversation import Conversation
from deftool.assistant.events import Done, Notice
from deftool.assistant.models.thinking import WithoutThinking


def talk(model, *requests, tools=()):
    """Each turn's error or reply, and all the notices."""

    async def run():
        async with Conversation(Toolbox(tools), model) as conversation:
            return [event for request in requests async for event in conversation.ask(request)]

    events = asyncio.run(run())
    return [e.error or e.reply for e in events if isinstance(e, Done)], [e.text for e in events if type(e) is Notice]


def delta(**fields):
    return {"choices": [{"delta": fields}]}


def ping() -> str:
    return "pong"


@pytest.mark.parametrize(
    "refusal",
    [
        [429, "Come back tomorrow", {"Retry-After": "86400"}],
        [429, "Out of credit", {}, {"type": "insufficient_quota"}],
        [500, "Never again", {"x-should-retry": "false"}],
    ],
)
def test_what_waiting_cannot_mend_is_not_sent_again(refusal):
    with openai_server(refusal, "Unused.") as server:
        [error], _ = talk(server.url, "Hello")
    assert refusal[1] in error and len(server.requests) == 1


def test_a_429_for_a_request_that_is_too_large_shortens_the_history():
    too_large = [429, "Request too large for m on tokens per min (TPM): Limit 1000, Requested 1600."]
    with openai_server("One.", too_large, "Two.") as server:
        assert talk(server.url, "first " * 900, "second")[0] == ["One.", "Two."]
    assert "first first" not in json.dumps(server.requests[-1])


def test_openrouter_shows_the_providers_own_error():
    raw = json.dumps({"error": {"message": "tools.0: bad schema"}})
    with openai_server([400, "Provider returned error", {}, {"metadata": {"raw": raw}}]) as server:
        assert talk(server.url, "Hello")[0][0].endswith("Provider returned error: tools.0: bad schema")


def test_reasoning_goes_back_whole_in_the_fields_that_it_came_in():
    block = {"type": "reasoning.text", "index": 0, "format": "f"}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "xyz"}
    pieces = [
        delta(reasoning="Let", reasoning_details=[block | {"text": "Let", "signature": None}]),
        delta(reasoning=" me.", reasoning_details=[block | {"text": " me."}]),
        delta(reasoning_details=[block | {"signature": "sig"}, sealed]),
    ]
    with openai_server([*pieces, call("ping")], "Pong.") as server:
        assert talk(server.url, "Go", tools=[ping])[0] == ["Pong."]
    message = server.requests[1]["messages"][2]
    assert message["reasoning"] == "Let me."
    assert message["reasoning_details"] == [block | {"text": "Let me.", "signature": "sig"}, sealed]


def test_content_as_a_list_of_parts():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}
    with openai_server([delta(content=[thinking]), delta(content=[{"type": "text", "text": "Hi"}]), "."]) as server:
        assert talk(server.url, "Hello")[0] == ["Hi."]


def test_thinking_is_neither_said_nor_kept():
    pieces = [delta(content=piece) for piece in ("<thi", "nk>\nA secret</th", "ink>\n\n1 <", " 2 <")]
    with openai_server(pieces, "Bye.") as server:
        assert talk(server.url, "Hello", "Thanks")[0] == ["1 < 2 <", "Bye."]
    assert "secret" not in json.dumps(server.requests[1])


@given(st.lists(st.integers(0, 75)))
def test_thinking_is_found_wherever_the_pieces_end(cuts):
    text, spoken = "<think>a<`b`</think>`<think>` and `</think>` <b>.<think>c</think> <thin", WithoutThinking()
    ends = sorted([0, *cuts, len(text)])
    said = "".join(spoken.add(text[start:end]) for start, end in pairwise(ends))
    assert said + spoken.finish() == "`<think>` and `</think>` <b>. <thin"


@pytest.mark.parametrize("status", [400, 413])
def test_one_oversized_image_costs_only_itself(status):
    def photo(size: int) -> Image:
        return Image(data=b"\x89PNG\r\n\x1a\n" + bytes([size % 251]) * size)

    def encoded(size):
        return base64.b64encode(photo(size).data).decode()

    def answer(body):
        return [status, "Too big"] if encoded(9000) in json.dumps(body) else "Seen."

    steps = [call("photo", size=9000), call("photo", size=30)], answer, answer, call("photo", size=40), answer
    with openai_server(*steps) as server:
        replies, notices = talk(server.url, "Look", "Again", tools=[photo])
    assert replies == ["Seen.", "Seen."] and len(notices) == 1
    assert all(each in json.dumps(server.requests[-1]) for each in (encoded(30), encoded(40), "could not be shown"))


class Ollama(Handler):
    def do_GET(self):
        self.send_json(200, {"version": "0.12.0"})

    def do_POST(self):
        if self.path != "/api/show":
            return super().do_POST()
        self.rfile.read(int(self.headers["Content-Length"]))
        return self.send_json(200, {"parameters": 'stop     "<|end|>"\ntemperature    0.6'})


def test_ollama_gets_the_models_own_sampling_and_constraints_in_words(monkeypatch):
    def dim(percent: Annotated[int, Field(le=100)], mode: Literal["soft"] = "soft"): ...

    with openai_server("Hi.", handler=Ollama) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.origin)
        assert talk("ollama:m", "Hello", tools=[dim])[0] == ["Hi."]
    [body] = server.requests
    assert (body["temperature"], body["top_p"]) == (0.6, 0.9)
    percent, mode = body["tools"][0]["function"]["parameters"]["properties"].values()
    assert percent == {"type": "integer", "description": "(maximum: 100)"} and mode["enum"] == ["soft"]


def test_an_ollama_model_without_tools_can_still_talk(monkeypatch):
    def answer(body):
        return [400, "registry.ollama.ai/library/m does not support tools"] if "tools" in body else "Hi."

    with openai_server(*[answer] * 3) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.origin)
        assert talk("ollama:m", "Hello", "Hello", tools=[ping]) == (
            ["Hi.", "Hi."],
            ["ollama:m cannot use tools, so it can only talk."],
        )
