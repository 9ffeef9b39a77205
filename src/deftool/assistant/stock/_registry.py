"""What only Home Assistant's WebSocket API tells: each entity's room and aliases, and whether Assist may use it."""

import json
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from deftool import ToolError
from deftool.assistant.stock import _web
from deftool.assistant.stock._devices import Device
from deftool.extras import needs

MOST_BYTES = 64 * 2**20
Ask = Callable[..., Any]


def with_registry(devices: list[Device], url: str, token: str) -> list[Device]:
    with needs("chat"):
        from websockets.exceptions import WebSocketException

    try:
        with _session(url, token) as ask:
            return _described(devices, ask)
    except (WebSocketException, OSError, EOFError) as error:
        fault = str(error) or type(error).__name__
    try:
        _web.request("Home Assistant", f"{url}/api/websocket", token=token)
    except _web.NotFound:  # It runs without that API, and so without the page on which devices are exposed.
        return devices
    except (ToolError, ValueError):
        pass
    raise ToolError(f"I can't reach Home Assistant's WebSocket API, which tells what I may use ({fault}).")


def _described(devices: list[Device], ask: Ask) -> list[Device]:
    ids = [device.id for device in devices]
    entries = {
        id: entry for id, entry in (ask("config/entity_registry/get_entries", entity_ids=ids) or {}).items() if entry
    }
    hardware = {each["id"]: each for each in ask("config/device_registry/list") or []}
    areas = {each["area_id"]: each for each in ask("config/area_registry/list") or []}
    floors = {each["floor_id"]: each for each in ask("config/floor_registry/list") or []}
    # Only an administrator may read this, and it alone covers the entities that are not in the registry.
    listing = (ask("homeassistant/expose_entity/list") or {}).get("exposed_entities", {})
    choices = {id: entry["options"].get("conversation", {}).get("should_expose") for id, entry in entries.items()}
    # Assist records a choice for every entity when it starts. Where it does not run, nothing is hidden from it.
    assist_runs = bool(listing) or any(choice is not None for choice in choices.values())

    def described(device: Device) -> Device:
        if not (entry := entries.get(device.id)):
            return replace(device, is_exposed=bool(listing.get(device.id, {}).get("conversation")) or not assist_runs)
        owner = hardware.get(entry["device_id"], {})
        owners = (entry, owner, hardware.get(owner.get("parent_device_id"), {}))
        area = areas.get(next(filter(None, (each.get("area_id") for each in owners)), None), {})
        by_default = not (entry["hidden_by"] or entry["entity_category"])
        return replace(
            device,
            aliases=tuple(filter(None, entry.get("aliases", ()))),
            rooms=(*_names(area), *_names(floors.get(area.get("floor_id"), {}))),
            is_exposed=by_default if choices[device.id] is None else choices[device.id],
        )

    return [described(device) for device in devices]


def _names(place: dict[str, Any]) -> list[str]:
    return [place["name"], *place.get("aliases", ())] if place else []


@contextmanager
def _session(url: str, token: str) -> Iterator[Ask]:
    """Gives a function that sends a command. That returns None if the command is unknown, or not for this user."""
    from websockets.sync.client import connect

    address, timeout = urlsplit(url), _web.TIMEOUT_SECONDS
    is_secure = address.scheme == "https"
    # With a socket of our own, the token can pass through no proxy and follow no redirect.
    with (
        socket.create_connection((address.hostname, address.port or (443 if is_secure else 80)), timeout) as direct,
        connect(
            address._replace(scheme="wss" if is_secure else "ws", path=f"{address.path}/api/websocket").geturl(),
            sock=direct,
            ssl=_web.certificates() if is_secure else None,
            open_timeout=timeout,
            close_timeout=1,
            max_size=MOST_BYTES,
        ) as connection,
    ):
        numbers = count(1)

        def exchange(**message: Any) -> Any:
            connection.send(json.dumps(message))
            return json.loads(connection.recv(timeout))

        def ask(command: str, **arguments: Any) -> Any:
            reply = exchange(id=next(numbers), type=command, **arguments)
            if not reply["success"] and reply["error"]["code"] not in ("unknown_command", "unauthorized"):
                raise ToolError(f"Home Assistant reported an error: {reply['error']['message'][:300]}")
            return reply.get("result")

        connection.recv(timeout)  # It asks for the token first.
        if exchange(type="auth", access_token=token)["type"] != "auth_ok":
            raise ToolError("Home Assistant didn't accept the access token.")
        yield ask
