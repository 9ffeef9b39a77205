"""Each framework's file, unchanged, in a worker."""

import asyncio
import shutil
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from support.plugins import deftool, write

from deftool import Progress, load

SAMPLES = Path(__file__).with_name("samples")
NAMES = {
    "langchain": ["issue_refund", "whoami", "injected", "fail", "double", "Shout_Back"],
    "agents": ["issue_refund", "whoami", "fail"],
    "pydantic_ai": ["issue_refund", "whoami", "fail"],
    "smolagents": ["issue_refund", "fail"],
    "llm": ["issue_refund", "fail", "Counter_add"],
    "fastmcp": ["issue_refund", "context", "fail"],
    "sdk": ["issue_refund", "context", "fail"],
    "open_webui": ["issue_refund", "whoami", "fail"],
}


@pytest.mark.parametrize("framework", NAMES)
def test_names_constraints_approval_and_hidden_parameters_are_kept(framework, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with load(path := SAMPLES / f"{framework}_tools.py") as box:
        assert (sorted(box.names), box.problems) == (sorted(NAMES[framework]), [])
        refund = box["issue_refund"]
        assert (refund.description, refund.path, refund.parameters["required"]) == (
            "Refund an order.",
            str(path),
            ["amount"],
        )
        assert refund.parameters["properties"]["amount"] == {
            "type": "integer",
            "maximum": 100,
            "description": "In euros.",
        }
        assert refund.confirm == (framework in ("agents", "pydantic_ai"))

        def call(name, arguments=None, **options):
            return box.call(name, arguments, approve=lambda _: True, **options)

        assert call("issue_refund", {"amount": "20"}).text == "refunded 20"
        assert [call("issue_refund", {"amount": bad}).error for bad in (5000, True)] == ["invalid_arguments"] * 2
        assert (call("fail").error, call("fail").text.endswith("Out of stock.")) == ("failed", True)
        if "whoami" in box:
            state = {"user": {"name": "first"} if framework == "open_webui" else "first"}
            assert (box["whoami"].parameters["properties"], call("whoami", state=state).text) == ({}, "first")
            for forged in ("config", "context", "__user__"):
                assert call("whoami", {forged: {}}, state=state).error == "invalid_arguments"
        if "context" in box:
            events = []
            result = call("context", listener=events.append)
            assert (box["context"].parameters["properties"], events) == ({}, [Progress(call_id="", done=1, total=2)])
            assert result.value == ({"shop": "corner", "key": "key"} if framework == "fastmcp" else "done")
        if framework == "langchain":
            assert "not 13" in call("issue_refund", {"amount": 13}).text
            assert call("issue_refund", {"amount": 13}).error == "invalid_arguments"
            assert call("injected", state={"user": "first"}, call_id="c1").text == "first c1"
            assert "has to supply 'user'" in call("injected").text
            assert (call("double", {"number": 2}).value, call("Shout_Back", {"tool_input": "a"}).text) == (
                {"twice": 4},
                "A",
            )
        if framework == "agents":
            assert (call("issue_refund", {"amount": 13}).error, call("whoami", state={"user": "nobody"}).error) == (
                "denied",
            ) * 2
        if framework == "llm":
            assert [call("Counter_add").value for _ in range(2)] == [1, 2]
    assert (tmp_path / "closed").exists() == (framework == "fastmcp")


def test_a_folder_gives_other_frameworks_tools_only_when_asked(tmp_path):
    shutil.copy(SAMPLES / "open_webui_tools.py", tmp_path)
    write(tmp_path / "ours.py", "@tool\ndef ours(): ...\nclass Tools:\n  def helper(self): ...")
    with load(tmp_path) as plain, load(tmp_path, all=True, env={"VALVE_CURRENCY": " euros"}) as every:
        assert (plain.names, every.names) == (["ours"], [*NAMES["open_webui"], "ours"])
        result = every.call("issue_refund", {"amount": 1})
        assert (result.text, result.actions) == ("refunded 1 euros", ["Refunding"])


def test_a_tool_that_is_only_imported_is_not_offered(tmp_path):
    (tmp_path / "app.py").write_text(
        "from mcp.server.mcpserver import MCPServer\napp = MCPServer('a')\n@app.tool()\ndef other(): ..."
    )
    (tmp_path / "mine.py").write_text("from app import app\n@app.tool()\ndef mine(): return 'ok'")
    with load(tmp_path / "mine.py") as box, load(f"{tmp_path / 'mine.py'}:app") as whole:
        assert (box.names, box.call("mine").text, whole.names) == (["mine"], "ok", ["other", "mine"])


def test_an_unchanged_file_is_checked_and_served(tmp_path):
    import sys

    path = SAMPLES / "open_webui_tools.py"
    assert deftool("check", path).returncode == 0

    async def main():
        async with Client(
            StdioServerParameters(command=sys.executable, args=["-m", "deftool", "serve", str(path)])
        ) as client:
            return (await client.call_tool("issue_refund", {"amount": 5})).content[0].text

    assert asyncio.run(main()) == "refunded 5"
