"""Run every quick benchmark, each in a process of its own. `--chart FILE` also draws the headline ratios."""

import argparse
import dataclasses
import json
import math
from html import escape
from pathlib import Path

from benchmarks.report import Row, show
from benchmarks.samples import python

QUICK = ("core", "export", "plugins", "serving", "service", "adoption", "conversation")
RUN = "import json, benchmarks.{} as b; print(json.dumps([vars(row) for row in b.measure()]))"
HEADLINES = {
    ("function to definition", "pydantic-ai"): "Function to definition",
    ("call, JSON to JSON", "beta_tool"): "A call, JSON to JSON",
    ("call, JSON to JSON", "LangChain"): "A call, JSON to JSON",
    ("cold start, a Literal and an optional list", "llm"): "Cold start",
    ("10,000 tools, memory", "pydantic-ai"): "Memory for 10,000 tools",
    ("isolated `call`", "pydantic-ai, in process"): "A call in a worker",
    ("stdio call, 2025-11-25", "FastMCP"): "An MCP call over stdio",
    ("HTTP, 32 clients, 2025-11-25", "FastMCP"): "MCP over HTTP",
    ("start to first list, 2025-11-25", "FastMCP"): "MCP start",
}


def chart(rows):
    """Bars from 1x, on a logarithmic scale."""
    rows = [dataclasses.replace(row, what=what) for row in rows if (what := HEADLINES.get((row.what, row.peer)))]
    left, height = 400, 70 + 28 * len(rows)
    parts = [f'<rect width="760" height="{height}" fill="white"/>']
    parts.append('<text x="16" y="26" font-weight="bold">How many times better than the peer (logarithmic)</text>')
    for at, row in enumerate(rows):
        y, width = 46 + 28 * at, 180 * math.log10(row.ratio)
        parts += [
            f'<text x="16" y="{y + 15}">{escape(row.what)} <tspan fill="#666">beside {escape(row.peer)}</tspan></text>',
            f'<rect x="{left + min(width, 0):.0f}" y="{y}" width="{abs(width):.0f}" height="20" fill="#2f6f62"/>',
            f'<text x="{left + max(width, 0) + 6:.0f}" y="{y + 15}">{row.ratio:.1f}x</text>',
        ]
    parts.append(f'<path d="M{left} 40V{height - 26}" stroke="#666"/><text x="{left - 8}" y="{height - 10}">1x</text>')
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {height}" font-family="sans-serif" font-size="14">'
    )
    return "\n".join([head, *parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path, metavar="FILE")
    path, every = parser.parse_args().chart, []
    for name in QUICK:
        rows = [Row(**row) for row in json.loads(python("-c", RUN.format(name)).splitlines()[-1])]
        print(f"\n## {name}\n")
        show(rows)
        every += rows
    if path:
        path.write_text(chart(every), encoding="utf-8")


main()
