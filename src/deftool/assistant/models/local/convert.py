"""The published weights of SmolLM2 and SmolLM3 to a GGUF file, without torch."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm  # type: ignore[import-untyped]

# llama.cpp's names for each architecture's way of splitting text before it is tokenized.
PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}
# The models' own templates without their extras. SmolLM3's holds today's date, which would void the prompt cache daily.
CHATML = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.role == 'assistant' %}THOUGHT{% endif %}{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\nTHOUGHT{% endif %}"
)
NO_THINKING = {"llama": "", "smollm3": "{{ '<think>\\n\\n</think>\\n' }}"}
ROWS_AT_ONCE = 64  # Small pieces stay in the processor's cache.


def convert(source: Path, target: Path, quantization: str) -> None:
    print("Converting the model for this machine, once.", file=sys.stderr)
    config = _read_json(source / "config.json")
    writer = gguf.GGUFWriter(target, config["model_type"])
    _add_shape(writer, config)
    _add_tokenizer(writer, source, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = [tensor for file in sorted(source.glob("*.safetensors")) for tensor in _read_tensors(file)]
    for name, weights in tqdm(tensors, unit="part", disable=None):
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows, where the original pairs each head's two halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["F32" if weights.ndim == 1 else "Q8_0" if "embed" in name else quantization]
        renamed = names.get_name(name, try_suffixes=(".weight",))
        writer.add_tensor(str(renamed), _quantized(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _quantized(bfloat16: NDArray[np.uint16], kind: gguf.GGMLQuantizationType) -> NDArray[Any]:
    pieces = (bfloat16[start : start + ROWS_AT_ONCE] for start in range(0, len(bfloat16), ROWS_AT_ONCE))
    widened = ((piece.astype(np.uint32) << 16).view(np.float32) for piece in pieces)
    return np.concatenate(
        [_q4_k(each) if kind.name == "Q4_K" else gguf.quants.quantize(each, kind) for each in widened]
    )


def _q4_k(rows: NDArray[np.float32]) -> NDArray[np.uint8]:
    """llama.cpp's Q4_K, which the gguf package cannot write. It is as small as Q4_0, and loses a sixth less.

    Each group of 32 weights is `step * level + low`, with levels of four bits. Eight groups make a block.
    """
    groups = rows.reshape(-1, 8, 32)

    def levels(step: Any, low: Any) -> Any:
        return np.clip(np.rint((groups - low[..., None]) / np.maximum(step, 1e-12)[..., None]), 0, 15)

    def in_six_bits(values: Any) -> tuple[Any, Any, Any]:
        """A block's unit, how many units each value is, and the values as they will be read back."""
        unit = (values.max(1, keepdims=True) / 63).astype(np.float16)
        counts = np.clip(np.rint(values / np.maximum(unit.astype(np.float32), 1e-12)), 0, 63)
        return unit.view(np.uint8), counts.astype(np.uint8), counts * unit

    low = np.minimum(groups.min(2), 0)
    step = (groups.max(2) - low) / 15
    for _ in range(2):  # Fit the line to the levels by least squares, and round again.
        found = levels(step, low)
        centred = found - found.mean(2, keepdims=True)
        step = np.einsum("bgw,bgw->bg", centred, groups) / np.maximum(np.einsum("bgw,bgw->bg", centred, centred), 1e-6)
        low = np.minimum(groups.mean(2) - step * found.mean(2), 0)
    (step_unit, steps, step), (depth_unit, depths, depth) = in_six_bits(step), in_six_bits(-low)
    pairs = levels(step, -depth).astype(np.uint8).reshape(-1, 4, 2, 32)
    block = [
        step_unit,
        depth_unit,
        steps[:, :4] | (steps[:, 4:] >> 4 << 6),
        depths[:, :4] | (depths[:, 4:] >> 4 << 6),
        (steps[:, 4:] & 15) | (depths[:, 4:] << 4),
        (pairs[:, :, 0] | (pairs[:, :, 1] << 4)).reshape(-1, 128),
    ]
    return np.concatenate(block, axis=1).reshape(len(rows), -1)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(source / "tokenizer.json")
    added = tokenizer["added_tokens"]
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = {token["content"]: gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"] for token in added}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(CHATML.replace("THOUGHT", NO_THINKING[config["model_type"]]))


def _read_tensors(path: Path) -> Iterator[tuple[str, NDArray[np.uint16]]]:
    """A safetensors file is the length of a JSON header, the header, and the data. numpy has no bfloat16."""
    file = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(file[:8].tobytes(), "little")
    header = json.loads(file[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        yield name, np.asarray(file[start:][slice(*entry["data_offsets"])]).view(np.uint16).reshape(entry["shape"])


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
