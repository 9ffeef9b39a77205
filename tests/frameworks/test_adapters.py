"""deftool's tools inside each framework's own loop."""

import asyncio
import base64

import agents
import pydantic_ai
from agents.tool_context import ToolContext
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from deftool import Context, File, Toolbox, tool
from deftool.adapters import to_langchain, to_openai_agents, to_pydantic_ai

PNG = b"\x89PNG\r\n"


def draw(config: int, ctx: Context) -> list:
    """Draw."""
    return [config, ctx.state, ctx.call_id, PNG, File(data=b"%PDF-", name="a.pdf"), File(data=b"a,b", name="a.csv")]


def fail():
    """Fail."""
    raise ValueError("Out of stock.")


@tool(confirm=True)
def erase():
    """Erase."""


BOX = Toolbox([draw, fail, erase])
CALLS = [("draw", {"config": "1"}), ("fail", {}), ("erase", {}), ("draw", {}), ("draw", {"config": True})]


def test_langchain():
    tools = {each.name: each for each in to_langchain(BOX)}
    assert [convert_to_openai_tool(each) for each in tools.values()] == BOX.definitions()
    config = {"configurable": {"user": "a"}}
    requests = [{"type": "tool_call", "name": name, "args": arguments, "id": "c"} for name, arguments in CALLS]
    for invoke in (lambda tool, *given: tool.invoke(*given), lambda tool, *given: asyncio.run(tool.ainvoke(*given))):
        drawn, *failed = (invoke(tools[each["name"]], each, config) for each in requests)
        text, image, pdf = drawn.content
        assert text["text"].startswith('[1,{"user":"a"},"c",') and text["text"].endswith("a.csv:\na,b")
        assert (base64.b64decode(image["base64"]), pdf["mime_type"]) == (PNG, "application/pdf")
        assert [message.status for message in (drawn, *failed)] == ["success"] + ["error"] * 4


def test_openai_agents():
    tools = {each.name: each for each in to_openai_agents(BOX, strict=True, approve=lambda _: True)}

    def invoke(name, text):
        context = ToolContext({"user": "a"}, tool_name=name, tool_call_id="c", tool_arguments=text)
        return asyncio.run(tools[name].on_invoke_tool(context, text))

    text, image, pdf = invoke("draw", '{"config": 1}')
    assert text.text.startswith('[1,{"user":"a"},"c",')
    assert (type(image), pdf.filename) == (agents.ToolOutputImage, "a.pdf")
    assert (invoke("fail", ""), invoke("erase", "")) == ("Error: ValueError: Out of stock.", "null")


def test_pydantic_ai():
    def model(messages, info):
        step = len(messages) // 2
        return ModelResponse([ToolCallPart(*CALLS[step], "c") if step < len(CALLS) else TextPart("Done.")])

    run = pydantic_ai.Agent(FunctionModel(model), tools=to_pydantic_ai(BOX)).run_sync("Go.", deps={"user": "a"})
    drawn, *failed = (
        part for message in run.all_messages() for part in message.parts if isinstance(part, ToolReturnPart)
    )
    assert drawn.content[0].startswith('[1,{"user":"a"},"c",') and drawn.content[1].data == PNG
    assert (run.output, [part.outcome for part in failed]) == ("Done.", ["failed"] * 4)
