"""Run by test_real_home.py, inside its network namespace."""

import os
import subprocess
from pathlib import Path

import httpx
import pytest

from deftool.assistant.settings import settings_file

PORT = 8123


@pytest.fixture(scope="module")
def token(tmp_path_factory):
    script, folder = Path(__file__).with_name("server.py"), tmp_path_factory.mktemp("hass")
    command = [os.environ["HOME_ASSISTANT_PYTHON"], script, folder, str(PORT)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            token = server.stdout.readline().strip()
            assert token, "Home Assistant did not start"
            yield token
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def configured(private_home, token, monkeypatch):
    settings_file().write_text(f'home_assistant_url = "http://127.0.0.1:{PORT}"')
    monkeypatch.setenv("HOME_ASSISTANT_TOKEN", token)


def test_reads(say):
    assert say("check_device", name="outside temperature") == "Outside Temperature is 15.6 degrees Celsius."
    assert say("check_device", name="hall window") == "Hall Window is 10 percent open."
    assert "set to 21 to 24 degrees" in say("check_device", name="ecobee")
    assert "Bed Light" in say("check_device")


@pytest.mark.parametrize("name", ["Bed Light", "AC", "Ceiling Fan", "Hygrostat", "Walkman", "HeatPump"])
def test_switches(say, name):
    for state in ("on", "on", "off", "off", "on"):
        assert say("switch_device", name=name, state=state).startswith(f"{name} is off") == (state == "off")


def test_dims(say):
    for percent in (1, 33, 100):
        assert say("dim_light", name="kitchen", percent=percent) == f"Kitchen Lights are on at {percent} percent."
    assert say("dim_light", name="kitchen", percent=0) == "Kitchen Lights are off."


def test_sets_the_temperature(say, refusal):
    assert "set to 22.5 degrees" in say("set_temperature", name="hvac", degrees=22.5)
    assert "set to 21 degrees" in say("set_temperature", name="heat pump", degrees=21)
    assert refusal("set_temperature", degrees=21) == "Do you mean HeatPump, Hvac or Ecobee?"
    assert "range" in refusal("set_temperature", name="ecobee", degrees=21)


def test_rooms_floors_and_aliases(say):
    for name in ("the study lights", "den", "the lights upstairs"):
        for state in ("on", "off"):
            assert say("switch_device", name=name, state=state).startswith("Bed Light")
            assert say("check_device", name="ceiling lights").startswith(f"Ceiling Lights are {state}")
    assert say("dim_light", name="glow worm", percent="half") == "Bed Light is on at 50 percent."
    assert say("dim_light", name="study lights", percent="a bit dimmer") == "Bed Light is on at 30 percent."


def test_all_the_lights_are_those_that_are_exposed(say, refusal, token):
    assert say("switch_device", name="all the lights", state="off").endswith("are off.")
    states = httpx.get(f"http://127.0.0.1:{PORT}/api/states", headers={"Authorization": f"Bearer {token}"}).json()
    lit = [each["entity_id"] for each in states if each["entity_id"].startswith("light.") and each["state"] == "on"]
    assert lit == ["light.office_rgbw_lights"]
    assert "not exposed" in refusal("check_device", name="office rgbw lights")
    assert "not exposed" in refusal("control_door_or_alarm", name="kitchen door", action="lock")


def test_relative_temperatures(say):
    assert "set to 20 degrees" in say("set_temperature", name="hvac", degrees="68 Fahrenheit")
    assert "set to 22 degrees" in say("set_temperature", name="hvac", degrees="up a couple of degrees")


def test_doors_open_only_with_approval(box, say, refusal):
    for name in ("front door", "lock.front_door", "garage door", "group.everything", "Everything", "security"):
        refusal("switch_device", name=name, state="on")
    assert box.call("control_door_or_alarm", {"name": "front door", "action": "unlock"}).error == "denied"
    assert say("check_device", name="front door") == "Front Door is locked."
    assert say("check_device", name="garage door") == "Garage Door is closed."
    assert say("control_door_or_alarm", name="front door", action="unlock") == "Front Door is unlocked."
    assert say("control_door_or_alarm", name="front door", action="lock") == "Front Door is locked."
    assert say("control_door_or_alarm", name="garage", action="open") == "Garage Door is open."
    assert say("control_door_or_alarm", name="bedroom curtains", action="close") == "Bedroom Curtains are closing."
    assert say("control_door_or_alarm", name="orchard", action="open").startswith("Orchard is open")
    assert say("control_door_or_alarm", name="siren", action="off") == "Siren is off."


def test_a_jammed_lock_is_a_failure(refusal):
    assert refusal("control_door_or_alarm", name="poorly installed", action="lock").endswith("is jammed.")


def test_the_alarm_wants_its_code(say, refusal):
    assert "code" in refusal("control_door_or_alarm", name="alarm", action="arm")
    assert "code" in refusal("control_door_or_alarm", name="alarm", action="arm", code="0000")
    assert say("control_door_or_alarm", name="alarm", action="arm", code="1234") == "Security is arming."
    assert say("control_door_or_alarm", name="alarm", action="disarm", code="1234") == "Security is disarmed."


def test_a_wrong_token(refusal, monkeypatch):
    monkeypatch.setenv("HOME_ASSISTANT_TOKEN", "wrong")
    assert refusal("check_device") == "Home Assistant didn't accept the access token."
