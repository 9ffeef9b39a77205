"""Events as lines in a terminal: replies on stdout, and all else on stderr."""

import json
import sys
from typing import Any, TextIO

import click
from pydantic_core import to_jsonable_python

from deftool.assistant.events import Action, Alert, Called, Done, Event, Failure, Notice, Returned, Ring, Text
from deftool.core import Call, plain

STATUS_CHARACTERS = 160


class Display:
    """`label` goes before each reply."""

    def __init__(self, label: str = "") -> None:
        self._label = label
        self._mid_line = False

    def show(self, event: Event | Alert | str) -> None:
        """A string is what the user was heard to say."""
        match event:
            case Text(text=text):
                self._reply(text)
            case Called(call=call):
                self.status(f"  {brief(describe(call))}", dim=True)
            case Action(text=text):
                self.status(f"  {text}", fg="cyan")
            case Returned(call=call, result=result) if not result.ok:
                text = result.text if call.name in result.text else f"{call.name}: {result.text}"
                self.status(f"  {brief(text)}", fg="yellow")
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
        click.secho(plain(text) + "\a" * (bell and sys.stderr.isatty()), file=sys.stderr, **style)

    def _reply(self, text: str) -> None:
        if not self._mid_line:
            click.secho(plain(self._label), file=sys.stdout, nl=False, bold=True)
            text = text.lstrip("\n")
        self._mid_line = True
        click.echo(plain(text), file=sys.stdout, nl=False)

    def _end_line(self) -> None:
        if self._mid_line:
            click.echo(file=sys.stdout)
        self._mid_line = False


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


def brief(text: str, length: int = STATUS_CHARACTERS) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[: length - 1]}…"
