"""Events as lines in a terminal: replies on stdout, and all else on stderr."""

import asyncio
import json
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

import click
from pydantic_core import to_jsonable_python

from deftool.assistant.events import Action, Alert, Called, Done, Event, Failure, Notice, Returned, Ring, Text
from deftool.assistant.wrapping import Wrapper
from deftool.core import Call, File, plain

STATUS_CHARACTERS = 160
SLOW_SECONDS = 2


class Display:
    """`label` goes before each reply."""

    def __init__(self, label: str = "") -> None:
        self.label = label
        self._line: Wrapper | None = None  # The reply's, while it is unfinished.
        # A tool's question or excuse may become the reply. Both wait until that is known, so that it is printed once.
        self._failed: list[Returned] = []
        self._held = ""

    def show(self, event: Event | Alert | str) -> None:
        """A string is what the user was heard to say."""
        if not isinstance(event, Text | Returned | Action):
            self._release()
        match event:
            case Text(text=text):
                self._held += text
                self._failed = [each for each in self._failed if each.result.text not in self._held]
                if not any(each.result.text.startswith(self._held.strip()) for each in self._failed):
                    self._release()
            case Called(call=call):
                self.status(f"  {brief(describe(call))}", dim=True)
            case Action(text=text):
                self.status(f"  {text}", fg="cyan")
            case Returned(result=result) if not result.ok:
                self._failed.append(event)
            case Returned(call=call, result=result):
                for file in result.files:
                    self.status(f"  {call.name} gave the file {brief(file.name)} ({about(file)}).", fg="cyan")
            case Notice(text=text):
                self.status(text, fg="yellow")
            case Failure(text=text):
                self.status(text, fg="red")
            case Ring(text=text):
                self.status(text, bell=True, bold=True)
            case Done(stopped=True):
                self.status("Stopped.", dim=True)
            case Done():
                self._end_line()
            case str():
                self.status(f"You: {event}")

    def status(self, text: str, *, bell: bool = False, **style: Any) -> None:
        self._end_line()
        text = plain(text)
        if sys.stderr.isatty():
            words, cue, command = text.partition("Install it: ")  # A command in pieces could not be pasted.
            text = Wrapper(_columns(), indent=2 if text.startswith(" ") else 0).feed(words + cue)
            text += (f"\n{command}" if command else "") + ("\a" if bell else "")
        click.secho(text, file=sys.stderr, **style)

    def table(self, rows: Mapping[str, str]) -> None:
        width = max(map(len, rows))
        for name, text in rows.items():
            self.status(f"  {name:{width}}  {brief(text, max(_columns() - width - 5, 20))}")

    @contextmanager
    def saying_if_slow(self, text: str) -> Iterator[None]:
        later = asyncio.get_running_loop().call_later(SLOW_SECONDS, lambda: self.status(text, dim=True))
        try:
            yield
        finally:
            later.cancel()

    def _release(self) -> None:
        failed, held, self._failed, self._held = self._failed, self._held, [], ""
        for each in failed:
            name, text = each.call.name, each.result.text
            self.status(f"  {brief(text if name in text else f'{name}: {text}')}", fg="yellow")
        if held:
            self._reply(plain(held))

    def _reply(self, text: str) -> None:
        if not self._line:
            self._line = Wrapper(_columns())
            click.secho(self._line.feed(plain(self.label)), file=sys.stdout, nl=False, bold=True)
            text = text.lstrip("\n")
        click.echo(self._line.feed(text) if sys.stdout.isatty() else text, file=sys.stdout, nl=False)

    def _end_line(self) -> None:
        if self._line:
            click.echo(file=sys.stdout)
        self._line = None


class JsonDisplay(Display):
    """One object a turn on `output`, in place of the reply."""

    def __init__(self, output: TextIO) -> None:
        super().__init__()
        self._output = output

    def show(self, event: Event | Alert | str) -> None:
        if isinstance(event, Done):
            calls = [{"name": c.call.name, "arguments": c.call.arguments, "ok": c.result.ok} for c in event.calls]
            turn = {"heard": event.heard, "reply": event.reply, "calls": calls, "seconds": round(event.seconds, 3)}
            print(json.dumps(to_jsonable_python(turn, inf_nan_mode="null")), file=self._output, flush=True)
        if not isinstance(event, Text):
            super().show(event)


def describe(call: Call) -> str:
    if not isinstance(call.arguments, dict):
        return f"{call.name}({call.arguments})"
    return f"{call.name}({', '.join(f'{name}={value!r}' for name, value in call.arguments.items())})"


def about(file: File) -> str:
    size = len(file.data)
    unit, bytes_in_it = ("MB", 10**6) if size >= 999_500 else ("kB", 1000) if size >= 1000 else ("bytes", 1)
    return f"{brief(file.media_type)}, {size / bytes_in_it:.3g} {unit}"


def brief(text: str, length: int = STATUS_CHARACTERS) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def _columns() -> int:
    return max(shutil.get_terminal_size().columns, 20)
