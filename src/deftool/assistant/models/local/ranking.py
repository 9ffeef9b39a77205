"""How likely the model is to write each of some names next."""

from collections import defaultdict
from collections.abc import Collection

from deftool.assistant.models.local.server import LlamaServer, Prompt

NEGLIGIBLE = 0.1


async def rank(server: LlamaServer, prompt: Prompt, names: Collection[str]) -> dict[str, float]:
    """The probability of " name(" for each name that has any, best first. What is missing from 1 is for other text.

    A grammar would take the likeliest first token, and so commit to `set_` when four names share its probability.
    """
    found: dict[str, float] = defaultdict(float)
    branches = [(1.0, "", list(dict.fromkeys(names)))]
    while branches:
        probability, written, candidates = max(branches)
        if probability < NEGLIGIBLE * max(found.values(), default=0):
            break
        branches.remove((probability, written, candidates))
        for token, share in (await server.next_tokens(prompt + written)).items():
            text = written + token
            fitting = [name for name in candidates if f" {name}(".startswith(text) or text.startswith(f" {name}(")]
            if len(fitting) == 1 and token.strip():
                found[fitting[0]] += probability * share
            elif fitting and token.strip():
                branches.append((probability * share, text, fitting))
    return dict(sorted(found.items(), key=lambda item: -item[1]))
