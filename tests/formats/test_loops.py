"""The examples in docs/providers.md, through the real SDKs."""

import io
import json

import pytest
from PIL import Image as Pillow
from support.docs import blocks
from support.providers import provider, reply

from deftool import Image, Toolbox, ToolError, tool

SETUP, *SDK_LOOPS, ADAPTERS, MIXED = blocks("providers.md")
LOOPS = dict(zip(["openai", "openai-responses", "anthropic", "gemini", "bedrock"], SDK_LOOPS, strict=True))


@pytest.fixture(autouse=True)
def no_real_accounts(monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "none"))
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def client_for(format, url):
    if format == "anthropic":
        from anthropic import Anthropic

        return Anthropic(base_url=url, api_key="dummy", max_retries=0)
    if format == "gemini":
        from google.genai import Client

        return Client(api_key="dummy", vertexai=False, http_options={"base_url": url})
    if format == "bedrock":
        import boto3

        session = boto3.Session(aws_access_key_id="dummy", aws_secret_access_key="dummy", region_name="us-east-1")
        return session.client("bedrock-runtime", endpoint_url=url)
    from openai import OpenAI

    return OpenAI(base_url=url, api_key="dummy", max_retries=0)


def run(code, **names):
    scope = {"MODEL": "a-model", "__name__": __name__}
    exec(SETUP, scope)
    scope.update(names)
    exec(code, scope)
    return scope


@pytest.mark.parametrize("format", LOOPS)
def test_the_documented_loop_reaches_an_answer(format, capsys):
    calls = [("get_weather", {"city": "Oslo", "days": 2}), ("get_weather", {"city": "Rome"})]
    with provider(format, calls, "No rain.") as server:
        run(LOOPS[format], client=client_for(format, server.url))
    sent = json.dumps(server.requests[1])
    assert sent.index("Sunny in Oslo for 2 days.") < sent.index("Sunny in Rome for 1 days.")
    assert capsys.readouterr().out == "No rain.\n"


def draw(kind: str):
    file = io.BytesIO()
    Pillow.new("RGB", (2, 2)).save(file, kind)
    return Image(data=file.getvalue(), media_type=f"image/{kind}")


def blank():
    return " \n"


def pointer():
    return {"$ref": "#/somewhere"}


def broken():
    raise ToolError("Out of paper.")


@tool(confirm=True)
def risky():
    return "Ran anyway."


@pytest.mark.parametrize("format", LOOPS)
def test_awkward_results_are_accepted(format):
    first = [("draw", {"kind": "png"}), ("broken", {}), ("draw", {"kind": "gif"}), ("blank", {})]
    second = [("pointer", {}), ("risky", {}), ("invented", {}), ("draw", {"colour": 1})]
    with provider(format, first, second, "Done.") as server:
        run(LOOPS[format], client=client_for(format, server.url), box=Toolbox([draw, blank, pointer, broken, risky]))
    sent = json.dumps(server.requests[2])
    assert "iVBORw0KGg" in sent and "Out of paper." in sent and "Ran anyway." not in sent
    assert "R0lGOD" in sent or "GIF image was left out" in sent


@pytest.mark.parametrize("format", LOOPS)
def test_the_stand_in_refuses_a_call_left_unanswered(format):
    class Forgetful(Toolbox):
        def respond(self, _, format):
            return super().respond(reply(format, [("blank", {})]), format)

    with provider(format, [("blank", {})] * 2, "Done.") as server, pytest.raises(Exception, match="were answered by"):
        run(LOOPS[format], client=client_for(format, server.url), box=Forgetful([blank]))


def test_legacy_functions():
    box = run("")["box"]
    messages = [{"role": "user", "content": "Rain?"}]
    with provider("openai-functions", [("get_weather", {"city": "Oslo"})], "No.") as server:
        create = client_for("openai", server.url).chat.completions.create
        for _ in range(2):
            answer = create(model="m", messages=messages, functions=box.definitions("openai-functions"))
            messages += [answer.choices[0].message, *box.respond(answer, "openai-functions")]
    assert messages[2] == {"role": "function", "name": "get_weather", "content": "Sunny in Oslo for 1 days."}
    assert messages[3].content == "No."


def test_langchain():
    from langchain_core.utils.function_calling import convert_to_openai_tool

    scope = run(ADAPTERS)
    (weather,) = scope["langchain_tools"]
    assert convert_to_openai_tool(weather) == scope["box"].definitions()[0]
    assert weather.invoke({"city": "Oslo", "days": "3"}) == "Sunny in Oslo for 3 days."


def test_pydantic_ai():
    from pydantic_ai import Agent
    from pydantic_ai.models.test import TestModel

    assert "Sunny in" in Agent(TestModel(), tools=run(ADAPTERS)["pydantic_ai_tools"]).run_sync("Rain?").output


def test_strict_and_plain_tools_mix():
    tools = run(MIXED, box=Toolbox([run("")["box"], blank]))["tools"]
    assert [(entry["name"], entry.get("strict")) for entry in tools] == [("get_weather", True), ("blank", None)]
