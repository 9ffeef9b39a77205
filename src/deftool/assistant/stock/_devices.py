"""Home Assistant's entities: what each may be asked to do, and saying its state."""

from dataclasses import dataclass
from typing import Any

from deftool.assistant.language.words import key_words, listed, sentence

# Each domain that the tools know, with what people call it. Scripts, scenes, buttons, automations and mixed groups
# are left out on purpose: any of them might open a door.
SWITCHED = {
    "light": "light lamp",
    "switch": "switch plug",
    "input_boolean": "toggle switch",
    "fan": "fan",
    "humidifier": "humidifier",
    "media_player": "player speaker media",
    "climate": "thermostat heating heat temperature",
}
GUARDED = {"lock": "lock", "cover": "cover", "valve": "valve", "alarm_control_panel": "alarm system", "siren": "siren"}
READ_ONLY = {"sensor": "sensor", "binary_sensor": "sensor", "vacuum": "vacuum", "water_heater": "heater"}
KINDS = SWITCHED | GUARDED | READ_ONLY
# A relay that works a door is a plain switch to Home Assistant. Only its name gives it away.
GUARDED_WORDS = key_words("door gate garage lock unlock deadbolt alarm siren shutter blind curtain cover valve opener")
# What a binary sensor's off and on mean, by device class.
MEANINGS = {
    **dict.fromkeys(["door", "garage_door", "window", "opening"], ("closed", "open")),
    **dict.fromkeys(["motion", "occupancy", "smoke", "gas", "carbon_monoxide"], ("clear", "triggered")),
    "lock": ("locked", "unlocked"),
    "moisture": ("dry", "wet"),
    "battery": ("fine", "low"),
}
SPOKEN_UNITS = {"°C": "degrees Celsius", "°F": "degrees Fahrenheit", "%": "percent", "W": "watts"}


@dataclass(frozen=True, kw_only=True)
class Device:
    id: str
    state: str
    attributes: dict[str, Any]
    aliases: tuple[str, ...] = ()
    rooms: tuple[str, ...] = ()  # The names and aliases of its area, and then of its floor.
    is_exposed: bool = True

    @classmethod
    def read(cls, entity: dict[str, Any]) -> "Device":
        return cls(id=str(entity["entity_id"]), state=str(entity["state"]), attributes=dict(entity["attributes"]))

    @property
    def domain(self) -> str:
        return self.id.partition(".")[0]

    @property
    def slug(self) -> str:
        return self.id.partition(".")[2]

    @property
    def name(self) -> str:
        return str(self.attributes.get("friendly_name") or self.slug.replace("_", " "))

    @property
    def percent(self) -> int | None:
        """A light's brightness, which Home Assistant counts to 255."""
        brightness = self.attributes.get("brightness")
        return None if brightness is None else max(1, round(brightness / 2.55))

    def say(self) -> str:
        """Such as "Bed Light is on at 40 percent"."""
        is_plural = self.name.endswith("s") and not self.name.endswith(("ss", "us", "as"))
        return f"{self.name} {'are' if is_plural else 'is'} {self.say_state()}"

    def say_state(self) -> str:
        state, get = self.state.replace("_", " "), self.attributes.get
        if self.state in ("unavailable", "unknown"):
            state = "unavailable" if self.state == "unavailable" else "in an unknown state"
        elif self.domain == "light" and self.state == "on" and self.percent:
            state = f"on at {self.percent} percent"
        elif self.state == "open" and get("current_position") not in (None, 100):
            state = f"{get('current_position')} percent open"
        elif self.domain == "binary_sensor":
            state = MEANINGS.get(get("device_class", ""), ("off", "on"))[self.state == "on"]
        elif self.domain == "climate":
            state = self._say_climate()
        elif unit := get("unit_of_measurement"):
            state = f"{self.state} {SPOKEN_UNITS.get(unit, unit)}"
        return state

    def _say_climate(self) -> str:
        keys = (
            ["temperature"]
            if self.attributes.get("temperature") is not None
            else ["target_temp_low", "target_temp_high"]
        )
        targets = [f"{self.attributes[key]:g}" for key in keys if self.attributes.get(key) is not None]
        parts = ["off" if self.state == "off" else f"in {self.state.replace('_', ' ')} mode"]
        if targets:
            parts.append(f"set to {' to '.join(targets)} degrees")
        if (current := self.attributes.get("current_temperature")) is not None:
            parts.append(f"reading {current:g} degrees")
        return listed(parts)


def is_guarded(device: Device, devices: list[Device]) -> bool:
    """Whether working it needs approval: a lock, cover or alarm, a switch that may be one, or a group with either."""
    by_id = {each.id: each for each in devices}
    guarded = [each for each in devices if each.domain in GUARDED]
    reached = [device]
    for each in reached:  # Grows as groups give up their members.
        members = each.attributes.get("entity_id") or each.attributes.get("group_entities") or []
        reached += [by_id[id] for id in members if id in by_id and by_id[id] not in reached]
        if each.domain in GUARDED:
            return True
        if each.domain in ("switch", "input_boolean"):
            # Showing a switch as a lock leaves the switch in place, under the same name.
            if any(other.slug == each.slug or other.name == each.name for other in guarded):
                return True
            named = key_words(f"{each.name} {each.slug}")
            if named & GUARDED_WORDS and not named & {"light", "lamp", "fan", "heater"}:
                return True
    return False


def say_states(devices: list[Device]) -> str:
    """A sentence for each state, such as "Hall Light and Desk Lamp are off"."""
    alike: dict[str, list[Device]] = {}
    for device in devices:
        alike.setdefault(device.say_state(), []).append(device)
    return " ".join(
        sentence(f"{listed([each.name for each in group], most=4)} are {state}" if group[1:] else group[0].say())
        for state, group in alike.items()
    )
