import asyncio
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from datetime import datetime

import pytest
from support.services import OpenMeteo

from deftool import Toolbox
from deftool.assistant.stock import calculator, clock, due_timers, home, memory, weather, wikipedia
from deftool.assistant.store import Store, Timer


@pytest.fixture(autouse=True)
def meteo(monkeypatch):
    """Every test has the stand-in, so that none can reach the real service."""
    with OpenMeteo() as service:
        monkeypatch.setenv("OPEN_METEO_URL", service.url)
        monkeypatch.setenv("OPEN_METEO_GEOCODING_URL", service.url)
        monkeypatch.setenv("WIKIPEDIA_API_URL", service.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield service


@pytest.fixture(scope="session")
def box():
    return Toolbox([calculator, clock, home, memory, weather, wikipedia])


@pytest.fixture(scope="session")
def say(box):
    """The text of an approved call that succeeds."""
    return answering(box, None)


@pytest.fixture(scope="session")
def refusal(box):
    """The text of an approved call that fails."""
    return answering(box, "failed")


def answering(box, error):
    def call(name, /, **arguments):
        result = box.call(name, arguments, approve=lambda call: True)
        assert result.error == error, result.text
        assert "Error" not in result.text.replace("[WinError ", ""), "an exception escaped"
        return result.text

    return call


@pytest.fixture
def set_clock():
    """New York on Friday, March 12, 2027 at 10 AM. The clocks go forward on the 14th, and back on November 7."""
    if not hasattr(time, "tzset"):
        pytest.skip("The local zone cannot be changed on Windows.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()

        def set_to(moment):
            patch.setattr(time, "time", datetime.fromisoformat(moment).timestamp)

        set_to("2027-03-12T10:00-05:00")
        yield set_to
    time.tzset()


@pytest.fixture
def rings():
    """Gives what is due now. A marker, due last, tells when that is all."""

    async def listen():
        heard = []
        async with aclosing(due_timers()) as due:
            while (text := await anext(due)) != "Reminder: marker.":
                heard.append(text)
        return heard

    def rings():
        Store().add_timer(Timer(kind="reminder", label="marker", due=time.time()))
        return asyncio.run(listen())

    return rings


@pytest.fixture
def start():
    """Runs a script in another process, with `store` at hand."""
    processes = []

    def start(script):
        script = f"from deftool.assistant.store import Store\nstore = Store()\n{script}"
        pipe = subprocess.PIPE
        processes.append(subprocess.Popen([sys.executable, "-uc", script], stdin=pipe, stdout=pipe, text=True))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def together(start):
    """Runs scripts at the same moment, and gives their outputs. Each says that it is ready with input("ready\\n")."""

    def together(*scripts):
        processes = [start(script) for script in scripts]
        assert all(process.stdout.readline() == "ready\n" for process in processes)
        with ThreadPoolExecutor(len(processes)) as pool:
            outputs = list(pool.map(lambda process: process.communicate("\n")[0], processes))
        assert [process.returncode for process in processes] == [0] * len(processes)
        return outputs

    return together
