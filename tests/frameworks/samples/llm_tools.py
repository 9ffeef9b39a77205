from typing import Annotated

import llm
from pydantic import Field


def refund(amount: Annotated[int, Field(le=100, description="In euros.")], llm_tool_call) -> str:
    """Refund an order."""
    assert llm_tool_call.name == "issue_refund"
    return f"refunded {amount}"


def fail():
    """Fail."""
    raise ValueError("Out of stock.")


class Counter(llm.Toolbox):
    def prepare(self):
        self.count = 0

    def add(self) -> int:
        """Count."""
        self.count += 1
        return self.count


@llm.hookimpl
def register_tools(register):
    register(llm.Tool(name="issue_refund", description=refund.__doc__, input_schema=SCHEMA, implementation=refund))
    register(fail)
    register(Counter)


SCHEMA = {
    "properties": {"amount": {"type": "integer", "maximum": 100, "description": "In euros."}},
    "required": ["amount"],
}
