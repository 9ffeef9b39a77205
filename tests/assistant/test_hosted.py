"""Each vendor's real SDK, against a loopback server that streams its format and enforces its rules for history."""

import asyncio
import io
import json
from contextlib import ExitStack

import PIL.Image
import pytest
from support import streams
from support.scripted import DROP, HANG, Handler, call, openai_server

from deftool import Call, Image, Toolbox, tool
from deftool.assistant.conversation import Conversation
from deftool.assistant.events import Notice, Text
from deftool.assistant.models.base import ModelError
from deftool.assistant.models.names import open_model
from deftool.assistant.settings import Settings

VENDORS = {
    "openai": (streams.Responses, "OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "anthropic": (streams.Anthropic, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "gemini": (streams.Gemini, "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
    "ollama": (Handler, "OLLAMA_HOST", "DEFTOOL_API_KEY"),
}
each_vendor = pytest.mark.parametrize("vendor", VENDORS)


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def draw() -> Image:
    """Draw a picture."""
    PIL.Image.new("RGB", (2, 2)).save(file := io.BytesIO(), "PNG")
    return Image(data=file.getvalue())


@pytest.fixture
def serve(monkeypatch):
    def start(vendor, *steps, **options):
        handler, address, key = VENDORS[vendor]
        server = stack.enter_context(openai_server(*steps, handler=handler, **options))
        monkeypatch.setenv(address, server.origin)
        monkeypatch.setenv(key, f"secret-of-{vendor}")
        return server

    with ExitStack() as stack:
        yield start


def talk(model, *requests, tools=(add, draw), **options):
    """A request may be a coroutine function of the conversation, which is run between turns."""

    async def run():
        async with Conversation(Toolbox(tools), model, **options) as conversation:
            turns = [await (conversation.answer(r) if isinstance(r, str) else r(conversation)) for r in requests]
        return [turn for turn in turns if turn]

    return asyncio.run(run())


def outcomes(turns):
    return [turn.error or turn.reply for turn in turns]


@each_vendor
def test_parallel_calls_an_image_and_a_second_turn(serve, vendor):
    server = serve(vendor, ["Adding.", call("add", a=1, b=2), call("draw")], "It is\u2028three.", "Bye.")
    turns = talk(f"{vendor}:m", "1 + 2?", "Thanks")
    assert outcomes(turns) == ["Adding.\nIt is\u2028three.", "Bye."]
    assert [(each.call.arguments, each.result.ok) for each in turns[0].calls] == [({"a": 1, "b": 2}, True), ({}, True)]
    assert "iVBORw0KGg" in json.dumps(server.requests[1])
    assert f"secret-of-{vendor}" in str(server.headers[0])


@pytest.mark.parametrize(
    ("vendor", "state"), [("openai", "encrypted_content"), ("anthropic", '"signature"'), ("gemini", "thoughtSignature")]
)
def test_reasoning_state_goes_back(serve, vendor, state):
    server = serve(vendor, call("add", a=1, b=2), "Three.", "Bye.")
    assert outcomes(talk(f"{vendor}:m", "1 + 2?", "Thanks")) == ["Three.", "Bye."]
    assert [json.dumps(body).count(state) for body in server.requests] == [0, 1, 2]
    assert "skip_thought" not in json.dumps(server.requests)


def test_anthropic_gets_no_thinking_from_before_a_change_of_tools_or_history(serve):
    async def reload(conversation):
        conversation.tools.update([add])

    server = serve("anthropic", call("add", a=1, b=2), "Three.", *[call("add", a=2, b=2), "Four."] * 4)
    turns = talk("anthropic:m", "1 + 2?", reload, *["word " * 250] * 4, settings=Settings(context_tokens=2000))
    assert outcomes(turns) == ["Three.", *["Four."] * 4]
    assert [json.dumps(body).count('"signature"') for body in server.requests[:4]] == [0, 1, 0, 1]
    assert "1 + 2?" not in json.dumps(server.requests[-1])


def test_one_history_passes_through_every_vendor_and_model(serve):
    names = [f"{vendor}:{model}" for model in ("a", "b") for vendor in VENDORS]
    servers = {vendor: serve(vendor, *[call("add", a=1, b=2), "Three."] * 2) for vendor in VENDORS}
    requests = [step for name in names for step in (lambda conversation, name=name: conversation.use(name), "1 + 2?")]
    assert outcomes(talk(names[0], *requests)) == ["Three."] * 8
    assert json.dumps(servers["ollama"].requests[-1]).count("1 + 2?") == 8
    for vendor, server in servers.items():
        sent = str([str(headers) for headers in server.headers])
        assert [other for other in VENDORS if f"secret-of-{other}" in sent] == [vendor]


@each_vendor
def test_a_models_mistakes_do_not_spoil_the_history(serve, vendor):
    broken = call("add", a="x") if vendor == "gemini" else Call(name="add", arguments='{"a": 1,')
    serve(vendor, call("multi_tool_use.parallel"), broken, "Sorry.")
    [turn] = talk(f"{vendor}:m", "Go")
    assert outcomes([turn]) == ["Sorry."]
    assert [each.result.error for each in turn.calls] == ["unknown_tool", "invalid_arguments"]


@each_vendor
def test_each_fault_is_one_line_and_the_conversation_survives(serve, vendor):
    faults = [401, "Bad key secret-of-..."], *[[429, "Slow\ndown"]] * 3, [404, "No such model"], *[503] * 3
    server = serve(vendor, *faults, ["Half a", DROP], [call("add", a=1, b=2), DROP], "Fine.")
    *errors, last = outcomes(turns := talk(f"{vendor}:m", *["Hello"] * 7, tools=()))
    expected = [VENDORS[vendor][2], "rate limit", "No such model", "503", "lost", "lost"]
    assert all(word in error and "\n" not in error for word, error in zip(expected, errors, strict=True)), errors
    assert "secret" not in errors[0] and last == "Fine." and not turns[5].calls and len(server.requests) == 11


@pytest.mark.parametrize(
    ("vendor", "event"),
    [
        ("openai", {"type": "error", "message": "Overloaded"}),
        ("openai", {"type": "response.failed", "response": {"error": {"message": "Overloaded"}}}),
        ("anthropic", {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        ("gemini", {"error": {"code": 503, "message": "Overloaded"}}),
        ("ollama", {"error": {"message": "Overloaded"}}),
    ],
)
def test_an_error_inside_a_stream(serve, vendor, event):
    serve(vendor, ["Well", event], "Fine.")
    first, second = outcomes(talk(f"{vendor}:m", "Hello", "Hello"))
    assert first.endswith(": Overloaded") and second == "Fine."


@each_vendor
def test_text_arrives_before_the_reply_ends_and_can_be_stopped(serve, vendor):
    async def interrupt(conversation):
        async for event in conversation.ask("Talk"):
            if isinstance(event, Text):
                conversation.stop()
        return event

    serve(vendor, ["Once", HANG], "Fine.")
    assert outcomes(talk(f"{vendor}:m", interrupt, "Hello")) == ["Once", "Fine."]


@each_vendor
def test_a_prompt_that_is_too_long_is_sent_again_shorter(serve, vendor):
    refusal = {"anthropic": "prompt is too long", "gemini": "The input exceeds the maximum number of tokens allowed"}
    server = serve(vendor, "One.", [400, refusal.get(vendor, "This exceeds the context window")], "Two.")
    assert outcomes(talk(f"{vendor}:m", "first " * 900, "second")) == ["One.", "Two."]
    assert "first first" not in json.dumps(server.requests[-1])


@each_vendor
def test_a_redirect_takes_no_key_elsewhere(serve, vendor):
    with openai_server() as other:
        serve(vendor, [307, other.url])
        assert "307" in talk(f"{vendor}:m", "Hello")[0].error and not other.headers


@each_vendor
def test_a_server_that_is_not_there(monkeypatch, vendor):
    monkeypatch.setenv(VENDORS[vendor][2], "a-key")
    assert "Cannot reach" in talk(f"{vendor}:m", "Hello")[0].error


@pytest.mark.parametrize("vendor", ["openai", "anthropic", "gemini"])
def test_a_missing_key_names_its_variable(vendor):
    assert f"Set {VENDORS[vendor][2]}" in talk(f"{vendor}:m", "Hello")[0].error


def test_a_tool_that_a_vendor_would_refuse_is_left_out_with_one_notice(serve):
    def measure(größe: int) -> int:
        return größe

    async def notices(conversation):
        return [event.text for _ in range(2) async for event in conversation.ask("Hi") if isinstance(event, Notice)]

    server = serve("anthropic", "One.", "Two.")
    [[notice]] = talk("anthropic:m", notices, tools=[add, tool(measure)])
    assert "measure" in notice and [each["name"] for each in server.requests[1]["tools"]] == ["add"]


def test_a_model_that_cannot_see_is_spared_images():
    def text_only(body):
        return [400, "content must be a string"] if "image_url" in json.dumps(body) else "Fine."

    with openai_server(call("draw"), *[text_only] * 3) as server:
        assert outcomes(talk(server.url, "Draw", "Thanks")) == ["Fine.", "Fine."]


def test_a_url_gets_nothing_that_is_meant_for_openai(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer private\nX-Gateway-Key: private")
    with openai_server("Hi.") as server:
        assert outcomes(talk(server.url, "Hello")) == ["Hi."]
    assert len(server.headers) == 2 and not any("private" in str(headers) for headers in server.headers)


@pytest.mark.parametrize(
    ("ending", "models", "chosen"),
    [
        ("", ("nomic-embed", "qwen"), "qwen"),
        ("/v1/", (), "default"),
        ("/v1/chat/completions", ("qwen",), "qwen"),
        ("/v1#org/model:8b", ("qwen",), "org/model:8b"),
    ],
)
def test_forms_of_a_url(ending, models, chosen):
    with openai_server("Hi.", models=models) as server:
        assert outcomes(talk(server.origin + ending, "Hello")) == ["Hi."]
    assert (server.paths, server.requests[0]["model"]) == (["/v1/chat/completions"], chosen)


def test_a_server_that_neither_lists_models_nor_streams():
    class Minimal(Handler):
        def do_GET(self):
            self.send_error(501)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_json(200, {"choices": [{"message": {"role": "assistant", "content": "Hi."}}]})

    with openai_server(handler=Minimal) as server:
        assert outcomes(talk(server.url, "Hello")) == ["Hi."]


def test_ollama_by_a_bare_host_and_with_no_model_name(serve, monkeypatch):
    server = serve("ollama", "Hi.", models=["qwen3:4b"])
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.server_port}")
    assert outcomes(talk("ollama", "Hello")) == ["Hi."] and server.requests[0]["model"] == "qwen3:4b"


def delta(**fields):
    return {"choices": [{"delta": fields}]}


@pytest.mark.parametrize(
    "marks",
    [
        ({}, {}),
        ({"index": 1}, {"index": 2}),
        ({"index": 0, "id": "a"}, {"index": 0, "id": "b"}),
        ({"id": "a"}, {"id": "b"}),
    ],
)
def test_calls_streamed_with_odd_indexes_and_ids(marks):
    first, second = (
        [
            delta(tool_calls=[mark | {"function": {"name": "add", "arguments": '{"a": 1,'}}]),
            delta(tool_calls=[mark | {"function": {"arguments": f'"b": {b}}}'}}]),
        ]
        for b, mark in enumerate(marks)
    )
    with openai_server(first + second, "Done.") as server:
        [turn] = talk(server.url, "Go")
    assert [each.result.value for each in turn.calls] == [1, 2] and turn.reply == "Done."


def test_a_compatible_server_gets_its_reasoning_and_signatures_back():
    extra = {"google": {"thought_signature": "abc"}}
    piece = {"index": 0, "id": "a", "function": {"name": "add", "arguments": {"a": 1, "b": 1}}, "extra_content": extra}
    with openai_server([delta(reasoning_content="Hmm."), delta(tool_calls=[piece])], "Two.") as server:
        assert outcomes(talk(server.url, "Go")) == ["Two."]
    message = server.requests[1]["messages"][2]
    assert (message["reasoning_content"], message["tool_calls"][0]["extra_content"]) == ("Hmm.", extra)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gpt-6", "openai:NAME"),
        ("openai", "Say which model"),
        ("http://", "needs a host"),
        ("http://localhost:port", "valid port"),
        ("http://me:pw@127.0.0.1:1", "DEFTOOL_API_KEY"),
    ],
)
def test_a_name_that_chooses_no_model(name, message):
    with pytest.raises(ModelError, match=message):
        open_model(name)


@each_vendor
def test_a_busy_service_is_asked_again_and_no_tool_runs_twice(serve, vendor):
    server = serve(vendor, call("add", a=1, b=2), 429, 503, "Three.")
    [turn] = talk(f"{vendor}:m", "1 + 2?")
    assert (turn.reply, len(turn.calls), len(server.requests)) == ("Three.", 1, 4)
