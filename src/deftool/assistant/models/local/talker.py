"""The reply. What was done is told from the results alone, and free talk may not claim that anything was."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any

from deftool.assistant.language.cues import is_plainly_english, is_question, speaks_of_a_deed
from deftool.assistant.language.replies import REPLIES
from deftool.assistant.language.words import sentence
from deftool.assistant.models.base import Request
from deftool.assistant.models.local import results
from deftool.assistant.models.local.checks import CLAIM, LANGUAGE, LIKELY
from deftool.assistant.models.local.grounding import leaves
from deftool.assistant.models.local.notation import one_line, write_call, write_note
from deftool.assistant.models.local.plan import Plan, plan_of
from deftool.assistant.models.local.prompts import Turn, split_turns
from deftool.assistant.models.local.server import TALKING_SLOT, ChatMessage, CutOff, LlamaServer, Prompt
from deftool.assistant.models.thinking import WithoutThinking
from deftool.core import Call, Result
from deftool.search import spaced, tool_text

REPLY_TOKENS = 400
SENTENCE_TOKENS = 120
DATA_CHARACTERS = 1_500
TALKED_TURNS = 2
ENGLISH_ENOUGH = 0.05  # To answer English in another language is the worse mistake.
# Greedy decoding can fall into a loop. This penalises only long repeats.
NO_LOOPS = {"dry_multiplier": 0.8, "dry_allowed_length": 12, "dry_penalty_last_n": 128}
SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])(?<!\b[A-Z]\.)(?<!\b[DMS][rst]\.)(?<!\bMrs\.)(?=\s)|(?<=\S)(?=\n)")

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
        told = results.to_tell(turn)
        for call, result in told:
            yield await self._tell(call, result, turn) + " "
        if plan.cannot:
            replies = REPLIES[await self._language(turn)]
            yield f"{replies.cannot_rest if told or plan.held else replies.cannot} "
        if plan.has_more:
            yield f"{REPLIES[await self._language(turn)].rest_undone} "
        if plan.held:
            yield await self._ask(plan, request, await self._language(turn))
        elif plan.declined:
            yield REPLIES[await self._language(turn)].left_it
        elif not (told or plan.cannot):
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
        if (text := text + spoken.finish()).strip():
            yield text

    async def _tell(self, call: Call, result: Result, turn: Turn) -> str:
        acts = any(call.name in (plan_of(message) or Plan()).deeds for message in turn)
        # What a toggle returns is the new state.
        failure = results.failure_in(result.text, acts=acts and "toggle" not in call.name) if result.ok else result.text
        is_risky = acts and results.hints_at_trouble(result.text)
        stands_alone = (
            is_risky or not self._reword if result.ok else result.error == "failed" and result.text[-1:] in ".?!"
        )
        if stands_alone and (text := results.as_prose(result.text)):
            return sentence(text)
        if stands_alone and not acts and not call.arguments and (text := results.as_listing(result.text)):
            return sentence(text)
        language = await self._language(turn)
        if result.error == "denied":
            return REPLIES[language].left_it
        if failure is not None:
            return f"{REPLIES[language].failed} {sentence(one_line(failure, 300)) if failure else ''}".strip()
        if result.text == "null":
            return REPLIES[language].done if acts else REPLIES[language].found_nothing
        # The model is not shown the request, so it cannot report a part of it that no call did.
        facts = f"Call: {write_call(call)}\nResult: {one_line(result.text, DATA_CHARACTERS)}"
        text = "" if is_risky else await self._line(WORDING, f"{facts}\n{language}:", 'root ::= [^\\n]+ "\\n\\n"')
        # What it adds to one sentence is made up, unless there are several things to tell.
        text = text if results.lengths(result.text) - {0, 1} and not acts else SENTENCE_END.split(text)[0]
        is_whole = results.as_prose(text) and not text.endswith(":")
        if is_whole and results.has_only_numbers_of(facts, result.text, text) and (acts or not speaks_of_a_deed(text)):
            return text
        return sentence(results.bare(one_line(result.text, results.SPOKEN_CHARACTERS)))

    async def _ask(self, plan: Plan, request: Request, language: str) -> str:
        assert plan.held
        replies = REPLIES[language]
        if not plan.missing:
            details = "".join(f", {spaced(key)} {_as_said(value)}" for key, value in plan.held.arguments.items())
            question = replies.confirm.format(f"{spaced(plan.held.name)}{details}".rstrip(".?!"))
            return f"{replies.cannot_include.format(plan.dropped)} {question}" if plan.dropped else question
        schemas = next(tool for tool in request.tools if tool.name == plan.held.name).parameters["properties"]
        notes = {
            key: ", ".join(map(str, schemas[key].get("enum", ())[:6])) or write_note(schemas[key])
            for key in plan.missing
        }
        missing = ", ".join(f"{key} ({note})" if note else key for key, note in notes.items())
        facts = f"Call: {write_call(plan.held)}\nMissing: {missing}\n{language}:"
        question = await self._line(ASKING, facts, 'root ::= [^.!?\\n]+ "?\\n\\n"')
        return question if question and not speaks_of_a_deed(question) else sentence(f"{missing.replace('_', ' ')}?")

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


def _as_said(value: Any) -> str:
    """Text stays exactly as it will be used."""
    return ", ".join(map(str, leaves(value)))
