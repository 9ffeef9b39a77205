"""Defining and calling tools in one process, beside six peers."""

import json
import statistics

from benchmarks.report import Row, show
from benchmarks.samples import functions, python, race, seconds

# What each library's user imports, and how they get definitions for the functions `fs`.
DEFINE = {
    "deftool": ("from deftool import Toolbox", "(box := Toolbox(fs), box.definitions())"),
    "pydantic-ai": ("from pydantic_ai import Tool", "[(t := Tool(f), t.tool_def) for f in fs]"),
    "openai-agents": ("from agents import function_tool", "[function_tool(f, strict_mode=False) for f in fs]"),
    "FastMCP": ("from fastmcp.tools import Tool", "[Tool.from_function(f) for f in fs]"),
    "llm": ("from llm import Tool", "[Tool.function(f) for f in fs]"),
    "LangChain": (
        "from langchain_core.utils.function_calling import convert_to_openai_tool",
        "[convert_to_openai_tool(f) for f in fs]",
    ),
}
FIRST = """
from typing import Literal
{}
def f(city: str, unit: Literal["C", "F"] = "C", days: list[{}] | None = None):
    "Forecast.\\n\\nArgs:\\n    city: Where.\\n    unit: Which scale.\\n    days: When."
fs = [f]
"""
FIRSTS = {
    "a Literal and an optional list": FIRST.format("", "str"),
    "a pydantic model too": FIRST.format("from pydantic import BaseModel\nclass Day(BaseModel):\n    name: str", "Day"),
}
AT_SCALE = """
import gc, time, psutil
from benchmarks.samples import functions
{0}
fs = [f for f, _ in functions(20, seed=1)]; {1}
fs = [f for seed in range({2} // 50) for f, _ in functions(50, seed=seed)]  # small parts leave no freed memory to reuse
gc.collect(); before, start = psutil.Process().memory_info().rss, time.perf_counter()
kept = {1}
print([time.perf_counter() - start, (psutil.Process().memory_info().rss - before) / 2**20])
"""


def beside(what, unit, figures, scale=1):
    ours = figures.pop("deftool") * scale
    return [Row(what=what, unit=unit, ours=ours, peer=peer, theirs=value * scale) for peer, value in figures.items()]


def defining(what, peers, count=128, **options):
    times = {name: [] for name in ("deftool", *peers)}
    for seed in range(5):
        for name, each in times.items():
            setup, expression = DEFINE[name]
            exec(setup, scope := {"fs": [f for f, _ in functions(count, seed=seed, **options)]})
            each.append(seconds(lambda: eval(expression, scope)))  # noqa: B023
    return beside(what, "µs", {name: statistics.median(each) for name, each in times.items()}, 1e6 / count)


def calling(what, pairs, repeats, unit="µs"):
    from anthropic import beta_tool
    from langchain_core.tools import tool

    from deftool import Limits, Toolbox

    box = Toolbox([f for f, _ in pairs], limits=Limits(text_characters=2**24))
    ours, theirs, chain = ([(make(f), text) for f, text in pairs] for make in (lambda f: f.__name__, beta_tool, tool))
    assert all(box.call(name, text).ok for name, text in ours)
    few = max(repeats // 20, 1)
    times = race(
        {
            "deftool": lambda: [box.call(name, text).text[0] for name, text in ours * repeats],
            "beta_tool": lambda: [json.dumps(each.call(json.loads(text)))[0] for each, text in theirs * repeats],
            "LangChain": lambda: [json.dumps(each.invoke(json.loads(text)))[0] for each, text in chain * few],
        }
    )
    times["LangChain"] *= repeats / few
    return beside(what, unit, times, {"µs": 1e6, "ms": 1e3}[unit] / len(pairs) / repeats)


def large():
    from pydantic import BaseModel, create_model

    class Reading(BaseModel):
        name: str
        value: float

    deep, nested = Reading, {"name": "a", "value": 1.5}
    for level in range(20):
        deep, nested = create_model(f"Level{level}", inner=deep, label=str), {"inner": nested, "label": "x"}

    def echo(text: str) -> dict:
        """Echo."""
        return {"text": text}

    def store(readings: list[Reading]) -> int:
        """Store."""
        return len(readings)

    def fetch(count: int) -> list:
        """Fetch."""
        return rows[:count]

    def descend(top: deep) -> int:
        """Descend."""
        return 1

    rows = [{"name": f"sensor {number}", "value": number / 8} for number in range(25_000)]
    return [
        *calling("call, 1 MB of text in and out", [(echo, json.dumps({"text": "some words " * 95_000}))], 5, "ms"),
        *calling("call, 1 MB of models in", [(store, json.dumps({"readings": rows}))], 1, "ms"),
        *calling("call, 1 MB of records out", [(fetch, '{"count": 25000}')], 1, "ms"),
        *calling("call, a model 20 levels deep", [(descend, json.dumps({"top": nested}))], 1000),
    ]


def cold_start(what):
    scripts = {
        name: "\n".join((DEFINE[name][0], FIRSTS[what], DEFINE[name][1])) for name in ("deftool", "llm", "LangChain")
    }
    times = race({name: lambda script=script: python("-c", script) for name, script in scripts.items()}, 7)
    return beside(f"cold start, {what}", "ms", times, 1e3)


def at_scale():
    def run(name, count):
        return json.loads(python("-c", AT_SCALE.format(*DEFINE[name], count)))

    small, ours, theirs = run("deftool", 1000), run("deftool", 10_000), run("pydantic-ai", 10_000)
    return [
        Row(what="10,000 tools", unit="s", ours=ours[0], peer="pydantic-ai", theirs=theirs[0]),
        Row(what="10,000 tools", unit="s", ours=ours[0], peer="10 times 1,000 tools", theirs=small[0] * 10),
        Row(what="10,000 tools, memory", unit="MB", ours=ours[1], peer="pydantic-ai", theirs=theirs[1]),
    ]


def measure():
    return [
        *defining("function to definition", ["pydantic-ai", "openai-agents", "FastMCP", "llm", "LangChain"]),
        *defining("the same, a model class each", ["pydantic-ai"], models=True),
        *calling("call, JSON to JSON", functions(100), 100),
        *calling("the same, a model class each", functions(100, models=True), 100),
        *large(),
        *(row for what in FIRSTS for row in cold_start(what)),
        *at_scale(),
    ]


if __name__ == "__main__":
    show(measure())
