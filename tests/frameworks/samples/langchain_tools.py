from typing import Annotated

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import (
    BaseTool,
    InjectedToolArg,
    InjectedToolCallId,
    StructuredTool,
    Tool,
    ToolException,
    tool,
)
from pydantic import BaseModel, Field, field_validator


class Refund(BaseModel):
    amount: int = Field(le=100, description="In euros.")

    @field_validator("amount")
    @classmethod
    def lucky(cls, amount):
        assert amount != 13, "not 13"
        return amount


@tool("issue_refund", args_schema=Refund)
def refund(amount: int) -> str:
    """Refund an order."""
    return f"refunded {amount}"


@tool
async def whoami(config: RunnableConfig) -> str:
    """Name the caller."""
    return config["configurable"]["user"]


@tool
def injected(user: Annotated[str, InjectedToolArg], call_id: Annotated[str, InjectedToolCallId]) -> str:
    """Show what is injected."""
    return f"{user} {call_id}"


def _fail() -> str:
    raise ToolException("Out of stock.")


fail = StructuredTool.from_function(_fail, name="fail", description="Fail.", handle_tool_error=True)
shout = Tool(name="Shout Back", func=str.upper, description="Shout.")


class Double(BaseTool):
    name: str = "double"
    description: str = "Double a number."

    def _run(self, number: int, run_manager=None):
        return {"twice": 2 * number}
