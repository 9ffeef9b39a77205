"""From what `--model` says to a Model. A hosted one is only ever reached by its vendor's name or a URL."""

import os

from deftool.assistant.models.base import Model, ModelError
from deftool.extras import MissingExtra

VENDORS = ("openai", "anthropic", "gemini")
FORMS = "local, FILE.gguf, OWNER/REPO, ollama:NAME, openai:NAME, anthropic:NAME, gemini:NAME, URL or URL#NAME"


def open_model(name: str) -> Model:
    """Imports the SDK, but touches no network. Raises ModelError."""
    try:
        return _open(name.strip())
    except MissingExtra as error:
        raise ModelError(str(error)) from error


def _open(name: str) -> Model:
    prefix, _, rest = name.partition(":")
    prefix = prefix.lower()
    if prefix in VENDORS and not rest:
        raise ModelError(f"Say which model to use, as in {prefix}:NAME.")
    if prefix == "openai":
        from deftool.assistant.models.openai import OpenAIModel

        return OpenAIModel(rest)
    if prefix == "anthropic":
        from deftool.assistant.models.anthropic import AnthropicModel

        return AnthropicModel(rest)
    if prefix == "gemini":
        from deftool.assistant.models.gemini import GeminiModel

        return GeminiModel(rest)
    if prefix == "ollama":
        from deftool.assistant.models.ollama import OllamaModel

        return OllamaModel(rest)
    if prefix in ("http", "https"):
        from deftool.assistant.models.compatible import CompatibleModel

        url, _, model = name.partition("#")
        return CompatibleModel(url, model)
    if name in ("", "local") or "/" in name or name.lower().endswith(".gguf") or os.path.isfile(name):
        from deftool.assistant.models.local import LocalModel

        return LocalModel(None if name in ("", "local") else name)
    raise ModelError(f"{name!r} does not say where the model is. Write one of: {FORMS}.")
