"""Passing validated values to a function whose parameters are not simply its keywords."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import partial
from inspect import Parameter as Kind
from typing import Any

from deftool.core import Context, InvalidArguments
from deftool.define import Parameter, Signature, is_model

_BY_NAME = (Kind.POSITIONAL_OR_KEYWORD, Kind.KEYWORD_ONLY)


def invoker(signature: Signature) -> Callable[[Any, Context], Any] | None:
    """How to call a function with its validated values. None if they are simply its keywords."""
    if is_model(function := signature.function):  # validating its arguments has built it
        return lambda instance, context: instance
    parameters = signature.parameters
    odd = any(each.wire_name != each.name or each.field or each.kind not in _BY_NAME for each in parameters)
    return partial(_invoke, function, parameters, signature.bound) if odd or isinstance(function, type) else None


def _invoke(
    function: Any, parameters: list[Parameter], bound: frozenset[str], values: dict[str, Any], context: Context
) -> Any:
    values = {each.name: values[each.wire_name] for each in parameters if each.wire_name in values}
    for each in parameters:
        if each.supply:
            values[each.name] = each.supply(context)
        elif each.field and each.name not in values:
            values[each.name] = each.field.get_default(call_default_factory=True, validated_data=values)
    spread = any(each.kind is Kind.VAR_POSITIONAL and values.get(each.name) for each in parameters)
    positional = []
    for each in parameters:
        if each.kind is Kind.POSITIONAL_ONLY or (spread and each.kind is Kind.POSITIONAL_OR_KEYWORD):
            positional.append(values.pop(each.name, each.default))
        elif each.kind is Kind.VAR_POSITIONAL:
            positional += values.pop(each.name, ())
        elif each.kind is Kind.VAR_KEYWORD:
            more = values.pop(each.name, {})
            if taken := more.keys() & (bound | {other.name for other in parameters if other is not each}):
                raise InvalidArguments(f"{each.wire_name}: cannot have the key {min(taken)!r}")
            values |= more
    value = function(*positional, **values)
    if type(value) is function and type(function) is type and hasattr(value, "__dict__") and not is_dataclass(value):
        return {name: item for name, item in vars(value).items() if name[0] != "_"}  # a plain class, used as a tool
    return value
