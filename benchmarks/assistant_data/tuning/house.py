"""Music, a garden and two lists, beside the stock tools."""

from typing import Literal

from deftool import tool

STOCK = True
READS = ["soil_moisture", "get_shopping_list", "get_todos", "encode_message"]
shopping, tasks = [], []


@tool
def play_music(query: str):
    """Play a song, artist or genre.

    Args:
        query: What to play.
    """
    return f"Playing {query}."


@tool
def control_playback(action: Literal["pause", "resume", "next", "previous"]):
    """Pause, resume or skip the music."""
    return {"pause": "Paused.", "resume": "Resumed.", "next": "Skipped.", "previous": "Went back."}[action]


@tool
def set_volume(percent: int):
    """Set the music volume.

    Args:
        percent: From 0 to 100.
    """
    return f"Volume is {percent}."


def water_garden(zone: Literal["tomatoes", "lawn", "herbs"], minutes: int):
    """
    Description: Runs the sprinkler in one zone of the garden.
    Parameter Description for {zone}: Which zone.
    Parameter Description for {minutes}: How long to water.
    Required Parameters: {zone, minutes}
    Main Function: Yes
    """
    return {"zone": zone, "minutes": minutes, "valve": "open"}


def soil_moisture(zone: Literal["tomatoes", "lawn", "herbs"]):
    """
    Description: Reads the soil moisture sensor in one zone of the garden.
    Parameter Description for {zone}: Which zone.
    Required Parameters: {zone}
    Main Function: Yes
    """
    level = {"tomatoes": 18, "lawn": 61, "herbs": 44}[zone]
    return {"zone": zone, "moisture_percent": level, "needs_water": level < 30}


def add_to_shopping_list(items: list[str]):
    """
    Description: Adds items to the shopping list.
    Parameter Description for {items}: The things to buy.
    Required Parameters: {items}
    Main Function: Yes
    """
    shopping.extend(items)
    return {"added": items, "count": len(shopping)}


def remove_from_shopping_list(item: str):
    """
    Description: Removes an item from the shopping list.
    Parameter Description for {item}: The thing to take off.
    Required Parameters: {item}
    Main Function: Yes
    """
    if item not in shopping:
        return {"success": False, "error": f"{item} is not on the list"}
    shopping.remove(item)
    return {"success": True, "removed": item}


def get_shopping_list():
    """
    Description: Returns everything on the shopping list.
    Main Function: Yes
    """
    return shopping


def add_todo(task: str):
    """
    Description: Adds a task to the to-do list.
    Parameter Description for {task}: What needs doing.
    Required Parameters: {task}
    Main Function: Yes
    """
    tasks.append({"task": task, "done": False})
    return {"status": "ok", "task": task}


def get_todos():
    """
    Description: Returns the tasks on the to-do list.
    Main Function: Yes
    """
    return tasks


def encode_message(message: str, shift: int):
    """
    Description: Encodes a message with a Caesar cipher.
    Parameter Description for {message}: The text to encode.
    Parameter Description for {shift}: How many letters to shift by.
    Required Parameters: {message, shift}
    Main Function: Yes
    """
    return {"encoded": "".join(chr((ord(c) - 97 + shift) % 26 + 97) if c.islower() else c for c in message)}
