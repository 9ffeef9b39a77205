"""Stored conversations and settings on the page."""

from pathlib import Path

from playwright.sync_api import expect
from support.scripted import HANG, Scripted, call, openai_server
from support.web import control, downloaded, expect_idle, go, press, say

from deftool import Context, File, Toolbox
from deftool.assistant.history import to_record
from deftool.assistant.models.base import Message
from deftool.assistant.settings import Settings, settings_file
from deftool.assistant.stock import memory
from deftool.assistant.store import Store
from deftool.assistant.web import Workspace


def store_turns(id, *requests):
    messages = [Message(role=role, text=text) for text in requests for role in ("user", "assistant")]
    Store().add_messages(id, map(to_record, messages))


def test_a_buried_conversation_is_listed_reopened_and_deleted(serve, visit):
    for number in range(60):
        store_turns(str(number), f"Old talk {number}")
    model = Scripted(["Once upon", HANG], "A cat.")
    page, other = visit(link := serve(model=model, store=Store())), visit(link)
    say(page, "Tell a <b>story</b>")
    expect(page.get_by_role("log")).to_contain_text("Once upon")
    press(page, "New conversation")
    expect(page.get_by_role("log")).to_be_empty()
    go(page, "History")
    rows = page.locator("#conversations li")
    expect(rows).to_have_count(50)
    press(page, "Show older ones")
    expect(rows).to_have_count(61)
    rows.first.get_by_text("Tell a <b>story</b>").click()
    expect(other.get_by_role("log")).to_have_text("You: Tell a <b>story</b>Miles: Once uponStopped.")
    say(page, "Go on")
    expect(page.get_by_role("log")).to_contain_text("A cat.")
    assert len(model.requests[-1].messages) == 3

    expect_idle(page)
    go(page, "History")
    expect(rows.first).to_contain_text("Open now")
    control(page, "Delete “Old talk 59”").dblclick()
    expect(control(page, "Delete “Old talk 59”")).to_be_visible()
    for title in "Old talk 58", "Tell a <b>story</b>":
        control(page, f"Delete “{title}”").click()
        press(page, "Delete")
        expect(page.locator("#history-title")).to_be_focused()
        expect(page.locator("#conversations")).not_to_contain_text(title)
    expect(other.get_by_role("log")).to_be_empty()
    assert len(Store().conversations(100)) == 59 and b"Once upon" not in Store().path.read_bytes()


def test_earlier_messages_come_on_request_and_the_reader_keeps_the_place(serve, visit):
    store_turns("long", *(f"Request {number}." for number in range(250)))
    page = visit(serve(store=Store()))
    go(page, "History")
    page.get_by_text("Request 0.").click()
    expect(page.locator(".user")).to_have_count(100)
    expect(page.locator(".user").last).to_be_in_viewport()
    page.locator("#scroller").press("Home")
    expect(page.get_by_role("button", name="Show earlier messages")).to_be_in_viewport(ratio=1)
    press(page, "Show earlier messages")
    expect(page.locator(".user")).to_have_count(200)
    expect(page.locator(".user").nth(100)).to_be_in_viewport()
    press(page, "Show earlier messages")
    expect(page.locator(".user")).to_have_text([f"You: Request {number}." for number in range(250)])
    expect(page.get_by_role("button", name="Show earlier messages")).to_be_hidden()


def test_a_forgotten_fact_leaves_the_page_and_other_turns_keep_their_files(serve, visit):
    def export():
        """Export."""
        return File(data=b"a,b", name="list.csv")

    code, pin = "My door code is 4821", "My PIN is 7753"
    steps = call("export"), "Here.", [call("remember", fact=code), call("remember", fact="I like tea")], "Noted."
    steps += call("remember", fact=pin), "Noted.", call("forget", fact=code), f"I forgot: {code}"
    page = visit(serve([export, memory], *steps, store=Store()))
    for number, text in enumerate(["Export", f"Note: {code}", f"Note: {pin}"], 1):
        say(page, text)
        expect(page.locator(".reply")).to_have_count(number)
        expect_idle(page)
    say(page, "Forget my door code")
    press(page, "Approve")
    expect(page.get_by_role("log")).to_contain_text("A fact was forgotten")
    expect(page.get_by_role("log")).not_to_contain_text("4821")
    expect(page.get_by_role("log")).to_contain_text("7753")
    assert downloaded(page, "Download list.csv")[1] == b"a,b"

    page.get_by_role("link", name="forget").click()
    control(page, "fact").fill(pin)
    for name in "Run", "Approve":
        press(page, name)
    expect(page.locator("#log")).not_to_contain_text("7753")


def test_settings_change_in_every_tab_and_a_wrong_model_is_mended_without_a_restart(serve, visit):
    settings_file().write_text('model = "llama3"  # Try this.\n')
    with openai_server([404, "No such model"], "OK.", "Hello.") as server:
        page = visit(link := serve(model="llama3", settings_file=settings_file()))
        go(other := visit(link), "Settings")
        say(page, "Hi")
        expect(page.locator(".failure")).to_contain_text("does not say where the model is")
        page.get_by_role("link", name="Choose another model").click()
        for label, text in {"Model": f"{server.url}#typo", "Name": "Ada", "Home town": " Oslo"}.items():
            control(page, label).fill(text)
        control(page, "Units").select_option("Imperial")
        press(page, "Save")
        expect(page.locator("#settings-status")).to_contain_text("No such model")
        assert Settings.load() == Settings(model="llama3")
        control(page, "Model").fill(f"{server.url}#right")
        press(page, "Save")
        expect(page.locator("#settings-status")).to_have_text("Saved.")
        expect(other).to_have_title("Settings · Ada")
        expect(control(other, "Home town")).to_have_value("Oslo")
        go(page, "Chat")
        say(page, "Hi")
        expect(page.locator(".reply")).to_have_text("Ada: Hello.")
    assert Settings.load() == Settings(model=f"{server.url}#right", name="Ada", home_town="Oslo", units="imperial")
    assert "# Try this." in settings_file().read_text() and "Oslo" in server.requests[-1]["messages"][0]["content"]


def test_a_model_that_is_slow_to_answer_can_be_given_up(serve, visit):
    with openai_server(HANG) as server:
        go(page := visit(serve([], "Still me.", settings_file=settings_file())), "Settings")
        control(page, "Model").fill(server.url)
        for name in "Save", "Cancel":
            press(page, name)
        expect(page.locator("#settings-status")).to_have_text("Nothing was changed.")
        go(page, "Chat")
        say(page, "Who?")
        expect(page.get_by_role("log")).to_contain_text("Still me.")
    assert not settings_file().exists()


def test_the_welcome_suggests_requests_and_says_where_files_go(serve, visit):
    def roll():
        """Roll a die. It has six sides."""

    workspace = Workspace(plugins=[Path("plugins"), Path("desk.tools:box")])
    page = visit(serve(Toolbox([roll]), workspace=workspace, settings_file=settings_file()))
    expect(page.locator("#welcome dd")).to_contain_text(["plugins, desk.tools:box", "settings.toml"])
    press(page, "Roll a die")
    expect(page.get_by_label("Message")).to_have_value("Roll a die")
    expect(page.get_by_label("Message")).to_be_focused()


def test_a_forgotten_fact_leaves_the_action_lines_of_a_call(serve, visit):
    code = "My door code is 4821"

    def inspect_lock(ctx: Context):
        """Inspect the lock."""
        for attempt in range(6):
            ctx.action(f"Attempt {attempt}: 4821")
        return "It works."

    steps = call("inspect_lock"), "Fine.", "Hello.", call("remember", fact=code), "Noted."
    link = serve([inspect_lock, memory], *steps, store=Store(), before=["Look at the lock", "Hi"])
    page = visit(link)
    say(page, f"Note: {code}")
    expect(page.locator(".reply").last).to_contain_text("Noted.")
    expect_idle(page)
    expect(page.locator(".actions").first).to_contain_text("4821")
    Store().erase_fact(code)
    page.reload()
    page.locator(".call summary").first.click()
    expect(page.locator(".call-body").first).to_contain_text("Attempt 0")
    assert "4821" not in page.get_by_role("log").text_content()
