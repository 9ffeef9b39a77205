"""Running a six-room bed and breakfast: bookings, rooms, breakfasts and bills."""

from typing import Literal

from deftool import ToolError, tool

STOCK = False
READS = [
    "free_rooms",
    "arrivals",
    "find_guest",
    "rooms_to_clean",
    "breakfast_sheet",
    "show_bill",
    "linen_count",
    "open_repairs",
    "wifi_details",
    "latest_reviews",
]
Night = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
ROOMS = range(1, 7)
guests = {1: "Okafor", 2: "Lindqvist", 4: "Brennan"}
due = {"today": {3: "Castellano", 5: "Whitlock"}, "tomorrow": {1: "Demir"}}
bookings = [
    {"guest": "Pemberton", "room": 2, "night": "friday", "nights": 1},
    {"guest": "Haas", "room": 4, "night": "saturday", "nights": 1},
]
bills = {1: [("room", 190.0)], 2: [("room", 95.0)], 4: [("room", 285.0), ("laundry", 12.0)]}
dirty = {3, 6}
linen = {"sheets": 14, "towels": 5, "pillowcases": 22}
repairs = [{"where": "landing", "problem": "loose stair rail"}]
house = {"porch_light": False, "door_unlocked": False}
breakfasts, heating, texts = {}, {}, []


def occupied(room):
    if room not in guests:
        raise ToolError(f"Nobody is checked in to room {room}.")


@tool(read_only=True)
def free_rooms(night: Night) -> list[int]:
    """Which rooms are still available on a night of the coming week."""
    return [room for room in ROOMS if not any(b["room"] == room and b["night"] == night for b in bookings)]


@tool
def book_room(guest: str, night: Night, nights: int = 1) -> dict:
    """Take a booking and assign a free room.

    Args:
        guest: The name the booking is under.
        night: The first night of the stay.
        nights: How many nights.
    """
    taken = {each["room"] for each in bookings}
    room = next((room for room in reversed(ROOMS) if room not in taken), None)
    if room is None:
        raise ToolError("We are full.")
    bookings.append({"guest": guest, "room": room, "night": night, "nights": nights})
    return bookings[-1]


@tool(confirm=True)
def cancel_booking(guest: str) -> str:
    """Cancel a future booking."""
    for booking in bookings:
        if booking["guest"].lower() in guest.lower():
            bookings.remove(booking)
            return f"Cancelled the booking for {booking['guest']}."
    raise ToolError(f"There is no booking for {guest}.")


@tool(read_only=True)
def arrivals(day: Literal["today", "tomorrow"] = "today") -> list[dict]:
    """Guests who are due to arrive."""
    return [{"guest": guest, "room": room} for room, guest in due[day].items()]


@tool
def find_guest(name: str) -> str:
    """Find which room a guest is staying in, by surname."""
    for room, guest in guests.items():
        if guest.lower() in name.lower():
            return f"{guest} is in room {room}."
    return f"Nobody called {name} is staying."


@tool
def check_in(guest: str) -> str:
    """Check in a guest who has arrived."""
    for room, name in due["today"].items():
        if name.lower() in guest.lower():
            guests[room], bills[room] = due["today"].pop(room), [("room", 95.0)]
            return f"{name} is checked in to room {room}."
    raise ToolError(f"{guest} is not on today's arrivals.")


@tool(confirm=True)
def check_out(room: int) -> dict:
    """Check a room out and close its bill."""
    occupied(room)
    dirty.add(room)
    return {"guest": guests.pop(room), "total_pounds": sum(pounds for _, pounds in bills.pop(room))}


@tool
def add_charge(room: int, item: str, pounds: float) -> str:
    """Add an extra to a room's bill.

    Args:
        room: The room number.
        item: What the charge is for.
        pounds: The amount.
    """
    occupied(room)
    bills[room].append((item, pounds))
    return f"Added £{pounds:.2f} for {item} to room {room}."


@tool(read_only=True)
def show_bill(room: int) -> dict:
    """What a room owes so far."""
    occupied(room)
    return {"items": [item for item, _ in bills[room]], "total_pounds": sum(pounds for _, pounds in bills[room])}


@tool
def rooms_to_clean() -> list[int]:
    """Rooms that still need cleaning."""
    return sorted(dirty)


@tool
def mark_clean(rooms: list[int]) -> None:
    """Mark rooms as cleaned and ready."""
    dirty.difference_update(rooms)


@tool
def order_breakfast(room: int, dish: Literal["full", "vegetarian", "continental", "kippers"], people: int = 1) -> str:
    """Set a room's breakfast order for the morning, replacing any earlier one.

    Args:
        room: The room number.
        dish: The breakfast they chose.
        people: How many portions.
    """
    occupied(room)
    breakfasts[room] = {"dish": dish, "people": people}
    return f"Room {room}: {people} {dish}."


@tool(read_only=True)
def breakfast_sheet() -> list[dict]:
    """All the breakfast orders for the morning."""
    return [{"room": room, **order} for room, order in sorted(breakfasts.items())]


@tool
def set_heating(room: int, degrees: float) -> None:
    """Set a bedroom's radiator, in Celsius."""
    if not 10 <= degrees <= 26:
        raise ToolError("The radiators go from 10 to 26 degrees.")
    heating[room] = degrees


@tool
def porch_light(on: bool) -> None:
    """Switch the porch light."""
    house["porch_light"] = on


@tool(confirm=True)
def unlock_front_door() -> str:
    """Release the front door for thirty seconds."""
    house["door_unlocked"] = True
    return "The front door is unlocked."


@tool
def text_guest(guest: str, message: str) -> dict:
    """Send a text message to a guest.

    Args:
        guest: Their name.
        message: What to say.
    """
    texts.append((guest, message))
    return {"to": guest, "status": "sent"}


@tool
def linen_count(item: Literal["sheets", "towels", "pillowcases"] | None = None) -> dict:
    """Clean linen in the cupboard."""
    return {item: linen[item]} if item else linen


@tool
def report_repair(problem: str, where: str = "") -> str:
    """Put something that is broken on the handyman's list."""
    repairs.append({"where": where, "problem": problem})
    return f"That is job {len(repairs)} on the list."


@tool
def open_repairs() -> list[dict]:
    """Jobs waiting for the handyman."""
    return repairs


@tool(read_only=True)
def wifi_details() -> str:
    """The guest wifi name and password."""
    return "The network is HarbourView and the password is puffin-teapot."


@tool
def latest_reviews(count: int = 3) -> list[dict]:
    """Read the newest guest reviews."""
    return [
        {"stars": 5, "text": "Wonderful breakfast and a warm welcome."},
        {"stars": 3, "text": "Nice view, but the gulls woke us."},
        {"stars": 4, "text": "Spotless. Parking is tight."},
    ][:count]
