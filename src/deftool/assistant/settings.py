"""The assistant's one TOML file, and the folders that it keeps things in."""

import codecs
import os
import shutil
import tempfile
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args

import platformdirs

from deftool.core import ToolError, plain
from deftool.extras import needs

Units = Literal["metric", "imperial"]
SMALLEST = {"context_tokens": 1024, "max_tools": 1}
# What can be changed without a restart, and how many characters each may then have.
CHANGEABLE = {"model": 2_000, "name": 60, "home_town": 200, "units": 20}


class SettingsError(ToolError):
    """The settings file cannot be used as it is written."""


def settings_file() -> Path:
    folder = os.environ.get("DEFTOOL_HOME") or platformdirs.user_config_dir("deftool", appauthor=False)
    return Path(folder).expanduser() / "settings.toml"


def data_folder() -> Path:
    """Where memory, timers and history live. It may not exist yet."""
    return Path(os.environ.get("DEFTOOL_HOME") or platformdirs.user_data_dir("deftool", appauthor=False)).expanduser()


def store_file() -> Path:
    return data_folder() / "assistant.sqlite"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is a key of the file. An empty `model` or `voice` means the default one."""

    name: str = "Miles"
    personality: str = "Friendly, direct and brief."
    model: str = ""
    units: Units = "metric"
    home_town: str = ""
    home_assistant_url: str = ""
    voice: str = ""
    mcp_servers: Path | None = None
    # These two overrule what the model says of itself.
    context_tokens: int | None = None
    max_tools: int | None = None

    @property
    def home_assistant_token(self) -> str:
        return os.environ.get("HOME_ASSISTANT_TOKEN", "").strip()

    @classmethod
    def load(cls, path: Path | None = None) -> "Settings":
        """Read `path`, or else the user's own file, which need not exist."""
        if path is None:
            return cls.load(settings_file()) if settings_file().exists() else cls()
        values = _read(path)
        if faults := [fault for key, value in values.items() if (fault := _fault(key, value))]:
            raise SettingsError("\n".join(f"{path}: {fault}" for fault in faults))
        if servers := values.pop("mcp_servers", None):
            values["mcp_servers"] = path.parent / Path(servers).expanduser()
        return cls(**values)


def checked_changes(changes: Mapping[str, str]) -> dict[str, Any]:
    """Settings as they were typed, tidied. Raises SettingsError."""
    values = {key: value.strip().lower() if key == "units" else value.strip() for key, value in changes.items()}
    for key, value in values.items():
        if key not in CHANGEABLE:
            raise SettingsError(f"{key!r} cannot be changed here. These can: {', '.join(CHANGEABLE)}.")
        if len(value) > CHANGEABLE[key] or "\n" in value or plain(value) != value:
            raise SettingsError(f"{key} must be one line of at most {CHANGEABLE[key]:,} characters.")
        if fault := _fault(key, value):
            raise SettingsError(fault)
    if (model := values.get("model", "local")) != "local" and os.path.isfile(model):
        values["model"] = os.path.abspath(model)  # A later run may start in another folder.
    return values


def save_changes(path: Path, values: Mapping[str, str]) -> None:
    """Write them into the file, whole or not at all. Its comments, encoding and line ends stay as they are."""
    with needs("chat"):
        import tomlkit

    path, data = path.resolve(), b""  # A link into a folder of dotfiles stays a link.
    if path.exists():
        Settings.load(path)
        if not os.access(path, os.W_OK):
            raise SettingsError(f"{path} is read-only.")
        data = path.read_bytes()
    text = data.decode(_encoding(data))
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    document.update(values)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        with open(descriptor, "w", encoding=_encoding(data), newline="\r\n" if "\r\n" in text else "\n") as file:
            file.write(document.as_string())
            file.flush()
            os.fsync(descriptor)
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _encoding(data: bytes) -> str:
    """Notepad may start a file with a byte order mark, and its "Unicode" is UTF-16."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"


def _read(path: Path) -> dict[str, Any]:
    data = path.read_bytes()
    try:
        return tomllib.loads(data.decode(_encoding(data)))
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: save this file as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        hint = """Write text in quotes, as in name = "Miles", and a Windows path in single quotes."""
        raise SettingsError(f"{path}: {error}. {hint}") from None


def _fault(key: str, value: object) -> str | None:
    keys = [each.name for each in fields(Settings)]
    if key not in keys:
        if key.lower().endswith(("key", "token")):
            return f"{key!r} is not a setting. Keys and tokens come from the environment."
        near = get_close_matches(key.lower(), keys, 1, cutoff=0.7)
        hint = f"Did you mean {near[0]!r}?" if near else f"The settings are {', '.join(keys)}."
        return f"{key!r} is not a setting. {hint}"
    if key in SMALLEST:
        fits = type(value) is int and value >= SMALLEST[key]
        return None if fits else f"{key} must be a whole number, {SMALLEST[key]} or more, with no quotes."
    if not isinstance(value, str):
        return f"{key} must be text in quotes."
    if key == "name" and not value.strip():
        return "name cannot be empty."
    if key == "units" and value not in get_args(Units):
        return 'units must be "metric" or "imperial".'
    if key == "home_assistant_url" and value and not value.lower().startswith(("http://", "https://")):
        return "home_assistant_url must start with http:// or https://."
    return None
