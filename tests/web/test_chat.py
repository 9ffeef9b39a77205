import asyncio
import io
import queue
import threading

import PIL.Image
from playwright.sync_api import expect
from support.scripted import HANG, call
from support.web import PHONE, door, downloaded, expect_idle, go, press, say

from deftool import Context, File, Image
from deftool.assistant.models.base import ModelError

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><b>bold</b>"


def test_a_call_is_shown_as_it_runs_and_opens_to_its_arguments_result_and_image(serve, visit):
    finish = threading.Event()

    def chart(city: str, days: int, ctx: Context):
        """Draw the weather."""
        ctx.action(f"Miles is drawing {city}…")
        ctx.progress(1, 4, "Monday")
        finish.wait(200)
        PIL.Image.new("RGB", (30, 20)).save(png := io.BytesIO(), "PNG")
        return ["Rain all week", Image(data=png.getvalue())]

    page = visit(serve([chart], call("chart", city="Oslo", days=2**60 + 1), "It will **rain**."))
    say(page, "Weather?")
    log = page.get_by_role("log")
    expect(log).to_contain_text("Miles is drawing Oslo…")
    expect(log.get_by_role("progressbar")).to_have_js_property("value", 0.25)
    expect(log).to_contain_text("Running")
    finish.set()
    expect(log.locator("strong")).to_have_text("rain")
    expect(page.locator("#announcer")).to_contain_text("Miles: It will rain.")
    expect(log).not_to_contain_text("Rain all week")
    log.locator("summary").click()
    expect(log).to_contain_text(f'"days": {2**60 + 1}')
    expect(log).to_contain_text("Rain all week")
    expect(log.get_by_alt_text("Image 1 from chart")).to_have_js_property("naturalWidth", 30)


def test_a_reload_in_the_middle_of_a_reply_keeps_it_and_the_draft_and_stop_ends_it(serve, visit):
    page = visit(serve([], ["Once upon a time", HANG], "Still here."))
    say(page, "A story")
    expect(page.get_by_role("log")).to_contain_text("Once upon a time")
    page.get_by_label("Message").fill("half a thought")
    page.reload()
    expect(page.get_by_role("log")).to_have_text("You: A storyMiles: Once upon a time")
    expect(page.get_by_label("Message")).to_have_value("half a thought")
    page.keyboard.press("Escape")
    expect(page.get_by_role("log")).to_contain_text("Stopped.")
    expect_idle(page)
    say(page, "Hello?")
    expect(page.get_by_role("log")).to_contain_text("Still here.")


def test_an_approval_survives_a_reload_and_two_tabs_agree(serve, visit):
    unlock, opened = door()
    link = serve([unlock], call("unlock", door="back"), "It is open.", call("unlock", door="front"), "Left shut.")
    first = visit(link)
    say(first, "Open the back door")
    expect(first.get_by_role("group", name="Approval for unlock")).to_contain_text('"door": "back"')
    first.reload()
    second = visit(link.partition("#")[0])
    expect(first.get_by_role("button", name="Approve")).to_be_visible()
    assert opened == []
    press(second, "Approve")
    expect(first.get_by_role("log")).to_contain_text("It is open.")

    say(second, "And the front")
    press(first, "Deny")
    for page in first, second:
        expect(page.get_by_role("log")).to_contain_text("Left shut.")
        expect(page.locator(".call .state")).to_have_text(["Done", "Denied"])
    assert first.get_by_role("log").text_content() == second.get_by_role("log").text_content()
    assert opened == ["back"]

    press(first, "New conversation")
    expect(second.get_by_role("log")).to_be_empty()
    expect(second.get_by_text("What can I do for you?")).to_be_visible()


def test_stopping_or_asking_again_withdraws_an_approval(serve, visit):
    unlock, opened = door()
    page = visit(serve([unlock], call("unlock", door="a\u202eb"), call("unlock", door="c"), "Fine."))
    say(page, "One")
    expect(page.get_by_role("group", name="Approval for unlock")).to_contain_text(r"a\u202eb")
    press(page, "Stop")
    expect_idle(page)
    say(page, "Two")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    say(page, "Three")
    expect(page.get_by_role("log")).to_contain_text("Fine.")
    expect(page.locator(".call .state")).to_have_text(["Stopped", "Stopped"])
    assert opened == []


def test_text_from_users_models_and_tools_never_becomes_markup(serve, visit):
    def echo(text: str, ctx: Context):
        ctx.action(text)
        ctx.progress(float("nan"), 1, text)
        return text

    echo.__doc__ = MARKUP
    reply = f"{MARKUP} [go](javascript:alert(3)) ![pixel](https://example.invalid/p.png)\n\n```html\n{MARKUP}\n```"
    page = visit(serve([echo], [call("echo", text=MARKUP), call(MARKUP)], reply, ModelError(MARKUP)))
    say(page, MARKUP)
    expect(page.locator(".reply pre")).to_have_text(MARKUP)
    page.locator(".call summary").first.click()
    expect(page.locator(".call-body pre").nth(1)).to_have_text(MARKUP)
    say(page, "Again")
    expect(page.locator(".failure")).to_have_text(MARKUP)
    expect(page.get_by_role("log").locator("a")).to_have_attribute("href", "https://example.invalid/p.png")
    page.get_by_role("navigation", name="Tools").get_by_role("link").click()
    expect(page.locator("#tool-description")).to_have_text(MARKUP)
    assert page.locator("body").locator("b, script, img:not([src='logo.svg'])").count() == 0


def test_the_newest_line_is_followed_until_the_reader_scrolls_up(serve, visit):
    finish = threading.Event()

    def wait():
        """Wait."""
        finish.wait(200)

    page = visit(serve([wait], ["Line.\n\n" * 60, call("wait")], "Line.\n\n" * 60 + "The end."))
    say(page, "Go on")
    expect(page.locator(".call")).to_be_in_viewport()
    page.locator("#scroller").hover()
    page.mouse.wheel(0, -10_000)
    expect(page.locator(".user")).to_be_in_viewport()
    finish.set()
    expect(page.locator(".reply").last).to_contain_text("The end.")
    expect_idle(page)
    expect(page.locator(".user")).to_be_in_viewport()
    press(page, "New below")
    expect(page.get_by_text("The end.", exact=True)).to_be_in_viewport()
    expect(page.get_by_role("button", name="New below")).to_be_hidden()
    page.locator("#scroller").hover()
    page.mouse.wheel(0, -10_000)
    expect(page.locator(".user")).to_be_in_viewport()
    say(page, "More")
    expect(page.locator(".reply").nth(2)).to_be_in_viewport()


def test_a_ring_shows_in_any_view_and_tab_until_it_is_dismissed_or_answered(serve, visit):
    due = queue.Queue()
    due.put("Reminder: call Ada. It was due at 9 AM.")

    async def timers():
        while True:
            while due.empty():
                await asyncio.sleep(0.02)
            yield due.get()
            due.task_done()

    link = serve(timers=timers())
    due.join()  # It rang before any tab was open.
    page, other = visit(link), visit(link)
    go(page, "Workbench")
    expect(page.locator("#toasts")).to_contain_text("call Ada")
    press(other, "Dismiss")
    expect(page).to_have_title("Workbench · Miles")

    other.set_viewport_size(PHONE)
    due.put("The tea is ready.")
    expect(page).to_have_title("⏰ The tea is ready.")
    expect(other.locator("#log")).to_contain_text("The tea is ready.")
    other.get_by_role("button", name="New conversation").click(trial=True)  # Nothing covers it.
    say(other, "Snooze")
    expect(page.locator("#toasts")).to_be_empty()


def test_earlier_turns_are_shown_and_an_overlong_message_is_given_back(serve, visit):
    unlock, _ = door()
    page = visit(serve([unlock], call("unlock", door="back"), "I may not.", before=["Open it"]))
    expect(page.get_by_role("log")).to_have_text('You: Open itunlockdoor: "back"DeniedMiles: I may not.')
    say(page, long := "word " * 20_001)
    expect(page.locator("#toasts")).to_contain_text("the limit is 100,000 characters")
    expect(page.get_by_label("Message")).to_have_value(long)
    say(page, "Shorter")
    expect(page.locator("#toasts")).to_be_empty()


def test_nothing_overflows_a_phone_and_the_theme_is_kept(serve, visit):
    unlock, _ = door()
    page = visit(serve([unlock], ["x" * 300, call("unlock", door="y" * 300)]))
    page.set_viewport_size(PHONE)
    say(page, "z" * 300)
    expect(page.get_by_role("button", name="Approve")).to_be_in_viewport()
    fits = (
        "[...document.querySelectorAll('html, header, section, #scroller')].every(e => e.scrollWidth <= e.clientWidth)"
    )
    assert page.evaluate(fits)
    for name in "History", "Settings", "Workbench", "unlock":
        page.get_by_role("link", name=name).click()
        expect(page.get_by_role("heading", name=name)).to_be_focused()
        assert page.evaluate(fits)
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_typed_yes_or_no_answers_an_approval_which_the_title_shows(serve, visit):
    unlock, opened = door()
    steps = [step for name in "abcd" for step in (call("unlock", door=name), f"After {name}.")]
    page = visit(serve([unlock], *steps))
    for name, answer in zip("abcd", ["yes", "No.", "Yes please, Miles", "y"], strict=True):
        say(page, "Open")
        expect(page).to_have_title("Approve unlock? · Miles")
        say(page, answer)
        expect(page.get_by_role("log")).to_contain_text(f"After {name}.")
        expect(page).to_have_title("Miles")
    assert opened == ["a", "c", "d"]
    expect(page.locator(".call .state")).to_have_text(["Done", "Denied", "Done", "Done"])


def test_neither_a_double_click_on_send_nor_esc_in_the_search_box_stops_the_turn(serve, visit):
    unlock, opened = door()
    page = visit(serve([unlock], call("unlock", door="back"), "Open."))
    page.get_by_label("Message").fill("Open up")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_label("Find a tool").fill("unl")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Find a tool")).to_have_value("")
    press(page, "Approve")
    expect(page.get_by_role("log")).to_contain_text("Open.")
    assert opened == ["back"]


def test_a_file_is_a_download_and_never_a_page(serve, visit):
    def export():
        """Export."""
        return [File(data=MARKUP, name="report.html"), File(data=bytes(range(256)) * 20, name="../raw.bin")]

    page = visit(serve([export], call("export"), "Here."))
    say(page, "Export")
    expect(page.locator(".files button")).to_contain_text(["text/html", "5.12 kB"])
    page.reload()
    page.evaluate("{ const make = URL.createObjectURL; URL.createObjectURL = (blob) => make((window.blob = blob)); 0 }")
    assert downloaded(page, "Download report.html") == ("report.html", MARKUP.encode())
    assert page.evaluate("blob.type") == "application/octet-stream"
    name, data = downloaded(page, "Download ../raw.bin")
    assert "/" not in name and data == bytes(range(256)) * 20
    assert visit.context.pages == [page] and page.url.endswith("#chat")
