"""A small bicycle shop: workshop jobs, parts, hire bikes and the till."""

from typing import Literal

from deftool import ToolError, tool

STOCK = False
READS = [
    "list_jobs",
    "job_details",
    "find_customer",
    "part_stock",
    "pending_orders",
    "labour_price",
    "hire_availability",
    "hires_out",
    "takings",
    "staff_rota",
]
Day = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday"]
Status = Literal["queued", "in_progress", "waiting_for_parts", "ready", "collected"]
HireKind = Literal["hybrid", "mountain", "electric", "child"]
Mechanic = Literal["Rosa", "Kwame", "Finn"]
jobs = {
    41: {"customer": "Delaney", "work": "new chain and cassette", "status": "in_progress", "mechanic": "Rosa"},
    42: {"customer": "Mistry", "work": "bleed the brakes", "status": "queued", "mechanic": None},
    43: {"customer": "Olsen", "work": "rebuild the rear wheel", "status": "waiting_for_parts", "mechanic": "Kwame"},
    44: {"customer": "Fairbairn", "work": "full service", "status": "ready", "mechanic": "Finn"},
    45: {"customer": "Quigley", "work": "replace the headset", "status": "queued", "mechanic": None},
}
phones = {"Delaney": "07700 900114", "Mistry": "07700 900387", "Olsen": "07700 900562", "Fairbairn": "07700 900731"}
parts = {"inner tube": 34, "brake pads": 3, "chain": 7, "gear cable": 18, "bar tape": 2, "bell": 11}
orders = [{"part": "spokes", "quantity": 72, "due": "thursday"}]
fleet = {"hybrid": 5, "mountain": 3, "electric": 2, "child": 4}
hires = [{"customer": "Yilmaz", "kind": "mountain", "days": 2}, {"customer": "Abbott", "kind": "hybrid", "days": 1}]
rota = {
    "monday": ["Rosa"],
    "tuesday": ["Rosa", "Finn"],
    "wednesday": ["Kwame", "Finn"],
    "thursday": ["Rosa", "Kwame"],
    "friday": ["Kwame"],
    "saturday": ["Rosa", "Kwame", "Finn"],
}
totals = {"today": 212.5, "yesterday": 648.0, "this_week": 1904.5, "this_month": 7310.0}
shop = {"sign": "closed", "compressor": False}
notes, messages, sales = {}, [], []


def get_job(job):
    if job not in jobs:
        raise ToolError(f"There is no job {job}.")
    return jobs[job]


@tool(read_only=True)
def list_jobs(status: Status | None = None) -> list[dict]:
    """List the workshop jobs, optionally only those with one status."""
    return [{"job": number, **job} for number, job in jobs.items() if status in (None, job["status"])]


@tool(read_only=True)
def job_details(job: int) -> dict:
    """Everything about one workshop job, by its ticket number."""
    return {**get_job(job), "notes": notes.get(job, [])}


@tool
def create_job(customer: str, work: str) -> str:
    """Book a bike into the workshop.

    Args:
        customer: The owner's name.
        work: What needs doing.
    """
    number = max(jobs) + 1
    jobs[number] = {"customer": customer, "work": work, "status": "queued", "mechanic": None}
    return f"Booked in as job {number} for {customer}."


@tool
def set_job_status(job: int, status: Status) -> str:
    """Move a job to another stage."""
    get_job(job)["status"] = status
    return f"Job {job} is now {status.replace('_', ' ')}."


@tool
def assign_job(job: int, mechanic: Mechanic) -> None:
    """Give a job to a mechanic, replacing whoever had it."""
    get_job(job)["mechanic"] = mechanic


@tool
def add_job_note(job: int, note: str) -> str:
    """Write a note on a job's ticket."""
    get_job(job)
    notes.setdefault(job, []).append(note)
    return f"Noted on job {job}."


@tool(confirm=True)
def cancel_job(job: int) -> str:
    """Cancel a workshop job and delete its ticket."""
    customer = get_job(job)["customer"]
    del jobs[job]
    return f"Cancelled job {job} for {customer}."


@tool
def find_customer(name: str) -> dict:
    """Look up a customer's phone number and job numbers."""
    for customer, phone in phones.items():
        if customer.lower() in name.lower():
            return {"name": customer, "phone": phone, "jobs": [n for n, j in jobs.items() if j["customer"] == customer]}
    raise ToolError(f"No customer called {name} is on file.")


@tool
def text_customer(name: str, message: str) -> str:
    """Send a customer a text message."""
    messages.append((name, message))
    return f"Text sent to {name}."


@tool(read_only=True)
def part_stock(part: str) -> dict:
    """How many of a part are in stock."""
    found = {name: count for name, count in parts.items() if name in part.lower() or part.lower() in name}
    return found or {part: 0}


@tool
def order_parts(part: str, quantity: int) -> dict:
    """Order parts from the wholesaler."""
    orders.append({"part": part, "quantity": quantity, "due": "in two working days"})
    return orders[-1]


@tool
def pending_orders() -> list[dict]:
    """Wholesaler orders that have not arrived yet, and when they are due."""
    return orders


@tool(read_only=True)
def labour_price(service: Literal["puncture", "brake_bleed", "wheel_true", "basic_service", "full_service"]) -> str:
    """What we charge for a standard workshop service."""
    prices = {"puncture": 12, "brake_bleed": 25, "wheel_true": 18, "basic_service": 45, "full_service": 95}
    return f"A {service.replace('_', ' ')} is £{prices[service]}, plus parts."


@tool(read_only=True)
def hire_availability(kind: HireKind | None = None) -> dict:
    """How many hire bikes are free right now."""
    return {k: total - sum(h["kind"] == k for h in hires) for k, total in fleet.items() if kind in (None, k)}


@tool
def start_hire(customer: str, kind: HireKind, days: int = 1) -> str:
    """Hire a bike out to a customer."""
    if sum(hire["kind"] == kind for hire in hires) >= fleet[kind]:
        raise ToolError(f"All the {kind} bikes are out.")
    hires.append({"customer": customer, "kind": kind, "days": days})
    return f"{customer} has one {kind} bike for {days} day(s)."


@tool
def end_hire(customer: str) -> str:
    """Record that a customer has returned their hire bike."""
    for hire in hires:
        if hire["customer"].lower() in customer.lower():
            hires.remove(hire)
            return f"{hire['customer']}'s {hire['kind']} bike is back."
    raise ToolError(f"{customer} has no bike on hire.")


@tool
def hires_out() -> list[dict]:
    """Who has a hire bike at the moment."""
    return hires


@tool
def record_sale(item: str, pounds: float, payment: Literal["card", "cash"] = "card") -> dict:
    """Put a sale through the till.

    Args:
        item: What was sold.
        pounds: The total paid.
        payment: How they paid.
    """
    sales.append({"item": item, "pounds": pounds, "payment": payment})
    for period in ("today", "this_week", "this_month"):
        totals[period] += pounds
    return sales[-1]


@tool(read_only=True)
def takings(period: Literal["today", "yesterday", "this_week", "this_month"] = "today") -> dict:
    """Money taken through the till."""
    return {"period": period, "pounds": totals[period]}


@tool(read_only=True)
def staff_rota(day: Day) -> list[str]:
    """Which mechanics are working on a day."""
    return rota[day]


@tool
def set_door_sign(sign: Literal["open", "closed", "back_soon"]) -> None:
    """Change the electronic sign in the shop door."""
    shop["sign"] = sign


@tool
def air_compressor(on: bool) -> None:
    """Switch the workshop air compressor."""
    shop["compressor"] = on
