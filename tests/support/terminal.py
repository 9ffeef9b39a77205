"""`deftool chat` in a pseudo-terminal."""

import os
import re
import select
import subprocess
import sys
import time
from contextlib import contextmanager

import pyte
import pytest

CHAT = [sys.executable, "-m", "deftool", "chat"]
COLUMNS = 100
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal or signals")


def rendered(output, columns=COLUMNS):
    """The lines that a terminal shows for this output."""
    pyte.Stream(screen := pyte.Screen(columns, 200)).feed(output.replace("\n", "\r\n"))
    return "\n".join(line.rstrip() for line in screen.display).rstrip().split("\n")


class Screen:
    def __init__(self, terminal, process):
        self.terminal, self.process, self.unread, self.all = terminal, process, b"", b""

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def read(self):
        if select.select([self.terminal], [], [], 0.1)[0]:
            self.unread += (data := os.read(self.terminal, 4096))
            self.all += data

    def expect(self, pattern):
        deadline = time.monotonic() + 90
        while not (match := re.search(pattern.encode(), self.unread, re.S)):
            assert time.monotonic() < deadline, f"No {pattern!r} in {self.unread!r}"
            self.read()
        self.unread = self.unread[match.end() :]
        return match

    def close(self):
        """As closing the window does."""
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self.terminal)

    def say(self, line):
        self.expect(r"\x1b\[\?2004h.*?You:")  # A prompt turns on bracketed paste when it is ready for keys.
        self.type(f"{line}\r")


@contextmanager
def terminal(server, *arguments, status=0):
    ours, theirs = os.openpty()
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    line = [sys.executable, "-c", login, *CHAT, "--model", server.url, *arguments]
    process = subprocess.Popen(
        line, stdin=theirs, env=os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "COLUMNS": str(COLUMNS)}
    )
    try:
        yield (screen := Screen(ours, process))
        for _ in range(200):  # The terminal swallows a Ctrl-D that falls between two prompts.
            if process.poll() is None:
                screen.type("\x04")
                time.sleep(0.3)
                screen.read()
        assert process.poll() == status and b"Traceback" not in screen.all
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
