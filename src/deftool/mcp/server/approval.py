"""Asking the client's user about a `confirm` tool, through elicitation."""

import asyncio
import hashlib
import json
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError
from pydantic_core import to_json

from deftool.core import Call, Limits, fit, logger

ANSWER_SECONDS = 600
QUESTION_LIMITS = Limits(text_characters=4_000)
NO_FIELDS: dict[str, Any] = {"type": "object", "properties": {}}
CANNOT_ASK = (
    "it needs the user's approval, and this client cannot be asked for it. If the client has approval prompts "
    "of its own, start the server with --trust-client (in Python, trust_client=True)."
)


async def ask(
    request: ServerRequestContext[Any], params: types.CallToolRequestParams, call: Call
) -> bool | str | types.InputRequiredResult:
    """Give True, the reason for a denial, or the question that a 2026 client answers by calling again."""
    capabilities = request.session.client_capabilities
    elicitation = capabilities and capabilities.elicitation
    if not elicitation or (elicitation.form is None and elicitation.url is not None):
        logger().warning("%s was not run: %s", call.name, CANNOT_ASK)
        return CANNOT_ASK
    shown = to_json(call.arguments, indent=2, fallback=str).decode()
    question = fit(f"Run {call.name} with {shown}?" if call.arguments else f"Run {call.name}?", QUESTION_LIMITS)

    if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
        # The key ties an answer to these very arguments, and any replica can work it out.
        key = hashlib.sha256(json.dumps([params.name, params.arguments], sort_keys=True).encode()).hexdigest()[:32]
        if (answer := (params.input_responses or {}).get(key)) is None:
            form = types.ElicitRequestFormParams(message=question, requested_schema=NO_FIELDS)
            return types.InputRequiredResult(input_requests={key: types.ElicitRequest(params=form)})
    else:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                answer = await request.session.elicit_form(question, NO_FIELDS, request.request_id)
        except TimeoutError:
            return "the user did not answer."
        except (MCPError, ValidationError):
            return CANNOT_ASK
    return (isinstance(answer, types.ElicitResult) and answer.action == "accept") or "the user declined."
