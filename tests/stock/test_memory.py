import pytest

from deftool.assistant.store import Store

FACTS = [
    "My locker code is 4821",
    "My wife's birthday is May 3",
    "I parked on level 3",
    "I am allergic to peanuts",
    "My children go to Hill School",
    "My favourite café is Zoë's",
    "The door code is 100%_sure",
    "我的猫叫小白",
]


@pytest.fixture
def facts(say):
    for fact in FACTS:
        assert say("remember", fact=fact) == f"I'll remember that: {fact}."


@pytest.mark.parametrize(
    ("about", "index"),
    [
        ("What is my locker code?", 0),
        ("wife", 1),
        ("parking", 2),
        ("allergies", 3),
        ("peanut", 3),
        ("kids", 4),
        ("favorite cafe", 5),
        ("猫", 7),
    ],
)
def test_recalls_by_related_words(facts, say, about, index):
    assert say("recall", about=about) == f"You told me: {FACTS[index]}."


@pytest.mark.parametrize(
    ("about", "lack"),
    [("garage code", '"garage"'), ("my dad's birthday", '"dad"'), ("doorbell", '"doorbell"'), ("level 4", '"4"')],
)
def test_says_when_a_match_is_only_partial(facts, say, about, lack):
    assert say("recall", about=about).startswith(f"I found only a partial match, with nothing about {lack}. You told")


def test_tells_one_persons_fact_from_anothers(facts, say):
    assert say("recall", about="my birthday").startswith("I found only a partial match, which may be about someone")
    for fact in ("My birthday is June 9", "Mum's birthday is in March", "My dad's birthday is in July"):
        say("remember", fact=fact)
    assert say("recall", about="when is my birthday?") == "You told me: My birthday is June 9."
    assert say("recall", about="my mother's birthday") == "You told me: Mum's birthday is in March."


def test_recalls_nothing_that_it_was_not_told(say):
    assert say("recall") == "You haven't asked me to remember anything yet."
    say("remember", fact="I like carpets")
    assert say("recall", about="my car") == "I don't remember anything about my car."


def test_recalls_the_newest_first_and_each_once(say):
    for number in [*range(12), 3]:
        say("remember", fact=f"Note {number}")
    text = say("recall", about="everything")
    assert text.startswith("You told me, newest first: Note 3. Note 11. Note 10.")
    assert text.endswith("Note 2. I have 2 older notes too.")


def test_forgetting_needs_approval(facts, box):
    assert box.call("forget", {"fact": FACTS[0]}).error == "denied"
    assert FACTS[0] in Store().facts()


@pytest.mark.parametrize(("fact", "index"), [("my locker code", 0), ("where I parked", 2), (FACTS[3].upper(), 3)])
def test_forgets_one_fact_for_good(facts, say, fact, index):
    assert say("forget", fact=fact) == f"I've forgotten that: {FACTS[index]}."
    assert set(FACTS) - set(Store().facts()) == {FACTS[index]}
    assert FACTS[index].encode() not in Store().path.read_bytes()


@pytest.mark.parametrize("fact", ["code", "my birthday", "my locker code is 1111", "", "%", "everything", "my", "pea"])
def test_never_forgets_on_a_guess(facts, refusal, fact):
    assert refusal("forget", fact=fact).startswith("I erase")
    assert Store().facts() == FACTS[::-1]


def test_a_fact_that_is_part_of_another_can_be_forgotten_alone(say, refusal):
    say("remember", fact="I like tea with milk")
    say("remember", fact="I like tea")
    assert refusal("forget", fact="tea") == 'I erased nothing. Do you mean "I like tea" or "I like tea with milk"?'
    say("forget", fact="I like tea.")
    assert Store().facts() == ["I like tea with milk"]


def test_refuses_empty_and_overlong_facts(refusal):
    assert refusal("remember", fact=" ") == "What should I remember?"
    assert "1,000 characters" in refusal("remember", fact="x" * 1001)
