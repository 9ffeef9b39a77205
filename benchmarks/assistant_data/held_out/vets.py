"""The front desk at Millbrook Vets: diary, patients, waiting room, prescriptions and accounts."""

from typing import Literal

from deftool import ToolError, tool

STOCK = False
READS = [
    "day_list",
    "free_slots",
    "waiting_room",
    "patient_record",
    "owner_contact",
    "vaccinations_due",
    "lab_results",
    "inpatients",
    "prescription_status",
    "account_balance",
    "price_of",
    "stock_level",
    "on_call_vet",
    "lookup_microchip",
]
Day = Literal["today", "tomorrow", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"]
Vet = Literal["Patel", "Morgan"]
SLOTS = ["09:00", "10:00", "11:00", "14:00", "15:00", "16:00"]
patients = {
    "Biscuit": {"species": "dog", "breed": "beagle", "age": 6, "kg": 14.2, "owner": "Mrs Hartley", "notes": []},
    "Mango": {"species": "cat", "breed": "Burmese", "age": 13, "kg": 3.9, "owner": "Mr Osei", "notes": []},
    "Rufus": {"species": "dog", "breed": "collie", "age": 9, "kg": 21.0, "owner": "Ms Kowalski", "notes": []},
    "Clover": {"species": "rabbit", "breed": "lop", "age": 2, "kg": 2.1, "owner": "Mr Doyle", "notes": []},
    "Luna": {"species": "cat", "breed": "tabby", "age": 4, "kg": 4.4, "owner": "Mrs Ferreira", "notes": []},
    "Otto": {"species": "dog", "breed": "dachshund", "age": 7, "kg": 8.6, "owner": "Mr Baines", "notes": []},
}
phones = {record["owner"]: f"07700 9001{n}4" for n, record in enumerate(patients.values())}
accounts = dict.fromkeys(phones, 0.0) | {"Mrs Hartley": 64.0, "Mr Osei": 138.5, "Mr Baines": 210.0}
diary = [
    {"pet": "Biscuit", "day": "today", "time": "09:00", "reason": "sore ear", "vet": "Patel"},
    {"pet": "Clover", "day": "today", "time": "10:00", "reason": "teeth", "vet": "Morgan"},
    {"pet": "Mango", "day": "tomorrow", "time": "11:00", "reason": "review", "vet": "Patel"},
]
stock = {"flea treatment": 12, "worming tablets": 3, "buster collars": 7, "renal cat food": 2, "poo bags": 30}
prescriptions = {"Mango": {"medicine": "thyroid tablets", "status": "ready to collect"}}
waiting, texts = [], []
phone_line = {"mode": "desk"}


def pet_named(pet):
    for name in patients:
        if name.lower() in pet.lower():
            return name
    raise ToolError(f"No patient called {pet} is registered.")


def owner_named(owner):
    for name in phones:
        if name.split()[-1].lower() in owner.lower():
            return name
    raise ToolError(f"No client called {owner} is registered.")


def appointment_for(pet):
    name = pet_named(pet)
    for each in reversed(diary):
        if each["pet"] == name:
            return each
    raise ToolError(f"{name} has no appointment.")


@tool
def day_list(day: Day = "today", vet: Vet | None = None) -> list[dict]:
    """The appointments booked on a day, for one vet or both."""
    return [each for each in diary if each["day"] == day and vet in (None, each["vet"])]


@tool
def free_slots(day: Day) -> list[str]:
    """Appointment times still open on a day."""
    return [time for time in SLOTS if not any(each["day"] == day and each["time"] == time for each in diary)]


@tool
def book_appointment(pet: str, day: Day, time: str, reason: str = "consultation") -> str:
    """Book an appointment for a registered pet."""
    name = pet_named(pet)
    diary.append({"pet": name, "day": day, "time": time, "reason": reason, "vet": "Morgan"})
    return f"{name} is booked for {day} at {time}."


@tool
def move_appointment(pet: str, day: Day | None = None, time: str | None = None) -> dict:
    """Change the day or time of a pet's appointment."""
    booked = appointment_for(pet)
    booked.update(day=day or booked["day"], time=time or booked["time"])
    return booked


@tool(confirm=True)
def cancel_appointment(pet: str) -> str:
    """Cancel a pet's appointment."""
    booked = appointment_for(pet)
    diary.remove(booked)
    return f"Cancelled {booked['pet']}'s appointment."


@tool
def mark_arrived(pet: str) -> str:
    """Check a pet in to the waiting room."""
    waiting.append(pet_named(pet))
    return f"{waiting[-1]} is number {len(waiting)} in the queue."


@tool
def waiting_room() -> list[str]:
    """Who is waiting to be seen, in order of arrival."""
    return waiting


@tool
def patient_record(pet: str) -> dict:
    """A pet's species, breed, age, last weight, owner and notes."""
    name = pet_named(pet)
    return {"name": name, **patients[name]}


@tool
def record_weight(pet: str, kg: float) -> str:
    """Save a new weight on a pet's record."""
    name = pet_named(pet)
    patients[name]["kg"] = kg
    return f"{name} now weighs {kg:g} kg."


@tool
def add_patient_note(pet: str, note: str) -> None:
    """Add a note to a pet's record."""
    patients[pet_named(pet)]["notes"].append(note)


@tool
def owner_contact(owner: str) -> dict:
    """A client's phone number, by surname."""
    name = owner_named(owner)
    return {"owner": name, "phone": phones[name]}


@tool
def text_owner(owner: str, message: str) -> str:
    """Send a client a text message."""
    texts.append((owner_named(owner), message))
    return f"Text sent to {texts[-1][0]}."


@tool
def vaccinations_due(within_days: int = 30) -> list[dict]:
    """Pets whose boosters are coming due."""
    return [{"pet": pet, "due_in_days": days} for pet, days in (("Luna", 5), ("Rufus", 24)) if days <= within_days]


@tool
def lab_results(pet: str) -> str:
    """Whether a pet's blood or urine results are back from the lab."""
    name = pet_named(pet)
    return f"{name}'s results are back and with the vet." if name == "Mango" else f"Nothing is back for {name} yet."


@tool
def inpatients() -> list[dict]:
    """Animals staying in the ward and how they are doing."""
    return [{"pet": "Otto", "kennel": 2, "status": "awake after dental, can go home at five"}]


@tool
def request_repeat_prescription(pet: str, medicine: str) -> str:
    """Ask the vet to approve a repeat of a pet's medicine."""
    name = pet_named(pet)
    prescriptions[name] = {"medicine": medicine, "status": "waiting for the vet"}
    return f"Requested {medicine} for {name}. Allow two working days."


@tool
def prescription_status(pet: str) -> dict:
    """Whether a pet's prescription is ready to collect."""
    return prescriptions.get(pet_named(pet), {"status": "nothing requested"})


@tool
def account_balance(owner: str) -> dict:
    """What a client owes."""
    name = owner_named(owner)
    return {"owner": name, "owes_pounds": accounts[name]}


@tool
def record_payment(owner: str, pounds: float, method: Literal["card", "cash", "transfer"] = "card") -> str:
    """Record a payment against a client's account."""
    name = owner_named(owner)
    accounts[name] -= pounds
    return f"£{pounds:.2f} by {method} from {name}. The balance is £{accounts[name]:.2f}."


@tool
def price_of(service: Literal["consultation", "vaccination", "microchip", "nail clip", "neutering", "dental"]) -> str:
    """The standard price of a service."""
    prices = {"consultation": 46, "vaccination": 58, "microchip": 22, "nail clip": 15, "neutering": 190, "dental": 280}
    return f"The price for {service} is £{prices[service]}."


@tool
def stock_level(product: str | None = None) -> dict:
    """How many of a product are on the shelf, or of everything."""
    return {name: count for name, count in stock.items() if not product or product.lower()[:4] in name}


@tool
def on_call_vet(day: Day = "today") -> str:
    """Which vet covers out-of-hours emergencies on a given night."""
    return f"Dr {'Morgan' if day in ('friday', 'saturday') else 'Patel'} is on call."


@tool
def lookup_microchip(number: str) -> dict:
    """Find the pet and keeper registered to a microchip number."""
    if number.replace(" ", "").endswith("4471"):
        return {"pet": "Luna", "owner": "Mrs Ferreira"}
    return {"found": False}


@tool
def set_phone_line(mode: Literal["desk", "voicemail", "out_of_hours"]) -> None:
    """Choose where incoming calls go."""
    phone_line["mode"] = mode
