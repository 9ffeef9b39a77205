"""Who is calling, over MCP's HTTP transport."""

import asyncio
import gc
import socket
import threading
import tracemalloc
from contextlib import contextmanager

import httpx
import pytest
import uvicorn
from support.plugins import until, write

from deftool import Toolbox, load, tool
from deftool.mcp import App

HANDSHAKE, MODERN = "2025-11-25", "2026-07-28"
HELLO = {"protocolVersion": HANDSHAKE, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
WHO = """
import asyncio
@tool
def who(n: int, ctx: Context) -> list: return [ctx.state["tenant"], n]
@tool
async def who_later(n: int, ctx: Context) -> list:
    await asyncio.sleep(0)
    return [ctx.state["tenant"], n]
"""


def identify(headers):
    return {"tenant": headers["X-Tenant"]} if headers["x-tenant"] != "nobody" else None


@contextmanager
def served(box, **options):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(App(box, **options), log_config=None))
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        try:
            until(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join()


class Session:
    def __init__(self, client, url, era, tenant):
        self.client, self.url, self.era, self.number = client, url, era, 0
        self.headers = {"accept": "application/json, text/event-stream", "mcp-protocol-version": era}
        self.headers |= {"x-tenant": tenant} if tenant else {}

    async def post(self, method, params, **headers):
        self.number += 1
        if self.era == MODERN:
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
        message = {"jsonrpc": "2.0", "method": method, "params": params} | (
            {} if "notif" in method else {"id": self.number}
        )
        routing = {"mcp-method": method, "mcp-name": params.get("name", "")}
        return await self.client.post(self.url, json=message, headers=self.headers | routing | headers)

    async def open(self):
        if self.era == HANDSHAKE:
            self.headers["mcp-session-id"] = (await self.post("initialize", HELLO)).headers["mcp-session-id"]
            await self.post("notifications/initialized", {})
        return self


def test_interleaved_calls_from_many_tenants_each_see_their_own_state(tmp_path):
    """benchmarks/service.py makes 10,000."""
    seen = []

    async def audit(call, proceed):
        seen.append(call.state["tenant"])
        return await proceed(call)

    async def tenant(client, url, number):
        session = await Session(client, url, (HANDSHAKE, MODERN)[number % 2], f"t{number}").open()
        calls = [{"name": ("who", "who_later")[n % 2], "arguments": {"n": n}} for n in range(6)]
        replies = await asyncio.gather(*(session.post("tools/call", each) for each in calls))
        assert [each.json()["result"]["structuredContent"]["result"] for each in replies] == [
            [f"t{number}", n] for n in range(6)
        ]

    async def main(url):
        async with httpx.AsyncClient(timeout=120, limits=httpx.Limits(max_connections=20)) as client:
            await asyncio.gather(*(tenant(client, url, number) for number in range(30)))

    with load(write(tmp_path / "p.py", WHO), middleware=[audit]) as box, served(box, identify=identify) as url:
        asyncio.run(main(url))
    assert sorted(seen) == sorted([f"t{number}" for number in range(30)] * 6)


@pytest.mark.parametrize("era", [HANDSHAKE, MODERN])
@pytest.mark.parametrize("tenant", [None, "nobody"])
def test_an_unknown_caller_gets_401(era, tenant):
    async def main(url):
        async with httpx.AsyncClient() as client:
            return await Session(client, url, era, tenant).post(
                "initialize" if era == HANDSHAKE else "tools/list", dict(HELLO)
            )

    with served(Toolbox(), identify=identify) as url:
        assert asyncio.run(main(url)).status_code == 401


@pytest.mark.parametrize("comparable", [True, False])
def test_a_session_cannot_be_taken_over(comparable):
    class Opaque:
        pass

    async def identify_later(headers):
        return headers["x-tenant"].strip("!") if comparable else headers["x-tenant"] and Opaque()

    async def main(url):
        async with httpx.AsyncClient() as client:
            session = await Session(client, url, HANDSHAKE, "north").open()
            stranger = session.headers | {"x-tenant": "south"}
            taken = [await client.request(verb, url, headers=stranger) for verb in ("GET", "DELETE")]
            posts = [
                await session.post("tools/list", {}, **{"x-tenant": name}) for name in ("south", "north", "north!")
            ]
            return [each.status_code for each in taken + posts]

    with served(Toolbox(), identify=identify_later) as url:
        assert asyncio.run(main(url)) == [404, 404, 404, 200, 200 if comparable else 404]


@pytest.mark.parametrize("meta", [{}, {"_meta": {"progressToken": 1}}], ids=["json", "stream"])
def test_an_idle_session_does_not_keep_its_last_reply(meta):
    async def main(url):
        async with httpx.AsyncClient() as client:
            for _ in range(10):
                session = await Session(client, url, HANDSHAKE, "north").open()
                answer = await session.post("tools/call", {"name": "rows"} | meta)
                assert len(answer.content) > 10**6 and ("json" in answer.headers["content-type"]) == (not meta)

    def rows() -> list[str]:
        return [f"{number:1000}" for number in range(1000)]

    with served(Toolbox([tool(rows)])) as url:
        asyncio.run(main(url))
        tracemalloc.start()
        try:
            asyncio.run(main(url))
            gc.collect()
            assert tracemalloc.get_traced_memory()[0] < 5 * 10**6
        finally:
            tracemalloc.stop()
