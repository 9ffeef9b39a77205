"""`deftool serve`, with its workers and live reload, beside FastMCP serving the same function in-process.

The client is a few lines of raw JSON-RPC, so that the figures are the servers' and not a client library's.
"""

import asyncio
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.report import Row, show

FUNCTION = '''
def forecast(city: str, days: int = 1, metric: bool = True) -> str:
    """Find the weather.

    Args:
        city: Where.
        days: How far ahead.
        metric: Whether to use Celsius.
    """
    return f"Sunny in {city} for {days} days."
'''
PLUGIN = f"from deftool import tool\n@tool{FUNCTION}"
PEER = f"""import sys
from fastmcp import FastMCP
server = FastMCP("peer")
@server.tool{FUNCTION}
http = dict(transport="http", host="127.0.0.1", port=int(sys.argv[-1])) if "--http" in sys.argv else {{}}
server.run(show_banner=False, log_level="error", **http)
"""
HANDSHAKE, MODERN = "2025-11-25", "2026-07-28"
HELLO = {"protocolVersion": HANDSHAKE, "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
CALL = {"name": "forecast", "arguments": {"city": "Oslo", "days": 3}}
ANSWER = b"Sunny in Oslo for 3 days."
CLIENTS = 32
ROUNDS = 3


def message(era, method, params, number=None):
    if era == MODERN:
        meta = {"io.modelcontextprotocol/protocolVersion": era, "io.modelcontextprotocol/clientCapabilities": {}}
        params = params | {"_meta": meta}
    request = {"jsonrpc": "2.0", "method": method, "params": params}
    return json.dumps(request if number is None else request | {"id": number}).encode()


@contextmanager
def started(command):
    env = os.environ | {"FASTMCP_CHECK_FOR_UPDATES": "off"}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env) as process:
        try:
            yield process
        finally:
            process.terminate()


def over_stdio(command, era, count=600):
    """Milliseconds from launch to the first list, and the median microseconds a call."""
    start = time.perf_counter()
    with started(command) as process:

        def send(method, params, number=None):
            process.stdin.write(message(era, method, params, number) + b"\n")
            process.stdin.flush()
            return None if number is None else process.stdout.readline()

        if era == HANDSHAKE:
            send("initialize", HELLO, 0)
            send("notifications/initialized", {})
        assert b"forecast" in send("tools/list", {}, 1)
        ready, seconds = time.perf_counter() - start, []
        for number in range(2, count + 2):
            start = time.perf_counter()
            assert ANSWER in send("tools/call", CALL, number)
            seconds.append(time.perf_counter() - start)
    return ready * 1e3, statistics.median(seconds[100:]) * 1e6


class HttpSession:
    """One kept-alive connection."""

    @classmethod
    async def open(cls, port, era, headers=()):
        self = cls()
        self.era, (self.reader, self.writer) = era, await asyncio.open_connection("127.0.0.1", port)
        self.headers = {"host": f"127.0.0.1:{port}", "content-type": "application/json", "mcp-protocol-version": era}
        self.headers |= {"accept": "application/json, text/event-stream", **dict(headers)}
        if era == HANDSHAKE:
            await self.post("initialize", HELLO, 0)
            await self.post("notifications/initialized", {})
        return self

    async def post(self, method, params, number=None):
        body = message(self.era, method, params, number)
        sent = self.headers | {"content-length": len(body), "mcp-method": method, "mcp-name": CALL["name"]}
        head = "".join(f"{name}: {value}\r\n" for name, value in sent.items())
        self.writer.write(f"POST /mcp HTTP/1.1\r\n{head}\r\n".encode() + body)
        lines = (await self.reader.readuntil(b"\r\n\r\n")).decode().strip().splitlines()[1:]
        received = dict(line.lower().split(": ", 1) for line in lines)
        self.headers |= {name: value for name, value in received.items() if name == "mcp-session-id"}
        if "content-length" in received:
            return await self.reader.readexactly(int(received["content-length"]))
        return await self.reader.readuntil(b"\r\n0\r\n\r\n")


async def http_client(port, era, end):
    """Call until `end`, and give the count."""
    session, calls = await HttpSession.open(port, era), 0
    while time.perf_counter() < end:
        calls += 1
        assert ANSWER in await session.post("tools/call", CALL, calls)
    session.writer.close()
    return calls


async def calls_a_second(port, era, seconds):
    start = time.perf_counter()
    counts = await asyncio.gather(*(http_client(port, era, start + seconds) for _ in range(CLIENTS)))
    return sum(counts) / (time.perf_counter() - start)


@contextmanager
def on_port(command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with started([*command, "--http", "--port", str(port)]) as process:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield port


def medians(measure_one, subjects, *arguments):
    """Each subject's median figures, over rounds in which they take turns."""
    rounds = [[measure_one(subject, *arguments) for subject in subjects] for _ in range(ROUNDS)]
    return [[statistics.median(figure) for figure in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)]


def measure() -> list[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        (plugin := Path(folder, "plugin.py")).write_text(PLUGIN)
        (peer := Path(folder, "peer.py")).write_text(PEER)
        commands = [sys.executable, "-m", "deftool", "serve", str(plugin)], [sys.executable, str(peer)]
        for era in (HANDSHAKE, MODERN):
            figures = [("start to first list", "ms"), ("stdio call", "µs")]
            for (what, unit), ours, theirs in zip(figures, *medians(over_stdio, commands, era), strict=True):
                rows.append(Row(what=f"{what}, {era}", unit=unit, ours=ours, peer="FastMCP", theirs=theirs))
        with on_port(commands[0]) as our_port, on_port(commands[1]) as their_port:
            for port in (our_port, their_port):
                asyncio.run(calls_a_second(port, MODERN, 0.3))
            for era in (HANDSHAKE, MODERN):
                ports = our_port, their_port
                [ours], [theirs] = medians(lambda port, era: [asyncio.run(calls_a_second(port, era, 1))], ports, era)
                what = f"HTTP, {CLIENTS} clients, {era}"
                rows.append(
                    Row(what=what, unit="calls/s", ours=ours, peer="FastMCP", theirs=theirs, more_is_better=True)
                )
    return rows


if __name__ == "__main__":
    show(measure())
