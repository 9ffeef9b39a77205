"""The `${…}` variables of an `mcpServers` file, as VS Code, Cursor and Claude Code fill them in."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_VARIABLE = re.compile(r"\$\{(?:(?P<kind>\w+):(?![-=?+\d])(?P<key>[^}:]*)|(?P<name>\w+|/))(?::-(?P<default>[^}]*))?\}")
_EDITOR_FOLDERS = (".vscode", ".cursor", ".roo", ".gemini", ".zed")


class Variables:
    def __init__(self, file: Path | None, config: Any) -> None:
        folder = file.absolute().parent if file else Path.cwd()
        # An editor's folder in a project belongs to that project. The one in the home folder belongs to none.
        self.workspace, self.working_folder = folder, Path.cwd()
        if folder.name in _EDITOR_FOLDERS:
            self.workspace = self.working_folder = Path.cwd() if folder.parent == Path.home() else folder.parent
        self.secrets: list[str] = []  # the values that have been filled in for inputs
        inputs = config.get("inputs") if isinstance(config, Mapping) else None
        self._inputs = (
            {each.get("id"): each for each in inputs if isinstance(each, Mapping)} if isinstance(inputs, list) else {}
        )
        self._known = {
            "workspaceFolder": str(self.workspace),
            "workspaceRoot": str(self.workspace),
            "workspaceFolderBasename": self.workspace.name,
            "userHome": str(Path.home()),
            "cwd": str(Path.cwd()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def expand(self, text: str) -> str:
        """Raises ValueError for a variable that has no value."""
        return _VARIABLE.sub(self._value, text)

    def read_env_file(self, name: str) -> dict[str, str]:
        if not name:
            return {}
        from dotenv import dotenv_values

        if not (path := self.workspace / os.path.expanduser(name)).is_file():
            raise ValueError(f"there is no envFile at {path}.")
        values = dotenv_values(path, encoding="utf-8-sig")
        return {key: value for key, value in values.items() if value is not None}

    def _value(self, found: re.Match[str]) -> str:
        if found["name"] in self._known:
            return self._known[found["name"]]
        if found["kind"] == "input":
            return self._input(found["key"])
        if found["kind"] not in (None, "env"):
            raise ValueError(f"only its editor can fill in {found[0]}. Write the value, or use ${{env:NAME}}.")
        name = found["name"] or found["key"]
        if (value := os.environ.get(name, found["default"])) is None:
            raise ValueError(f"set the environment variable {name}.")
        return value

    def _input(self, key: str) -> str:
        """An editor would ask its user. Here the answer comes from a variable of that name."""
        name, declared = re.sub(r"\W", "_", key).upper(), self._inputs.get(key, {})
        if (value := os.environ.get(name, declared.get("default"))) is None:
            raise ValueError(f"an editor would ask for ${{input:{key}}}. Set the environment variable {name}.")
        if not declared or declared.get("password"):
            self.secrets.append(str(value))
        return str(value)
