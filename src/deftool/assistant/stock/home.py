"""Home Assistant, through its REST API. It needs the home_assistant_url setting and HOME_ASSISTANT_TOKEN."""

import time
from collections.abc import Callable, Collection
from typing import Any, Literal

from deftool import Context, ToolError, tool
from deftool.assistant.language.words import key_words, limited, listed, sentence
from deftool.assistant.stock._devices import GUARDED, KINDS, SWITCHED, Device, is_guarded, matching, which
from deftool.assistant.stock._shared import announce, settings_of
from deftool.assistant.stock._web import request, understanding

SETTLE_SECONDS = 5
MOST_READ_AT_ONCE = 5
GuardedAction = Literal["lock", "unlock", "open", "close", "arm", "disarm", "on", "off"]
# For each action: its service in each domain, and the states that show it was obeyed.
GUARDED_ACTIONS = {
    "lock": ({"lock": "lock"}, {"locked"}),
    "unlock": ({"lock": "unlock"}, {"unlocked", "open"}),
    "open": ({"cover": "open_cover", "valve": "open_valve"}, {"open", "opening"}),
    "close": ({"cover": "close_cover", "valve": "close_valve"}, {"closed", "closing"}),
    "arm": ({"alarm_control_panel": "alarm_arm_away"}, {"armed_away", "arming"}),
    "disarm": ({"alarm_control_panel": "alarm_disarm"}, {"disarmed"}),
    "on": (dict.fromkeys(["siren", "switch", "input_boolean", "light"], "turn_on"), {"on"}),
    "off": (dict.fromkeys(["siren", "switch", "input_boolean", "light"], "turn_off"), {"off"}),
}


@tool(read_only=True)
def check_device(ctx: Context, name: str = "") -> str:
    """Tell the state of a smart home device or sensor.

    Args:
        name: The device. Leave out to list the devices.
    """
    announce(ctx, "checking the home")
    home = Home(ctx)
    if not name.strip():
        names = [device.name for kind in SWITCHED | GUARDED for device in home.devices if device.domain == kind]
        return f"You have {listed(names or ['no devices that I can work'], most=25)}."
    found = home.find_all(name, KINDS, "read")
    if len(found) > MOST_READ_AT_ONCE:
        raise which(found)
    return " ".join(sentence(device.say()) for device in found)


@tool(idempotent=True)
def switch_device(ctx: Context, name: str, state: Literal["on", "off"]) -> str:
    """Turn a light, switch, fan or TV on or off.

    Args:
        name: The device, like "kitchen light".
        state: On or off.
    """
    home = Home(ctx)
    # Guarded devices are looked for too, so that "front door" is refused and not taken for "Front Door Light".
    device = home.unguarded(home.find(name, SWITCHED | GUARDED, "switch"))
    announce(ctx, f"turning {state} {device.name}")
    # A player that is on is "playing" or "idle", and a thermostat is "heat" or "cool".
    return home.command(device, f"turn_{state}", lambda now: (now.state in ("off", "standby")) == (state == "off"))


@tool(idempotent=True)
def dim_light(ctx: Context, name: str, percent: int) -> str:
    """Set a light's brightness.

    Args:
        name: The light.
        percent: From 0 to 100.
    """
    if not 0 <= percent <= 100:
        raise ToolError("Brightness goes from 0 to 100 percent.")
    home = Home(ctx)
    light = home.unguarded(home.find(name, ["light"], "dim"))
    if percent and light.attributes.get("supported_color_modes") == ["onoff"]:
        raise ToolError(f"{light.name} can only be on or off.")
    announce(ctx, f"dimming {light.name}")
    if not percent:
        return home.command(light, "turn_off", lambda now: now.state == "off")
    return home.command(
        light,
        "turn_on",
        lambda now: now.state == "on" and abs((now.percent or 0) - percent) <= 2,
        brightness_pct=percent,
    )


@tool(idempotent=True)
def set_temperature(ctx: Context, degrees: float, name: str = "") -> str:
    """Set the thermostat.

    Args:
        degrees: The temperature wanted.
        name: Which thermostat, if the user says.
    """
    home = Home(ctx)
    device = home.find(name.strip() or "thermostat", ["climate"], "set the temperature of")
    low, high = device.attributes.get("min_temp", degrees), device.attributes.get("max_temp", degrees)
    if not low <= degrees <= high:
        raise ToolError(f"{device.name} goes from {low:g} to {high:g} degrees.")
    if device.attributes.get("temperature") is None and device.attributes.get("target_temp_low") is not None:
        raise ToolError(f"{device.say()}. It keeps a range, which I can't change.")
    announce(ctx, f"setting {device.name} to {degrees:g} degrees")
    # The device may round to its own step.
    slack = (device.attributes.get("target_temp_step") or 1) / 2

    def obeyed(now: Device) -> bool:
        target = now.attributes.get("temperature")
        moved = target != device.attributes.get("temperature")
        return target == degrees or (target is not None and moved and abs(target - degrees) <= slack)

    return home.command(device, "set_temperature", obeyed, temperature=degrees)


@tool(confirm=True)
def control_door_or_alarm(ctx: Context, name: str, action: GuardedAction, code: str = "") -> str:
    """Lock or unlock a door, open or close a garage, gate or blind, or arm or disarm an alarm.

    Args:
        name: The device, like "front door".
        action: What to do.
        code: The PIN, if the user gives one.
    """
    services, states = GUARDED_ACTIONS[action]
    home = Home(ctx)
    switching = action in ("on", "off")
    device = home.find(name, services, f"turn {action}" if switching else action)
    announce(ctx, f"turning {action} {device.name}" if switching else f"{action.removesuffix('e')}ing {device.name}")
    data = {"code": code} if code and device.domain in ("lock", "alarm_control_panel") else {}
    return home.command(device, services[device.domain], lambda now: now.state in states, **data)


class Home:
    """One call's view of Home Assistant."""

    def __init__(self, ctx: Context) -> None:
        settings = settings_of(ctx)
        self._url = settings.home_assistant_url.rstrip("/").removesuffix("/api")
        self._token = settings.home_assistant_token
        if not (self._url and self._token):
            raise ToolError("Home Assistant needs home_assistant_url in the settings, and HOME_ASSISTANT_TOKEN.")
        with understanding("Home Assistant"):
            self.devices = [device for device in map(Device.read, self._request("states")) if device.domain in KINDS]

    def find_all(self, name: str, domains: Collection[str], verb: str) -> list[Device]:
        name = limited(name, 200, "A name")
        if found := matching(name, [device for device in self.devices if device.domain in domains]):
            return found
        if len(others := matching(name, self.devices)) == 1:
            raise ToolError(f"I can't {verb} {others[0].name}: it's a {KINDS[others[0].domain].split()[0]}.")
        raise ToolError(f'I can\'t find a device called "{name}" to {verb}.')

    def find(self, name: str, domains: Collection[str], verb: str) -> Device:
        if not key_words(name):
            raise ToolError("Which device do you mean?")
        if len(found := self.find_all(name, domains, verb)) > 1:
            raise which(found)
        if found[0].state == "unavailable":
            raise ToolError(sentence(found[0].say()))
        return found[0]

    def unguarded(self, device: Device) -> Device:
        if is_guarded(device, self.devices):
            raise ToolError(f"{device.name} needs the user's approval. Use control_door_or_alarm.")
        return device

    def command(self, device: Device, service: str, obeyed: Callable[[Device], bool], **data: Any) -> str:
        """Call a service and read the state back, since Home Assistant answers 200 whether or not anything happened."""
        with understanding("Home Assistant"):
            self._request(f"services/{device.domain}/{service}", {"entity_id": device.id, **data})
            deadline = time.monotonic() + SETTLE_SECONDS
            while True:
                now = Device.read(self._request(f"states/{device.id}"))
                if now.state not in ("unavailable", "unknown") and obeyed(now):
                    return sentence(now.say())
                if time.monotonic() > deadline:
                    raise ToolError(f"I sent the command, but {now.say()}.")
                time.sleep(0.2)

    def _request(self, path: str, body: dict[str, Any] | None = None) -> Any:
        return request("Home Assistant", f"{self._url}/api/{path}", body=body, token=self._token)
