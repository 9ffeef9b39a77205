import asyncio
import json
from contextlib import aclosing
from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scripted import DROP, HANG, Scripted, call

from deftool import Call, Context, Toolbox, tool
from deftool.assistant.conversation import Conversation
from deftool.assistant.events import Approval, Called, Done, Notice, Returned, Ring, Text
from deftool.assistant.history import size
from deftool.assistant.models.base import ContextFull, Message, ModelError
from deftool.assistant.settings import Settings
from deftool.assistant.store import Store


def weather(city: str, ctx: Context) -> str:
    """Find the weather forecast."""
    ctx.action(f"Looking at {city}")
    return f"Rain in {city}."


@tool(confirm=True)
def unlock(door: str) -> str:
    """Unlock a door."""
    return f"The {door} door is open."


async def dump(length: int) -> str:
    """Give a long text."""
    return "é" * length


async def wait() -> None:
    """Never finish."""
    await asyncio.Event().wait()


BOX = Toolbox([weather, unlock, dump, wait])


def events_of(conversation, *texts, on=lambda event: None):
    async def run():
        events = []
        for text in texts:
            async for event in conversation.ask(text):
                events.append(event)
                on(event)
        return events

    return asyncio.run(run())


def kinds(events):
    return [type(event).__name__ for event in events]


def assert_valid(messages):
    roles = "".join("c" if message.calls else message.role[0] for message in messages)
    assert roles.replace("ct", "").replace("ua", "") in ("", "u"), roles
    for message, following in pairwise(messages):
        assert [each for each, _ in following.results] == list(message.calls)
    assert all(message.text or message.calls or message.results for message in messages)


def test_a_turn_with_a_tool_is_told_in_order():
    model = Scripted(["Let me look.", call("weather", city="Oslo")], "It rains.")
    events = events_of(Conversation(BOX, model), "Weather?")
    assert kinds(events) == [*["Text"] * 3, "Called", "Action", "Returned", "Text", "Text", "Done"]
    assert events[-1].reply == "".join(e.text for e in events if isinstance(e, Text)) == "Let me look.\nIt rains."
    assert events[3].call.id == events[4].call_id
    assert model.requests[1].messages[-1].results[0][1].text == "Rain in Oslo."


def test_the_prefix_is_warmed_once_and_the_date_goes_with_each_request():
    model, today = Scripted("One.", "Two."), date.today()
    events_of(Conversation(BOX, model, settings=Settings(name="Ada", home_town="Oslo", units="imperial")), "a", "b")
    [warmed], (first, second) = model.warmed, model.requests
    assert warmed.system == first.system == second.system and warmed.tools == second.tools
    assert all(word in first.system for word in ("Ada", "Oslo", "imperial")) and str(today.year) not in first.system
    assert second.messages[0] == first.messages[0]
    assert str(today) in second.messages[-1].time or str(date.today()) in second.messages[-1].time


def test_calls_of_one_reply_run_side_by_side_and_answer_in_order():
    arrived = asyncio.Event()

    async def first() -> str:
        await arrived.wait()
        return "first"

    async def second() -> str:
        arrived.set()
        return "second"

    model = Scripted([call("first"), call("second")], "Both.")
    done = events_of(Conversation(Toolbox([first, second]), model), "Go")[-1]
    assert [each.result.text for each in done.calls] == ["first", "second"]
    assert_valid(model.requests[-1].messages)


def test_the_model_can_retry_after_a_refused_call():
    broken = Call(name="weather", arguments='{"city": "Os')
    model = Scripted(call("wether"), broken, call("weather", city="Oslo"), "Rain.")
    done = events_of(Conversation(BOX, model), "Weather?")[-1]
    assert [each.result.error for each in done.calls] == ["unknown_tool", "invalid_arguments", None]
    assert done.reply == "Rain."


def test_rounds_are_capped():
    conversation = Conversation(BOX, Scripted(*[call("dump", length=1)] * 50))
    done = events_of(conversation, "Loop")[-1]
    assert len(done.calls) == 10 and "10 rounds" in done.error
    assert_valid(conversation.messages)


def test_calls_of_a_cut_off_reply_are_not_run():
    cut = Message(role="assistant", calls=(call("weather", city="Os"),), cut_off="length")
    events = events_of(Conversation(BOX, Scripted(cut, "Sorry.")), "Weather?")
    assert kinds(events) == ["Notice", "Called", "Returned", "Text", "Done"]
    assert not events[2].result.ok


@pytest.mark.parametrize(("answer", "text"), [(True, "is open"), ("Not at night", "Not at night"), (None, "nobody")])
def test_approval(answer, text):
    def on(event):
        if isinstance(event, Approval) and answer:
            event.answer(answer)

    done = events_of(Conversation(BOX, Scripted(call("unlock", door="back"), "So.")), "Open", on=on)[-1]
    assert done.calls[0].result.ok is (answer is True) and text in done.calls[0].result.text


@pytest.mark.parametrize("stop", [False, True])
def test_waiting_for_an_approval_ends_with_an_answer_or_a_stop(stop):
    async def run():
        conversation = Conversation(BOX, Scripted([call("unlock", door="a"), call("unlock", door="b")], "So."))
        async for event in conversation.ask("Open"):
            if isinstance(event, Approval):
                asyncio.get_running_loop().call_soon(conversation.stop if stop else lambda e=event: e.answer(True))
                await event.answered()
        return event

    done = asyncio.run(run())
    assert done.stopped is stop and [each.result.ok for each in done.calls] == [not stop] * 2


@pytest.mark.parametrize("how", ["stop", "cancel", "ask again", "new", "close"])
def test_ending_a_turn_stops_its_tools_and_keeps_finished_results(how):
    async def run():
        started, ended = asyncio.Event(), asyncio.Event()

        async def slow() -> None:
            try:
                await asyncio.Event().wait()
            finally:
                ended.set()

        async def listen():
            async for event in conversation.ask("Go"):
                if isinstance(event, Returned):
                    started.set()

        conversation = Conversation(Toolbox([slow, dump]), Scripted([call("slow"), call("dump", length=2)], "Next."))
        listener = asyncio.create_task(listen())
        await started.wait()
        assert conversation.busy
        if how in ("stop", "cancel"):
            conversation.stop() if how == "stop" else listener.cancel()
        else:
            await (conversation.answer("More") if how == "ask again" else getattr(conversation, how)())
        await asyncio.wait([listener])
        assert ended.is_set() and not conversation.busy and listener.cancelled() is (how == "cancel")
        return conversation.messages

    messages = asyncio.run(run())
    assert_valid(messages)
    assert messages == [] if how == "new" else [result.ok for _, result in messages[2].results] == [False, True]


def test_a_request_that_came_to_nothing_is_forgotten():
    model = Scripted(ModelError("No\nluck."), RuntimeError("A bug"), "", "Hello.")
    events = events_of(Conversation(BOX, model), "Unlock it", "Again", "Once more", " ", "Hi \udc80")
    errors = [event.error for event in events if isinstance(event, Done)]
    assert errors[0] == "No luck." and "RuntimeError: A bug" in errors[1] and "empty reply" in errors[2]
    assert "request is empty" in errors[3] and errors[4] is None
    assert [message.text for message in model.requests[-1].messages] == ["Hi ?"]


CALLS = call("dump", length=9), call("dump", length=9000), call("wait"), call("nope"), call("unlock", door="back")
PARTS = st.sampled_from(["Some words.", " ", DROP, HANG, ContextFull("Too long."), *CALLS])


@settings(max_examples=150)
@given(st.lists(st.lists(PARTS, max_size=4), max_size=12), st.lists(st.integers(0, 40), min_size=1, max_size=6))
def test_history_stays_valid_and_fits_whenever_a_turn_is_stopped(steps, delays):
    async def stop_after(ticks):
        for _ in range(ticks):
            await asyncio.sleep(0)
        conversation.stop()

    async def run():
        for ticks in delays:
            stopper = asyncio.create_task(stop_after(ticks))
            events = [event async for event in conversation.ask("Go")]
            stopper.cancel()
            assert kinds(events).index("Done") == len(events) - 1
            called = [event.call for event in events if isinstance(event, Called)]
            assert called == [each.call for each in events[-1].calls]
            assert len(called) == kinds(events).count("Returned")

    model = Scripted(*steps, context_tokens=2048)
    conversation = Conversation(BOX, model)
    asyncio.run(run())
    assert_valid(conversation.messages)
    for request in model.requests:
        assert_valid(request.messages)
        assert size(request.messages) < 2048


def test_a_long_conversation_fits_and_seldom_moves_its_start():
    model = Scripted(*["A reply of some length. " * 4] * 200, context_tokens=4096)
    events_of(Conversation(BOX, model), *[f"Request {number}" for number in range(200)])
    assert all(size(request.messages) < 4096 for request in model.requests)
    assert 2 < len({request.messages[0].text for request in model.requests}) < 20
    assert model.requests[-1].messages[-3].text == "Request 198"


def test_a_huge_result_is_cut_for_the_model_only():
    model = Scripted("Hi.", [call("dump", length=90_000), call("weather", city="Oslo")], "Long.", context_tokens=2048)
    done = events_of(Conversation(BOX, model), "Hello", "Dump")[-1]
    messages = model.requests[-1].messages
    huge, small = (result.text for _, result in messages[-1].results)
    assert "did not fit" in huge and small == "Rain in Oslo." and messages[0].text == "Hello"
    assert len(done.calls[0].result.text) == 90_000


def test_a_request_larger_than_the_context_is_refused_and_costs_no_history():
    model = Scripted("Hi.", "Yes.", context_tokens=2048)
    events = events_of(Conversation(BOX, model), "Hello", "x" * 50_000, "Still there?")
    assert "larger context" in events[3].error
    assert [message.text for message in model.requests[-1].messages] == ["Hello", "Hi.", "Still there?"]


def test_a_context_smaller_than_stated_is_learned():
    def reply(request):
        return ContextFull("Too long.") if size(request.messages) > 3000 else "Fine."

    model = Scripted(*[reply] * 40)
    events = events_of(Conversation(BOX, model), *["word " * 300] * 20)
    assert "Failure" not in kinds(events) and len(model.requests) < 24


def test_one_request_that_never_fits_does_not_shrink_the_context():
    def reply(request):
        return ContextFull("Too long.") if "huge" in request.messages[-1].text else "Fine."

    model = Scripted(*[reply] * 40)
    events = events_of(Conversation(BOX, model), "huge " * 1000, "word " * 1000)
    assert kinds(events).count("Failure") == 1


def crowd():
    def make(name):
        return tool(name=f"{name}_report", description=f"Report on the {name}.")(lambda: name)

    return Toolbox([*(make(f"region{number}") for number in range(30)), make("volcano"), make("harbour"), BOX])


@pytest.mark.models
def test_with_too_many_tools_favourites_come_first_and_follow_ups_keep_theirs():
    model = Scripted(call("weather", city="Oslo"), "Rain.", "Sun.", "Which one?", "Calm.", max_tools=6)
    conversation = Conversation(crowd(), model, favourites=["unlock", "gone", "dump"])
    events_of(conversation, "Weather forecast for Oslo?", "And in Bergen?")
    offered = [[each.name for each in request.tools] for request in model.requests]
    assert all(names[:2] == ["unlock", "dump"] and len(names) <= 6 and "weather" in names for names in offered)
    assert model.warmed[0].fixed_tools == model.requests[0].fixed_tools == 2

    asyncio.run(conversation.new())
    events_of(conversation, "How is the volcano?", "Etna")
    assert "volcano_report" in [each.name for each in model.requests[-1].tools]


@pytest.mark.models
def test_tools_that_would_fill_the_context_are_searched_too():
    model = Scripted("Calm.")
    box = Toolbox([tool(name=f"t{n}", description=f"Topic {n}. " * 60)(lambda: 1) for n in range(20)] + [weather])
    events_of(Conversation(box, model, settings=Settings(context_tokens=1024)), "weather forecast")
    assert model.requests[0].tools[0].name == "weather" and len(model.requests[0].tools) < 6


def test_a_change_of_tools_reaches_the_next_turn_and_a_replacement_is_told_once():
    def my_weather() -> str:
        return "Sun."

    async def run():
        plugins = Toolbox()
        async with Conversation(Toolbox([BOX, plugins], replace=True), Scripted(call("weather"), "Sun.")) as talk:
            alerts = talk.alerts()
            for _ in range(2):
                await asyncio.to_thread(plugins.update, [tool(name="weather")(my_weather)])
            assert "weather" in (await anext(alerts)).text
            assert (await talk.answer("Weather?")).calls[0].result.text == "Sun."
            talk.notify("The end.")
            assert await anext(alerts) == Notice(text="The end.")

    asyncio.run(run())


def test_a_timer_rings_for_every_listener():
    async def timers():
        yield "Tea is ready."

    async def run():
        async with Conversation(timers=timers()) as talk, aclosing(talk.alerts()) as a, aclosing(talk.alerts()) as b:
            return await asyncio.gather(anext(a), anext(b))

    assert asyncio.run(run()) == [Ring(text="Tea is ready.")] * 2


def test_timers_that_break_down_say_so():
    async def timers():
        yield "Tea is ready."
        raise OSError("The disk is gone.")

    async def run():
        async with Conversation(timers=timers()) as talk, aclosing(talk.alerts()) as alerts:
            return [await anext(alerts), await anext(alerts)]

    _, notice = asyncio.run(run())
    assert notice.text.startswith("Timers will not ring") and "The disk is gone." in notice.text


def test_a_stored_conversation_is_resumed_and_new_starts_afresh(tmp_path):
    store, later = Store(tmp_path / "store"), Scripted("Oslo.", "No idea.")

    async def run():
        await Conversation(BOX, Scripted(call("weather", city="Oslo"), "Rain."), store=store).answer("Weather?")
        conversation = Conversation(BOX, later, store=store)
        await conversation.resume()
        await conversation.answer("Where?")
        await conversation.new()
        await conversation.answer("Where?")

    asyncio.run(run())
    assert_valid(later.requests[0].messages)
    assert [len(request.messages) for request in later.requests] == [5, 1]
    assert "Rain" not in json.dumps(store.messages(store.last_conversation()))


def test_a_broken_store_costs_only_a_notice(tmp_path):
    (tmp_path / "store").write_text("Not a database, and long enough to be read as one. " * 5)
    events = events_of(Conversation(BOX, Scripted("Hi."), store=Store(tmp_path / "store")), "Hello")
    assert kinds(events) == ["Text", "Notice", "Done"] and "not saved" in events[1].text


def test_changing_the_model_keeps_history_and_a_bad_name_keeps_the_model():
    old, new = Scripted("One."), Scripted("Two.", name="new")

    async def run():
        async with Conversation(BOX, old) as conversation:
            with pytest.raises(ModelError, match="ollama:NAME"):
                await conversation.use("llama3")
            await conversation.answer("First")
            await conversation.use(new)
            assert old.closed and conversation.model_name == "new"
            await conversation.answer("Second")

    asyncio.run(run())
    assert len(new.requests[0].messages) == 3 and new.closed
