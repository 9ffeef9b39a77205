"""Home Assistant. It needs the home_assistant_url setting and HOME_ASSISTANT_TOKEN."""

from typing import Literal

from deftool import Context, ToolError, tool
from deftool.assistant.language.measures import Adjustment, read_adjustment
from deftool.assistant.language.words import limited, listed
from deftool.assistant.stock._choosing import is_blank, which
from deftool.assistant.stock._devices import GUARDED, SWITCHED, Device, say_states
from deftool.assistant.stock._house import House, Order
from deftool.assistant.stock._shared import announce, settings_of

SETTLE_SECONDS = 5
MOST_READ_AT_ONCE = 5
# What "a bit" is.
PERCENT_STEP = 20
DEGREES_STEP = 1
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


@tool(read_only=True, open_world=False)
def check_device(ctx: Context, name: str = "") -> str:
    """Tell the state of a smart home device, sensor or room.

    Args:
        name: The device or room. Leave out to list the devices.
    """
    announce(ctx, "checking the home")
    house = _house(ctx)
    if is_blank(name):
        names = [device.name for kind in SWITCHED | GUARDED for device in house.devices if device.domain == kind]
        return f"You have {listed(names or ['no devices that I can work'], most=25)}."
    found = house.find_to_read(name)
    if len({device.say_state() for device in found}) > MOST_READ_AT_ONCE:
        raise which(found)
    return say_states(found)


@tool(read_only=False, destructive=False, idempotent=True, open_world=False)
def switch_device(ctx: Context, name: str, state: Literal["on", "off"]) -> str:
    """Turn lights, a switch, a fan or a TV on or off.

    Args:
        name: The device or devices, with any room, in the user's words.
        state: On or off.
    """
    house = _house(ctx)
    # Guarded devices are looked for too, so that "front door" is refused and not taken for "Front Door Light".
    devices, notes = house.find_unguarded(name, SWITCHED | GUARDED, "switch")
    announce(ctx, f"turning {state} {_names(devices)}")

    def obeyed(now: Device) -> bool:
        # A player that is on is "playing" or "idle", and a thermostat is "heat" or "cool".
        return (now.state in ("off", "standby")) == (state == "off")

    return house.command([Order(device=each, service=f"turn_{state}", obeyed=obeyed) for each in devices], notes)


@tool(read_only=False, destructive=False, idempotent=False, open_world=False)
def dim_light(ctx: Context, name: str, percent: str | int) -> str:
    """Set or change the brightness of lights.

    Args:
        name: The light or lights, with any room, in the user's words.
        percent: The level, or how much brighter or dimmer, in the user's words.
    """
    change = _adjustment(percent, in_percent=True)
    if not 0 <= (change.number or 0) <= 100:
        raise ToolError("Brightness goes from 0 to 100 percent.")
    house = _house(ctx)
    lights, notes = house.find_unguarded(name, ["light"], "dim")
    if change.direction:
        # "Brighter" is about the lights that are on, if any are.
        lit = [light for light in lights if light.state == "on"]
        if not lit and change.direction < 0:
            raise ToolError(say_states(lights))
        lights = lit or lights
    is_off = change.number == 0 and not change.direction
    if fixed := [each for each in lights if each.attributes.get("supported_color_modes") == ["onoff"] and not is_off]:
        notes.append(f"{_names(fixed)} can only be on or off.")
    if not (lights := [light for light in lights if light not in fixed]):
        raise ToolError(" ".join(notes))
    announce(ctx, f"dimming {_names(lights)}")
    return house.command([_dimming(light, change) for light in lights], notes)


@tool(read_only=False, destructive=False, idempotent=False, open_world=False)
def set_temperature(ctx: Context, degrees: str | float, name: str = "") -> str:
    """Set the thermostat, or turn it up or down.

    Args:
        degrees: The temperature, or how much up or down, in the user's words.
        name: Which thermostat or room, if the user says.
    """
    change = _adjustment(degrees, in_percent=False)
    house = _house(ctx)
    device = house.find(name.strip() or "thermostat", ["climate"], "set the temperature of")
    old = device.attributes.get("temperature")
    if old is None and device.attributes.get("target_temp_low") is not None:
        raise ToolError(f"{device.say()}. It keeps a range, which I can't change.")
    if old is None and change.direction:
        raise ToolError(f"{device.say()}. What temperature should I set?")
    if change.scale and change.scale != house.temperature_scale():
        change = change.on_the_other_scale()
    wanted = round(change.applied_to(old or 0, DEGREES_STEP), 1)
    low, high = device.attributes.get("min_temp", wanted), device.attributes.get("max_temp", wanted)
    if not low <= wanted <= high:
        raise ToolError(f"{device.name} goes from {low:g} to {high:g} degrees.")
    announce(ctx, f"setting {device.name} to {wanted:g} degrees")
    # The device may round to its own step.
    slack = (device.attributes.get("target_temp_step") or 1) / 2

    def obeyed(now: Device) -> bool:
        target = now.attributes.get("temperature")
        return target == wanted or (target is not None and target != old and abs(target - wanted) <= slack)

    return house.command([Order(device=device, service="set_temperature", obeyed=obeyed, data={"temperature": wanted})])


@tool(confirm=True, read_only=False, destructive=True, open_world=False)
def control_door_or_alarm(ctx: Context, name: str, action: GuardedAction, code: str = "") -> str:
    """Lock or unlock a door, open or close a garage, gate or blind, or arm or disarm a security alarm.

    Args:
        name: The device, in the user's words.
        action: What to do.
        code: The PIN, if the user gives one.
    """
    services, states = GUARDED_ACTIONS[action]
    house = _house(ctx)
    switching = action in ("on", "off")
    device = house.find(name, services, f"turn {action}" if switching else action)
    announce(ctx, f"turning {action} {device.name}" if switching else f"{action.removesuffix('e')}ing {device.name}")
    data = {"code": code} if code and device.domain in ("lock", "alarm_control_panel") else {}
    order = Order(device=device, service=services[device.domain], obeyed=lambda now: now.state in states, data=data)
    return house.command([order])


def _house(ctx: Context) -> House:
    return House(settings_of(ctx), SETTLE_SECONDS)


def _names(devices: list[Device]) -> str:
    return listed([device.name for device in devices], most=3)


def _adjustment(said: str | float, *, in_percent: bool) -> Adjustment:
    return read_adjustment(limited(said, 100, "An amount") if isinstance(said, str) else said, in_percent=in_percent)


def _dimming(light: Device, change: Adjustment) -> Order:
    level = change.applied_to((light.percent or 0) if light.state == "on" else 0, PERCENT_STEP)
    if not (level or change.direction):
        return Order(device=light, service="turn_off", obeyed=lambda now: now.state == "off")
    percent = min(100, max(1, round(level)))
    return Order(
        device=light,
        service="turn_on",
        obeyed=lambda now: now.state == "on" and abs((now.percent or 0) - percent) <= 2,
        data={"brightness_pct": percent},
    )
