"""Our student house on Cardigan Road: chores, shared costs, the boiler and the landlord."""

from typing import Literal

from deftool import ToolError, tool

STOCK = True
READS = ["chore_rota", "balances", "next_bin_collection"]
Chore = Literal["kitchen", "bathroom", "hoovering", "bins"]
HOUSEMATES = ["me", "Priya", "Callum", "Yasmin"]
rota = {"kitchen": "Callum", "bathroom": "me", "hoovering": "Yasmin", "bins": "Priya"}
done = set()
paid = {"me": 22.0, "Priya": 48.0, "Callum": 0.0, "Yasmin": 30.0}
boiler = {"boost_minutes": 0}
chat, faults = [], []


def housemate(name):
    if name.lower() in ("i", "myself", "user"):
        return "me"
    for each in HOUSEMATES:
        if each.lower() == name.strip().lower():
            return each
    raise ToolError(f"Nobody called {name} lives here.")


@tool
def chore_rota(chore: Chore | None = None) -> list[dict]:
    """Who has which chore this week, and whether it is done."""
    return [{"chore": c, "who": who, "done": c in done} for c, who in rota.items() if chore in (None, c)]


@tool
def complete_chore(chore: Chore) -> str:
    """Mark a chore as done for this week."""
    done.add(chore)
    return f"Ticked off: {chore}. {len(rota) - len(done)} to go."


@tool
def add_shared_expense(item: str, pounds: float, paid_by: str = "me") -> dict:
    """Record a purchase to be split equally between the housemates."""
    who = housemate(paid_by)
    paid[who] += pounds
    return {"item": item, "pounds": pounds, "paid_by": who, "each": round(pounds / len(HOUSEMATES), 2)}


@tool
def balances() -> dict:
    """How much each housemate owes or is owed for shared expenses, in pounds."""
    share = sum(paid.values()) / len(paid)
    return {who: {"owed" if total >= share else "owes": round(abs(total - share), 2)} for who, total in paid.items()}


@tool
def next_bin_collection(kind: Literal["general", "recycling", "glass"] | None = None) -> dict:
    """When the council next empties the bins."""
    days = {"general": "Tuesday", "recycling": "Friday", "glass": "Monday week"}
    return {kind: days[kind]} if kind else days


@tool
def boost_heating(minutes: int = 60) -> str:
    """Run the central heating for a while, replacing any current boost; 0 turns it off."""
    if not 0 <= minutes <= 180:
        raise ToolError("The boost runs for three hours at most.")
    boiler["boost_minutes"] = minutes
    return f"Heating on for {minutes} minutes." if minutes else "Heating off."


@tool
def post_to_house_chat(message: str) -> None:
    """Send a message to the housemates' group chat."""
    chat.append(message)


@tool
def report_to_landlord(problem: str, urgent: bool = False) -> str:
    """Send the landlord a repair request."""
    faults.append({"problem": problem, "urgent": urgent})
    return f"Sent to the landlord, reference R{140 + len(faults)}."
