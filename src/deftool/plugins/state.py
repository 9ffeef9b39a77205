"""A caller's state on its way to a worker."""

import sys
from typing import Any

from pydantic_core import to_json, to_jsonable_python


def state_as_data(state: Any) -> Any:
    """Raises ValueError if it has no JSON form."""
    data = to_jsonable_python(state, round_trip=True)
    if "pydantic.types" in sys.modules and b"**********" in to_json(data):  # how pydantic writes a SecretStr
        from pydantic import TypeAdapter

        plain = TypeAdapter[Any](Any).dump_python(state, by_alias=True, round_trip=True)
        return to_jsonable_python(_revealed(plain))
    return data


def _revealed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _revealed(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_revealed, value))
    return value.get_secret_value() if hasattr(value, "get_secret_value") else value
