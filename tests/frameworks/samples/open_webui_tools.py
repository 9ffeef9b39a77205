"""
title: Desk
"""

from pydantic import BaseModel, Field


class Tools:
    class Valves(BaseModel):
        currency: str = ""

    class UserValves(BaseModel):
        polite: bool = True

    def __init__(self):
        self.valves = self.Valves()

    async def issue_refund(self, amount: int = Field(le=100, description="In euros."), __event_emitter__=None) -> str:
        """Refund an order."""
        await __event_emitter__({"type": "status", "data": {"description": "Refunding"}})
        return f"refunded {amount}{self.valves.currency}"

    def whoami(self, __user__: dict = {}) -> str:
        """Name the caller."""
        assert __user__["valves"].polite
        return __user__["name"]

    def fail(self) -> str:
        """Fail."""
        raise ValueError("Out of stock.")

    def _helper(self):
        pass
