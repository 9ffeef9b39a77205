from smolagents import Tool, tool


class Refund(Tool):
    name = "issue_refund"
    description = "Refund an order."
    inputs = {"amount": {"type": "integer", "description": "In euros.", "maximum": 100}}
    output_type = "string"

    def forward(self, amount):
        return f"refunded {amount}"


@tool
def fail(reason: str = "Out of stock.") -> str:
    """Fail.

    Args:
        reason: Why.
    """
    raise ValueError(reason)
