"""From a model's name to a GGUF file on this machine."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from deftool import hub
from deftool.assistant.models.base import ModelError
from deftool.assistant.models.local.server import check_engine


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a model that is published as safetensors becomes a GGUF file. `files` has each one's SHA-256, if known."""

    revision: str
    quantization: str
    megabytes: int
    files: dict[str, str | None] = field(
        default_factory=lambda: dict.fromkeys(["config.json", "tokenizer.json", "model.safetensors"])
    )


DEFAULT = "HuggingFaceTB/SmolLM3-3B"
RECIPES = {
    DEFAULT: Recipe(
        revision="fcdab600285a1a9288ed2b08a38e2499bb9cca79",
        quantization="Q4_K",
        megabytes=1_900,
        files={
            "config.json": "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1",
            "tokenizer.json": "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005",
            "model-00001-of-00002.safetensors": "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
            "model-00002-of-00002.safetensors": "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
        },
    ),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": Recipe(
        revision="31b70e2e869a7173562077fd711b654946d38674", quantization="Q4_0", megabytes=1_100
    ),
    # The small ones lose too much at four bits.
    "HuggingFaceTB/SmolLM2-360M-Instruct": Recipe(
        revision="a10cc1512eabd3dde888204e902eca88bddb4951", quantization="Q8_0", megabytes=400
    ),
    "HuggingFaceTB/SmolLM2-135M-Instruct": Recipe(
        revision="12fd25f77366fa6b3b4b768ec3050bf629380bac", quantization="Q8_0", megabytes=150
    ),
}
PREFERRED_QUANTIZATIONS = ("q4_k_m", "q4_0", "q8_0")
HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(?:/(?P<file>.+\.gguf))?", re.ASCII)


def gguf_file(name: str) -> Path:
    """`name` is a path, "owner/repo" or "owner/repo/file.gguf". Downloads what is missing."""
    path = Path(name).expanduser()
    if path.is_file():
        return path.absolute()
    if name in RECIPES:
        return hub.prepared(f"{name}-{RECIPES[name].quantization}.v1.gguf", lambda target: _convert(name, target))
    if not (match := HUB_NAME.fullmatch(name)):
        raise ModelError(f"There is no file {name}. Name a GGUF file, or one on the hub as owner/repo[/file.gguf].")
    check_engine()
    repo = match["repo"]
    file = match["file"] or _choose(repo)
    return hub.fetch(repo, _parts(file), what=file) / file


def _convert(repo: str, target: Path) -> None:
    from deftool.assistant.models.local.convert import convert

    check_engine()
    recipe = RECIPES[repo]
    source = hub.fetch(
        repo,
        list(recipe.files),
        what="the language model",
        revision=recipe.revision,
        checksums=recipe.files,
        spare_bytes=recipe.megabytes * 10**6,
    )
    convert(source, target, recipe.quantization)
    shutil.rmtree(source, ignore_errors=True)  # Windows may still hold a file, which must not cost the result.


def _choose(repo: str) -> str:
    """The file fetched before, which needs no network, or else the one with the best quantization for a CPU."""
    folder = hub.models_folder() / repo
    fetched = [
        path.relative_to(folder).as_posix() for path in folder.rglob("*.gguf") if hub.UNCHECKED not in path.parts
    ]
    # An mmproj file is only the image encoder of a vision model.
    files = sorted(file for file in fetched or hub.list_files(repo) if file.endswith(".gguf") and "mmproj" not in file)
    if not files:
        raise ModelError(f"{repo} has no GGUF file. Such copies are often named {repo}-GGUF.")
    return next((file for kind in PREFERRED_QUANTIZATIONS for file in files if kind in file.lower()), files[0])


def _parts(file: str) -> list[str]:
    """A large model is split over numbered files, and is opened by the first."""
    if split := re.fullmatch(r"(.*)-00001-of-(\d{5})\.gguf", file):
        return [f"{split[1]}-{number:05}-of-{split[2]}.gguf" for number in range(1, int(split[2]) + 1)]
    return [file]
