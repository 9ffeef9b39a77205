"""examples/desk, through OpenAI's SDK against a loopback provider."""

import json
import time

import jwt
import pytest
from fastapi.testclient import TestClient
from support.docs import ROOT
from support.scripted import Handler, call, openai_server

SECRET = "made-up-" * 4


class Complete(Handler):
    """With the fields that the SDK needs to assemble a stream."""

    def send_event(self, data, named=False):
        super().send_event({"id": "chat_1", "object": "chat.completion.chunk", "created": 1, "model": "m"} | data)


def as_tenant(name):
    return {"authorization": f"Bearer {jwt.encode({'sub': name, 'exp': time.time() + 600}, SECRET)}"}


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    steps = call("list_orders"), call("refund", number="1"), "Your money is on its way."
    with openai_server(*steps, handler=Complete) as provider:
        settings = {"DESK_JWT_SECRET": SECRET, "DESK_MODEL": "scripted", "DESK_DATABASE": str(tmp_path / "desk.sqlite")}
        for name, value in (settings | {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": provider.url}).items():
            monkeypatch.setenv(name, value)
        from desk.app import create_app
        from desk.database import query

        query("insert into orders (tenant, number, total) values ('north', 1, 20), ('south', 1, 99)")
        yield create_app, query, provider


def test_a_refund_waits_for_approval_and_runs_once_in_another_process(desk, spans):
    create_app, query, provider = desk
    with TestClient(create_app()) as first:
        assert first.post("/chat", json={"text": "Refund me."}).status_code == 401
        asked = json.loads(first.post("/chat", json={"text": "Refund me."}, headers=as_tenant("north")).text)
    (waiting,) = asked["calls"]
    assert (waiting["name"], waiting["arguments"]) == ("refund", {"number": 1})
    assert provider.requests[-1]["messages"][-1]["content"] == '[{"number":1,"total":20.0,"refunded":0}]'

    with TestClient(create_app()) as second:

        def decide(tenant):
            return second.post(
                f"/approvals/{asked['ticket']}", json={"granted": [waiting["id"]]}, headers=as_tenant(tenant)
            )

        stranger, owner, again = decide("south"), decide("north"), decide("north")
        assert second.post("/tools/mcp", json={}).status_code == 401
    pieces = [json.loads(line)["text"] for line in owner.text.splitlines()]
    assert (stranger.status_code, again.status_code, "".join(pieces), len(pieces) > 1) == (
        404,
        404,
        "Your money is on its way.",
        True,
    )
    assert [tuple(row) for row in query("select tenant, refunded from orders")] == [("north", 1), ("south", 0)]
    assert [tuple(row) for row in query("select tenant, tool, outcome from audit")] == [
        ("north", "list_orders", "ok"),
        ("north", "refund", "ok"),
    ]
    assert [span.name for span in spans()] == ["execute_tool list_orders", "execute_tool refund"]
