"""Whether a proposed call is what the user asked for. A small model proposes one for almost anything."""

import math
from dataclasses import dataclass

from deftool.core import Tool
from deftool.search import load_embedder, tool_text

TYPICAL_RESEMBLANCE = 0.3


@dataclass(frozen=True, kw_only=True)
class Evidence:
    name: float  # The log probability of the model writing this tool's name, when free to write anything.
    offered: int  # How many tools there were. With few, any name is likely.
    talk: float  # The probability that it would rather make no call.
    resemblance: float  # Of the request to the tool's description, as a cosine.
    stated: bool = False  # Some argument is there in the user's words.
    invented: int = 0  # How many required arguments were guessed.

    @property
    def convincing(self) -> bool:
        # The weights come from the tuning requests of benchmarks/assistant.py.
        likely = self.name + 1.3 * math.log(self.offered) - 6 * self.talk
        return likely + 6 * self.resemblance + self.stated - 1.5 * self.invented > 0.5


class Resemblance:
    """How near a text is to a tool in meaning. Without the embedding model, all are alike."""

    def __init__(self) -> None:
        self._embedder = load_embedder()

    def __call__(self, text: str, tools: list[Tool]) -> dict[str, float]:
        if not self._embedder:
            return {tool.name: TYPICAL_RESEMBLANCE for tool in tools}
        vector = self._embedder.of_text(text)
        return {tool.name: float(vector @ self._embedder.of_entry(tool_text(tool))) for tool in tools}
