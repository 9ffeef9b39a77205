"""Other frameworks' objects and bare functions, in the caller's process."""

import asyncio
from typing import Annotated

import agents
import fastmcp
import mcp_types
import pydantic_ai
import pytest
import smolagents
from fastmcp.dependencies import Depends
from langchain_core.callbacks import CallbackManagerForToolRun
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool
from langchain_core.tools import tool as langchain_tool
from mcp.server.lowlevel import Server
from mcp.server.mcpserver import Context as SdkContext
from pydantic import AfterValidator
from support.core import call, properties

from deftool import DefinitionError, Toolbox, tool

PNG = b"\x89PNG\r\n"


def test_a_parameter_that_its_framework_hides_is_hidden_on_a_bare_function():
    def f(
        text: str,
        config: RunnableConfig,
        run: pydantic_ai.RunContext[dict],
        wrapper: agents.RunContextWrapper[dict],
        __user__: dict,
        manager: CallbackManagerForToolRun | None = None,
    ):
        return [config["configurable"]["id"], run.deps["id"], wrapper.context["id"], __user__, manager]

    assert list(properties(f)) == ["text"]
    assert call(f, {"text": ""}, state={"id": 7, "user": {"name": "a"}}).value == [7, 7, 7, {"name": "a"}, None]


def needs_context(ctx: fastmcp.Context | None = None): ...
def needs_sdk_context(ctx: SdkContext): ...
def needs_dependency(key: str = Depends(lambda: "secret")): ...
def nothing(): ...


class Sees(smolagents.Tool):
    name, description, output_type = "sees", "Look.", "string"
    inputs = {"picture": {"type": "image", "description": "What to look at."}}

    def forward(self, picture): ...


def guarded_server():
    (server := fastmcp.FastMCP()).tool(nothing, auth=lambda context: False)
    return server


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: needs_context, "only its own framework"),
        (lambda: needs_sdk_context, "only its own framework"),
        (lambda: needs_dependency, "Depends"),
        (Sees, "a picture or a sound"),
        (agents.WebSearchTool, "OpenAI's own API"),
        (guarded_server, "`auth` check"),
        (lambda: pydantic_ai.Tool(nothing, prepare=lambda context, own: own if context.deps else None), "`prepare`"),
        (
            lambda: pydantic_ai.FunctionToolset([nothing]).filtered(lambda context, _: context.deps.admin),
            "cannot be listed",
        ),
        (lambda: pydantic_ai.ExternalToolset([pydantic_ai.ToolDefinition(name="far")]), "no code to run"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_the_reason(make, reason):
    with pytest.raises(DefinitionError, match=reason):
        Toolbox([make()])


def test_a_toolsets_filter_is_asked_for_each_caller_and_its_gate_for_each_tool():
    def read(): ...
    def erase(): ...

    toolset = pydantic_ai.FunctionToolset([read, erase]).filtered(lambda context, _: context.deps != "guest")
    box = Toolbox(toolset.approval_required(lambda context, definition, arguments: definition.name == "erase"))
    assert [each.confirm for each in box] == [False, True]
    assert [box.call("read", state=state).error for state in ("owner", "guest")] == [None, "denied"]
    assert box.call("erase", approve=lambda _: True).ok


def test_a_tool_that_asks_for_approval_in_its_body_asks_first():
    def erase(context: pydantic_ai.RunContext) -> str:
        if not context.tool_call_approved:
            raise pydantic_ai.ApprovalRequired
        return "erased"

    box = Toolbox([pydantic_ai.Tool(erase, sequential=True, timeout=30)])
    assert (box.call("erase").error, box.call("erase", approve=lambda _: True).text) == ("denied", "erased")


def positive(number):
    if number < 0:
        raise ValueError("not below zero")
    return number


def keep(number: Annotated[int, AfterValidator(positive)]) -> int:
    """Keep a number."""
    return number


def server_with(function):
    (server := fastmcp.FastMCP()).tool(function)
    return server


@pytest.mark.parametrize(
    "wrap", [langchain_tool, agents.function_tool, pydantic_ai.Tool, server_with, fastmcp.tools.Tool.from_function]
)
def test_a_frameworks_own_validator_refuses_as_the_models_mistake(wrap):
    assert call(wrap(keep), {"number": 1}).value == 1
    assert call(wrap(keep), {"number": -1}).error == "invalid_arguments"


def test_a_schema_that_its_framework_does_not_enforce_is_enforced():
    codes = {"type": "array", "items": {"type": "string", "pattern": "^[A-Z]{3}$"}, "maxItems": 2, "uniqueItems": True}
    schema = {"type": "object", "properties": {"$codes": codes}}
    theirs = StructuredTool(name="fly", description="Fly.", args_schema=schema, func=lambda **given: given)
    assert call(theirs, {"codes": ["OSL"]}).value == {"$codes": ["OSL"]}
    for bad in (["oslo"], ["OSL", "OSL"], ["OSL", "BGO", "TRD"]):
        assert call(theirs, {"codes": bad}).error == "invalid_arguments"


def test_deftools_mark_adds_to_a_frameworks_tool():
    theirs = langchain_tool(keep)
    box = Toolbox([tool(theirs, name="careful", confirm=True), theirs])
    assert [(each.name, each.confirm) for each in box] == [("careful", True), ("keep", False)]


def test_a_mounted_server_its_middleware_and_its_images():
    class Refusing(fastmcp.server.middleware.Middleware):
        async def on_call_tool(self, context, call_next):
            if context.message.arguments.get("number") == 13:
                raise fastmcp.exceptions.ToolError("not 13")
            return await call_next(context)

    def draw():
        return ["A plan:", fastmcp.utilities.types.Image(data=PNG, format="png")]

    (outer := server_with(draw)).mount(server_with(keep), namespace="inner")
    outer.add_middleware(Refusing())
    box = Toolbox([outer])
    assert [box.call("inner_keep", {"number": number}).text for number in (1, 13)] == ["1", "not 13"]
    assert (box.call("draw").text, box.call("draw").images[0].data) == ("A plan:\n[image 1: image/png]", PNG)


def test_the_sdks_low_level_server():
    async def on_list(context, params):
        return mcp_types.ListToolsResult(tools=[mcp_types.Tool(name="ping", input_schema={"type": "object"})])

    async def on_call(context, params):
        return mcp_types.CallToolResult(content=[mcp_types.TextContent(type="text", text="pong")])

    assert call(Server("low", on_list_tools=on_list, on_call_tool=on_call)).text == "pong"


def test_many_calls_at_once_each_get_their_own_answer():
    async def echo(number: int, ctx: fastmcp.Context) -> int:
        await asyncio.sleep(0.01)
        return number

    async def main():
        return await asyncio.gather(*(box.acall("echo", {"number": number}) for number in range(30)))

    box = Toolbox([server_with(echo)])
    assert [result.value for result in asyncio.run(main())] == list(range(30))
