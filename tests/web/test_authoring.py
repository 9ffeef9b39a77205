"""The workbench as a plugin's author uses it: failures, large results, saving, and cases."""

import io
import json
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas
import PIL.Image
import pytest
from playwright.sync_api import expect
from support.web import Client, control, downloaded, go, open_tool, press, run

from deftool import Call, File, Image, Toolbox, load
from deftool.assistant.web import Workspace
from deftool.evaluation import read_cases, score, write_case
from deftool.mcp import connect

TWO = """from deftool import tool

@tool
def first() -> str:
    "First."
    return "{}"

@tool
def second(value: {} = 1):
    "Second."
"""
SLOW = """import pathlib, time
from deftool import tool

@tool(serial=True)
def {}() -> str:
    "Wait for a file."
    print("[Miles is waiting…]")
    while not pathlib.Path({!r}).exists():
        time.sleep(0.02)
    return "Finished."

@tool(serial=True)
def other(): "Another."
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """plugin(source) saves plugin.py, and gives the toolbox that follows it."""
    monkeypatch.chdir(tmp_path)
    boxes = []
    with ExitStack() as stack:

        def save(source, target="plugin.py"):
            Path("plugin.py").write_text(source, encoding="utf-8")
            boxes[:] = boxes or [stack.enter_context(load(target, watch=True))]
            return boxes[0]

        yield save


def section(page, label):
    return page.locator("#trial .label", has_text=label).locator("+ *")


def test_a_failure_shows_its_traceback_and_what_was_printed_also_after_a_crash(plugin, serve, visit):
    source = (
        "import ctypes\nfrom deftool import tool\n@tool\ndef fail(hard: bool = False):\n    print('so far', hard)\n"
    )
    page = open_tool(visit, serve(plugin(source + "    return ctypes.string_at(0) if hard else {}['x']\n")), "fail")
    press(page, "Run")
    expect(section(page, "Traceback")).to_contain_text('plugin.py", line 6, in fail')
    expect(section(page, "Printed")).to_have_text("so far False")
    if sys.platform != "win32":  # There, ctypes turns the fault into an exception.
        control(page, "hard").select_option("true")
        press(page, "Run")
        expect(page.locator("#trial .state")).to_have_text("Crashed")
        expect(section(page, "Printed")).to_contain_text("so far True")
        expect(page.locator("#trial")).to_contain_text("line 6 in fail")


def test_thousands_of_rows_are_a_table_or_json_whole_on_request_and_a_download(plugin, serve, visit):
    rows = [{"id": 2**60 + n, "name": f"<i>Customer {n}</i>"} for n in range(5000)]
    source = "return [{'id': 2**60 + n, 'name': f'<i>Customer {n}</i>'} for n in range(5000)]"
    page = open_tool(visit, serve(plugin(f"from deftool import tool\n@tool\ndef rows():\n    {source}")), "rows")
    press(page, "Run")
    expect(page.locator("#trial tbody tr")).to_have_count(100)
    expect(page.locator(".extent")).to_contain_text("first 100 of 5,000 rows. A model gets only the first 100,000")
    name, data = downloaded(page, "Download")
    assert (name, json.loads(data)) == ("rows.json", rows)
    press(page, "Show all")
    expect(page.locator("#trial tbody tr")).to_have_count(5000)
    assert page.locator("#trial tr").last.locator("td").all_text_contents() == list(map(str, rows[-1].values()))
    page.locator(".result button").first.click()
    assert page.locator(".result pre").text_content() == json.dumps(rows, indent=2)


@pytest.mark.parametrize(
    ("value", "text", "columns"),
    [
        (pandas.DataFrame({"n": range(30_000)}), None, ["n"]),
        ([{"a": 1}, {"b": None}], None, ["a", "b"]),
        ('{"a":[1]}', '{\n  "a": [\n    1\n  ]\n}', None),
        ('{"a": 0.12345678901234567890123}', '{"a": 0.12345678901234567890123}', None),
        ('{"a": 1, "a": 2}', '{"a": 1, "a": 2}', None),
        ("[" * 5000, "[" * 5000, None),
        ("line\n" * 50_000, "line\n" * 50_000, None),
    ],
    ids=range(7),
)
def test_a_result_is_never_changed_by_being_shown(serve, value, text, columns):
    def give():
        return value

    with Client(serve([give])) as client:
        client.request("run", name="give", arguments="{}")
        id = client.wait_for(lambda message: message["type"] == "run")["entry"]["id"]
        result = client.request("inspect", id=id, more=3)["value"]["result"]
        assert "no such file" in client.request("download", id=id, part="file")["error"]
    assert text in (None, result["text"]) and not result["has_more"]
    assert columns == (result["table"] and result["table"]["columns"])
    assert not columns or len(result["table"]["rows"]) == len(value)


def test_an_image_is_enlarged_and_a_file_is_saved(serve, visit):
    PIL.Image.new("RGB", (3000, 2000)).save(png := io.BytesIO(), "PNG")

    def draw():
        return [Image(data=png.getvalue()), File(data=b"<svg/>", name="plan.svg")]

    page = open_tool(visit, serve([draw]), "draw")
    press(page, "Run")
    assert downloaded(page, "Download plan.svg") == ("plan.svg", b"<svg/>")
    press(page, "Image 1 from draw")
    press(page, "Actual size")
    expect(page.get_by_role("dialog").get_by_role("img")).to_have_css("width", "3000px")
    with page.expect_download() as started:
        page.get_by_role("dialog").get_by_role("button", name="Download").click()
    assert Path(started.value.path()).read_bytes() == png.getvalue()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_the_source_is_what_runs_and_says_when_it_is_not_the_saved_one(plugin, serve, visit):
    page = open_tool(visit, serve(plugin(TWO.format("old", "int"))), "first")
    source = page.locator("#source pre")
    for broken in "Nonsense", "int = (":
        plugin("\n" * 5 + TWO.format("new", broken))
        expect(page.locator("#tool-problems")).to_contain_text("Nonsense" if broken == "Nonsense" else "syntax-error")
        expect(page.locator("#tool-stale")).to_contain_text("still uses the last version that worked")
        expect(source).to_have_text('@tool def first() -> str: "First." return "old"')
        assert run(page)[1] == "old"
    plugin("\n" * 5 + TWO.format("new", "int"))
    expect(source).to_have_text('@tool def first() -> str: "First." return "new"')
    expect(page.locator("#tool-stale")).to_be_empty()
    expect(page.locator("#tool-problems")).to_be_empty()


def test_a_broken_helper_module_is_reported_on_the_tools_page(plugin, serve, visit):
    Path("helper.py").write_text("WORD = 'old'")
    page = open_tool(visit, serve(plugin("import helper\n" + TWO.format("old", "int"))), "first")
    Path("helper.py").write_text("WORD = (")
    expect(page.locator("#tool-stale")).to_contain_text("The saved code has an error")
    expect(page.locator("#tool-problems .error")).to_be_visible()


@pytest.mark.parametrize("ending", ["Stopped", "Done"])
def test_a_save_that_renames_a_running_tool_leaves_its_card_and_the_other_pages(plugin, serve, visit, ending):
    flag = str(Path("finish").absolute())
    page = open_tool(visit, serve(plugin(SLOW.format("slow", flag))), "slow")
    press(page, "Run")
    expect(page.locator("#trial")).to_contain_text("is waiting…")
    plugin(SLOW.format("renamed", flag))
    expect(page.locator("#tool-stale")).to_contain_text("waits for its running calls")
    for name in "other", "slow":
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("#definition")).to_contain_text(f'"name": "{name}"')
        expect(page.locator("#definition")).to_be_visible()
    press(page, "Stop") if ending == "Stopped" else Path(flag).touch()
    expect(page.get_by_role("link", name="renamed")).to_be_visible()
    expect(page.get_by_text("No tool has this name now.")).to_be_visible()
    expect(page.locator("#trial .state")).to_have_text(ending)
    expect(page.locator("#trial .state")).to_be_visible()
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_hidden()


def test_the_members_of_a_union_are_named_and_a_likeness_is_reported(plugin, serve, visit):
    classes = "".join(f"@dataclass\nclass {name}:\n    name: str\n" for name in ("Cat", "Dog"))
    source = (
        f"from dataclasses import dataclass\nfrom deftool import tool\n{classes}@tool\ndef adopt(pet: Cat | Dog): ..."
    )
    page = open_tool(visit, serve(plugin(source)), "adopt")
    expect(control(page, "Type of pet").locator("option")).to_have_text(["Cat", "Dog"])
    expect(page.locator("#tool-problems")).to_contain_text("can fit both Cat and Dog")


def test_a_run_is_saved_as_a_case_that_deftool_test_reads(plugin, serve, visit):
    box = plugin(TWO.format("old", "int"))
    Path("cases.toml").write_bytes(mine := b'# Mine.\r\n[[case]]\r\nsay = "Hello"\r\ncalls = []')
    Path("pyproject.toml").write_text("[project]\n")
    page = open_tool(
        visit, serve(box, workspace=Workspace(plugins=[Path("plugin.py")], write_case=write_case)), "second"
    )
    control(page, "value").fill("many")
    run(page, "Invalid arguments")
    expect(page.get_by_role("button", name="Run")).not_to_have_attribute("aria-disabled", "true")
    expect(page.get_by_role("button", name="Save as a case")).to_be_hidden()
    control(page, "value").fill('"7"')
    press(page, "Run")
    press(page, "Save as a case")
    page.keyboard.type('Do the "second" with 7')
    for file, why in ("pyproject.toml", "other than cases"), ("plugin.py", "a .toml file"), ("../x.toml", "inside it"):
        control(page, "Cases file").fill(file)
        press(page, "Save")
        expect(page.locator(".case")).to_contain_text(why)
    control(page, "Cases file").fill("cases.toml")
    press(page, "Save")
    expect(page.locator(".case pre")).to_have_text("deftool test plugin.py --cases cases.toml")
    _, case = read_cases("cases.toml", box)
    assert case.say == 'Do the "second" with 7' and Path("cases.toml").read_bytes().startswith(mine)
    assert score([Call(name="second", arguments={"value": 7})], case.calls, box).ok
    assert Path("pyproject.toml").read_text() == "[project]\n"


def test_other_frameworks_tools_and_a_servers_can_be_read_and_run(plugin, serve, visit):
    imported = plugin(
        "from langchain_core.tools import tool\n@tool\ndef double(n: int) -> int:\n    'Double.'\n    return 2 * n\n"
        "tools = [double]",
        "plugin:tools",
    )
    Path("far.py").write_text("from deftool import tool\n@tool\ndef keys(bag: dict, anything=None): return [*bag]")
    servers = {"far": {"command": sys.executable, "args": ["-m", "deftool", "serve", str(Path("far.py").absolute())]}}
    Path("servers.json").write_text(json.dumps({"mcpServers": servers}))
    with connect("servers.json") as remote:
        page = open_tool(visit, serve(Toolbox([imported, remote])), "double")
        expect(page.locator("#source pre")).to_contain_text("return 2 * n")
        control(page, "n").fill("21")
        assert run(page)[1] == "42"
        page.locator("#tools a", has_text="keys").click()
        control(page, "Add to bag").click()
        page.keyboard.type("a")
        assert json.loads(run(page)[1]) == ["a"]
        expect(page.locator("#tool-place")).to_contain_text("servers.json")
        expect(page.locator("#source")).to_be_hidden()
        expect(page.locator("#tool-stale")).to_be_empty()
        go(page, "Workbench")
        expect(page.locator("#error-count")).to_have_text("0")
