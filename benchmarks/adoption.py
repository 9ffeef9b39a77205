"""What existing code pays: other frameworks' tools, tables, a plugin's own environment, and comparing contracts."""

import asyncio
import json
import os
import tempfile
from pathlib import Path

from benchmarks.report import Row, show
from benchmarks.samples import functions, python, race
from deftool import Limits, Toolbox, load, tool

CALLS = 500
TEXT = '{"city": "Oslo", "days": 3, "tags": ["a", "b"]}'


def forecast(city: str, days: int, tags: list[str]) -> str:
    """Find the weather.

    Args:
        city: Where.
        days: How far ahead.
        tags: What matters.
    """
    return f"Sunny in {city} for {days} days."


def frameworks():
    """Each one's object, and its own way from JSON text to a result."""
    import agents
    import fastmcp
    import llm
    import pydantic_ai
    import smolagents
    from agents.tool_context import ToolContext
    from langchain_core.tools import tool as langchain_tool
    from mcp.server.mcpserver import MCPServer
    from pydantic_ai.models.test import TestModel

    chain, agent, smol, plain = (
        langchain_tool(forecast),
        agents.function_tool(forecast),
        smolagents.tool(forecast),
        llm.Tool.function(forecast),
    )
    toolset, context = (
        pydantic_ai.FunctionToolset([forecast]),
        pydantic_ai.RunContext(deps=None, model=TestModel(), usage=pydantic_ai.RunUsage()),
    )
    listed = asyncio.run(toolset.get_tools(context))["forecast"]
    (fast := fastmcp.FastMCP()).tool(forecast)
    (sdk := MCPServer("sdk")).tool()(forecast)
    return {
        "LangChain": (chain, False, lambda: chain.invoke(json.loads(TEXT))),
        "smolagents": (smol, False, lambda: smol(**json.loads(TEXT))),
        "llm": (plain, False, lambda: plain.implementation(**json.loads(TEXT))),
        "openai-agents": (
            agent,
            True,
            lambda: agent.on_invoke_tool(
                ToolContext(None, tool_name="forecast", tool_call_id="", tool_arguments=TEXT), TEXT
            ),
        ),
        "pydantic-ai": (
            toolset,
            True,
            lambda: toolset.call_tool("forecast", listed.args_validator.validate_json(TEXT), context, listed),
        ),
        "FastMCP": (fast, True, lambda: fast.call_tool("forecast", json.loads(TEXT))),
        "the MCP SDK": (sdk, True, lambda: sdk.call_tool("forecast", json.loads(TEXT))),
    }


def repeated(call, is_async):
    async def later():
        for _ in range(CALLS):
            await call()

    return (lambda: asyncio.run(later())) if is_async else lambda: [call() for _ in range(CALLS)]


def imported_calls():
    for name, (item, is_async, theirs) in frameworks().items():
        box = Toolbox([item])
        assert box.call("forecast", TEXT).ok
        ours = box.acall if is_async else box.call
        times = race(
            {
                "ours": repeated(lambda ours=ours: ours("forecast", TEXT), is_async),
                "theirs": repeated(theirs, is_async),
            },
            15,
        )
        yield Row(
            what="an imported tool's call",
            unit="µs",
            ours=times["ours"] / CALLS * 1e6,
            peer=name,
            theirs=times["theirs"] / CALLS * 1e6,
        )


def tables():
    import pandas
    import polars

    for count in (1_000, 100_000):
        rows = [
            {
                "order_id": n,
                "customer": f"customer {n % 97}",
                "quantity": n % 9,
                "unit_price": n % 400 / 4,
                "shipped": n % 2 == 0,
            }
            for n in range(count)
        ]
        records = len(json.dumps(rows, separators=(",", ":")))
        for library in (pandas, polars):
            frame = library.DataFrame(rows)
            box = Toolbox([tool(lambda frame=frame: frame, name="f")], limits=Limits(text_characters=2**24))
            what = f"{count:,} rows from {library.__name__}"
            yield Row(what=what, unit="ms", ours=race({"": lambda box=box: box.call("f")})[""] * 1e3)
        yield Row(
            what=f"{count:,} rows, characters",
            unit="",
            ours=len(box.call("f").text),
            peer="JSON records",
            theirs=records,
        )


def warm_start():
    source = 'def f():\n    "Main Function: Yes"\n'
    with tempfile.TemporaryDirectory() as name:
        os.environ["DEFTOOL_ENVIRONMENTS"] = name
        (plain := Path(name, "plain.py")).write_text(source)
        (own := Path(name, "own.py")).write_text(f'# /// script\n# dependencies = ["roman==4.2"]\n# ///\n{source}')
        with load(own) as box:
            assert box.call("f").ok
        times = race({path: lambda path=path: python("-m", "deftool", "call", path, "f") for path in (own, plain)}, 9)
    yield Row(
        what="`deftool call`, in its own environment",
        unit="ms",
        ours=times[own] * 1e3,
        peer="no header",
        theirs=times[plain] * 1e3,
    )


def contracts():
    from deftool.contract import compare, contract_of

    for count in (1_000, 10_000):
        old, new = (contract_of(Toolbox([f for f, _ in functions(count, seed=seed)])) for seed in (0, 1))
        new = dict(zip(old, new.values(), strict=True))  # the same names, with every tool changed
        yield Row(
            what=f"comparing {count:,} tools, all changed",
            unit="s",
            ours=race({"": lambda old=old, new=new: compare(old, new)}, 3)[""],
        )


def measure():
    return [*imported_calls(), *tables(), *warm_start(), *contracts()]


if __name__ == "__main__":
    show(measure())
