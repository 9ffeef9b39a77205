"""A small flower shop: stock, till, orders and the shop floor. No stock tools."""

from typing import Literal

from deftool import ToolError, tool

STOCK = False
READS = [
    "check_stock",
    "low_stock",
    "get_price",
    "get_takings",
    "list_orders",
    "find_order",
    "voucher_balance",
    "cooler_temperature",
    "who_is_working",
]

stock = {"rose": 64, "tulip": 90, "lily": 7, "sunflower": 22, "peony": 5, "eucalyptus": 30, "orchid": 9}
prices = {"rose": 3.5, "tulip": 1.2, "lily": 4.0, "sunflower": 2.5, "peony": 6.0, "eucalyptus": 2.0, "orchid": 24.0}
orders = {
    41: {"customer": "Helen", "flowers": "white funeral wreath", "day": "today", "status": "new"},
    42: {"customer": "Marcus", "flowers": "two dozen roses", "day": "today", "status": "new"},
    43: {"customer": "Aisha", "flowers": "table posies", "day": "tomorrow", "status": "new"},
    44: {"customer": "Owen", "flowers": "birthday bouquet", "day": "Friday", "status": "new"},
}
vouchers = {"5521": 18.5}
sales = []
waste = []
shop = {"open": False, "cooler": 6.0, "awning": "in"}
on_shift = set()


def known(flower: str) -> str:
    for name in stock:
        if name.rstrip("y") in flower.lower():
            return name
    raise ToolError(f"We don't carry {flower}.")


def order(number: int) -> dict:
    if number not in orders:
        raise ToolError(f"There is no order {number}.")
    return orders[number]


@tool(read_only=True)
def check_stock(flower: str) -> dict:
    """How many of a flower are in the shop."""
    return {"flower": known(flower), "in_stock": stock[known(flower)]}


@tool
def low_stock() -> list[str]:
    """List the flowers that are running out."""
    return [f"{name}: {count} left" for name, count in stock.items() if count < 10]


@tool
def receive_stock(flower: str, quantity: int) -> str:
    """Add flowers that have arrived from the wholesaler to the stock."""
    stock[name := known(flower)] += quantity
    return f"Added {quantity}. The {name} count is now {stock[name]}."


@tool
def write_off(flower: str, quantity: int, reason: str = "") -> str:
    """Take wilted or damaged flowers out of the stock."""
    stock[name := known(flower)] -= quantity
    waste.append((name, quantity, reason))
    return f"Wrote off {quantity}. The {name} count is now {stock[name]}."


@tool(confirm=True)
def order_from_wholesaler(flower: str, quantity: int) -> dict:
    """Buy more flowers for the next morning's delivery.

    Args:
        flower: The kind of flower.
        quantity: Number of stems.
    """
    if "peon" in flower.lower():
        return {"error": "peonies are out of season at the wholesaler"}
    return {"ordered": flower, "quantity": quantity, "arrives": "tomorrow 07:00"}


@tool(read_only=True)
def get_price(flower: str) -> str:
    """The selling price of one stem or plant."""
    return f"One {known(flower)} costs £{prices[known(flower)]:.2f}."


@tool
def set_price(flower: str, price: float) -> None:
    """Change the selling price of one stem or plant, in pounds."""
    prices[known(flower)] = price


@tool
def record_sale(flower: str, quantity: int = 1, payment: Literal["card", "cash"] = "card") -> dict:
    """Ring up a sale on the till."""
    stock[name := known(flower)] -= quantity
    sales.append({"flower": name, "quantity": quantity, "total": round(prices[name] * quantity, 2), "payment": payment})
    return sales[-1]


@tool(confirm=True)
def void_last_sale() -> dict:
    """Cancel the most recent sale on the till."""
    if not sales:
        raise ToolError("Nothing has been sold today.")
    sale = sales.pop()
    stock[sale["flower"]] += sale["quantity"]
    return {"voided": sale}


@tool
def get_takings(period: Literal["today", "yesterday", "this_week", "this_month"] = "today") -> dict:
    """Total sales for a period."""
    today = 186 + sum(sale["total"] for sale in sales)
    totals = {"today": today, "yesterday": 402.5, "this_week": 1130 + today, "this_month": 6240 + today}
    return {"period": period, "pounds": round(totals[period], 2)}


@tool
def take_order(customer: str, flowers: str, day: str) -> str:
    """Take a customer's order for a later day.

    Args:
        customer: The customer's first name.
        flowers: What they want made up.
        day: When it is wanted, e.g. "tomorrow" or "Friday".
    """
    orders[number := max(orders) + 1] = {"customer": customer, "flowers": flowers, "day": day, "status": "new"}
    return f"Order {number}: {flowers} for {customer}, {day}."


@tool
def list_orders(day: str = "today") -> list[dict]:
    """The customer orders that are due on a day."""
    return [{"number": number, **each} for number, each in orders.items() if day.lower() in each["day"].lower()]


@tool
def find_order(customer: str) -> dict:
    """Look up a customer's order by their name."""
    for number, each in orders.items():
        if each["customer"].lower() == customer.lower():
            return {"number": number, **each}
    return {"error": f"no order for {customer}"}


@tool
def set_order_status(number: int, status: Literal["ready", "collected", "delivered", "cancelled"]) -> str:
    """Update a customer order.

    Args:
        number: The order number.
        status: Its new status.
    """
    order(number)["status"] = status
    return f"Order {number} for {orders[number]['customer']} is {status}."


@tool
def reschedule_order(number: int, day: str) -> str:
    """Move a customer order to another day."""
    order(number)["day"] = day
    return f"Order {number} is now due {day}."


@tool
def print_card(message: str) -> str:
    """Print a message card to go with a bouquet."""
    return f'Printed a card that says "{message}".'


@tool
def issue_voucher(amount: float) -> dict:
    """Create a gift voucher for an amount in pounds."""
    vouchers[code := str(5521 + len(vouchers))] = amount
    return {"code": code, "amount": amount}


@tool
def voucher_balance(code: str) -> str:
    """How much is left on a gift voucher."""
    if code not in vouchers:
        raise ToolError(f"No voucher has the code {code}.")
    return f"Voucher {code} has £{vouchers[code]:.2f} left."


@tool(read_only=True)
def cooler_temperature() -> dict:
    """Read the temperature of the flower cooler."""
    return {"celsius": shop["cooler"]}


@tool
def set_cooler(celsius: float) -> str:
    """Set the temperature of the flower cooler."""
    if not 1 <= celsius <= 12:
        raise ToolError("The cooler works between 1 and 12 degrees.")
    shop["cooler"] = celsius
    return f"The cooler is set to {celsius:g} degrees."


@tool
def set_door_sign(sign: Literal["open", "closed", "back_soon"]) -> None:
    """Change the electronic sign on the shop door."""
    shop["open"] = sign == "open"


@tool
def move_awning(position: Literal["out", "in"]) -> str:
    """Roll the awning over the pavement display out or in."""
    shop["awning"] = position
    return f"The awning is {position}."


@tool
def clock_staff(name: str, direction: Literal["in", "out"]) -> str:
    """Clock a member of staff in or out."""
    (on_shift.add if direction == "in" else on_shift.discard)(name)
    return f"{name} is clocked {direction}."


@tool
def who_is_working(day: str = "today") -> dict:
    """Read the staff rota for a day."""
    return {"day": day, "staff": ["Jess", "Tariq"] if "sat" in day.lower() else ["Jess"]}
