import asyncio
import json
import threading
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from playwright.sync_api import expect
from pydantic import Field
from support.web import PHONE, control, go, open_tool, press, run

from deftool import Context, Toolbox, load, tool
from deftool.formats import FORMATS

GREETER = '''from deftool import tool

@tool
def greet(name: str{more}) -> str:
    """Greet someone.

    Args:
        name: Who to greet.
    """
    print("[Miles is waving…]")
    return f"{word}, {{name}}!"
'''


@dataclass
class Address:
    street: str
    floors: list[int]


@dataclass
class Node:
    label: str
    children: list["Node"] = field(default_factory=list)
    next: "Node | None" = None


def test_the_form_spells_each_type_and_leaves_out_what_is_blank(serve, visit):
    def order(
        item: str,
        count: int,
        size: Literal["small", "large"],
        nickname: str | None,
        weight: float = 1.5,
        gift: bool = True,
        note: str = "none",
        address: Address | None = None,
        tags: list[str] | None = None,
        extras: dict[str, int] | None = None,
        corner: tuple[int, str] | None = None,
        code: int | str | None = 7,
        anything: Any = None,
    ):
        """Order something."""
        return f"{count} {address}"

    page = open_tool(visit, serve([order], model="openai:never-opened"), "order")
    assert "count" in run(page, "Invalid arguments")[1]
    control(page, "item").fill("5")
    control(page, "count").fill(str(2**60 + 1))
    control(page, "size").select_option("large")
    least = {"item": "5", "count": 2**60 + 1, "size": "large", "nickname": None}
    assert json.loads(run(page)[0]) == least

    control(page, "weight").fill(".25")
    control(page, "gift").select_option("false")
    control(page, "address.street").fill('The "High" Street')
    for path in "tags", "tags", "tags", "extras", "address.floors":
        control(page, f"Add to {path}").click()
    typed = {"tags.0": "a", "tags.1": "b", "tags.2": "c", "extras.0.key": "k", "extras.0.value": "2"}
    typed |= {"address.floors.0": "3", "corner.0": "1", "corner.1": "x", "anything": '{"a": [1]}'}
    for path, text in typed.items():
        control(page, path).fill(text)
    control(page, "Remove tags.1").click()
    control(page, "Type of code").select_option("null")
    page.reload()
    sent, result = run(page)
    assert json.loads(sent) == least | {
        "weight": 0.25,
        "gift": False,
        "address": {"street": 'The "High" Street', "floors": [3]},
        "tags": ["a", "c"],
        "extras": {"k": 2},
        "corner": [1, "x"],
        "code": None,
        "anything": {"a": [1]},
    }
    assert result == f"""{2**60 + 1} Address(street='The "High" Street', floors=[3])"""


def test_a_recursive_type_unfolds_on_request_and_json_can_be_typed(serve, visit):
    def walk(tree: Node):
        """Walk a tree."""
        return [tree.label, tree.next and tree.next.label, *(child.label for child in tree.children)]

    page = open_tool(visit, serve([walk]), "walk")
    control(page, "tree.label").fill("root")
    control(page, "Add to tree.next").click()
    page.keyboard.type("after")
    control(page, "Add to tree.children").click()
    page.keyboard.type("leaf")
    assert json.loads(run(page)[1]) == ["root", "after", "leaf"]
    page.get_by_role("button", name="Edit as JSON").click()
    control(page, "Arguments as JSON").fill('{"tree": {"label": ""}}')
    assert json.loads(run(page)[1]) == ["", None]


def test_each_format_is_shown_or_the_reason_why_it_cannot_be(serve, visit):
    def walk(tree: Node):
        """Walk a tree."""

    box = Toolbox([walk])
    page = open_tool(visit, serve(box), "walk")
    for format in FORMATS:
        page.get_by_role("combobox", name="Format").select_option(format)
        expect(page.locator("#definition pre")).to_have_text(json.dumps(box.definitions(format)[0], indent=2))
    page.get_by_role("combobox", name="Format").select_option("anthropic")
    page.get_by_role("checkbox", name="Strict").check()
    expect(page.locator("#definition .refusal")).to_contain_text("recursive")


def test_a_confirm_tool_asks_and_a_run_can_be_stopped(serve, visit):
    started, cancelled = [], threading.Event()

    @tool(confirm=True)
    async def wipe(ctx: Context):
        """Wipe it all."""
        started.append(True)
        ctx.action("Wiping…")
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    page = open_tool(visit, serve([wipe]), "wipe")
    for name in "Run", "Deny":
        page.get_by_role("button", name=name).click()
    expect(page.locator("#trial .state")).to_have_text("Denied")
    assert not started
    for name in "Run", "Approve":
        page.get_by_role("button", name=name).click()
    expect(page.locator("#trial")).to_contain_text("Wiping…")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#trial .state")).to_have_text("Stopped")
    assert cancelled.wait(60)


def test_saving_a_file_updates_the_page_and_keeps_what_was_typed(serve, visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plugin = tmp_path / "plugin.py"
    plugin.write_text(GREETER.format(more="", word="Hello"), encoding="utf-8")
    with load(plugin, watch=True) as plugins:
        page = open_tool(visit, serve([plugins]), "greet")
        expect(page.locator("#tool-place")).to_contain_text("plugin.py:")
        expect(page.locator("#source")).to_contain_text("def greet(name: str) -> str:")
        control(page, "name").fill("Ada")
        assert run(page)[1] == "Hello, Ada!"
        expect(page.locator("#trial")).to_contain_text("Miles is waving…")

        control(page, "name").focus()
        plugin.write_text(GREETER.format(more=", times: int = 1", word="Howdy"), encoding="utf-8")
        expect(control(page, "times")).to_be_visible()
        expect(control(page, "name")).to_be_focused()
        expect(page.locator("#tool-problems")).to_contain_text("times")
        assert run(page)[1] == "Howdy, Ada!"

        plugin.write_text(GREETER.format(more=", (", word="Broken"), encoding="utf-8")
        expect(page.locator("#tool-problems .error")).to_be_visible()
        assert run(page)[1] == "Howdy, Ada!"
        page.get_by_role("link", name="Workbench").click()
        expect(page.locator("#problems")).to_contain_text("plugin.py:4")

        plugin.unlink()
        expect(page.get_by_text("No tools yet.")).to_be_visible()


def test_one_of_a_thousand_tools_is_found_and_run_by_keyboard(serve, visit):
    def make(number):
        @tool(name=f"tool_{number}", description=f"Add {number}.")
        def add(value: int):
            return value + number

        return add

    page = visit(serve([make(number) for number in range(1000)]))
    links = page.locator("#tools a")
    expect(links).to_have_count(1000)
    expect(page.locator("#tools a[tabindex='0']")).to_have_count(1)
    control(page, "Find a tool").fill("TOOL_98")
    expect(links).to_have_count(11)
    for key in "ArrowDown", "End", "ArrowUp", "Enter":
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="tool_988")).to_be_focused()
    control(page, "value").fill("12")
    page.keyboard.press("Enter")
    expect(page.locator("#trial pre").nth(1)).to_have_text("1000")


def test_blank_rows_are_skipped_a_default_can_be_emptied_and_nothing_is_dropped_in_silence(serve, visit):
    def pack(
        homes: list[Address],
        grid: list[list[int]],
        gaps: list[int | None],
        maps: list[dict[str, int]],
        sizes: dict[str, int],
        tags: list[str] = ["new"],
        note: str = "none",
    ):
        """Pack."""
        return [tags, note]

    page = open_tool(visit, serve([pack]), "pack")
    for path in "homes", "grid", "gaps", "maps", "sizes", "sizes":
        control(page, f"Add to {path}").click()
    blank = {"homes": [], "grid": [], "gaps": [], "maps": [], "sizes": {}}
    assert list(map(json.loads, run(page))) == [blank, [["new"], "none"]]
    for path in "tags", "note":
        control(page, f"Send {path} empty").check()
    assert json.loads(run(page)[1]) == [[], ""]

    control(page, "sizes.0.value").fill("1")
    press(page, "Run")
    expect(page.locator("#trial").get_by_role("alert")).to_have_text("A row of sizes has a value but no key.")
    expect(control(page, "sizes.0.key")).to_be_focused()
    for row in 0, 1:
        control(page, f"sizes.{row}.key").fill("a")
    press(page, "Run")
    expect(page.locator("#trial").get_by_role("alert")).to_have_text('sizes has the key "a" twice.')


def test_edited_json_survives_a_reload(serve, visit):
    def echo(text: str):
        """Echo."""
        return text

    page = open_tool(visit, serve([echo]), "echo")
    press(page, "Edit as JSON")
    control(page, "Arguments as JSON").fill('{"text": "kept"}')
    page.reload()
    assert run(page)[1] == "kept"
    press(page, "Use the form")
    press(page, "Edit as JSON")
    expect(control(page, "Arguments as JSON")).to_have_value('{"text": "kept"}')


def test_an_exact_name_is_found_first_also_on_a_phone_and_each_page_has_its_title(serve, visit):
    names = ["add_note", "readd", "total", "address", "add"]
    page = visit(serve([tool(name=name, description="Can add.")(lambda unexplained: 1) for name in names]))
    page.set_viewport_size(PHONE)
    go(page, "Workbench")
    expect(page.locator("#problems .warning").nth(4)).to_be_attached()
    expect(control(page, "Find a tool")).to_be_in_viewport()
    control(page, "Find a tool").fill("Add")
    expect(page.locator("#tools a")).to_have_text(["add", "add_note", "address", "readd", "total"])
    page.keyboard.press("Enter")
    expect(page).to_have_title("add · Miles")
    for address, title in ("tool/100%", "100% · Miles"), ("history", "History · Miles"), ("tool/", "Miles"):
        page.evaluate("(address) => location.hash = address", address)
        expect(page).to_have_title(title)


def test_a_long_integer_among_the_choices_keeps_its_digits(serve, visit):
    def post(channel: Literal[1234567890123456789, 7], after: Annotated[int, Field(le=2**63 - 1)] = 2**53 + 1):
        """Post to a channel."""
        return channel

    page = open_tool(visit, serve([post]), "post")
    expect(page.locator("#trial")).to_contain_text(f"at most {2**63 - 1}")
    expect(control(page, "after")).to_have_attribute("placeholder", f"Default: {2**53 + 1}")
    control(page, "channel").select_option(index=1)
    assert run(page)[1] == "1234567890123456789"
