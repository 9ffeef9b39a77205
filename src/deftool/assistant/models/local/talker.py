"""The reply. What was done is told from the results alone, and free talk may not claim that anything was."""

import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from typing import Any

from pydantic_core import from_json

from deftool.assistant.language.amounts import amounts, numerals
from deftool.assistant.language.cues import is_plainly_english, is_question, speaks_of_a_deed
from deftool.assistant.language.replies import REPLIES
from deftool.assistant.language.words import sentence
from deftool.assistant.models.base import Request
from deftool.assistant.models.local.checks import CLAIM, LANGUAGE, LIKELY
from deftool.assistant.models.local.notation import one_line, write_call, write_note
from deftool.assistant.models.local.plan import Plan
from deftool.assistant.models.local.prompts import Turn, split_turns
from deftool.assistant.models.local.server import TALKING_SLOT, ChatMessage, CutOff, LlamaServer, Prompt
from deftool.assistant.models.thinking import WithoutThinking
from deftool.core import Call, Result
from deftool.search import tool_text

REPLY_TOKENS = 400
SENTENCE_TOKENS = 120
SENTENCE_CHARACTERS = 700
DATA_CHARACTERS = 1_500
TALKED_TURNS = 2
ENGLISH_ENOUGH = 0.05  # To answer English in another language is the worse mistake.
# Greedy decoding can fall into a loop. This penalises only long repeats.
NO_LOOPS = {"dry_multiplier": 0.8, "dry_allowed_length": 12, "dry_penalty_last_n": 128}
SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])(?<!\b[A-Z]\.)(?=\s)|(?<=\S)(?=\n)")

MANNERS = [
    ("I've had such a long day", "That sounds tiring. I hope you can put your feet up."),
    ("Is my bike locked?", "I don't know, as I can't see your bike."),
    ("Was machen Bienen?", "Bienen machen Honig und Wachs."),
    ("Don't open the window.", "All right."),
]
WORDING = Prompt(
    slot=TALKING_SLOT,
    prefix="""\
Tell the user each result in one short spoken sentence. Add nothing to it.

Call: sauna_state()
Result: {"celsius": 78, "heating": true}
English: The sauna is at 78 degrees Celsius and is heating.

Call: lend_book(title="Emma", member="Sam")
Result: {"status": "ok", "due": "May 3"}
English: I lent Emma to Sam, due on May 3.

Call: add_to_tab(item="towel")
Result: ["soap", "towel"]
English: I added the towel to your tab.

Call: list_loans()
Result: ["Faust", "Emma"]
German: Ausgeliehen sind Faust und Emma.

Call: free_courts(day="Friday")
Result: []
English: There are no free courts on Friday.

""",
)
ASKING = Prompt(
    slot=TALKING_SLOT,
    prefix="""\
Ask the user for the missing values, in one short question.

Call: heat_sauna(degrees=null)
Missing: degrees
English: How hot should the sauna be, in degrees?

Call: lend_book(title="Faust", member=null)
Missing: member (Who borrows it.)
German: An wen soll ich Faust ausleihen?

Call: note_for_me(text="ring Jo", day=null)
Missing: day (The day, in the user's words.)
English: For which day do you want the note?

Call: book_court(sport=null, when=null)
Missing: sport (tennis, squash), when
English: Tennis or squash, and when?

""",
)


class Talker:
    """With `reword`, a tool's own sentence is put into words by the model, as data is."""

    def __init__(self, server: LlamaServer, reword: bool) -> None:
        self._server = server
        self._reword = reword

    async def reply(self, request: Request, plan: Plan) -> AsyncGenerator[str, None]:
        """Sentence by sentence. Raises CutOff."""
        turn = split_turns(request.messages)[-1]
        results = _to_tell(turn)
        for call, result in results:
            yield await self._tell(call, result, turn) + " "
        if plan.cannot:
            replies = REPLIES[await self._language(turn)]
            yield f"{replies.cannot_rest if results or plan.held else replies.cannot} "
        if plan.held:
            yield await self._ask(plan, request, await self._language(turn))
        elif plan.declined:
            yield REPLIES[await self._language(turn)].left_it
        elif not (results or plan.cannot):
            async with aclosing(self._chat(request, turn, plan)) as sentences:
                async for each in sentences:
                    yield each

    async def chat_prompt(self, request: Request) -> Prompt:
        abilities = ", ".join(tool_text(tool).name for tool in request.tools[: request.fixed_tools])
        rules = "\nYou are only talking now, and can neither do nor see anything. Answer in a sentence or two."
        start = [
            ChatMessage("system", request.system + rules + (f" At other times you can: {abilities}." * bool(abilities)))
        ]
        start += [ChatMessage(*each) for pair in MANNERS for each in zip(("user", "assistant"), pair, strict=True)]
        *earlier, turn = split_turns(request.messages) or [[]]
        said = [ChatMessage(m.role, one_line(m.text, 600)) for t in earlier[-TALKED_TURNS:] for m in (t[0], t[-1])]
        prefix, _ = await self._server.around_request(start)
        whole = await self._server.render([*start, *said, ChatMessage("user", turn[0].text if turn else "")])
        prefix = prefix if whole.startswith(prefix) else ""
        return Prompt(slot=TALKING_SLOT, prefix=prefix, rest=whole.removeprefix(prefix))

    async def _chat(self, request: Request, turn: Turn, plan: Plan) -> AsyncGenerator[str, None]:
        """Talk ends before its first sentence that may be a claim, whether its words say so or the model does."""
        said = False
        async with aclosing(self._sentences(await self.chat_prompt(request))) as sentences:
            async for each in sentences:
                if speaks_of_a_deed(each) or (await CLAIM.ask(self._server, each))["claim"] > LIKELY:
                    break
                said = True
                yield each
            else:
                return
        replies = REPLIES[await self._language(turn)]
        if plan.passed_over or (is_question(turn[0].text) and not said):
            yield " " * said + replies.did_nothing
        elif not said:
            yield replies.listening

    async def _sentences(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        text, spoken = "", WithoutThinking()
        async with aclosing(self._server.generate(prompt, limit=REPLY_TOKENS, **NO_LOOPS)) as pieces:
            async for piece in pieces:
                *whole, text = SENTENCE_END.split(text + spoken.add(piece))
                for each in filter(None, whole):
                    yield each
        if text.strip():
            yield text

    async def _tell(self, call: Call, result: Result, turn: Turn) -> str:
        failure = result.text if not result.ok else _failure_in(result.text)
        stands_alone = not self._reword if result.ok else result.error == "failed" and result.text[-1:] in ".?!"
        if stands_alone and _is_prose(result.text):
            return sentence(result.text.strip())
        if result.ok and not (self._reword or call.arguments) and _is_listing(result.text):
            return sentence(", ".join(from_json(result.text)))
        language = await self._language(turn)
        if result.error == "denied":
            return REPLIES[language].left_it
        if failure is not None:  # Left to word a failure, a small model tends to say that it worked.
            return f"{REPLIES[language].failed} {sentence(one_line(failure, 300)) if failure else ''}".strip()
        if result.text == "null":
            return REPLIES[language].done
        # The model is not shown the request, so it cannot report a part of it that no call did.
        facts = f"Call: {write_call(call)}\nResult: {one_line(result.text, DATA_CHARACTERS)}"
        text = await self._line(WORDING, f"{facts}\n{language}:", 'root ::= [^\\n]+ "\\n\\n"')
        text = SENTENCE_END.split(text)[0]  # What it adds to one sentence is made up.
        counted = {float(len(part)) for part in _lists(result.text)}
        true = {round(n, digits) for n in amounts(facts) | counted for digits in (0, 1, 2, 9)}
        return text if text and numerals(text) <= true else sentence(_bare(one_line(result.text, SENTENCE_CHARACTERS)))

    async def _ask(self, plan: Plan, request: Request, language: str) -> str:
        assert plan.held
        replies = REPLIES[language]
        if not plan.missing:
            details = "".join(f", {key} {_bare(str(value))}" for key, value in plan.held.arguments.items())
            question = replies.confirm.format(f"{plan.held.name}{details}".replace("_", " ").rstrip(".?!"))
            return f"{replies.cannot_include.format(plan.dropped)} {question}" if plan.dropped else question
        schemas = next(tool for tool in request.tools if tool.name == plan.held.name).parameters["properties"]
        notes = {
            key: ", ".join(map(str, schemas[key].get("enum", ())[:6])) or write_note(schemas[key])
            for key in plan.missing
        }
        missing = ", ".join(f"{key} ({note})" if note else key for key, note in notes.items())
        facts = f"Call: {write_call(plan.held)}\nMissing: {missing}\n{language}:"
        return await self._line(ASKING, facts, 'root ::= [^.!?\\n]+ "?\\n\\n"') or sentence(
            f"{missing.replace('_', ' ')}?"
        )

    async def _line(self, prompt: Prompt, facts: str, grammar: str) -> str:
        """`grammar` must end in a blank line, as the examples do: that and the last mark are one token."""
        with suppress(CutOff):
            filled = await self._server.fill(prompt + await self._server.defuse(facts), grammar, limit=SENTENCE_TOKENS)
            return filled.text.strip()
        return ""

    async def _language(self, turn: Turn) -> str:
        if is_plainly_english(turn[0].text):
            return "English"
        odds = await LANGUAGE.ask(self._server, turn[0].text)
        return "English" if odds["English"] > ENGLISH_ENOUGH else max(odds, key=odds.__getitem__)


def _to_tell(turn: Turn) -> Sequence[tuple[Call, Result]]:
    """Every result, but for refused arguments that were then put right."""
    results = [pair for message in turn for pair in message.results]
    return [
        (call, result)
        for index, (call, result) in enumerate(results)
        if result.error != "invalid_arguments" or all(later.name != call.name for later, _ in results[index + 1 :])
    ]


def _is_prose(text: str) -> bool:
    """Whether a tool's text can be the reply as it stands."""
    is_data = re.match(r"[{\[<]|\w+(?:Error|Exception)\b", text) or "\n" in text.strip()
    fewest_words = 1 if text.endswith(".") else 2
    return len(text) <= SENTENCE_CHARACTERS and not is_data and len(re.findall(r"[^\W\d]+", text)) >= fewest_words


def _is_listing(text: str) -> bool:
    """Whether a result is a few pieces of text, which read out well as they are."""
    items = _data(text) if len(text) <= SENTENCE_CHARACTERS else None
    return bool(items) and isinstance(items, list) and all(isinstance(item, str) for item in items)


def _data(text: str) -> Any:
    with suppress(ValueError):
        return from_json(text)
    return None


def _lists(text: str) -> list[list[Any]]:
    data = _data(text)
    return [part for part in (data.values() if isinstance(data, dict) else [data]) if isinstance(part, list)]


def _failure_in(text: str) -> str | None:
    """Many plugins return their failure, as in {"success": false, "error": "…"}. The reason, which may be empty."""
    if not isinstance(data := _data(text), dict):
        return None
    status = str(data.get("status", "")).lower()
    if data.get("error") or data.get("success") is False or data.get("ok") is False or status in ("error", "failed"):
        return next(
            (_bare(str(data[key])) for key in ("error", "message", "reason") if data.get(key, True) is not True), ""
        )
    return None


def _bare(data: str) -> str:
    """Data without its brackets and quotes."""
    spaced = re.sub(r'(?<=")[:,]|,(?=["{\[])', r"\g<0> ", data)
    return " ".join(re.sub(r"[{}\[\]\"]|(?<!\w)'|'(?!\w)", "", spaced).split())
