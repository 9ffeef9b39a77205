"""The service: a streamed chat, approval that comes later, an audit log, and the same tools over MCP.

It needs fastapi, uvicorn, pyjwt and deftool[mcp,openai], and reads DESK_JWT_SECRET, DESK_MODEL and OpenAI's own
variables. Each call is a span as soon as the process has set OpenTelemetry up, as `opentelemetry-instrument` does.
"""

import asyncio
import json
import os
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Body, Depends, FastAPI, HTTPException, Request
from fastapi.responses import StreamingResponse
from openai import AsyncOpenAI

from deftool import Call, Result, load
from deftool.mcp import App

from .database import query
from .tenants import Tenant, identify

MOST_ROUNDS = 10


def audit(call: Call, proceed) -> Result:
    result = proceed(call)
    row = call.state.name, call.name, json.dumps(call.arguments), result.error or "ok"
    query("insert into audit (tenant, tool, arguments, outcome) values (?, ?, ?, ?)", *row)
    return result


def tenant_of(request: Request) -> Tenant:
    if tenant := identify(request.headers):
        return tenant
    raise HTTPException(401)


Caller = Annotated[Tenant, Depends(tenant_of)]


def create_app() -> FastAPI:
    box, client = load(Path(__file__).with_name("tools.py"), middleware=[audit]), AsyncOpenAI()

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        with box:
            yield

    async def converse(tenant: Tenant, messages: list[dict]) -> AsyncIterator[str]:
        """Gives lines of JSON: the reply's text as it comes, and at the end any calls that wait for approval."""
        for _ in range(MOST_ROUNDS):
            request = {"model": os.environ["DESK_MODEL"], "messages": messages, "tools": box.definitions(strict=True)}
            async with client.chat.completions.stream(**request) as stream:
                async for event in stream:
                    if event.type == "content.delta":
                        yield json.dumps({"text": event.delta}) + "\n"
                reply = (await stream.get_final_completion()).model_dump(exclude_none=True)
            if waiting := await box.apending(reply, state=tenant):
                row = (ticket := uuid.uuid4().hex), tenant.name, json.dumps(messages), json.dumps(reply)
                await asyncio.to_thread(query, "insert into waiting values (?, ?, ?, ?)", *row)
                calls = [{"id": call.id, "name": call.name, "arguments": call.arguments} for call in waiting]
                yield json.dumps({"ticket": ticket, "calls": calls}) + "\n"
                return
            if not (results := await box.arespond(reply, state=tenant)):
                return
            messages += [turn_of(reply), *results]
        yield json.dumps({"error": f"The model had not answered after {MOST_ROUNDS} rounds of calls."}) + "\n"

    app = FastAPI(lifespan=lifespan)
    app.mount("/tools", App(box, identify=identify))

    @app.post("/chat")
    async def chat(tenant: Caller, text: Annotated[str, Body(embed=True)]) -> StreamingResponse:
        return StreamingResponse(converse(tenant, [{"role": "user", "content": text}]), media_type="application/jsonl")

    @app.post("/approvals/{ticket}")
    async def decide(tenant: Caller, ticket: str, granted: Annotated[list[str], Body(embed=True)]) -> StreamingResponse:
        # Deleting the row claims it, so a second click or a second replica finds nothing to run.
        claim = "delete from waiting where id = ? and tenant = ? returning messages, reply"
        if not (rows := await asyncio.to_thread(query, claim, ticket, tenant.name)):
            raise HTTPException(404, "Nothing is waiting under that ticket.")
        messages, reply = map(json.loads, rows[0])
        results = await box.arespond(reply, state=tenant, approve=lambda call: call.id in granted)
        return StreamingResponse(
            converse(tenant, [*messages, turn_of(reply), *results]), media_type="application/jsonl"
        )

    return app


def turn_of(reply: dict) -> dict:
    """The assistant's message, without the fields that the SDK adds when it assembles a stream."""
    message = reply["choices"][0]["message"]
    calls = [
        {
            "id": call["id"],
            "type": "function",
            "function": {key: call["function"][key] for key in ("name", "arguments")},
        }
        for call in message["tool_calls"]
    ]
    return {"role": "assistant", "content": message.get("content"), "tool_calls": calls}
