from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

server = MCPServer("desk")


@server.tool(name="issue_refund")
def refund(amount: Annotated[int, Field(le=100, description="In euros.")]) -> str:
    """Refund an order."""
    return f"refunded {amount}"


@server.tool()
async def context(ctx: Context) -> str:
    """Use the context."""
    await ctx.report_progress(1, 2)
    return "done"


@server.tool()
def fail() -> str:
    """Fail."""
    raise ValueError("Out of stock.")
