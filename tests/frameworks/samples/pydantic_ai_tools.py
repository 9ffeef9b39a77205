from typing import Annotated

from pydantic import Field
from pydantic_ai import Agent, FunctionToolset, ModelRetry, RunContext

money, agent = FunctionToolset(), Agent()


@money.tool_plain(name="refund")
def pay_back(amount: Annotated[int, Field(le=100)]) -> str:
    """Refund an order.

    Args:
        amount: In euros.
    """
    return f"refunded {amount}"


guarded = money.approval_required().prefixed("issue")


@agent.tool
async def whoami(context: RunContext[dict]) -> str:
    """Name the caller."""
    return context.deps["user"]


@agent.tool_plain
def fail() -> str:
    """Fail."""
    raise ModelRetry("Out of stock.")
