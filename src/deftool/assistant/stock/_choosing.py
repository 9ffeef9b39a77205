"""Which devices a name means: one by its name or alias, or several by their kind and room."""

import re

from deftool import ToolError
from deftool.assistant.language.words import key_words, listed, words
from deftool.assistant.stock._devices import KINDS, Device

# The kinds that may be asked for together, and the domains that each is found in.
SETS = {
    "light": ("light", "switch"),
    "lamp": ("light", "switch"),
    "fan": ("fan", "switch"),
    "switch": ("switch",),
    "plug": ("switch",),
    "speaker": ("media_player",),
    "tv": ("media_player",),
}
EVERY = {"all", "every", "both", "everywhere", "whole"}


def chosen(name: str, devices: list[Device]) -> tuple[list[Device], bool]:
    """The devices that fit, and whether all of them are meant. If not, and there are several, one of them is."""
    named = _named(name, devices)
    if not named and len(parts := re.split(r"(?i) (?:except|but|apart from)(?: for| not)? ", name, maxsplit=1)) == 2:
        found, is_set = chosen(parts[0], devices)
        spared = matching(parts[1], found)
        return ([device for device in found if device not in spared], is_set) if spared else ([], False)
    if not named and len(parts := re.split(r"(?i),? and |, ", name)) > 1:
        kind = " ".join(_kinds(parts[-1]) and words(parts[-1])[-1:])  # "The kitchen and hall lights".
        groups = [chosen(part if _kinds(part) else f"{part} {kind}", devices) for part in parts]
        if not all(found for found, _ in groups):
            return [], False
        unclear = next(((found, False) for found, is_set in groups if len(found) > 1 and not is_set), None)
        return unclear or (list({device.id: device for found, _ in groups for device in found}.values()), True)
    said, kinds, wanted = set(words(name)), _kinds(name), _wanted(name)
    is_plural = any(f"{kind}s" in said or f"{kind}es" in said for kind in kinds)
    room = [
        device for device in devices if wanted - kinds - {"everything"} in filter(None, map(key_words, device.rooms))
    ]
    if named and not (is_plural and (room or EVERY & said)):
        return named, False
    # A room alone means its lights. Even "everything" in it spares plugs and heating, as one may be the freezer's.
    domains = {"light", "fan", "media_player"} if "everything" in wanted else {"light"}
    if not kinds and (found := [device for device in room if device.domain in domains]):
        return found, True
    found = matching(name, devices)
    if not (kinds and (room or EVERY & said or (is_plural and wanted - kinds))):
        return found, False
    domains = {domain for kind in kinds for domain in SETS[kind]}
    return [device for device in found if device.domain in domains], True


def one(name: str, devices: list[Device]) -> list[Device]:
    """The devices with just that name or, failing that, with all of its words."""
    return _named(name, devices) or matching(name, devices)


def matching(name: str, devices: list[Device]) -> list[Device]:
    """Those whose names, room and kind have all of its words."""
    wanted = _wanted(name)
    found = [device for device in devices if wanted <= _key_words(device)]
    # Any light answers to "lamp", unless some of them are called so.
    return [device for device in found if "lamp" in wanted & key_words(device.name)] or found


def which(devices: list[Device]) -> ToolError:
    """The question that tells them apart. Any answer to it is a name that matches one alone."""
    labels = [device.name for device in devices]
    for better in (lambda device: " in ".join([device.name, *device.rooms[:1]]), lambda device: device.id):
        labels = [
            label if labels.count(label) == 1 else better(device) for label, device in zip(labels, devices, strict=True)
        ]
    return ToolError(f"Do you mean {listed(labels, 'or', most=6)}?")


def is_blank(name: str) -> bool:
    return _wanted(name) <= {"everything"}


def _named(name: str, devices: list[Device]) -> list[Device]:
    def names(device: Device) -> tuple[str, ...]:
        return (device.name, *device.aliases)

    return (
        [device for device in devices if device.id == name]
        or [device for device in devices if "".join(words(name)) in ("".join(words(each)) for each in names(device))]
        or [device for device in devices if key_words(name) in map(key_words, names(device))]
    )


def _wanted(name: str) -> set[str]:
    name = re.sub(r"(?i)\b(?:in |around )?the (?:whole )?(?:house|home|flat|apartment)$", "", name)
    return {{"switche": "switch"}.get(word, word) for word in key_words(name)} - EVERY


def _kinds(name: str) -> set[str]:
    return _wanted(name) & {*SETS}


def _key_words(device: Device) -> set[str]:
    kind = f"{KINDS[device.domain]} {device.attributes.get('device_class') or ''}"
    return key_words(" , ".join([device.name, *device.aliases, *device.rooms, kind]))
