"""An example plugin. Try it: deftool call examples/plugin.py split_bill total=84 people=3"""

import random
from typing import Literal

from deftool import ToolError, tool

shopping_list: list[str] = []


def split_bill(total: float, people: int, tip_percent: float = 0):
    """
    Description: Work out what each person pays of a shared bill.
    Parameter Description for {total}: The amount on the bill.
    Parameter Description for {people}: How many people share it.
    Parameter Description for {tip_percent}: (Optional) A tip to add, in percent.
    Required Parameters: {total, people}
    Main Function: Yes
    """
    print(f"[Miles is splitting {total:g} between {people}…]")
    if people < 1:
        raise ToolError("At least one person has to pay.")
    return f"Each person pays {total * (1 + tip_percent / 100) / people:.2f}."


@tool
def roll_die(sides: Literal[4, 6, 8, 10, 12, 20] = 6) -> str:
    """Roll a die.

    Args:
        sides: How many sides it has.
    """
    return f"You rolled {random.randint(1, sides)}."


@tool
def add_to_shopping_list(item: str) -> list[str]:
    """Put something on the shopping list.

    Args:
        item: What to buy.
    """
    print(f"[Miles is noting {item}…]")
    shopping_list.append(item)
    return shopping_list


@tool(confirm=True)
def clear_shopping_list() -> str:
    """Remove everything from the shopping list."""
    shopping_list.clear()
    return "The shopping list is empty."
