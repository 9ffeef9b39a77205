"""The sewing room: fabric stash, measurements and alteration jobs for the neighbours."""

from typing import Literal

from deftool import ToolError, tool

STOCK = True
READS = ["search_stash", "get_measurements", "list_jobs", "needle_for"]
stash = {"navy linen": 3.5, "red corduroy": 1.2, "floral cotton": 6.0, "grey wool": 2.0}
people = {"nadia": {"bust": 92, "waist": 74, "hips": 100}, "colm": {"waist": 88, "inseam": 81}}
jobs = {
    1: {"customer": "Colm", "work": "hem suit trousers", "done": False},
    2: {"customer": "Nadia", "work": "take in a dress", "done": False},
    3: {"customer": "Wendy", "work": "patch a jacket", "done": True},
}
iron, orders = {"heat": "off"}, []


@tool(read_only=True)
def search_stash(query: str = "") -> list[dict]:
    """See what fabric is in the stash and how many metres are left.

    Args:
        query: A colour or a kind of fabric. Leave it empty for everything.
    """
    words = query.lower().split()
    return [{"fabric": name, "metres": m} for name, m in stash.items() if not words or any(w in name for w in words)]


@tool
def use_fabric(fabric: str, metres: float) -> str:
    """Subtract a cut length from the stash."""
    for name, left in stash.items():
        if any(word in name for word in fabric.lower().split()):
            if metres > left:
                raise ToolError(f"There is only {left:g} m of {name}.")
            stash[name] -= metres
            return f"{stash[name]:g} m of {name} left."
    raise ToolError(f"There is no {fabric} in the stash.")


@tool(read_only=True)
def get_measurements(person: str) -> dict:
    """Someone's saved body measurements, in centimetres."""
    if person.lower() not in people:
        raise ToolError(f"No measurements are saved for {person}.")
    return people[person.lower()]


@tool
def save_measurement(person: str, part: Literal["bust", "waist", "hips", "inseam", "sleeve"], cm: float) -> None:
    """Save or overwrite one body measurement."""
    people.setdefault(person.lower(), {})[part] = cm


@tool
def add_job(customer: str, work: str, rush: bool = False) -> str:
    """Take in an alteration or repair.

    Args:
        customer: Whose garment it is.
        work: What needs doing.
        rush: True if it is urgent.
    """
    number = max(jobs) + 1
    jobs[number] = {"customer": customer, "work": work, "done": False, "rush": rush}
    return f"That is job {number}, for {customer}."


@tool
def list_jobs(include_done: bool = False) -> list[dict]:
    """The alteration jobs in the queue."""
    return [{"number": number, **job} for number, job in jobs.items() if include_done or not job["done"]]


@tool
def finish_job(number: int) -> dict:
    """Mark a job as finished."""
    if number not in jobs:
        raise ToolError(f"There is no job {number}.")
    jobs[number]["done"] = True
    return jobs[number]


@tool
def set_iron(heat: Literal["off", "silk", "wool", "cotton", "linen"]) -> None:
    """Heat the iron to a setting, or switch it off."""
    iron["heat"] = heat


@tool(read_only=True)
def needle_for(material: str) -> str:
    """Which machine needle to use for a material."""
    chart = {"denim": "jeans 100/16", "jersey": "ballpoint 80/12", "silk": "microtex 60/8", "leather": "leather 100/16"}
    needle = next((size for name, size in chart.items() if name in material.lower()), "universal 80/12")
    return f"Use a {needle} needle."


@tool(confirm=True)
def order_notions(items: list[str]) -> dict:
    """Order thread, zips, buttons and the like from the haberdashery."""
    orders.extend(items)
    return {"ordered": items, "delivery": "in two days"}
