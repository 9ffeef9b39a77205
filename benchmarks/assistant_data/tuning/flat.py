"""A flat full of gadgets, with no stock tools."""

from typing import Literal

from deftool import ToolError, tool

STOCK = False
READS = [
    "read_thermostat",
    "last_feeding",
    "washer_status",
    "next_bus",
    "find_recipe",
    "read_notes",
    "account_balance",
    "split_bill",
]
heating, notes = {"indoor": 19.0, "target": 20.0}, []


def control_light(room: str, state: Literal["on", "off"]):
    """
    Description: Turns the lights in a room on or off.
    Parameter Description for {room}: The room, for example kitchen or bedroom.
    Parameter Description for {state}: Whether the light should be on or off.
    Required Parameters: {room, state}
    Main Function: Yes
    """
    return f"The {room} light is now {state}."


def set_brightness(room: str, level: int):
    """
    Description: Sets how bright the lights in a room are.
    Parameter Description for {room}: The room.
    Parameter Description for {level}: Brightness from 0 to 100.
    Required Parameters: {room, level}
    Main Function: Yes
    """
    return {"room": room, "level": level}


def set_thermostat(temperature: float):
    """
    Description: Sets the target temperature of the heating.
    Parameter Description for {temperature}: Target in degrees Celsius.
    Required Parameters: {temperature}
    Main Function: Yes
    """
    heating["target"] = temperature
    return f"Thermostat set to {temperature:g} degrees."


def read_thermostat():
    """
    Description: Gets the current indoor temperature and the heating's target.
    Main Function: Yes
    """
    return heating


def start_vacuum(room: str = ""):
    """
    Description: Starts the robot vacuum cleaner.
    Parameter Description for {room}: (Optional) Clean only this room.
    Main Function: Yes
    """
    return {"status": "cleaning", "area": room or "everywhere"}


def dock_vacuum():
    """
    Description: Stops the robot vacuum and sends it back to its dock.
    Main Function: Yes
    """
    return {"status": "returning"}


@tool
def feed_dog(grams: int):
    """Dispense dry food for the dog.

    Args:
        grams: How much food.
    """
    return f"Dispensed {grams} g."


@tool
def last_feeding():
    """When the dog was last fed."""
    return {"time": "07:40", "grams": 120}


@tool
def preheat_oven(celsius: int, mode: Literal["fan", "grill", "conventional"] = "fan"):
    """Preheat the oven."""
    return f"The oven is heating to {celsius} degrees."


@tool
def start_countdown(seconds: int, name: str = ""):
    """Start a kitchen countdown.

    Args:
        seconds: Its length in seconds.
        name: What it is for.
    """
    return f"Counting down {seconds} seconds."


@tool
def brew_coffee(kind: Literal["espresso", "americano", "latte"], cups: int = 1):
    """Make coffee."""
    if kind == "latte":
        raise ToolError("The milk tank is empty.")
    return f"Brewing {cups} {kind}."


def move_blinds(room: str, position: Literal["open", "closed"]):
    """
    Description: Opens or closes the blinds.
    Parameter Description for {room}: The room that the blinds are in.
    Parameter Description for {position}: Where to move them.
    Required Parameters: {room, position}
    Main Function: Yes
    """
    return True


def tv_power(on: bool):
    """
    Description: Switches the television on or off.
    Parameter Description for {on}: True for on, False for off.
    Required Parameters: {on}
    Main Function: Yes
    """
    return "TV on" if on else "TV off"


def change_channel(channel: str):
    """
    Description: Changes the TV to a channel.
    Parameter Description for {channel}: The name or number of the channel.
    Required Parameters: {channel}
    Main Function: Yes
    """
    return f"Now showing {channel}."


def washer_status():
    """
    Description: Tells what the washing machine is doing and how long it has left.
    Main Function: Yes
    """
    return {"state": "rinsing", "minutes_left": 23}


@tool(read_only=True)
def next_bus(line: str = ""):
    """Find when the next bus leaves from the stop outside.

    Args:
        line: The line's number.
    """
    return f"The {line or '12'} leaves in 6 minutes."


def find_recipe(ingredient: str):
    """
    Description: Searches for recipes that use an ingredient.
    Parameter Description for {ingredient}: The main ingredient.
    Required Parameters: {ingredient}
    Main Function: Yes
    """
    return [f"{ingredient} soup", f"roast {ingredient}"]


def log_weight(kilograms: float):
    """
    Description: Records the user's body weight in the health log.
    Parameter Description for {kilograms}: The weight.
    Required Parameters: {kilograms}
    Main Function: Yes
    """
    return {"saved": kilograms}


def take_note(text: str):
    """
    Description: Saves a note to the notebook.
    Parameter Description for {text}: What to write down.
    Required Parameters: {text}
    Main Function: Yes
    """
    notes.append(text)
    return "Note saved."


def read_notes():
    """
    Description: Reads back all saved notes.
    Main Function: Yes
    """
    return notes


def transfer_money(payee: str, amount: float):
    """
    Description: Sends money from the user's bank account to a saved payee.
    Parameter Description for {payee}: Who gets the money.
    Parameter Description for {amount}: How much, in euros.
    Required Parameters: {payee, amount}
    Main Function: Yes
    """
    return {"status": "sent", "payee": payee, "amount": amount}


def account_balance():
    """
    Description: Gets the balance of the user's bank account.
    Main Function: Yes
    """
    return {"balance": 1520.4, "currency": "EUR"}


def split_bill(total: float, people: int, tip_percent: float = 0):
    """
    Description: Work out what each person pays of a shared bill.
    Parameter Description for {total}: The amount on the bill.
    Parameter Description for {people}: How many people share it.
    Parameter Description for {tip_percent}: (Optional) A tip to add, in percent.
    Required Parameters: {total, people}
    Main Function: Yes
    """
    return f"Each person pays {total * (1 + tip_percent / 100) / people:.2f}."
