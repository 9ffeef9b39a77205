"""Other people's servers and config files, and both behind one endpoint."""

import asyncio
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters
from support.mcp_servers import FIXTURES, PLUGIN, free_port, listening, running, serve_command, wait_until
from support.plugins import deftool, write
from support.provider_rules import check_tools

from deftool.mcp import connect

RAW = [sys.executable, str(FIXTURES / "raw_server.py")]
TEXT = {"type": "string"}
FACTS = json.dumps([{"name": "facts"}, {"name": "fail", "inputSchema": {"type": "object"}}])


def obj(**properties):
    return {"type": "object", "properties": properties}


# A schema, arguments that it has to pass on unchanged, and arguments that it has to refuse.
ODD = {
    "typeless": ({"properties": {"a": TEXT}}, {"a": "x"}, {"b": 1}),
    "either": (obj(a=TEXT, b=TEXT) | {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"b": "x"}, {"a": []}),
    "one_of": (
        {
            "oneOf": [
                obj(kind={"const": 1}, a=TEXT) | {"required": ["kind"]},
                obj(kind={"const": 2}) | {"required": ["kind"]},
            ]
        },
        {"kind": 2},
        {},
    ),
    "all_of": (
        {"allOf": [{"$ref": "#/definitions/A"}, obj(b=TEXT)], "definitions": {"A": obj(a=TEXT) | {"required": ["a"]}}},
        {"a": "x", "b": "y"},
        {"b": "y"},
    ),
    "undeclared": (
        obj(inner=obj(a=TEXT) | {"required": ["day"]}) | {"required": ["room"]},
        {"room": 1, "inner": {"day": 2}},
        {},
    ),
    "nullable": (
        obj(a=TEXT | {"nullable": True}, b={"enum": ["x"], "nullable": True}),
        {"a": None, "b": None},
        {"b": "y"},
    ),
    "draft_4": (
        obj(a={"type": "number", "minimum": 0, "exclusiveMinimum": True, "maximum": "9", "exclusiveMaximum": False}),
        {"a": 1},
        {"a": "x"},
    ),
    "draft_3": (
        obj(a={"type": "STRING", "required": True, "description": None, "enum": []}, never=False),
        {"a": "x"},
        {},
    ),
    "keywords": (
        obj(properties=TEXT, required={"type": "boolean"}, type=TEXT, id=TEXT, nullable=TEXT),
        {"required": True, "type": "x", "id": "y"},
        {"type": []},
    ),
}
UNUSABLE = {
    "loop": {"$ref": "#/$defs/A", "$defs": {"A": {"$ref": "#/$defs/A"}}},
    "inner_loop": obj(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": {"anyOf": [TEXT, {"$ref": "#/$defs/A"}]}}},
    "dangling": obj(a={"$ref": "#/nowhere"}),
    "not_an_object": TEXT,
    "unknown_type": obj(a={"type": "file"}),
    "no_schema": "text",
}


def test_one_odd_tool_never_costs_the_rest():
    tools = [
        {
            "name": name,
            "inputSchema": schema,
            "outputSchema": {"a": 1},
            "annotations": {"readOnlyHint": "yes"},
            "description": 5,
        }
        for name, (schema, *_) in ODD.items()
    ]
    tools += [{"name": name, "inputSchema": schema} for name, schema in UNUSABLE.items()] + [{"inputSchema": {}}, None]
    with connect([*RAW, json.dumps(tools)]) as box:
        assert (box.names, len(box.problems)) == (list(ODD), len(UNUSABLE) + 1)
        for name, (_, good, bad) in ODD.items():
            assert (json.loads(box.call(name, good).text), box.call(name, bad).error) == (good, "invalid_arguments"), (
                name
            )
            Draft202012Validator.check_schema(box[name].parameters)
        assert box["either"].parameters["description"] == "Give a, or b."
        assert box["draft_4"].parameters["properties"]["a"] == {"type": "number", "exclusiveMinimum": 0, "maximum": 9}
        for format in ("openai", "anthropic", "gemini", "bedrock"):
            check_tools(format, box.definitions(format))


def test_error_texts_and_storms_of_changes_are_bounded():
    with connect([*RAW, FACTS, "storm"]) as box:
        started = time.monotonic()
        assert len(box.call("fail").text) < 5000
        time.sleep(1)
        assert json.loads(box.call("facts").text)["listings"] < 10 + time.monotonic() - started


def test_a_file_as_an_editor_writes_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP", "corner")
    monkeypatch.setenv("API_KEY", "made-up-input")
    (tmp_path / ".vscode").mkdir()
    (tmp_path / ".env").write_text('FROM_FILE="a b" # note\nPORT=1')
    (config := tmp_path / ".vscode" / "MCP.JSON").write_text(
        f"""{{
      // "off": is further down
      "inputs": [{{"id": "api-key", "password": true}}, {{"id": "mode", "default": "quick"}}],
      "servers": {{
        "good": {{
          "type": "stdio", "command": {json.dumps(RAW[0])}, "envFile": "${{workspaceFolder}}/.env",
          "args": [{json.dumps(RAW[1])}, {json.dumps(FACTS)},
            "${{userHome}}", "${{env:SHOP}}", "${{input:mode}}", 8, true,],
          "env": {{"KEY": "${{input:api-key}}", "PORT": 2, "DEBUG": false, "UNSET": null}}, /* "https://x" */
          "disabledTools": ["fail"],
        }},
        "off": {{"command": "absent", "enabled": false}},
        "asks": {{"command": "absent", "env": {{"KEY": "${{input:other}}"}}}},
        "editor": {{"command": "${{command:python.interpreterPath}}"}},
      }},
    }}""",
        encoding="utf-8-sig",
    )
    with connect(str(config)) as box:
        facts = json.loads(box.call("facts").text)
        assert (box.names, facts["cwd"], facts["argv"]) == (
            ["facts"],
            str(tmp_path),
            [str(Path.home()), "corner", "quick", "8", "true"],
        )
        wanted = {"KEY": "made-up-input", "PORT": "2", "DEBUG": "false", "FROM_FILE": "a b", "UNSET": None}
        assert {name: facts["env"].get(name) for name in wanted} == wanted
        asks, editor = box.problems
        assert (asks.line, "${input:other}. Set the environment variable OTHER" in asks.message) == (13, True)
        assert "${command:python.interpreterPath}" in editor.message


def test_an_entry_with_no_type_falls_back_to_sse():
    port = free_port()
    program = f"import fastmcp; s = fastmcp.FastMCP(); s.tool(lambda: 'pong', name='ping'); s.run('sse', port={port})"
    with running([sys.executable, "-c", program], stderr=subprocess.DEVNULL):
        wait_until(lambda: listening(port))
        with connect({"mcpServers": {"old": {"url": f"http://127.0.0.1:{port}/sse"}}}) as box:
            assert (box.problems, box.call("ping").text) == ([], "pong")


def servers_file(folder, *command):
    (path := folder / "servers.json").write_text(
        json.dumps({"mcpServers": {"s": {"command": command[0], "args": command[1:]}}})
    )
    return path


def test_local_and_remote_tools_share_one_endpoint_and_one_approval_policy(tmp_path):
    local, servers = (
        write(tmp_path / "p.py", "@tool\ndef fall(): ...\n@tool\ndef near(): ..."),
        servers_file(tmp_path, *RAW, FACTS),
    )
    command, *arguments = serve_command(local, servers, "--confirm", "fa?l")

    async def main():
        async with Client(StdioServerParameters(command=command, args=arguments)) as client:
            names = [each.name for each in (await client.list_tools()).tools]
            return {name: "approval" in (await client.call_tool(name, {})).content[0].text for name in names}

    assert asyncio.run(main()) == {"fall": True, "near": False, "facts": False, "fail": True}
    assert "facts()" in deftool("list", local, servers).stdout
    assert json.loads(deftool("call", servers, "facts").stdout)["listings"] == 1


def test_a_file_that_serves_itself_does_not_start_for_ever(tmp_path):
    done = deftool("list", servers_file(tmp_path, *serve_command(tmp_path / "servers.json")))
    assert (done.returncode, "again" in done.stderr) == (1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_has_servers_of_its_own():
    program = f"""
import os, sys, deftool.mcp
box = deftool.mcp.connect({[sys.executable, str(FIXTURES / "old_server.py")]!r})
before = box.call("pid").text
if not (child := os.fork()):
    print(box.call("pid").text != before, flush=True)
    sys.exit()
os.waitpid(child, 0)
print(box.call("pid").text == before)
"""
    done = subprocess.run([sys.executable, "-W", "ignore", "-c", program], capture_output=True, text=True, timeout=120)
    assert (done.stdout.split(), done.stderr) == (["True", "True"], "")


def test_the_printed_config_suits_the_client_that_it_names():
    def printed(*options):
        done = deftool(
            "serve",
            PLUGIN.name,
            "--print-config",
            *options,
            cwd=PLUGIN.parent,
            env=os.environ | {"DEFTOOL_MCP_TOKEN": "x" * 20},
        )
        return done.stdout and next(iter(json.loads(done.stdout).values()))["plugin"], done.stderr

    entry, note = printed()
    assert (entry["args"][-2:], "Claude Desktop" in note and "unlock" in note) == (
        ["--directory", str(PLUGIN.parent)],
        True,
    )
    assert printed("--trust-client")[1] == printed("--client", "cursor")[1] == ""
    assert printed("--http")[0]["headers"] == {"Authorization": "Bearer ${env:DEFTOOL_MCP_TOKEN}"}
    assert printed("--http", "--client", "claude-code")[0]["headers"] == {
        "Authorization": "Bearer ${DEFTOOL_MCP_TOKEN}"
    }
    assert "only stdio" in printed("--http", "--client", "claude-desktop")[1]


@pytest.mark.parametrize("era", ["legacy", "auto"])
def test_later_calls_on_stdio_are_answered_and_cancelled_as_the_first_is(tmp_path, era):
    source = """
    stopped = []
    @tool
    def echo(n: int) -> list: return [n, stopped]
    @tool
    def wait():
        try: time.sleep(1000)
        finally: stopped.append(1)
    """
    command, *arguments = serve_command(write(tmp_path / "p.py", source))

    async def main():
        async with Client(StdioServerParameters(command=command, args=arguments), mode=era) as client:
            first, second = [await client.call_tool("echo", {"n": 1}) for _ in range(2)]
            assert first.model_dump(exclude_unset=True) == second.model_dump(exclude_unset=True)
            assert (await client.call_tool("echo", {"n": "x"})).is_error
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(client.call_tool("wait", {}), 0.5)
            while (await client.call_tool("echo", {"n": 1})).structured_content != {"result": [1, [1]]}:
                await asyncio.sleep(0.01)

    asyncio.run(main())


def two_servers(folder, first=None):
    tools = json.dumps([{"name": "delete.file"}, {"name": "read"}])
    entry = {"command": RAW[0], "args": [RAW[1], tools]}
    (path := folder / "servers.json").write_text(
        json.dumps({"mcpServers": {"files": entry | (first or {}), "s": entry}}, indent=1)
    )
    return path


@pytest.mark.parametrize("pattern", ["delete_*", "delete.*", "*_delete_file"])
def test_a_tool_that_is_renamed_for_its_server_keeps_its_approval(tmp_path, pattern):
    with connect(two_servers(tmp_path), confirm=[pattern]) as box:
        assert [tool.name for tool in box if tool.confirm] == ["files_delete_file", "s_delete_file"]


def test_the_command_line_asks_about_a_renamed_tool_and_says_that_claude_desktop_cannot(tmp_path):
    options = two_servers(tmp_path), "--confirm", "delete_*"
    assert "needs approval" in deftool("call", *options, "s_delete_file").stderr
    assert "denied delete_*" in deftool("serve", *options, "--print-config").stderr


def test_an_empty_list_includes_no_tool_and_a_tool_is_placed_at_its_own_entry(tmp_path):
    with connect(path := two_servers(tmp_path, {"includeTools": []})) as box:
        assert box.names == ["delete_file", "read"]
        assert path.read_text().splitlines()[box["read"].line - 1] == '  "s": {'


@pytest.mark.parametrize("verb", ["schema", "lock"])
def test_the_file_of_servers_is_never_overwritten(tmp_path, verb):
    before = (path := two_servers(tmp_path)).read_text()
    assert (deftool(verb, path, "-o", path).returncode, path.read_text()) == (2, before)
