"""One call's view of Home Assistant: finding devices, commanding them, and checking that they obeyed."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from deftool import ToolError
from deftool.assistant.language.words import key_words, limited, listed, sentence
from deftool.assistant.settings import Settings
from deftool.assistant.stock._choosing import chosen, is_blank, one, which
from deftool.assistant.stock._devices import KINDS, Device, is_guarded, say_states
from deftool.assistant.stock._registry import with_registry
from deftool.assistant.stock._web import request, understanding


@dataclass(frozen=True, kw_only=True)
class Order:
    device: Device
    service: str
    obeyed: Callable[[Device], bool]
    data: dict[str, Any] = field(default_factory=dict)


class House:
    def __init__(self, settings: Settings, settle_seconds: float) -> None:
        self._url = settings.home_assistant_url.rstrip("/").removesuffix("/api")
        self._token = settings.home_assistant_token
        self._settle_seconds = settle_seconds
        if not (self._url and self._token):
            raise ToolError("Home Assistant needs home_assistant_url in the settings, and HOME_ASSISTANT_TOKEN.")
        with understanding("Home Assistant"):
            self._all = with_registry(self._states(), self._url, self._token)
        self.devices = [device for device in self._all if device.is_exposed]

    def find_all(self, name: str, domains: Collection[str], verb: str) -> tuple[list[Device], bool]:
        """The devices that fit, and whether all of them are meant."""
        if is_blank(name := limited(name, 200, "A name")):
            raise ToolError("Which device do you mean?")
        found, is_set = chosen(name, [device for device in self._all if device.domain in domains])
        # Hidden ones are looked for too, so that "front door" is never taken for a device with a longer name.
        if found and not any(device.is_exposed for device in found):
            raise ToolError(f'"{name}" is not exposed to Assist in Home Assistant, so I leave it alone.')
        if found:
            return [device for device in found if device.is_exposed], is_set
        if len(others := one(name, self.devices)) == 1:
            raise ToolError(f"I can't {verb} {others[0].name}: it's a {KINDS[others[0].domain].split()[0]}.")
        raise ToolError(f'I can\'t find a device called "{name}" to {verb}.')

    def find_to_read(self, name: str) -> list[Device]:
        """A room's name alone means all that is in it."""
        room = [device for device in self.devices if key_words(name) in map(key_words, device.rooms)]
        return room or self.find_all(name, KINDS, "read")[0]

    def find(self, name: str, domains: Collection[str], verb: str) -> Device:
        found, _ = self.find_all(name, domains, verb)
        if len(found) > 1:
            raise which(found)
        if found[0].state == "unavailable":
            raise ToolError(sentence(found[0].say()))
        return found[0]

    def find_unguarded(self, name: str, domains: Collection[str], verb: str) -> tuple[list[Device], list[str]]:
        """The devices to work with no approval, and a sentence on each one that is left out."""
        found, is_set = self.find_all(name, domains, verb)
        if len(found) > 1 and not is_set:
            raise which(found)
        guarded = [device for device in found if is_guarded(device, self._all)]
        missing = [device for device in found if device.state == "unavailable" and device not in guarded]
        notes = [say_states(missing)] if missing else []
        if guarded:
            notes.append(f"I left {listed([device.name for device in guarded])} alone, as that needs your approval.")
        if not (devices := [device for device in found if device not in guarded + missing]):
            raise ToolError(" ".join(notes) + (" It takes the tool for doors and alarms." if guarded else ""))
        return devices, notes

    def temperature_scale(self) -> str:
        with understanding("Home Assistant"):
            return str(self._request("config")["unit_system"]["temperature"][-1])

    def command(self, orders: Sequence[Order], notes: Sequence[str] = ()) -> str:
        """Call the services and read the states back, since Home Assistant answers 200 whether or not they worked."""
        with understanding("Home Assistant"):
            faults = self._send(orders)
            deadline = time.monotonic() + self._settle_seconds
            while True:
                states = {device.id: device for device in self._states(orders[0].device.id if len(orders) == 1 else "")}
                now = [states[order.device.id] for order in orders]
                done = [
                    device
                    for device, order in zip(now, orders, strict=True)
                    if device.state not in ("unavailable", "unknown") and order.obeyed(device)
                ]
                if len(done) == len(now):
                    return " ".join([say_states(done), *notes])
                if time.monotonic() > deadline:
                    failure = f"I sent the command, but {say_states([each for each in now if each not in done])}"
                    raise ToolError(" ".join(filter(None, [say_states(done), failure, *faults, *notes])))
                time.sleep(0.2)

    def _send(self, orders: Sequence[Order]) -> list[str]:
        """Orders that are alike go as one. With several devices, a fault in one must not hide what the rest did."""
        batches: dict[str, list[Order]] = {}
        for order in orders:
            batches.setdefault(f"{order.device.domain} {order.service} {order.data}", []).append(order)
        faults = []
        for first, *others in batches.values():
            ids = [order.device.id for order in (first, *others)] if others else first.device.id
            try:
                self._request(f"services/{first.device.domain}/{first.service}", {"entity_id": ids, **first.data})
            except ToolError as error:
                if len(orders) == 1:
                    raise
                faults.append(str(error))
        return faults[:1]

    def _states(self, only: str = "") -> list[Device]:
        entities = [self._request(f"states/{only}")] if only else self._request("states")
        return [device for device in map(Device.read, entities) if device.domain in KINDS]

    def _request(self, path: str, body: dict[str, Any] | None = None) -> Any:
        return request("Home Assistant", f"{self._url}/api/{path}", body=body, token=self._token)
