"""Who is calling."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

import jwt


@dataclass(frozen=True, kw_only=True)
class Tenant:
    name: str


def identify(headers: Mapping[str, str]) -> Tenant | None:
    token = headers.get("authorization", "").removeprefix("Bearer ")
    try:
        claims = jwt.decode(
            token, os.environ["DESK_JWT_SECRET"], algorithms=["HS256"], options={"require": ["exp", "sub"]}
        )
    except jwt.InvalidTokenError:
        return None
    return Tenant(name=claims["sub"])
