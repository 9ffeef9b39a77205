"""The two prompts: one that has the model choose calls, and one that has it talk."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from deftool.assistant.models.base import Message, Request
from deftool.assistant.models.local.notation import write_call, write_purpose, write_signature
from deftool.assistant.models.local.server import ChatMessage
from deftool.assistant.models.local.wording import refers_back
from deftool.core import Tool

NO_CALL = "just_talk"
NO_TOOL = "unavailable"
QUOTED_CHARACTERS = 400

# A small model hardly reads a list of tools, but it copies earlier turns well. So each tool is a turn: its
# description, answered by its signature. These made-up tools show how a call follows from such a turn.
LESSON = [
    ("Search the library for a book.", "find_book(title: str, author: str = null)"),
    ("Give the cat food.", "feed_cat(grams: int = 50)  # grams: How much."),
    ("Open or close the blinds.", 'move_blinds(room: str, open: bool, speed: "slow"|"fast" = "slow")'),
    ("Heat the sauna for a while.", "heat_sauna(minutes: int)"),
    ("Is Moby Dick in the library?", 'find_book(title="Moby Dick")'),
    ("Hey, how's it going?", f"{NO_CALL}()"),
    ("The cat is hungry", "feed_cat()"),
    ("Sauna on for three hours", "heat_sauna(minutes=180)"),
    ("That book was wonderful", f"{NO_CALL}()"),
    (
        "Shut the attic blinds and give the cat twenty grams",
        'move_blinds(room="attic", open=false); feed_cat(grams=20)',
    ),
    ("Who was Napoleon?", f"{NO_CALL}()"),
    ("Look for Emma and Dracula", 'find_book(title="Emma"); find_book(title="Dracula")'),
]
REMINDER = [("Wash my bike", f"{NO_TOOL}()"), ("Nice one. Why do cats purr?", f"{NO_CALL}()")]

PUT_IN_WORDS = "Tell me the result in a short sentence."
MANNERS = [
    ("Wash my bike.", "Sorry, I can't do that. I have no tool for it."),
    ("Don't open the blinds.", "All right, I won't."),
    (f'Note flour.\n\nadd_note(text="flour") gave: ["jam", "flour"]\n{PUT_IN_WORDS}', "I added flour, next to jam."),
    ("What do bees make?", "Bees make honey and wax."),
    ("Is my bike locked?", "I don't know. I have no tool to check that."),
]


def calling_prefix(tools: Sequence[Tool]) -> list[ChatMessage]:
    introduced = [(write_purpose(t.name, t.description), write_signature(t.name, t.parameters)) for t in tools]
    system = (
        "Answer each message with the function calls that do what the user asks. "
        f"Take the arguments from the user's words. If the user is only talking, answer {NO_CALL}()."
    )
    # Without this list, it makes up names of its own.
    listed = (f"From now on, use only these functions: {', '.join(tool.name for tool in tools)}.", f"{NO_CALL}()")
    return [ChatMessage("system", system), *_exchanges([*LESSON, *introduced, listed, *REMINDER])]


def calling_history(turns: Sequence[Sequence[Message]]) -> list[ChatMessage]:
    """Each request and its calls. The last one is left open."""
    shown, reply = [], ""
    for turn in turns:
        text = turn[0].text
        if reply.endswith("?") or (reply and refers_back(text)):
            text = f'(You said: "{reply[-QUOTED_CHARACTERS:]}")\n{text}'
        calls = [write_call(call) for message in turn for call in message.calls]
        shown += [ChatMessage("user", text), ChatMessage("assistant", "; ".join(calls) or f"{NO_CALL}()")]
        reply = turn[-1].text.strip()
    return shown[:-1]


def talking_turns(request: Request) -> list[ChatMessage]:
    """The conversation in words alone. Results join the request that they answer, as templates want roles in turn."""
    abilities = ", ".join(tool.name.replace("_", " ") for tool in request.tools[: request.fixed_tools])
    turns = [ChatMessage("system", request.system + (f"\nYour tools: {abilities}." if abilities else ""))]
    turns += _exchanges(MANNERS)
    spoken = [turn for message in request.messages for turn in _in_words(message)]
    return turns + [
        ChatMessage(role, "\n\n".join(t.text for t in same)) for role, same in groupby(spoken, lambda t: t.role)
    ]


def _in_words(message: Message) -> Iterator[ChatMessage]:
    if message.role == "tool":
        lines = [f"{write_call(call)} {'gave' if r.ok else 'failed'}: {r.text}" for call, r in message.results]
        yield ChatMessage("user", "\n".join([*lines, PUT_IN_WORDS]))
    elif message.text:
        yield ChatMessage(message.role, message.text)


def _exchanges(pairs: Iterable[tuple[str, str]]) -> list[ChatMessage]:
    return [
        turn for asked, answered in pairs for turn in (ChatMessage("user", asked), ChatMessage("assistant", answered))
    ]
