"""The ASGI app over a plain toolbox, through the official client, which checks structured content."""

import asyncio
import json
import math
from contextlib import asynccontextmanager
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Any

import httpx2
import mcp_types as types
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel, Field, computed_field
from support.docs import ROOT, blocks

from deftool import Image, Limits, Toolbox, tool
from deftool.mcp import App


def http_to(app, base_url="http://localhost"):
    return httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url=base_url)


@asynccontextmanager
async def client_of(app, path="/mcp", **options):
    async with (
        http_to(app) as http,
        Client(streamable_http_client(f"http://localhost{path}", http_client=http), **options) as client,
    ):
        yield client


def call(app, name, arguments=None, **options):
    async def main():
        async with client_of(app, **options) as client:
            return await client.call_tool(name, arguments)

    return asyncio.run(main())


def returning(annotation, value, **limits):
    def give():
        return value

    give.__annotations__["return"] = annotation
    return call(App(Toolbox([give], limits=Limits(**limits))), "give")


class Colour(StrEnum):
    RED = "red"


class Node(BaseModel):
    label: str = Field(serialization_alias="Label")
    children: list["Node"] = []

    @computed_field
    def size(self) -> int:
        return len(self.children)


@pytest.mark.parametrize(
    ("annotation", "value", "structured"),
    [
        (str, "", {"result": ""}),
        (Colour, Colour.RED, {"result": "red"}),
        (int | None, None, {"result": None}),
        (dict[str, int | None], {"a": None}, {"a": None}),
        (dict[int, str], {1: "a"}, {"1": "a"}),
        (dict[str, int] | str, "no", {"result": "no"}),
        (tuple[date, Colour], (date(2030, 1, 2), Colour.RED), {"result": ["2030-01-02", "red"]}),
        (set[Decimal], {Decimal("1.50")}, {"result": ["1.50"]}),
        (list[Node], [Node(label="a")], {"result": [{"Label": "a", "children": [], "size": 0}]}),
        (Node, Node(label="a"), {"Label": "a", "children": [], "size": 0}),
        (Any, {"a": 1}, {"a": 1}),
        (Any, "text", None),
        (None, None, None),
        (list[Image | str], [Image(data=b"\x89PNG\r\n\x1a\n"), "caption"], None),
    ],
)
def test_structured_content(annotation, value, structured):
    result = returning(annotation, value)
    assert (result.is_error, result.structured_content) == (False, structured)


@pytest.mark.parametrize(("annotation", "value"), [(int, "many"), (str, None), (Node, {"x": 1}), (float, math.nan)])
def test_a_broken_promise_is_an_error_result_and_not_an_exception_in_the_client(annotation, value):
    result = returning(annotation, value)
    assert result.is_error and "The tool ran" in result.content[0].text


@pytest.mark.parametrize(("annotation", "value"), [(str, "a\udcff"), (dict[str, str], {"a\udcff": "\udcff"})])
def test_text_that_is_not_unicode_gets_an_answer(annotation, value):
    assert returning(annotation, value).content[0].text


@pytest.mark.parametrize(("annotation", "value"), [(str, "x" * 9000), (Any, {"a": "x" * 9000})], ids=["text", "any"])
def test_structured_content_does_not_get_round_the_text_limit(annotation, value):
    result = returning(annotation, value, text_characters=1000)
    assert len(result.model_dump_json()) < 3000
    assert not result.is_error and "cut" in result.content[0].text.lower()


def test_declared_data_stays_whole_when_its_text_is_cut():
    result = returning(list[int], [1] * 9000, text_characters=1000)
    assert (result.is_error, len(result.content[0].text)) == (False, 1000)
    assert result.structured_content == {"result": [1] * 9000}


def test_a_long_list_is_paged():
    box = Toolbox([tool(name=f"t{number}", description="x" * 10_000)(lambda: 1) for number in range(200)])

    async def main():
        async with client_of(App(box)) as client:
            pages = [await client.list_tools()]
            while pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
            with pytest.raises(MCPError, match="cursor"):
                await client.list_tools(cursor="-1")
            return pages

    pages = asyncio.run(main())
    assert len(pages) == 3 and [tool.name for page in pages for tool in page.tools] == box.names


@tool(confirm=True)
def unlock(door: str) -> str:
    """Unlock a door."""
    return f"{door} is open"


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


async def accept(_request, _params):
    return types.ElicitResult(action="accept")


def test_an_answer_approves_only_the_arguments_that_were_shown():
    async def main():
        async with client_of(App(Toolbox([unlock])), elicitation_callback=accept) as client:
            asked = await client.session.call_tool("unlock", {"door": "back"}, allow_input_required=True)
            answers = dict.fromkeys(asked.input_requests, types.ElicitResult(action="accept"))
            return await client.session.call_tool(
                "unlock", {"door": "vault"}, input_responses=answers, allow_input_required=True
            )

    [question] = asyncio.run(main()).input_requests.values()
    assert "vault" in question.params.message


def test_a_toolbox_keeps_its_own_approver():
    app = App(Toolbox([unlock], approve=lambda call: "Not at night."), trust_client=True)
    assert "Not at night." in call(app, "unlock", {"door": "back"}, elicitation_callback=accept).content[0].text


@pytest.mark.models
def test_search_offers_two_tools():
    async def main():
        async with client_of(App(Toolbox([add, unlock]), search=True), elicitation_callback=accept) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["find_tools", "call_tool"]

            async def text(tool_name, **arguments):
                return (await client.call_tool(tool_name, arguments)).content[0].text

            [found] = json.loads(await text("find_tools", query="open the door", limit=1))
            assert (found["name"], found["inputSchema"]["required"]) == ("unlock", ["door"])
            assert await text("call_tool", name="unlock", arguments={"door": "back"}) == "back is open"
            assert await text("call_tool", name="add", arguments='{"a": 1, "b": 2}') == "3"
            assert "unlock" in await text("call_tool", name="unlok")
            assert "name" in await text("call_tool")

    asyncio.run(main())
    denied = call(App(Toolbox([unlock]), search=True), "call_tool", {"name": "unlock", "arguments": {"door": "back"}})
    assert denied.is_error and "--trust-client" in denied.content[0].text


def test_calls_are_bounded():
    async def main():
        release, running = asyncio.Event(), []

        async def hold():
            running.append(1)
            await release.wait()

        async with client_of(App(Toolbox([hold]), max_calls=2)) as client:
            calls = [asyncio.create_task(client.call_tool("hold")) for _ in range(11)]
            assert "busy" in (await next(asyncio.as_completed(calls))).content[0].text
            assert len(running) == 2
            release.set()
            assert sum(not result.is_error for result in await asyncio.gather(*calls)) == 10

    asyncio.run(main())


def test_a_call_that_outlasts_the_drain_is_told_so():
    async def main():
        started = asyncio.Event()

        async def endless():
            started.set()
            await asyncio.Future()

        async with client_of(app := App(Toolbox([endless]))) as client, http_to(app) as http:
            running = asyncio.create_task(client.call_tool("endless"))
            await started.wait()
            draining = asyncio.create_task(app.drain(0.2))
            await asyncio.sleep(0)
            assert (await http.get("/health")).status_code == 503
            await draining
            return await running

    result = asyncio.run(main())
    assert result.is_error and "The server stopped" in result.content[0].text


def status(app, headers=(), content=None, base_url="http://localhost"):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    content = content or json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    usual = {"accept": "application/json, text/event-stream", "content-type": "application/json"}

    async def main():
        async with http_to(app, base_url) as http:  # The app is called directly: nothing is sent anywhere.
            return (await http.post("/mcp", content=content, headers=usual | dict(headers))).status_code

    return asyncio.run(main())


@pytest.mark.parametrize(
    ("options", "headers", "expected"),
    [
        ({}, {}, 200),
        ({}, {"origin": "http://localhost:6274"}, 200),
        ({}, {"host": "other.example"}, 421),
        ({}, {"host": "other.example", "mcp-protocol-version": "2026-07-28"}, 421),
        ({}, {"origin": "http://localhost.other.example"}, 403),
        ({}, {"origin": "null"}, 403),
        ({"allowed_hosts": ["tools.example"]}, {"host": "tools.example:8443", "origin": "https://tools.example"}, 200),
        ({"allowed_hosts": ["*"]}, {"host": "any.example"}, 200),
        ({"allowed_hosts": ["*"]}, {"origin": "https://any.example"}, 403),
        ({"token": "sesame"}, {}, 401),
        ({"token": "sesame"}, {"authorization": "Bearer sesam"}, 401),
        ({"token": "sesame"}, {"authorization": b"Bearer s\xe9same"}, 401),
        ({"token": "sesame"}, {"authorization": "bearer sesame"}, 200),
    ],
)
def test_guards(options, headers, expected):
    assert status(App(Toolbox([add]), **options), headers) == expected


def test_a_mounted_app_without_a_token_answers_only_on_loopback():
    async def as_if_public(scope, receive, send):
        await App(Toolbox([add]))(scope | {"server": ("192.0.2.1", 80)}, receive, send)

    assert status(as_if_public) == 403


def test_bad_bodies_and_an_empty_token():
    app = App(Toolbox([add], limits=Limits(argument_bytes=1000)))
    assert (status(app, content="{"), status(app, content=" " * 100_000)) == (400, 413)
    with pytest.raises(ValueError, match="empty"):
        App(Toolbox(), token="")


def test_the_documented_examples(monkeypatch):
    monkeypatch.chdir(ROOT)
    exec("\n".join(blocks("mcp.md") + blocks("gateway.md")), scope := {})
    assert call(scope["app"], "add", {"a": 1, "b": 2}, path="/tools/mcp").structured_content == {"result": 3}
