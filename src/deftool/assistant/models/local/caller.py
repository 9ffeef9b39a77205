"""Deciding which calls a request needs, round by round."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from deftool.assistant.models.base import Message, Request
from deftool.assistant.models.local import wording
from deftool.assistant.models.local.choice import choose
from deftool.assistant.models.local.evidence import TYPICAL_RESEMBLANCE, Evidence, Resemblance
from deftool.assistant.models.local.grammar import arguments_grammar
from deftool.assistant.models.local.grounding import ground
from deftool.assistant.models.local.notation import read_arguments, write_call
from deftool.assistant.models.local.prompts import calling_history, calling_prefix
from deftool.assistant.models.local.server import CALLING_SLOT, ChatMessage, CutOff, Filled, LlamaServer
from deftool.core import Call, Result, Tool

FOUND_TOOLS = 4  # Tools found by search are read anew each turn, at about a second each.
REMEMBERED_TURNS = 4
MOST_CALLS = 8
ARGUMENT_TOKENS = 500
RESEMBLANCE_BONUS = 8

Turns = list[list[Message]]


class Caller:
    def __init__(self, server: LlamaServer) -> None:
        self._server = server
        self._resemblance = Resemblance()

    async def warm(self, tools: Sequence[Tool]) -> None:
        await self._server.prime(
            CALLING_SLOT, await self._server.render([*calling_prefix(tools), ChatMessage("user", "")])
        )

    async def calls(self, request: Request) -> list[Call]:
        """The next round's calls. With none, it is time to answer."""
        tools = list(request.tools[: request.fixed_tools + FOUND_TOOLS])
        if not tools:
            return []
        turns = _recent_turns(request.messages)
        rounds = [message.results for message in turns[-1] if message.role == "tool"]
        if not rounds:
            return await self._propose(tools, turns)
        if all(result.ok for _, result in rounds[-1]):
            return await self._go_on(tools, turns)
        if any(result.error == "invalid_arguments" for results in rounds[:-1] for _, result in results):
            return []
        retried = [await self._retry(tools, turns, call, result) for call, result in rounds[-1]]
        return [call for call in retried if call]

    async def _propose(self, tools: list[Tool], turns: Turns) -> list[Call]:
        """The calls for the request that ends `turns`."""
        asked = turns[-1][0]
        resemblance = self._candidates(tools, turns)
        bonuses = {name: RESEMBLANCE_BONUS * cosine for name, cosine in resemblance.items()}
        shown = calling_history(turns)
        said = " ".join(message.text for turn in turns for message in turn)
        prompt = await self._server.render([*calling_prefix(tools), *shown])
        calls: list[Call] = []
        while bonuses and len(calls) < MOST_CALLS:
            written = await self._server.defuse("".join(f" {write_call(call)};" for call in calls).lstrip())
            space = " " if calls else ""
            if not (choice := await choose(self._server, prompt + written, bonuses, space)):
                break
            near = resemblance[choice.name]
            evidence = Evidence(name=choice.logprob, offered=len(tools), talk=choice.talk, resemblance=near)
            if not replace(evidence, stated=True).convincing:
                break
            tool = next(tool for tool in tools if tool.name == choice.name)
            if asked.time and re.search(r"(\b|_)date", json.dumps(tool.parameters)):
                # Only such tools pay for reading the date.
                dated = ChatMessage("user", f"{shown[-1].text}\n(It is {asked.time})")
                prompt = await self._server.render([*calling_prefix(tools), *shown[:-1], dated])
            try:
                filled = await self._fill(prompt + written + space, tool)
            except CutOff:
                break
            arguments, invented = ground(filled, tool.parameters, asked=asked.text, said=said)
            evidence = replace(evidence, stated=wording.is_stated(arguments, asked.text), invented=invented)
            if not evidence.convincing or (call := Call(name=tool.name, arguments=arguments)) in calls:
                break
            calls.append(call)
            if not filled.text.endswith(";") or wording.must_wait(asked.text):
                break
        return calls

    async def _fill(self, prompt: str, tool: Tool) -> Filled:
        """The tool's arguments, then a semicolon if another call follows. Raises CutOff."""
        grammar = arguments_grammar(tool.parameters, ending='";"?')
        return await self._server.fill(CALLING_SLOT, prompt + tool.name, grammar, limit=ARGUMENT_TOKENS)

    async def _go_on(self, tools: list[Tool], turns: Turns) -> list[Call]:
        """Put each step that no call has served to the model, as a request of its own."""
        asked, made = turns[-1][0], _calls_in(turns[-1:])
        results = " ".join(result.text for _, result in turns[-1][-1].results)
        answered = [*turns[:-1], [*turns[-1], Message(role="assistant", text=results)]]
        steps = wording.steps(wording.wanted_and_forbidden(asked.text)[0])
        if sum(message.role == "tool" for message in turns[-1]) >= len(steps):
            return []
        for step in self._unserved(steps, made, tools):
            # After "and", the model would only repeat its last call.
            calls = await self._propose(tools, [*answered, [replace(asked, text=f"Now {step}")]])
            if new := [call for call in calls if call not in made]:
                return new
        return []

    def _unserved(self, steps: list[str], made: list[Call], tools: list[Tool]) -> list[str]:
        """A call serves the steps that state its arguments, or else the one that most resembles its tool."""
        served: set[str] = set()
        for call in made:
            stating = [step for step in steps if wording.is_stated(call.arguments, step)]
            served.update(stating or [max(steps, key=lambda step: self._resemblance(step, tools).get(call.name, 0))])
        return [step for step in steps if step not in served]

    async def _retry(self, tools: list[Tool], turns: Turns, call: Call, result: Result) -> Call | None:
        tool = next((tool for tool in tools if tool.name == call.name), None)
        if not tool or result.error != "invalid_arguments":
            return None
        refusal = [
            ChatMessage("assistant", write_call(call)),
            ChatMessage("user", f"{result.text}\nCall it again, corrected."),
        ]
        prompt = await self._server.render([*calling_prefix(tools), *calling_history(turns), *refusal])
        try:
            filled = await self._fill(prompt, tool)
        except CutOff:
            return None
        arguments = {key: value for key, value, _ in read_arguments(filled.text, tool.parameters)}
        return None if arguments == call.arguments else Call(name=tool.name, arguments=arguments)

    def _candidates(self, tools: list[Tool], turns: Turns) -> dict[str, float]:
        """Each tool's resemblance to what is wanted first, less the tools that are nearer to what is forbidden."""
        wanted, forbidden = wording.wanted_and_forbidden(turns[-1][0].text)
        if not wanted:
            return {}
        near = self._resemblance(wording.steps(wanted)[0] if wording.must_wait(wanted) else wanted, tools)
        if forbidden:
            against = self._resemblance(forbidden, tools)
            near = {name: cosine for name, cosine in near.items() if cosine > against[name]}
        # "And in Bergen?" resembles nothing, but may well be for the tool just used.
        used = {call.name for call in _calls_in(turns[-2:])}
        return {name: max(cosine, TYPICAL_RESEMBLANCE) if name in used else cosine for name, cosine in near.items()}


def _recent_turns(messages: Sequence[Message]) -> Turns:
    turns: Turns = []
    for message in messages:
        if message.role == "user":
            turns.append([])
        turns[-1].append(message)
    # Moving the start voids the cache, so it moves in strides, and always leaves the turn before this one.
    return turns[max(len(turns) - 2, 0) // REMEMBERED_TURNS * REMEMBERED_TURNS :]


def _calls_in(turns: Turns) -> list[Call]:
    """Without their ids, so that equal calls compare equal."""
    return [Call(name=c.name, arguments=c.arguments) for turn in turns for message in turn for c in message.calls]
