"""Putting cases to a model, with the prompt and the choice of tools that `deftool chat` would give it."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing
from pathlib import Path

from pydantic_core import to_jsonable_python

from deftool.assistant.history import History
from deftool.assistant.models.base import Message, Model, ModelError
from deftool.assistant.models.names import open_model
from deftool.assistant.prompt import Prompter, definition_tokens
from deftool.assistant.settings import Settings
from deftool.assistant.turn import MAX_ROUNDS, user_message, with_ids
from deftool.core import Call, Result, mask, new_call_id
from deftool.evaluation.cases import Case, EarlierTurn, read_cases
from deftool.evaluation.report import Attempt, Report
from deftool.evaluation.scoring import score
from deftool.threads import in_thread, wait
from deftool.toolbox import Toolbox

ERRORS_IN_A_ROW = 3  # Then the fault is the model's, such as a bad key, and not that of one case.


def evaluate(
    tools: Toolbox,
    cases: str | Path | Sequence[Case],
    model: Model | str = "local",
    *,
    repeat: int = 1,
    progress: Callable[[Attempt], object] | None = None,
) -> Report:
    """Put each case to `model`, `repeat` times. Raises CasesError before any model loads, and ModelError.

    A model given by name is closed at the end. `progress` hears of each attempt.
    """
    return wait(aevaluate(tools, cases, model, repeat=repeat, progress=progress))


async def aevaluate(
    tools: Toolbox,
    cases: str | Path | Sequence[Case],
    model: Model | str = "local",
    *,
    repeat: int = 1,
    progress: Callable[[Attempt], object] | None = None,
) -> Report:
    """As `evaluate`."""
    read = await in_thread(read_cases, cases, tools) if isinstance(cases, str | Path) else cases
    if not read or repeat < 1:
        raise ValueError("There must be at least one case, and repeat must be 1 or more.")
    opened = await in_thread(open_model, model) if isinstance(model, str) else model
    attempts: list[Attempt] = []
    try:
        prompter = Prompter(opened, Settings(), tools, favourites=())
        await prompter.warm()
        for case in (case for case in read for _ in range(repeat)):
            attempts.append(attempt := await _attempt(case, opened, prompter, tools))
            if progress:
                progress(attempt)
            if sum(bool(each.error) for each in attempts[-ERRORS_IN_A_ROW:]) == ERRORS_IN_A_ROW:
                raise ModelError(attempt.error)
    finally:
        if opened is not model:
            await asyncio.shield(opened.close())
    tokens = {tool.name: definition_tokens([tool]) for tool in tools}
    return Report(model=mask(opened.name), attempts=tuple(attempts), tokens=tokens)


async def _attempt(case: Case, model: Model, prompter: Prompter, tools: Toolbox) -> Attempt:
    """While all of its calls are right and some are still to come, the model is given results and goes on."""
    history = History(message for turn in case.before for message in _messages(turn))
    turn = [user_message(case.say)]
    calls: list[Call] = []
    message, error = Message(role="assistant"), None
    scored = score([], case.calls, tools)
    start = time.perf_counter()
    try:
        opening = await prompter.opening(case.say, history)
        for _ in range(MAX_ROUNDS):
            async with aclosing(model.reply(prompter.request(opening, history, turn))) as pieces:
                message = with_ids([piece async for piece in pieces if isinstance(piece, Message)][-1])
            calls += message.calls
            scored = await in_thread(score, calls, case.calls, tools)
            if scored.wrong or not (scored.missing and message.calls):
                break
            texts = {call.id: expected.result for call, expected in scored.matched}
            turn += [message, _results(message.calls, [texts[call.id] for call in message.calls])]
    except ModelError as refusal:
        error = mask(str(refusal))
    seconds = time.perf_counter() - start
    return Attempt(case=case, calls=tuple(calls), reply=message.text, score=scored, seconds=seconds, error=error)


def _messages(turn: EarlierTurn) -> Iterator[Message]:
    yield user_message(turn.say)
    results = [call.result for call in turn.calls]
    if turn.calls:
        calls = [
            Call(name=c.name, arguments=to_jsonable_python(c.arguments or {}), id=new_call_id()) for c in turn.calls
        ]
        yield Message(role="assistant", calls=tuple(calls))
        yield _results(calls, results)
    yield Message(role="assistant", text=turn.reply or " ".join(results) or "All right.")


def _results(calls: Sequence[Call], texts: Sequence[str]) -> Message:
    results = [Result(text=text, actions=[]) for text in texts]
    return Message(role="tool", results=tuple(zip(calls, results, strict=True)))
