"""Our livery yard and riding school."""

from typing import Literal

from deftool import ToolError, tool

STOCK = False
READS = [
    "locate_horse",
    "feed_chart",
    "store_levels",
    "health_record",
    "farrier_due",
    "lessons_on",
    "trough_levels",
    "owner_contact",
    "list_chores",
]
Place = Literal["stable", "top field", "river field", "paddock"]
Supply = Literal["hay", "straw", "shavings", "pony nuts"]
Day = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
horses = {
    "Biscuit": {"place": "stable", "rug": "none", "scoops": 1.0, "owner": "Harriet", "shoes_due_days": 3},
    "Juniper": {"place": "top field", "rug": "light", "scoops": 2.0, "owner": "Dev", "shoes_due_days": 20},
    "Otto": {"place": "stable", "rug": "none", "scoops": 3.0, "owner": "Marisol", "shoes_due_days": 6},
    "Pepper": {"place": "paddock", "rug": "none", "scoops": 0.5, "owner": "Harriet", "shoes_due_days": 31},
}
phones = {"Harriet": "07700 900114", "Dev": "07700 900265", "Marisol": "07700 900378"}
health = {name: ["wormed six weeks ago", "flu jab in March"] for name in horses}
store = {"hay": 18, "straw": 30, "shavings": 4, "pony nuts": 7}
lessons = [
    {"rider": "Elsie", "day": "saturday", "hour": 10, "horse": "Pepper"},
    {"rider": "Rohan", "day": "saturday", "hour": 11, "horse": "Biscuit"},
    {"rider": "Bea", "day": "sunday", "hour": 14, "horse": "Otto"},
]
chores = ["drag the arena", "clean the tack"]
yard = {"lights": {}, "fence": True, "walker_minutes": 0}
orders, sent = [], []


def known(horse):
    name = horse.strip().title()
    if name not in horses:
        raise ToolError(f"There is no horse called {horse} on the yard.")
    return name


@tool
def locate_horse(horse: str) -> dict:
    """Where a horse is now, and which rug it has on."""
    return {key: horses[known(horse)][key] for key in ("place", "rug")}


@tool
def move_horses(names: list[str], to: Place) -> str:
    """Update the yard board when horses are turned out or brought in.

    Args:
        names: The horses that moved.
        to: Where they are now.
    """
    for name in [known(each) for each in names]:
        horses[name]["place"] = to
    return f"{' and '.join(names)}: {to}."


@tool
def set_rug(horse: str, rug: Literal["none", "light", "medium", "heavy"]) -> None:
    """Record which rug a horse is wearing."""
    horses[known(horse)]["rug"] = rug


@tool
def feed_chart(horse: str | None = None) -> dict:
    """Scoops of feed per meal, for one horse or the whole yard."""
    return {name: horses[name]["scoops"] for name in ([known(horse)] if horse else horses)}


@tool
def change_feed(horse: str, scoops: float) -> str:
    """Change how many scoops a horse gets per meal."""
    horses[known(horse)]["scoops"] = scoops
    return f"{known(horse)} now gets {scoops:g} per meal."


@tool
def store_levels(supply: Supply | None = None) -> dict:
    """Bales and bags left in the barn."""
    return {supply: store[supply]} if supply else store


@tool(confirm=True)
def order_supply(supply: Supply, quantity: int) -> dict:
    """Order from the feed merchant.

    Args:
        supply: What to order.
        quantity: The number of bales or bags.
    """
    if quantity > 100:
        raise ToolError("The merchant delivers at most 100 at a time.")
    orders.append((supply, quantity))
    return {"supply": supply, "quantity": quantity, "delivery": "Thursday"}


@tool
def add_health_note(horse: str, note: str) -> None:
    """Add an injury, treatment or observation to a horse's health record."""
    health[known(horse)].append(note)


@tool
def health_record(horse: str) -> list[str]:
    """Read a horse's worming, vaccinations and health notes."""
    return health[known(horse)]


@tool
def farrier_due() -> list[dict]:
    """Horses that need shoeing in the next two weeks."""
    return [{"horse": name, "in_days": h["shoes_due_days"]} for name, h in horses.items() if h["shoes_due_days"] <= 14]


@tool
def lessons_on(day: Day) -> list[dict]:
    """The riding lessons booked on a day."""
    return [lesson for lesson in lessons if lesson["day"] == day]


@tool
def book_lesson(rider: str, day: Day, hour: int, horse: str | None = None) -> str:
    """Book a riding lesson.

    Args:
        rider: Who is riding.
        day: The day of the week.
        hour: The starting hour, on the 24-hour clock.
        horse: The horse, if they ask for one.
    """
    if any(lesson["day"] == day and lesson["hour"] == hour for lesson in lessons):
        raise ToolError("That slot is taken.")
    lessons.append({"rider": rider, "day": day, "hour": hour, "horse": known(horse) if horse else None})
    return f"{rider} is booked for {day.title()} at {hour}:00."


@tool(confirm=True)
def cancel_lesson(rider: str) -> str:
    """Cancel a rider's next lesson."""
    for lesson in lessons:
        if lesson["rider"].lower() == rider.lower():
            lessons.remove(lesson)
            return f"Cancelled {rider}'s lesson on {lesson['day'].title()}."
    raise ToolError(f"{rider} has no lesson booked.")


@tool
def set_lights(area: Literal["yard", "arena", "barn"], on: bool) -> None:
    """Switch an area's lights on or off."""
    yard["lights"][area] = on


@tool
def electric_fence(on: bool) -> str:
    """Switch the electric fence on or off."""
    yard["fence"] = on
    return "The fence is live." if on else "The fence is off."


@tool
def run_walker(minutes: int, pace: Literal["slow", "normal", "brisk"] = "normal") -> dict:
    """Start the horse walker, or restart it with new settings."""
    yard["walker_minutes"] = minutes
    return {"running": True, "minutes": minutes, "pace": pace}


@tool
def trough_levels() -> dict:
    """How full the water troughs are, in percent."""
    return {"top field": 85, "river field": 20, "paddock": 60}


@tool
def owner_contact(horse: str) -> str:
    """The name and phone number of a horse's owner."""
    owner = horses[known(horse)]["owner"]
    return f"{known(horse)} belongs to {owner}, {phones[owner]}."


@tool
def message_owner(owner: str, text: str) -> dict:
    """Text a horse's owner.

    Args:
        owner: The owner's first name.
        text: The message.
    """
    if owner.title() not in phones:
        raise ToolError(f"There is no number for {owner}.")
    sent.append((owner, text))
    return {"delivered": True, "to": owner}


@tool
def add_chore(chore: str) -> None:
    """Put a job on the yard's to-do list."""
    chores.append(chore)


@tool
def list_chores() -> list[str]:
    """The yard's to-do list."""
    return chores
