"""Messages, a calendar, expenses and servers, beside the stock tools."""

from typing import Literal

from deftool import tool

STOCK = True
READS = ["unread_mail", "get_agenda", "expense_total", "service_status", "get_desk_height", "convert_currency"]


def send_message(recipient: str, text: str):
    """
    Description: This function sends a chat message to one of the user's colleagues.
    Parameter Description for {recipient}: The name of the person who should receive the message.
    Parameter Description for {text}: The content of the message.
    Required Parameters: {recipient, text}
    Main Function: Yes
    """
    return f"Message sent to {recipient}"


def unread_mail(sender: str = ""):
    """
    Description: Fetches the unread emails in the user's inbox.
    Parameter Description for {sender}: (Optional) Only show mail from this sender.
    Main Function: Yes
    """
    return [{"from": sender or "Payroll", "subject": "March figures"}]


def create_event(title: str, date: str, time: str, duration_minutes: int = 30):
    """
    Description: Creates a new event in the user's calendar.
    Parameter Description for {title}: The title of the event.
    Parameter Description for {date}: The date in YYYY-MM-DD format.
    Parameter Description for {time}: The start time in 24 hour HH:MM format.
    Parameter Description for {duration_minutes}: (Optional) Length of the event. Defaults to 30.
    Required Parameters: {title, date, time}
    Main Function: Yes
    """
    return {"created": True, "title": title, "date": date, "time": time}


def get_agenda(day: str = "today"):
    """
    Description: Lists the calendar events of a day.
    Parameter Description for {day}: (Optional) The day to look at, e.g. today, tomorrow or Monday.
    Main Function: Yes
    """
    return {"day": day, "events": [{"time": "10:00", "title": "Budget review"}]}


@tool
def set_do_not_disturb(enabled: bool):
    """Turn do not disturb mode on or off."""
    return f"Do not disturb is {'on' if enabled else 'off'}."


def log_expense(amount: float, category: Literal["travel", "meals", "supplies", "other"], note: str = ""):
    """
    Description: Records a work expense for reimbursement.
    Parameter Description for {amount}: The amount that was spent.
    Parameter Description for {category}: The kind of expense.
    Parameter Description for {note}: (Optional) A short note.
    Required Parameters: {amount, category}
    Main Function: Yes
    """
    return {"id": 311, "amount": amount, "category": category}


def expense_total(month: str = ""):
    """
    Description: Adds up the expenses that were logged in a month.
    Parameter Description for {month}: (Optional) The name of the month.
    Main Function: Yes
    """
    return {"total": 412.5, "currency": "EUR"}


@tool
def restart_service(name: str, environment: Literal["staging", "production"]):
    """Restart a service.

    Args:
        name: The name of the service.
    """
    if name == "billing":
        raise ConnectionError("host unreachable")
    return f"Restarted {name} on {environment}."


@tool
def service_status(name: str):
    """Check whether a service is up.

    Args:
        name: The name of the service.
    """
    return {"service": name, "up": True, "uptime_hours": 71}


@tool
def set_desk_height(centimetres: int):
    """Move the standing desk to a height."""
    return


@tool
def get_desk_height():
    """Read the current height of the standing desk."""
    return {"centimetres": 74}


def print_document(filename: str, copies: int = 1, colour: bool = False):
    """
    Description: Sends a file to the office printer.
    Parameter Description for {filename}: The file to print.
    Parameter Description for {copies}: (Optional) Number of copies.
    Parameter Description for {colour}: (Optional) Whether to print in colour.
    Required Parameters: {filename}
    Main Function: Yes
    """
    return f"queued {copies} x {filename}"


def lock_screen():
    """
    Description: Locks the computer's screen.
    Main Function: Yes
    """
    return "Screen locked."


def convert_currency(amount: float, from_currency: str, to_currency: str):
    """
    Description: Converts money between currencies at the current rate.
    Parameter Description for {amount}: The amount of money.
    Parameter Description for {from_currency}: Three letter code, such as USD.
    Parameter Description for {to_currency}: Three letter code, such as EUR.
    Required Parameters: {amount, from_currency, to_currency}
    Main Function: Yes
    """
    return {"result": round(amount * 1.1, 2), "currency": to_currency}
