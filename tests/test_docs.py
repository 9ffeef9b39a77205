"""The other pages' examples run beside the tests of their subject, which have the servers that they need."""

import asyncio
import json
import re
import sys
import time

import jwt
import pytest
from support.docs import ROOT, blocks
from support.plugins import deftool

from deftool import Toolbox, tool
from deftool.mcp import connect

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
*FOREIGN, MILES, CONVERTER = blocks("migrating.md")


@pytest.mark.parametrize("code", [*blocks("library.md"), CONVERTER])
def test_library_examples(code, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize("code", [*blocks("plugins.md"), MILES, blocks("../README.md")[0]])
def test_plugin_examples_pass_check(code, tmp_path):
    (tmp_path / "plugin.py").write_text(code, encoding="utf-8")
    checked = deftool("check", cwd=tmp_path)
    assert (checked.returncode, checked.stdout) == (0, "")


@pytest.mark.parametrize(
    "code", FOREIGN, ids=lambda code: re.findall(r"langchain|agents|_ai|fastmcp|llm|Valves", code)[0]
)
def test_other_frameworks_files_are_checked_and_served(code, tmp_path):
    (file := tmp_path / "tools.py").write_text(code, encoding="utf-8")
    assert deftool("check", file).returncode == 0
    with connect([sys.executable, "-m", "deftool", "serve", file]) as served:
        assert list(served["refund"].parameters["properties"]) == ["amount"]
        assert served.call("refund", {"amount": "40"}).text == "Refunded 40."
        refused = served.call("refund", {"amount": 5000})
        assert not refused.ok and "100" in refused.text


@pytest.mark.models
def test_the_plugin_with_a_header(tmp_path, monkeypatch):
    monkeypatch.setenv("DEFTOOL_ENVIRONMENTS", str(tmp_path))
    (file := tmp_path / "numerals.py").write_text(*blocks("projects.md"), encoding="utf-8")
    assert deftool("call", file, "to_roman", "number=14").stdout == "XIV\n"


def test_the_service_examples(monkeypatch, caplog):
    monkeypatch.setenv("JWT_SECRET", secret := "s" * 32)
    exec("\n".join(blocks("services.md")), scope := {"__name__": __name__})
    token = jwt.encode({"sub": "acme", "exp": time.time() + 60}, secret)
    acme, other = scope["identify"]({"authorization": f"Bearer {token}"}), scope["Tenant"]("other")
    with caplog.at_level("INFO", "audit"):
        results = [scope["box"].call("find_order", {"number": 1}, state=acme) for _ in range(101)]
    assert results[0] is results[99] and results[100].text.startswith("Too many calls")
    assert caplog.messages[-2:] == ["'acme' called 'find_order': ok", "'acme' called 'find_order': failed"]
    assert "other" in scope["box"].call("find_order", {"number": 1}, state=other).text

    @tool(timeout=0.5)
    async def slow_once():
        return await asyncio.sleep(waits.pop(0), "done")

    waits = [60, 0]
    assert Toolbox([slow_once], middleware=[scope["retry"]]).call("slow_once").text == "done"


def test_the_contract_page_shows_real_output(tmp_path):
    for code, command in zip(blocks("contracts.md"), ("lock", "diff"), strict=True):
        (tmp_path / "plugin.py").write_text(code, encoding="utf-8")
        ran = deftool(command, cwd=tmp_path)
    assert blocks("contracts.md", "console") == [f"$ deftool diff\n{ran.stdout}{ran.stderr}"]


def test_the_readme_shows_real_output(tmp_path):
    plugin, library = blocks("../README.md")
    (tmp_path / "plugin.py").write_text(plugin, encoding="utf-8")
    schema, call = re.split(r"^\$ .*\n", blocks("../README.md", "console")[0], flags=re.M)[1:]
    assert json.loads(schema) == json.loads(deftool("schema", "plugin.py", cwd=tmp_path).stdout)
    called = deftool("call", "plugin.py", "split_bill", "total=84", "people=3", cwd=tmp_path)
    assert call == called.stderr + called.stdout
    exec(plugin + library, scope := {"__name__": "example", "reply": {"role": "assistant", "content": "Hello."}})
    assert (scope["tools"][0]["strict"], scope["messages"]) == (True, [])


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for block in blocks("../README.md", "sh") for line in block.splitlines() if "pytest" in line]
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`(?!\])", "", page.read_text(encoding="utf-8"), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
