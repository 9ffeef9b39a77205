from typing import Annotated

from agents import Agent, RunContextWrapper, ToolGuardrailFunctionOutput, function_tool, tool_input_guardrail
from pydantic import Field


@tool_input_guardrail
def not_thirteen(data):
    unlucky = "13" in data.context.tool_arguments
    return ToolGuardrailFunctionOutput.reject_content("not 13") if unlucky else ToolGuardrailFunctionOutput.allow()


@function_tool(name_override="issue_refund", needs_approval=True, tool_input_guardrails=[not_thirteen])
def refund(amount: Annotated[int, Field(le=100, description="In euros.")], note: str | None = None) -> str:
    """Refund an order."""
    return f"refunded {amount}"


@function_tool(is_enabled=lambda context, agent: context.context["user"] != "nobody")
async def whoami(context: RunContextWrapper[dict]) -> str:
    """Name the caller."""
    return context.context["user"]


@function_tool
def fail() -> str:
    """Fail."""
    raise ValueError("Out of stock.")


agent = Agent(name="desk", tools=[refund, whoami])
