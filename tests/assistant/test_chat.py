"""`deftool chat` as a process, with real plugins and a loopback model."""

import json
import re
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner
from support.scripted import HANG, call, openai_server
from support.terminal import CHAT, on_posix, terminal

from deftool.assistant.settings import settings_file
from deftool.cli.chat import command

PLUGIN = '''
import os, time
from deftool import tool

print("noise at import")

@tool
def weather(city: str) -> str:
    """Find the weather."""
    print(f"[Miles is finding the weather in {city}…]")
    os.write(1, b"noise")
    assert city, "No city"
    return "Rain."

@tool(confirm=True)
def unlock(door: str) -> str:
    """Unlock a door."""
    return "Open."

@tool
def spin() -> None:
    """Never finish."""
    try:
        print("[Miles is spinning…]")
        time.sleep(600)
    finally:
        open("stopped", "w").close()
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text(PLUGIN, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONUTF8", "1")
    return tmp_path


def chat(server, *arguments, input=""):
    line = [*CHAT, "--model", server.url, *arguments]
    return subprocess.run(line, input=input, capture_output=True, encoding="utf-8", timeout=120)


def last_result(body):
    return body["messages"][-1]["content"]


def test_json_prints_one_object_a_turn_and_nothing_else():
    steps = (
        call("weather", city=""),
        call("weather", city="Oslo"),
        "It rains.",
        *[429] * 3,
        call("unlock", door="back"),
        last_result,
    )
    with openai_server(*steps) as server:
        run = chat(server, "--json", "--no-stock", input="\ufeffWeather?\r\n\n/tools\nAgain\n/new\nOpen up")
    turns = [json.loads(line) for line in run.stdout.splitlines()]
    assert all(list(turn) == ["heard", "reply", "calls", "seconds"] and turn["seconds"] > 0 for turn in turns)
    assert [turn["heard"] for turn in turns] == ["Weather?", "Again", "Open up"]
    assert turns[0]["calls"][1:] == [{"name": "weather", "arguments": {"city": "Oslo"}, "ok": True}]
    assert (turns[0]["reply"], turns[1]["reply"], turns[1]["calls"]) == ("It rains.", "", [])
    assert not turns[2]["calls"][0]["ok"] and "--yes" in turns[2]["reply"]
    assert "Miles is finding the weather in Oslo…" in run.stderr and "rate limit" in run.stderr
    assert len(server.requests[6]["messages"]) == 2 and run.returncode == 1
    assert "No city" in run.stderr and "Traceback" not in run.stderr


def test_one_request_with_approval_given_and_then_resumed():
    with openai_server(call("unlock", door="back"), last_result, "The \x1b[2Jback.") as server:
        first = chat(server, "--no-stock", "--yes", "--ask", "Open up")
        second = chat(server, "--no-stock", "--resume", "--ask", "Which?")
    assert (first.stdout, first.returncode) == ("Open.\n", 0)
    assert "back." in second.stdout and "\x1b" not in second.stdout
    assert len(server.requests[-1]["messages"]) == 6


def test_stock_tools_an_mcp_server_and_plugins_are_one_list(folder):
    (folder / "remote.py").write_text("from deftool import tool\n@tool\ndef ping() -> str:\n    return 'pong'\n")
    (folder / "plugin.py").write_text("from deftool import tool\n@tool\ndef recall() -> str:\n    return 'mine'\n")
    servers = {"far": {"command": sys.executable, "args": ["-m", "deftool", "serve", str(folder / "remote.py")]}}
    settings_file().with_name("servers.json").write_text(json.dumps({"mcpServers": servers}))
    settings_file().write_text('name = "Ada"\nmcp_servers = "servers.json"')

    def use_both(body):
        return [call("recall"), *(call(n) for tool in body["tools"] if "ping" in (n := tool["function"]["name"]))]

    with openai_server(use_both, "Done.") as server:
        run = chat(server, "--ask", "Go")
    system, *_, mine, pong = (message["content"] for message in server.requests[1]["messages"])
    assert "Ada" in system and (mine, pong) == ("mine", "pong")
    assert "remember" in json.dumps(server.requests[0]["tools"]) and re.search("recall.*replace", run.stderr)


def test_a_mistyped_setting_is_one_line():
    settings_file().write_text('unit = "metric"')
    with openai_server() as server:
        run = chat(server, "--json")
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1) and "'units'" in run.stderr


@pytest.mark.parametrize("flags", ["--web --json", "--port 0", "--audio-out x.wav", "--voice --ask hi"])
def test_flags_that_make_no_sense_together(flags):
    result = CliRunner().invoke(command, flags.split())
    assert result.exit_code == 2 and flags.split()[0] in result.stderr


@on_posix
def test_ctrl_c_ends_a_script_that_waits_for_input():
    with openai_server("Hi.") as server:
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen([*CHAT, "--model", server.url, "--json", "--no-stock"], text=True, **pipes) as process:
            print("Hello", file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["reply"] == "Hi."
            process.send_signal(signal.SIGINT)
            assert process.wait(60) > 0 and "Traceback" not in process.stderr.read()


@on_posix
def test_the_terminal(folder):
    with openai_server() as server, terminal(server, "--no-stock") as screen:
        server.steps += [call("weather", city="Oslo"), "It rains."]
        screen.say("eather?\x01W")  # Ctrl-A goes to the start of the line.
        screen.expect("Miles is finding the weather in Oslo….*Miles: .*It rains.")
        assert server.requests[0]["messages"][-1]["content"].endswith("] Weather?")

        for keys, outcome in [
            ("y\r", "Open."),
            ("\r", "did not approve"),
            ("too late\r", "too late"),
            ("\x03", "Stopped."),
        ]:
            server.steps[:] = [call("unlock", door="back"), last_result]
            screen.say("Open up")
            screen.expect(r"Allow unlock\(door='back'\)")
            screen.type(keys)
            screen.expect(outcome if keys == "\x03" else f"Miles: .*{outcome}")

        def type_ahead(body):
            screen.type("y\r")
            return call("unlock", door="front")

        server.steps[:] = [type_ahead, last_result]
        screen.say("Open up")
        screen.expect(r"Allow unlock\(door='front'\)")
        screen.type("not that one\r")
        screen.expect("Miles: .*not that one")

        server.steps[:] = [["Once upon", HANG], call("spin")]
        screen.say("A story")
        screen.expect("upon")
        screen.type("\x03")
        screen.say("Spin")
        screen.expect("spinning…")
        screen.type("\x03")
        screen.expect("Stopped.")

        screen.say("/model nonsense")
        screen.expect("does not say where the model is")
        screen.say(f"/model {server.url}#other")
        screen.say("Still there?")
        screen.expect("The script has ended.")
        assert server.requests[-1]["model"] == "other" and len(server.requests[-1]["messages"]) > 20

        (folder / "plugin.py").write_text(PLUGIN.replace("def spin", "def whirl"), encoding="utf-8")
        for _ in range(300):
            screen.say("/tools")
            if screen.expect(r"(spin|whirl) +Never finish")[1] == b"whirl":
                break
            time.sleep(0.1)
        assert (folder / "stopped").exists()
        screen.say("/new")
        screen.say("Hello")
        screen.expect("The script has ended.")
        assert len(server.requests[-1]["messages"]) == 2 and "whirl" in json.dumps(server.requests[-1]["tools"])


@on_posix
def test_a_timer_rings_at_the_prompt():
    with openai_server(call("set_timer", seconds=1, label="tea"), "Set.") as server, terminal(server) as screen:
        screen.say("A timer")
        screen.expect("tea[^\r\n]*\a")
