"""Which of some names the model would write next."""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from deftool.assistant.models.local.prompts import NO_CALL
from deftool.assistant.models.local.server import CALLING_SLOT, LlamaServer

HOPELESS = math.log(0.001)


class Choice(NamedTuple):
    name: str
    logprob: float
    talk: float  # The probability of NO_CALL.


async def choose(server: LlamaServer, prompt: str, bonuses: Mapping[str, float], space: str = "") -> Choice | None:
    """The name with the best log probability plus bonus, unless all are hopeless. `space` goes before the name.

    A grammar would take the likeliest first token, and so commit to `set_` when four names share its probability.
    This searches best first, which seldom costs more steps.
    """
    first: dict[str, float] = defaultdict(float)
    for token, probability in (await server.next_tokens(CALLING_SLOT, prompt)).items():
        first[token.lstrip()] += probability
    talk = sum(probability for token, probability in first.items() if token and NO_CALL.startswith(token))
    queue = [(0.0, "", 0.0, list(bonuses))]
    while queue:
        _, written, logprob, names = heapq.heappop(queue)
        if len(names) == 1 and written.startswith(names[0]):
            return Choice(names[0], logprob, talk)
        tokens = await server.next_tokens(CALLING_SLOT, prompt + space + written) if written else first
        branches = defaultdict(list)
        for name in names:
            rest = f"{name}(".removeprefix(written)
            if fitting := [token for token in tokens if token and (rest.startswith(token) or token.startswith(rest))]:
                branches[max(fitting, key=tokens.__getitem__)].append(name)
        for token, group in branches.items():
            if tokens[token] and (total := logprob + math.log(tokens[token])) > HOPELESS:
                heapq.heappush(queue, (-total - max(bonuses[name] for name in group), written + token, total, group))
    return None
