"""Scores from a small sentence embedding model. Needs the search extra."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Tokenizer

from deftool import hub
from deftool.search.text import ToolText

REPO = "Xenova/all-MiniLM-L6-v2"
WEIGHTS, VOCABULARY = "onnx/model_quantized.onnx", "tokenizer.json"
MAX_TOKENS = 128  # The length that the model was trained on.
REMEMBERED_TOOLS = 30_000

Vector = NDArray[np.float32]


class Embedder:
    """The model, and the vectors of the tools that it has seen, so that a reload costs only what changed."""

    def __init__(self) -> None:
        folder = hub.fetch(REPO, [WEIGHTS, VOCABULARY], what="the tool search model")
        self._tokenizer = Tokenizer.from_file(str(folder / VOCABULARY))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The texts are short: threads do more good side by side.
        self._session = onnxruntime.InferenceSession(folder / WEIGHTS, options, providers=["CPUExecutionProvider"])
        self.of_entry = lru_cache(REMEMBERED_TOOLS)(self._of_entry)

    def of_text(self, text: str) -> Vector:
        # One text a run: the model quantises by batch, so a vector would depend on its neighbours.
        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return _unit(self._session.run(None, inputs)[0][0].mean(axis=0))

    def _of_entry(self, entry: ToolText) -> Vector:
        # Parameters hold clues, but a long list of them drowns the purpose, so that is counted twice.
        purpose = f"{entry.name}: {entry.description}"
        return _unit(self.of_text(purpose) + self.of_text(f"{purpose} {entry.parameters}"))


class Meaning:
    def __init__(self, entries: Sequence[ToolText], embedder: Embedder) -> None:
        self._embedder = embedder
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            self._vectors = np.stack(list(pool.map(embedder.of_entry, entries)))

    def scores(self, query: str) -> list[float]:
        """One cosine an entry."""
        # `@` would wake the BLAS threads, which costs more than this small product.
        cosines: list[float] = np.einsum("ij,j->i", self._vectors, self._embedder.of_text(query)).tolist()
        return cosines


def _unit(vector: Vector) -> Vector:
    return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)
