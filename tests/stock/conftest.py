import pytest
from support.services import OpenMeteo

from deftool import Toolbox
from deftool.assistant.stock import calculator, clock, home, memory, weather, wikipedia


@pytest.fixture(autouse=True)
def meteo(monkeypatch):
    """Every test has the stand-in, so that none can reach the real service."""
    with OpenMeteo() as service:
        monkeypatch.setenv("OPEN_METEO_URL", service.url)
        monkeypatch.setenv("OPEN_METEO_GEOCODING_URL", service.url)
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
        assert "Error" not in result.text, "an exception escaped"
        return result.text

    return call
