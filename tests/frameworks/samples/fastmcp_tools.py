import pathlib
from contextlib import asynccontextmanager
from typing import Annotated

from fastmcp import Context, FastMCP
from fastmcp.dependencies import Depends
from fastmcp.exceptions import ToolError
from pydantic import Field


@asynccontextmanager
async def lifespan(server):
    yield {"shop": "corner"}
    pathlib.Path("closed").touch()


mcp = FastMCP("desk", lifespan=lifespan)


@mcp.tool(name="issue_refund", annotations={"destructiveHint": True})
def refund(amount: Annotated[int, Field(le=100, description="In euros.")]) -> str:
    """Refund an order."""
    return f"refunded {amount}"


@mcp.tool
async def context(ctx: Context, key: str = Depends(lambda: "key")) -> dict:
    """Use the context."""
    await ctx.report_progress(1, 2)
    return {"shop": ctx.lifespan_context["shop"], "key": key}


@mcp.tool
def fail() -> str:
    """Fail."""
    raise ToolError("Out of stock.")


if __name__ == "__main__":
    mcp.run()
