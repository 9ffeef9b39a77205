"""How likely the model is to write each of some names next."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping

from deftool.assistant.models.local.server import Prompt

NEGLIGIBLE = 0.1


async def rank(
    next_tokens: Callable[[Prompt], Awaitable[Mapping[str, float]]],
    prompt: Prompt,
    names: Collection[str],
    wanted: Collection[str] = (),
) -> dict[str, float]:
    """The probability of " name(" for each name that has any, best first. What is missing from 1 is for other text.

    A grammar would take the likeliest first token, and so commit to `set_` when four names share its probability.
    If only some names are `wanted`, the others still keep their share of such a token.
    """
    found: dict[str, float] = defaultdict(float)
    branches = [(1.0, "", list(dict.fromkeys(names)))]
    while branches:
        probability, written, candidates = max(branches)
        if probability < NEGLIGIBLE * max([NEGLIGIBLE / 10, *found.values()]):
            break
        branches.remove((probability, written, candidates))
        for token, share in (await next_tokens(prompt + written)).items():
            text = written + token
            fitting = [name for name in candidates if f" {name}(".startswith(text) or text.startswith(f" {name}(")]
            if not token.strip() or not any(name in (wanted or names) for name in fitting):
                continue
            if len(fitting) == 1:
                found[fitting[0]] += probability * share
            else:
                branches.append((probability * share, text, fitting))
    return dict(sorted(found.items(), key=lambda item: -item[1]))
