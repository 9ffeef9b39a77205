"""The desk's tools. They run in a worker, and the model cannot choose whose orders they see."""

from deftool import Context, ToolError, tool

from .database import query
from .tenants import Tenant


@tool(read_only=True)
def list_orders(ctx: Context[Tenant]) -> list:
    """List the customer's orders."""
    return query("select number, total, refunded from orders where tenant = ?", ctx.state.name)


@tool(confirm=True, timeout=10)
def refund(number: int, ctx: Context[Tenant]) -> str:
    """Refund an order.

    Args:
        number: The order's number.
    """
    sql = "update orders set refunded = 1 where tenant = ? and number = ? and not refunded returning total"
    if not (rows := query(sql, ctx.state.name, number)):
        raise ToolError(f"There is no order {number} left to refund.")
    return f"Refunded {rows[0]['total']:.2f}."
