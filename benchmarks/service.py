"""A team's service: a traced call through middleware, what a gateway adds, and many tenants at once."""

import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.adoption import CALLS, TEXT, forecast, repeated
from benchmarks.report import Row, show
from benchmarks.samples import race
from benchmarks.serving import HANDSHAKE, MODERN, PEER, HttpSession, medians, on_port, over_stdio
from deftool import Toolbox

TENANTS, EACH = 50, 200
PROXY = """import json, sys
from fastmcp.server import create_proxy
create_proxy(json.load(open(sys.argv[1]))).run(show_banner=False, log_level="error")
"""
WHO = """from deftool import Context, tool
@tool
def forecast(n: int, ctx: Context) -> str:
    return f"<{ctx.state} {n}>"
"""
SERVICE = """import sys
from deftool import load
from deftool.mcp import serve_http
with load(sys.argv[1]) as box:
    serve_http(box, port=int(sys.argv[-1]), identify=lambda headers: headers.get("x-tenant", "none"))
"""


def traced_call():
    import fastmcp
    from fastmcp.server.middleware import Middleware
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider

    trace.set_tracer_provider(TracerProvider())

    class Theirs(Middleware):
        async def on_call_tool(self, context, call_next):
            return await call_next(context)

    async def ours(call, proceed):
        return await proceed(call)

    async def later(city: str, days: int, tags: list[str]) -> str:
        return forecast(city, days, tags)

    for what, function in (("a sync tool", forecast), ("an async tool", later)):
        box, server, name = (
            Toolbox([function], middleware=[ours]),
            fastmcp.FastMCP(middleware=[Theirs()]),
            function.__name__,
        )
        server.tool(function)
        calls = {
            "ours": lambda box=box, name=name: box.acall(name, TEXT),
            "theirs": lambda server=server, name=name: server.call_tool(name, json.loads(TEXT)),
        }
        times = race({who: repeated(call, True) for who, call in calls.items()}, 9)
        each = {who: seconds / CALLS * 1e6 for who, seconds in times.items()}
        yield Row(what=f"a traced call with one middleware, {what}", unit="µs", peer="FastMCP", **each)


def gateway(folder):
    """Both stand in front of the same FastMCP server, whose own time is taken off."""
    (behind := folder / "behind.py").write_text(PEER)
    (proxy := folder / "proxy.py").write_text(PROXY)
    entry = {"command": sys.executable, "args": [str(behind)], "env": {"FASTMCP_CHECK_FOR_UPDATES": "off"}}
    (servers := folder / "servers.json").write_text(json.dumps({"mcpServers": {"behind": entry}}))
    commands = [[sys.executable, *words] for words in ([behind], ["-m", "deftool", "serve", servers], [proxy, servers])]
    direct, ours, theirs = (call for _, call in medians(over_stdio, commands, HANDSHAKE, 200))
    yield Row(
        what="what a gateway adds to a call",
        unit="µs",
        ours=ours - direct,
        peer="FastMCP's proxy",
        theirs=theirs - direct,
    )


def tenants(folder):
    async def tenant(port, number):
        session = await HttpSession.open(port, (HANDSHAKE, MODERN)[number % 2], {"x-tenant": f"t{number}"})
        call = {"name": "forecast"}
        return sum(
            [
                f"<t{number} {n}>".encode()
                not in await session.post("tools/call", call | {"arguments": {"n": n}}, n + 1)
                for n in range(EACH)
            ]
        )

    async def every(port):
        return sum(await asyncio.gather(*(tenant(port, number) for number in range(TENANTS))))

    (plugin := folder / "who.py").write_text(WHO)
    with on_port([sys.executable, "-c", SERVICE, plugin]) as port:
        start, wrong = time.perf_counter(), asyncio.run(every(port))
        rate = TENANTS * EACH / (time.perf_counter() - start)
    yield Row(what=f"{TENANTS * EACH:,} calls from {TENANTS} tenants over HTTP", unit="calls/s", ours=rate)
    yield Row(what="of those, with another's state or none", unit="", ours=wrong)


def measure():
    with tempfile.TemporaryDirectory() as name:
        return [*traced_call(), *gateway(Path(name)), *tenants(Path(name))]


if __name__ == "__main__":
    show(measure())
