"""Home Assistant: rooms, several devices at once, relative changes and the Expose setting."""

import pytest
from support.services import HomeAssistant

from deftool.assistant.settings import settings_file
from deftool.assistant.stock import home as plugin

LIVING_ROOM = {"light.floor", "light.ceiling"}
UPSTAIRS = {"light.bed", "switch.reading"}


@pytest.fixture(autouse=True)
def home(monkeypatch):
    with HomeAssistant() as home:
        settings_file().write_text(f'home_assistant_url = "{home.url}"')
        monkeypatch.setenv("HOME_ASSISTANT_TOKEN", home.token)
        monkeypatch.setattr(plugin, "SETTLE_SECONDS", 0)
        home.floors = {"Bedroom": "Upstairs"}
        home.add("light.floor", "Floor Lamp", "on", room="Living Room", aliases=["Big Bertha"], brightness=102)
        home.add("light.ceiling", "Ceiling", "on", room="Living Room", brightness=230)
        home.add("media_player.tv", "Light Box", "playing", room="Living Room")
        home.add("light.bed", "Ceiling", "on", room="Bedroom", brightness=255)
        home.add("switch.reading", "Reading Light", "on", room="Bedroom")
        home.add("light.nursery", "Night Light", "on", room="Bedroom", exposed=False)
        home.add("switch.freezer", "Freezer", "on", room="Garage")
        home.add("switch.opener", "Door Opener", "on", room="Garage")
        home.add("lock.back", "Back Door", "locked", exposed=False)
        home.add("light.back", "Back Door Light", "off")
        home.add("climate.main", "Nest", "heat", room="Hall", temperature=20, min_temp=7, max_temp=35)
        yield home


@pytest.mark.parametrize(
    ("name", "switched"),
    [
        ("the living room lights", LIVING_ROOM),
        ("living room light", LIVING_ROOM),
        ("living room", LIVING_ROOM),
        ("the lights upstairs", UPSTAIRS),
        ("all the lights", LIVING_ROOM | UPSTAIRS),
        ("every light in the house", LIVING_ROOM | UPSTAIRS),
        ("all the lights except the bedroom", LIVING_ROOM),
        ("the living room and bedroom lights", LIVING_ROOM | UPSTAIRS),
        ("the lamp in the living room", {"light.floor"}),
        ("Ceiling in Bedroom", {"light.bed"}),
        ("everything in the living room", LIVING_ROOM | {"media_player.tv"}),
        ("big bertha", {"light.floor"}),
    ],
)
def test_switches_just_what_is_named(say, home, name, switched):
    say("switch_device", name=name, state="off")
    assert {id for id, entity in home.entities.items() if entity["state"] == "off"} == switched | {"light.back"}


def test_asks_when_it_is_not_clear_how_many_are_meant(refusal, home):
    assert refusal("switch_device", name="ceiling", state="off").endswith("in Living Room or Ceiling in Bedroom?")
    for name in ("the lights", "everything", "all"):
        assert refusal("switch_device", name=name, state="off").endswith("?")
    assert "can't find" in refusal("switch_device", name="all the lights except the attic", state="off")
    assert home.commands == []


@pytest.mark.parametrize("names", [("Fan A", "Fan B"), ("Will's Fan", "Ada's Fan")])
def test_a_common_word_can_be_what_tells_two_names_apart(say, refusal, home, names):
    for number, name in enumerate(names):
        home.add(f"fan.{number}", name, "off")
    assert refusal("switch_device", name="the fan", state="on") == f"Do you mean {names[0]} or {names[1]}?"
    assert say("switch_device", name=f"the {names[0]}", state="on") == f"{names[0]} is on."


def test_a_set_leaves_out_what_needs_approval_and_tells_what_failed(say, refusal, home):
    assert say("switch_device", name="the garage switches", state="off") == (
        "Freezer is off. I left Door Opener alone, as that needs your approval."
    )
    home.stuck.add("light.floor")
    assert refusal("switch_device", name="living room lights", state="off") == (
        "Ceiling is off. I sent the command, but Floor Lamp is on at 40 percent."
    )


def test_what_is_not_exposed_is_neither_read_nor_worked(say, refusal, home):
    assert "not exposed" in refusal("switch_device", name="night light", state="off")
    assert "not exposed" in refusal("switch_device", name="back door", state="on")
    assert "not exposed" in refusal("check_device", name="back door")
    assert "not exposed" in refusal("control_door_or_alarm", name="back door", action="unlock")
    del home.registry["light.floor"]  # Only an administrator can learn whether such an entity is exposed.
    assert "not exposed" in refusal("switch_device", name="floor lamp", state="off")
    assert "Night Light" not in say("check_device")
    assert say("check_device", name="bedroom") == "Ceiling is on at 100 percent. Reading Light is on."
    assert home.commands == []


def test_nothing_is_worked_while_the_expose_setting_cannot_be_read(say, refusal, home, monkeypatch):
    home.has_socket = False
    assert say("switch_device", name="freezer", state="on") == "Freezer is on."
    answer = home.answer
    monkeypatch.setattr(home, "answer", lambda path, *rest: (400, "") if "websocket" in path else answer(path, *rest))
    assert "WebSocket" in refusal("switch_device", name="night light", state="off")


@pytest.mark.parametrize(
    ("percent", "levels"),
    [
        ("a bit brighter", (60, 100)),
        ("50% dimmer", (1, 40)),
        ("up by ten", (50, 100)),
        ("down to 30 percent", (30, 30)),
        ("half", (50, 50)),
        ("full", (100, 100)),
        ("25", (25, 25)),
    ],
)
def test_each_light_changes_from_its_own_level(say, home, percent, levels):
    say("dim_light", name="living room lights", percent=percent)
    found = [home.entities[id]["attributes"]["brightness"] for id in ("light.floor", "light.ceiling")]
    assert found == [round(level * 2.55) for level in levels]


@pytest.mark.parametrize(
    ("degrees", "target"),
    [
        ("a couple of degrees up", 22),
        ("a bit cooler", 19),
        ("half a degree warmer", 20.5),
        ("-3", 17),
        ("up to twenty-one and a half", 21.5),
        ("21,5 Grad", 21.5),
        ("72 F", 22),
        ("18°C", 18),
    ],
)
def test_turns_the_heating_up_or_down(say, degrees, target):
    assert f"set to {target} degrees" in say("set_temperature", degrees=degrees, name="the hall")


@pytest.mark.parametrize("degrees", ["a couple of degrees", "by 10", "", "cosy", "20 or 21", "2 up down", "not 20"])
def test_asks_about_a_change_with_no_one_meaning(refusal, home, degrees):
    assert refusal("set_temperature", degrees=degrees).endswith("?")
    assert home.commands == []
