"""State, later approval, middleware and tracing."""

import asyncio
import copy
import json
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest
from openai.types.chat import ChatCompletion
from pydantic import BaseModel, SecretStr
from support.mcp_servers import serve_command
from support.plugins import write
from support.providers import APIS, reply

from deftool import Call, Context, Result, Toolbox, ToolError, load, tool
from deftool.mcp import connect


def add(a: int, ctx: Context, b: int = 0) -> list:
    """Add numbers."""
    return [a + b, ctx.state]


async def add_later(a: int, ctx: Context) -> list:
    return [a, ctx.state]


def both_ways(box, *arguments, **options):
    return [box.call(*arguments, **options), asyncio.run(box.acall(*arguments, **options))]


def noting(seen, is_async):
    def plain(call, proceed):
        seen.append((call.name, call.arguments, call.state))
        return proceed(call)

    async def later(call, proceed):
        seen.append((call.name, call.arguments, call.state))
        return await proceed(call)

    return later if is_async else plain


def test_state_reaches_a_worker_as_the_class_that_the_tool_names(tmp_path):
    @dataclass
    class Tenant:
        name: str

    source = """
    from dataclasses import dataclass
    @dataclass
    class Tenant: name: str
    @tool
    def who(ctx: Context[Tenant]): return ctx.state.name
    @tool
    def busy(ctx: Context): ctx.action("busy")
    """
    with load(write(tmp_path / "p.py", source)) as inner:
        box = Toolbox([inner], state=Tenant("north"))
        assert [result.text for result in both_ways(box, "who") + both_ways(box, "who", state={"name": "south"})] == [
            "north"
        ] * 2 + ["south"] * 2
        assert box.respond(reply("openai", [("who", {})]), state=Tenant("east"))[0]["content"] == "east"
        assert box.call("who", state={"secret": 1}).text == "The application's state is not a valid Tenant."
        assert box.call("busy", state=threading.Lock()).ok


@pytest.mark.parametrize("outer_is_async", [False, True])
@pytest.mark.parametrize("inner_is_async", [False, True])
def test_no_route_goes_round_middleware(outer_is_async, inner_is_async):
    outer, inner = [], []
    box = Toolbox(
        [Toolbox([add, add_later], middleware=[noting(inner, inner_is_async)])],
        middleware=[noting(outer, outer_is_async)],
    )
    routes = [
        box,
        box.only(["add", "add_later"]),
        Toolbox([box.only(box.names)]),
        Toolbox([box], confirm="add*", approve=lambda _: True),
    ]
    for route in routes:
        for name in box.names:
            assert [result.value for result in both_ways(route, name, '{"a": "1"}', state="s")] == [[1, "s"]] * 2
    assert outer == inner == [(name, {"a": 1}, "s") for _ in routes for name in box.names for _ in range(2)]
    outer.clear()
    errors = [box.only([]).call("add").error, box.call("add", "{cut").error, box.call("add", {"c": 1}).error]
    assert (errors, [each[1] for each in outer]) == (
        ["unknown_tool", "invalid_arguments", "invalid_arguments"],
        [{}, {}, {"c": 1}],
    )


def test_middleware_can_change_retry_or_answer_a_call_and_approval_is_asked_once():
    runs, asked = [], []

    @tool(confirm=True)
    def flaky(n: int):
        runs.append(n)
        if len(runs) % 2:
            raise OSError

    async def policy(call, proceed):
        if call.name == "alias":
            return await proceed(Call(name="flaky", arguments={"n": min(call.arguments["n"], 5)}))
        if call.arguments["n"] < 0:
            raise ToolError("Not below zero.")
        return await proceed(call) if call.arguments["n"] else Result(text="Nothing to do.")

    def retry(call, proceed):
        return result if (result := proceed(call)).error != "failed" else proceed(call)

    box = Toolbox(
        [flaky], middleware=[policy, retry], approve=lambda call: asked.append((call.arguments, call.state)) or True
    )
    assert all(result.ok for result in both_ways(box, "alias", {"n": 9}, state="s"))
    assert (runs, asked) == ([5] * 4, [({"n": 5}, "s")] * 2)
    assert [box.call("flaky", {"n": n}).text for n in (0, -1)] == ["Nothing to do.", "Not below zero."]
    assert box.call("flaky", {}).error == "invalid_arguments"


def test_a_changed_call_is_checked_and_approved_again():
    def changing(call, proceed):
        proceed(call)
        call.arguments["a"] = 2
        return proceed(call)

    box = Toolbox([add], middleware=[changing], confirm=["add"], approve=lambda call: call.arguments["a"] == 1)
    assert box.call("add", {"a": 1}).error == "denied"
    assert (
        Toolbox([add], middleware=[lambda call, proceed: proceed(replace(call, arguments={}))])
        .call("add", {"a": 1})
        .error
        == "invalid_arguments"
    )


def test_broken_middleware_fails_the_call():
    for middleware, text in (
        (lambda call, proceed: 1 / 0, "ZeroDivisionError"),
        (lambda call, proceed: None, "in place of a Result"),
    ):
        assert all(
            text in result.text and not result.ok
            for result in both_ways(Toolbox([add], middleware=[middleware]), "add", {"a": 1})
        )


def test_a_sync_tool_stays_on_its_callers_thread_under_async_middleware():
    connection = sqlite3.connect(":memory:")
    box = Toolbox([tool(lambda: connection.execute("select 1").fetchone(), name="f")], middleware=[noting([], True)])
    assert box.call("f").text == "[1]"


def test_hundreds_of_calls_through_sync_middleware_do_not_starve_the_tools_and_can_be_cancelled():
    ended = []

    async def waits():
        try:
            await asyncio.sleep(1000)
        finally:
            ended.append(1)

    async def main():
        results = await asyncio.gather(*(box.acall("add", {"a": n}) for n in range(200)))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(box.acall("waits"), 0.3)
        await asyncio.sleep(0.05)
        return [result.value[0] for result in results]

    box = Toolbox([add, waits], middleware=[noting([], False)] * 2)
    assert (asyncio.run(main()), ended) == (list(range(200)), [1])


def without_ids(value):
    if isinstance(value, dict):
        return {
            key: "" if str(item).startswith("call_") and key != "type" else without_ids(item)
            for key, item in value.items()
        }
    return list(map(without_ids, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("format", [name for name in APIS if name != "openai-functions"])
def test_pending_runs_nothing_and_its_ids_hold_for_a_stored_copy(format, has_ids):
    sent = []
    box = Toolbox(
        [tool(lambda to: sent.append(to), name="send", confirm=True), tool(lambda: sent.append("log"), name="log")]
    )
    calls = [("log", {}), ("send", {"to": "a"}), ("send", {"to": "a"}), ("send", {"wrong": 1})]
    stored = json.dumps(reply(format, calls) if has_ids else without_ids(reply(format, calls)))
    first, second = box.pending(json.loads(stored), format, state="s")
    assert (first.arguments, first.state, first.id != second.id, sent) == ({"to": "a"}, "s", True, [])
    answers = box.respond(later := json.loads(stored), format, approve=lambda call: call.id == second.id)
    assert sent == ["log", "a"]
    assert (second.id in json.dumps(later), second.id in json.dumps(answers)) == (format != "gemini",) * 2
    assert box.pending(reply(format, calls, cut=True), format) == []


def test_ids_that_are_missing_or_repeated_are_written_into_an_sdks_object():
    completion = ChatCompletion.model_validate(reply("openai", [("add", {"a": 1})] * 3))
    for call, given in zip(calls := completion.choices[0].message.tool_calls, ("", "same", "same"), strict=True):
        call.id = given
    answers = Toolbox([add]).respond(completion)
    assert [answer["tool_call_id"] for answer in answers] == [call.id for call in calls]
    assert len({call.id for call in copy.deepcopy(calls)}) == 3


TRACED = """
@tool
def trace_id() -> str:
    from opentelemetry import trace
    context = trace.get_current_span().get_span_context()
    return f"{context.trace_id:x} {context.span_id:x}"
"""


def test_each_call_is_one_span_without_its_content(spans, monkeypatch):
    box = Toolbox([Toolbox([add], middleware=[noting([], True)])])
    both_ways(box, "add", {"a": 1}, call_id="c")
    box.call("add", {"a": "private"})
    first, second, failed = spans()
    assert (first.name, dict(first.attributes)) == (second.name, dict(second.attributes))
    assert dict(first.attributes) == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "add",
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": "c",
        "gen_ai.tool.description": "Add numbers.",
    }
    assert (failed.attributes["error.type"], failed.status.is_ok, "private" in failed.to_json()) == (
        "invalid_arguments",
        False,
        False,
    )
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    box.call("add", {"a": 1})
    assert [spans()[-1].attributes[f"gen_ai.tool.call.{part}"] for part in ("arguments", "result")] == [
        '{"a":1}',
        "[1,null]",
    ]


def test_a_trace_goes_on_inside_a_worker_and_across_mcp(spans, tmp_path):
    plugin = write(tmp_path / "p.py", TRACED)
    with load(plugin) as local, connect(serve_command(plugin)) as remote:
        results = [*both_ways(local, "trace_id"), *both_ways(remote, "trace_id")]
    assert [result.text.split()[0] for result in results] == [f"{span.context.trace_id:x}" for span in spans()]
    assert results[0].text.split()[1] == f"{spans()[0].context.span_id:x}"


def test_without_opentelemetry_nothing_is_imported():
    program = "import sys, deftool; deftool.Toolbox([deftool.tool(lambda: 1, name='f')]).call('f'); print(*sys.modules)"
    assert "opentelemetry" not in subprocess.check_output([sys.executable, "-c", program], text=True)


def test_a_plain_function_may_hand_over_to_async_middleware():
    seen = []
    box = Toolbox([add], middleware=[lambda call, proceed: noting(seen, True)(call, proceed)])
    assert ([result.value for result in both_ways(box, "add", {"a": 1})], len(seen)) == ([[1, None]] * 2, 2)


def test_middleware_cannot_answer_cut_off_arguments_as_if_there_were_none():
    box = Toolbox([add], middleware=[lambda call, proceed: Result(text="From the cache.")])
    assert [box.call("add", text).error for text in ("{}", '{"a": 1')] == [None, "invalid_arguments"]


def test_middleware_may_proceed_side_by_side_and_after_it_has_answered():
    answered, ran, tasks = threading.Event(), threading.Semaphore(0), []

    def twice(call, proceed):
        with ThreadPoolExecutor(2) as pool:
            return next(pool.map(proceed, [replace(call, arguments={"a": a}) for a in (1, 0)]))

    async def slow(call, proceed):
        await asyncio.sleep(call.arguments["a"] / 10)
        return await proceed(call)

    async def stale(call, proceed):
        async def refresh():
            await asyncio.to_thread(answered.wait)
            await proceed(call)

        tasks.append(asyncio.create_task(refresh()))
        return Result(text="Stale.")

    assert Toolbox([add], middleware=[twice, slow]).call("add").value == [1, None]
    assert Toolbox([tool(lambda: ran.release(), name="f")], middleware=[stale]).call("f").text == "Stale."
    answered.set()
    assert ran.acquire(timeout=30)


def test_a_redirected_call_keeps_its_id_and_its_callers_state_but_not_another_toolboxs():
    def who(ctx: Context):
        return [ctx.call_id, ctx.state]

    def redirect(call, proceed):
        return proceed(Call(name="who", arguments={}))

    def sign_in(call, proceed):
        return proceed(replace(call, state="signed in"))

    boxes = [Toolbox([add], state="adder's"), Toolbox([who], state="own")]
    box = Toolbox(boxes, middleware=[redirect])
    assert [box.call("add", call_id="c", state=state).value for state in (None, "s")] == [["c", "own"], ["c", "s"]]
    assert Toolbox(boxes, middleware=[sign_in, redirect]).call("add", state="s").value == ["", "signed in"]


@pytest.mark.parametrize(("returns", "content"), [(str, {"result": "42"}), (int, {"result": 42})])
def test_a_result_made_from_text_keeps_to_the_output_schema(returns, content):
    def f() -> returns: ...

    box = Toolbox([f], middleware=[lambda call, proceed: Result(text="42")])
    assert box.respond({"name": "f"}, "mcp")[0]["structuredContent"] == content


def test_approvers_that_wait_for_people_do_not_hold_up_other_calls():
    asked, decided = [], threading.Event()
    box = Toolbox([add, tool(add, name="pay", confirm=True)], approve=lambda _: asked.append(1) or decided.wait(30))

    async def main():
        waiting = asyncio.gather(*(box.acall("pay", {"a": 1}) for _ in range(70)))
        while len(asked) < 70:
            await asyncio.sleep(0.01)
        assert (await box.acall("add", {"a": 1})).ok
        decided.set()
        return await waiting

    assert all(result.ok for result in asyncio.run(main()))


def test_one_calls_context_variables_and_secrets_in_a_worker(tmp_path):
    class Tenant(BaseModel):
        key: SecretStr

    source = """
    import contextvars, pydantic
    key = contextvars.ContextVar("key")
    key.set("at import")
    class Tenant(pydantic.BaseModel): key: pydantic.SecretStr
    @tool
    def sign_in(ctx: Context[Tenant | None]):
        key.set(ctx.state.key.get_secret_value())
        return key.get()
    @tool
    def look():
        time.sleep(0.05)
        return key.get()
    @tool
    async def look_async(): return key.get()
    """
    with load(write(tmp_path / "p.py", source)) as box:
        assert box.call("sign_in", state=Tenant(key="north")).text == "north"
        calls = [Call(name=name, arguments={}) for name in ("look_async", "look", "look")]
        assert [result.text for result in asyncio.run(box.acall_all(calls))] == ["at import"] * 3
