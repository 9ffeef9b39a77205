"""A small pottery studio: the kiln, materials, pieces, classes and sales."""

from typing import Literal

from deftool import ToolError, tool

STOCK = False
READS = [
    "kiln_status",
    "firing_history",
    "clay_stock",
    "glaze_recipe",
    "find_pieces",
    "class_roster",
    "sales_today",
    "drying_room",
    "fired_size",
]
Clay = Literal["stoneware", "porcelain", "terracotta"]
Day = Literal["monday", "wednesday", "saturday"]
Stage = Literal["drying", "bisqued", "glazed", "finished"]
kiln = {"program": None, "temperature_c": 38, "delay_hours": 0}
clay_kg = {"stoneware": 62.0, "porcelain": 9.0, "terracotta": 25.0}
pieces = {
    11: {"owner": "Maya", "item": "teapot", "stage": "drying"},
    12: {"owner": "Jonas", "item": "salad bowl", "stage": "bisqued"},
    13: {"owner": "Priya", "item": "vase", "stage": "glazed"},
    14: {"owner": "Felix", "item": "jug", "stage": "drying"},
}
classes = {"monday": ["Maya", "Felix"], "wednesday": ["Jonas", "Priya", "Lena"], "saturday": ["Omar", "Greta"]}
room = {"fan": "off", "dehumidifier": False}
prices, sales, outbox, orders = {"mug": 20.0, "bowl": 28.0, "vase": 45.0}, [], [], []


@tool(read_only=True)
def kiln_status() -> dict:
    """The kiln's temperature and running program."""
    return kiln


@tool(confirm=True)
def start_firing(program: Literal["bisque", "glaze", "lustre"], delay_hours: int = 0) -> str:
    """Start the kiln, replacing any program that is waiting.

    Args:
        program: The firing program.
        delay_hours: Hours to wait before heating.
    """
    kiln.update(program=program, delay_hours=delay_hours)
    return f"The {program} firing starts in {delay_hours} hours." if delay_hours else f"The {program} firing is on."


@tool(confirm=True)
def abort_firing() -> str:
    """Stop the current or waiting firing."""
    kiln.update(program=None, delay_hours=0)
    return "The kiln is off."


@tool
def firing_history() -> list[dict]:
    """List the most recent firings."""
    return [{"program": "glaze", "days_ago": 3, "peak_c": 1240}, {"program": "bisque", "days_ago": 8, "peak_c": 990}]


@tool
def set_extractor(speed: Literal["off", "low", "high"]) -> None:
    """Set the extractor fan's speed."""
    room["fan"] = speed


@tool(read_only=True)
def drying_room() -> dict:
    """Read the humidity and temperature in the drying room."""
    return {"humidity_percent": 74, "temperature_c": 17, "dehumidifier_on": room["dehumidifier"]}


@tool
def set_dehumidifier(on: bool) -> None:
    """Turn the dehumidifier on or off."""
    room["dehumidifier"] = on


@tool
def clay_stock(clay: Clay | None = None) -> dict:
    """Kilos of clay in store, of one kind or all."""
    return {clay: clay_kg[clay]} if clay else clay_kg


@tool
def use_clay(clay: Clay, kilos: float) -> str:
    """Take clay that has been used off the stock count."""
    clay_kg[clay] -= kilos
    return f"{clay_kg[clay]:g} kg of {clay} left."


@tool(confirm=True)
def order_clay(clay: Clay, bags: int) -> dict:
    """Order clay from the supplier.

    Args:
        clay: The clay body.
        bags: Number of 12.5 kg bags.
    """
    orders.append((clay, bags))
    return {"ordered": clay, "bags": bags, "arrives_in_days": 4}


@tool(read_only=True)
def glaze_recipe(name: str) -> str:
    """Look up a glaze in the recipe book."""
    book = {
        "celadon": "40% feldspar, 30% silica, 20% whiting and 10% kaolin, plus 1% iron oxide",
        "tenmoku": "45% feldspar, 27% silica, 17% whiting and 11% kaolin, plus 10% iron oxide",
    }
    for glaze, recipe in book.items():
        if glaze in name.lower():
            return f"The {glaze} is {recipe}."
    raise ToolError(f"There is no recipe for {name}.")


@tool
def fired_size(clay: Clay, wet_cm: float) -> str:
    """Work out how big a wet piece will be after shrinking in the kiln."""
    return f"About {wet_cm * {'stoneware': 0.88, 'porcelain': 0.85, 'terracotta': 0.93}[clay]:.1f} cm once fired."


@tool
def add_piece(owner: str, item: str) -> str:
    """Register a newly made piece and give it a ticket number.

    Args:
        owner: Who made it.
        item: What it is, such as a mug.
    """
    ticket = max(pieces) + 1
    pieces[ticket] = {"owner": owner, "item": item, "stage": "drying"}
    return f"{owner}'s {item} has ticket {ticket}."


@tool
def find_pieces(owner: str) -> list[dict]:
    """Show someone's pieces and the stage each has reached."""
    return [{"ticket": ticket, **piece} for ticket, piece in pieces.items() if piece["owner"].lower() == owner.lower()]


@tool
def set_stage(ticket: int, stage: Stage) -> dict:
    """Update the stage of a piece, by ticket number."""
    if ticket not in pieces:
        return {"success": False, "error": f"No piece has ticket {ticket}"}
    pieces[ticket]["stage"] = stage
    return {"ticket": ticket, **pieces[ticket]}


@tool
def class_roster(day: Day) -> list[str]:
    """Who is signed up for a day's class."""
    return classes[day]


@tool
def enrol(student: str, day: Day) -> str:
    """Sign a student up for a class."""
    classes[day].append(student)
    return f"{student} is in the {day.title()} class."


@tool
def drop_student(student: str, day: Day) -> str:
    """Take a student off a class."""
    if student.title() not in classes[day]:
        raise ToolError(f"{student} is not in the {day.title()} class.")
    classes[day].remove(student.title())
    return f"{student} is off the {day.title()} class."


@tool
def message_class(day: Day, text: str) -> dict:
    """Text everyone in a class.

    Args:
        day: Which class.
        text: The message to send.
    """
    outbox.append((day, text))
    return {"sent_to": len(classes[day])}


@tool
def record_sale(item: str, amount: float, payment: Literal["card", "cash"] = "card") -> str:
    """Record a sale from the shop shelf.

    Args:
        item: What was sold.
        amount: The total paid, in euros.
        payment: How the customer paid.
    """
    sales.append(amount)
    return f"Recorded {item} for {amount:g} euros, by {payment}."


@tool
def sales_today() -> dict:
    """Today's number of sales and takings."""
    return {"sales": len(sales), "total_euros": sum(sales)}


@tool
def set_price(item: str, euros: float) -> None:
    """Change the shelf price of a kind of item."""
    prices[item] = euros
