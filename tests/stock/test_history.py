"""Stored conversations: listing, reopening, deleting, and forgetting a fact in them."""

import asyncio
import random
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scripted import Scripted, call

from deftool.assistant.conversation import Conversation
from deftool.assistant.settings import Settings
from deftool.assistant.stock import load_stock
from deftool.assistant.store import Store


def turn(request, *replies):
    return [{"role": "user", "text": request}, *({"role": "assistant", "text": reply} for reply in replies)]


def test_lists_conversations_in_pages_with_the_latest_first():
    store, started = Store(), time.time()
    for number in range(5):
        store.add_messages(str(number), turn(f"tell me about {number}", "No."))
    store.add_messages("1", turn("and more", "No."))
    first = store.conversations(limit=3)
    store.add_messages("new", turn("hi", "Hello."))
    rest = store.conversations(limit=3, before=first[-1].position)
    assert [(each.id, each.size) for each in first + rest] == [("1", 4), ("4", 2), ("3", 2), ("2", 2), ("0", 2)]
    assert first[0].title == "tell me about 1"
    assert started <= first[1].time <= first[0].time <= time.time()


def test_a_title_is_the_first_real_request_on_one_short_line():
    store = Store()
    store.add_messages("a", turn("morning Miles", "Hello.") + turn("what  is\nthe " + "very " * 50, "No."))
    store.add_messages("b", turn("hi", "Hello."))
    store.add_messages("c", turn("x" * 500))
    assert [each.title for each in store.conversations()] == ["x" * 59 + "…", "hi", "what is the" + " very" * 9 + "…"]


@settings(max_examples=25)
@given(sizes=st.lists(st.integers(0, 6), max_size=8), limit=st.integers(1, 10))
def test_excerpts_are_whole_turns_and_add_up_to_the_conversation(sizes, limit):
    store = Store()
    name = str(len(store.conversations(10**6)))
    for number, size in enumerate(sizes):
        store.add_messages(name, turn(str(number), *"x" * size))
        store.add_messages("other", turn("between"))
    excerpts = [store.excerpt(name, limit)]
    while excerpts[0].before:
        excerpts.insert(0, store.excerpt(name, limit, excerpts[0].before))
    assert [message for each in excerpts for message in each.messages] == store.messages(name)
    for roles in ([message["role"] for message in each.messages] for each in excerpts if sizes):
        assert roles[0] == "user"
        assert len(roles) <= limit or roles.count("user") == 1


def test_a_deleted_conversation_leaves_the_file_and_nothing_else_does():
    store, seeded = Store(), random.Random(0)
    store.add_fact("kept")
    for _ in range(150):
        name = seeded.choice("abc")
        store.add_messages(name, turn(f"secret-{name} " * seeded.randrange(1, 80), "Fine."))
    kept = store.messages("c")
    assert [store.delete_conversations("a"), store.delete_conversations("a", "b", "unknown")] == [1, 1]
    assert b"secret-a" not in store.path.read_bytes() and b"secret-b" not in store.path.read_bytes()
    assert [each.id for each in store.conversations()] == [store.last_conversation()] == ["c"]
    assert (store.messages("c"), store.facts()) == (kept, ["kept"])


def test_forgetting_erases_a_fact_from_every_conversation():
    async def talk(tools):
        model = Scripted()
        async with Conversation(tools, model, store=store) as conversation:

            async def say(request, *steps):
                model.steps += steps
                done = await conversation.answer(request, approve=lambda call: True)
                assert all(each.result.ok for each in done.calls)

            await say("What's the time?", call("get_time"), "Late.")
            await say("The bike opens with four eight two one", call("remember", fact=fact), "So, 4-8-2-1.")
            await conversation.new()
            await say("How do I unlock it?", call("recall", about="bike"), "Try 48 21.")
            await say("It's cold. Is it 4821?", "The code for your bike's lock is 4821. Wrap up.")
            assert store.erasures() == 0
            await say(f"Forget that {fact}", call("forget", fact=fact), "I forgot 4821.")
            assert store.erasures() == 1
            await conversation.resume()
            await say("Thanks", "Welcome.")
            return [message.text for message in model.requests[-1].messages]

    store, fact = Store(), "my bike lock code is 4821"
    with load_stock(Settings()) as tools:
        assert asyncio.run(talk(tools)) == ["It's cold. Is it [forgotten]?", "[forgotten] Wrap up.", "Thanks"]
    assert [(each.title, each.size) for each in store.conversations()[1:]] == [("What's the time?", 4)]
    assert [file.name for file in store.path.parent.iterdir()] == [store.path.name]
    for trace in (b"bike", b"four eight", b"4-8-2-1", b"48 21", b"is it 4821"):
        assert trace not in store.path.read_bytes().lower()


@pytest.mark.parametrize(
    ("fact", "before", "after"),
    [
        ("The wifi password is Sun**42**moon", "Type Sun**42**moon there.", "Type [forgotten] there."),
        ("Élodie aime le café", "Oui. élodie aime le CAFÉ! Et toi?", "Oui. [forgotten] Et toi?"),
        ("Zoë likes crème brûlée", "zoe likes creme brulee", "[forgotten]"),
        ("我的猫叫小白", "我的猫叫小白", "[forgotten]"),
        ("我的猫叫小白", "记住我的猫叫小白。", "[forgotten]"),
        ("I am vegan", "As I am vegan, no. Find a vegan recipe.", "[forgotten] Find a vegan recipe."),
        ("We married in 2019 at 10:30", "It is 10:30, in 2019.", "It is 10:30, in 2019."),
        ("My PIN is 4821", "Room 48210 is free.", "Room 48210 is free."),
    ],
)
def test_outside_its_own_turns_only_the_fact_is_blanked(say, fact, before, after):
    store = Store()
    store.add_fact(fact)
    store.add_messages("a", turn(before, "Fine."))
    say("forget", fact=fact)
    assert store.messages("a") == turn(after, "Fine.")


def test_a_later_call_with_the_id_of_one_that_erased_a_fact_is_kept():
    store, turn = Store(), [{"role": "user", "text": "Hello"}, {"role": "assistant", "calls": [{"id": "call_0"}]}]
    store.erase_fact("my code is 4417", "call_0")
    store.add_messages("a", turn)
    store.add_messages("b", turn)
    assert (store.messages("a"), store.messages("b")) == ([], turn)
