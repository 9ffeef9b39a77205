"""Running a small cafe: tables, orders, the store room, staff and the till."""

from typing import Literal

from deftool import ToolError, tool

STOCK = False
READS = [
    "table_bill",
    "kitchen_queue",
    "list_reservations",
    "stock_level",
    "expected_deliveries",
    "allergens",
    "who_is_working",
    "takings",
    "fridge_temperatures",
    "loyalty_stamps",
]
Day = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
TABLES = range(1, 9)
tabs = {2: [("latte", 2)], 5: [("soup", 1), ("tea", 1)], 7: [("brownie", 1), ("espresso", 1)]}
queue = [{"table": 5, "item": "soup", "quantity": 1}]
prices = {"latte": 3.4, "espresso": 2.4, "tea": 2.2, "soup": 5.5, "brownie": 3.0, "scone": 2.8, "toastie": 6.0}
contains = {"brownie": ["egg", "milk", "walnuts"], "scone": ["wheat", "milk", "egg"], "soup": ["celery"]}
reservations = [
    {"name": "book club", "day": "thursday", "time": "2 pm", "people": 7},
    {"name": "Thistlewood", "day": "saturday", "time": "noon", "people": 4},
]
store = {"oat milk": "3 cartons", "whole milk": "18 litres", "coffee beans": "6 kilos", "takeaway cups": "140"}
deliveries = [{"from": "the bakery", "day": "today"}, {"from": "the dairy", "day": "tomorrow"}]
rota = {"friday": ["Wren"], "saturday": ["Wren", "Tobin"], "sunday": ["Isaura"]}
stamps = {"Quillfeather": 7, "Marlbeck": 3}
shop = {"special": "", "music": 40, "awning_out": False}
sold_out, supply_orders, waste, messages = set(), [], [], []


def check(table):
    if table not in TABLES:
        raise ToolError(f"There is no table {table}. The tables are numbered 1 to 8.")


def matching(records, words):
    return {name: value for name, value in records.items() if name.lower() in words.lower() or words.lower() in name}


def total(table):
    return sum(max(matching(prices, item).values(), default=3.5) * count for item, count in tabs.get(table, []))


@tool
def add_order(table: int, item: str, quantity: int = 1) -> str:
    """Put food or drink on a table's order and send it to the kitchen.

    Args:
        table: The table number.
        item: What they ordered.
        quantity: How many.
    """
    check(table)
    tabs.setdefault(table, []).append((item, quantity))
    queue.append({"table": table, "item": item, "quantity": quantity})
    return f"Table {table}: {quantity} {item}."


@tool(read_only=True)
def table_bill(table: int) -> dict:
    """What a table has had and what it owes."""
    check(table)
    return {"items": [f"{count} {item}" for item, count in tabs.get(table, [])], "total_pounds": round(total(table), 2)}


@tool(confirm=True)
def settle_table(table: int, paid_by: Literal["cash", "card"]) -> str:
    """Record that a table has paid, and close its bill."""
    check(table)
    pounds = total(table)
    tabs.pop(table, None)
    return f"Table {table} paid £{pounds:.2f} by {paid_by}."


@tool
def kitchen_queue() -> list[dict]:
    """Orders that the kitchen still has to make."""
    return queue


@tool
def reserve_table(name: str, day: Day, time: str, people: int) -> dict:
    """Take a reservation for the coming week.

    Args:
        name: Who it is for.
        day: The day of the week.
        time: When they are coming.
        people: How many are in the party.
    """
    reservations.append({"name": name, "day": day, "time": time, "people": people})
    return reservations[-1]


@tool(confirm=True)
def cancel_reservation(name: str) -> str:
    """Cancel a reservation."""
    for each in reservations:
        if each["name"].lower() in name.lower():
            reservations.remove(each)
            return f"Cancelled the reservation for {each['name']}."
    raise ToolError(f"There is no reservation for {name}.")


@tool(read_only=True)
def list_reservations(day: Day | None = None) -> list[dict]:
    """Reservations on one day, or for the whole week."""
    return [each for each in reservations if day in (None, each["day"])]


@tool(read_only=True)
def stock_level(item: str | None = None) -> dict:
    """How much of something is in the store room, or of everything."""
    return matching(store, item or "")


@tool
def order_supplies(item: str, quantity: int) -> str:
    """Order something from the wholesaler.

    Args:
        item: What to order.
        quantity: How many packs, cartons or bags.
    """
    supply_orders.append((item, quantity))
    return f"Ordered {item}: {quantity}."


@tool
def expected_deliveries() -> list[dict]:
    """Deliveries that are on their way."""
    return deliveries


@tool
def mark_sold_out(item: str) -> str:
    """Take something off today's menu because it has run out."""
    sold_out.add(item)
    return f"Sold out: {item}."


@tool
def set_price(item: str, pounds: float) -> str:
    """Change the price of something on the menu."""
    prices[next(iter(matching(prices, item)), item.lower())] = pounds
    return f"The price of {item} is now £{pounds:.2f}."


@tool
def set_special(dish: str) -> None:
    """Show a dish on the menu screen as today's special, replacing the last one."""
    shop["special"] = dish


@tool(read_only=True)
def allergens(item: str) -> dict:
    """The allergens in something on the menu."""
    found = matching(contains, item)
    if not found:
        raise ToolError(f"There is no allergen sheet for {item}.")
    return found


@tool
def log_waste(item: str, quantity: int) -> str:
    """Write food that was thrown away in the waste book."""
    waste.append((item, quantity))
    return f"Written off: {quantity} {item}."


@tool(read_only=True)
def who_is_working(day: Day) -> list[str]:
    """The staff on the rota for a day."""
    return rota.get(day, [])


@tool
def add_shift(name: str, day: Day) -> str:
    """Put a member of staff on the rota for a day."""
    rota.setdefault(day, []).append(name)
    return f"{name} is working on {day.title()}."


@tool
def message_staff(name: str, message: str) -> dict:
    """Send a text message to a member of staff.

    Args:
        name: Their name.
        message: What to say.
    """
    messages.append((name, message))
    return {"to": name, "status": "sent"}


@tool(read_only=True)
def takings(period: Literal["today", "yesterday", "this week"] = "today") -> dict:
    """How much money has gone through the till."""
    return {"period": period, "pounds": {"today": 412.6, "yesterday": 388.1, "this week": 1460.9}[period]}


@tool
def fridge_temperatures() -> dict:
    """Read the thermometers in the fridges and the freezer, in Celsius."""
    return {"milk fridge": 3.5, "cake fridge": 6.0, "freezer": -19.0}


@tool
def loyalty_stamps(customer: str) -> dict:
    """How many stamps a customer has on their loyalty card. Nine earn a free drink."""
    return matching(stamps, customer) or {customer: 0}


@tool
def set_music_volume(percent: int) -> None:
    """Set how loud the music is, from 0 (silent) to 100."""
    if not 0 <= percent <= 100:
        raise ToolError("The volume goes from 0 to 100.")
    shop["music"] = percent


@tool
def move_awning(position: Literal["out", "in"]) -> None:
    """Roll the awning over the pavement tables out, or back in."""
    shop["awning_out"] = position == "out"
