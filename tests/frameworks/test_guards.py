"""What a server, a toolset or an agent guards stays guarded, however its file is arranged."""

import textwrap
from dataclasses import dataclass
from typing import Annotated

import agents
import fastmcp
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware, wrap_tool_call
from langchain.tools import InjectedState, ToolRuntime
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.tools import tool as langchain_tool
from langgraph.types import Command, interrupt
from pydantic_ai.capabilities import Hooks, PrepareTools
from support.core import call

from deftool import DefinitionError, Toolbox, load, tool


def loaded(folder, source):
    (path := folder / "theirs.py").write_text(textwrap.dedent(source))
    return load(path, import_timeout=120)


def test_a_file_offers_each_tool_only_through_whatever_holds_it(tmp_path):
    source = """
    import fastmcp, pydantic_ai
    main, inner = fastmcp.FastMCP(), fastmcp.FastMCP()
    @inner.tool
    def mounted(): return "ran"
    @main.tool(tags={"admin"})
    def disabled(): ...
    @main.tool
    def removed(): ...
    main.mount(inner, namespace="in")
    main.disable(tags={"admin"})
    main.local_provider.remove_tool("removed")

    def shared(): ...
    def hidden(): ...
    first = pydantic_ai.Agent(tools=[pydantic_ai.Tool(shared, requires_approval=True)])
    second = pydantic_ai.Agent(tools=[shared])
    @first.tool_plain
    def own(): ...
    lone = pydantic_ai.Tool(hidden)
    nothing = pydantic_ai.FunctionToolset([lone]).filtered(lambda context, definition: False)
    """
    with loaded(tmp_path, source) as box:
        assert ({each.name: each.confirm for each in box}, box.problems) == (
            {"in_mounted": False, "shared": True, "own": False},
            [],
        )
        assert (box.call("in_mounted").text, box["in_mounted"].line) == ("ran", 4)


def test_deftools_mark_holds_inside_a_server_or_an_agent():
    def erase(): ...
    def wipe(): ...

    (server := fastmcp.FastMCP()).tool(tool(erase, confirm=True))
    agent = agents.Agent(name="a", tools=[tool(agents.function_tool(wipe), confirm=True)])
    assert [each.confirm for each in Toolbox([server, agent])] == [True, True]


def test_a_pydantic_ai_agents_capabilities_guard_its_tools():
    def read(number: int):
        return number

    async def not_guests(context, definitions):
        return [] if context.deps == "guest" else definitions

    hooks = Hooks()

    @hooks.on.before_tool_execute
    async def not_thirteen(context, *, call, tool_def, args):
        if args["number"] == 13:
            raise pydantic_ai.ModelRetry("not 13")
        return args

    box = Toolbox([pydantic_ai.Agent(tools=[read], capabilities=[PrepareTools(not_guests), hooks])])
    assert [box.call("read", {"number": number}).text for number in (1, 13)] == ["1", "not 13"]
    assert box.call("read", {"number": 1}, state="guest").error == "denied"


@langchain_tool
def send():
    """Send."""


@langchain_tool
def look():
    """Look."""


def graph(**options):
    return create_agent(GenericFakeChatModel(messages=iter([])), tools=[send, look], **options)


def test_a_langchain_agents_approval_is_kept():
    def asking(**options):
        return [each.name for each in Toolbox([graph(**options)]) if each.confirm]

    for mode in ({}, {"interrupt_mode": "per_call"}):
        ask = HumanInTheLoopMiddleware({"send": True, "look": False}, **mode)
        assert asking(middleware=[ask, ToolRetryMiddleware()]) == ["send"]
    assert (asking(), asking(interrupt_before=["tools"])) == ([], ["send", "look"])


def test_a_guard_that_needs_a_running_graph_is_refused():
    @wrap_tool_call
    def guard(request, handler): ...

    @langchain_tool
    def asks():
        """Ask."""
        return interrupt("Sure?")

    for item, reason in (graph(middleware=[ToolRetryMiddleware(), guard]), "middleware"), (asks, "interrupt"):
        with pytest.raises(DefinitionError, match=reason):
            Toolbox([item])


@dataclass
class User:
    name: str


def test_state_that_came_as_data_is_made_into_the_class_that_the_tool_declares():
    def with_deps(context: pydantic_ai.RunContext[User]):
        return context.deps.name

    def with_context(context: agents.RunContextWrapper[User]):
        return context.context.name

    def with_runtime(runtime: ToolRuntime[User], name: Annotated[str, InjectedState("name")]):
        """Name the caller."""
        assert runtime.context.name == name
        return Command(update={"messages": [ToolMessage(name, tool_call_id="1")], "private": 1})

    for theirs in pydantic_ai.Tool(with_deps), agents.function_tool(with_context), langchain_tool(with_runtime):
        assert call(theirs, state={"name": "first"}).text == "first"
        assert call(theirs, state={"name": ["first"]}).text == "The application's state is not a valid User."


def test_a_langchain_class_runs_by_the_method_that_it_supports():
    class Sync(BaseTool):
        def _run(self):
            return "ran"

        async def _arun(self):
            raise NotImplementedError

    class Async(BaseTool):
        def _run(self):
            raise NotImplementedError

        async def _arun(self):
            return "ran"

    assert [call(cls(name="f", description="F.")).text for cls in (Sync, Async)] == ["ran", "ran"]


OLD_SERVER = """
# /// script
# dependencies = ["{requirement}"]
# ///
from typing import Annotated
from {module} import Context, FastMCP
from pydantic import AfterValidator

def lucky(number):
    assert number != 13, "not 13"
    return number

server = FastMCP("old")

@server.tool()
async def session(number: Annotated[int, AfterValidator(lucky)], ctx: Context) -> int:
    await ctx.report_progress(1, 2)
    seen = vars(ctx.session).setdefault("seen", [])
    seen.append(number)
    return len(seen)
"""


@pytest.mark.large
@pytest.mark.parametrize(
    ("requirement", "module"), [("mcp<2", "mcp.server.fastmcp"), ("fastmcp<3", "fastmcp"), ("fastmcp<4", "fastmcp")]
)
def test_servers_of_earlier_versions(tmp_path, requirement, module):
    with loaded(tmp_path, OLD_SERVER.format(requirement=requirement, module=module)) as box:
        events = []
        assert (box.call("session", {"number": 1}, state="a", listener=events.append).value, len(events)) == (1, 1)
        refused = box.call("session", {"number": 13})
        assert (refused.error, "not 13" in refused.text) == ("invalid_arguments", True)
        if module == "fastmcp":
            assert box.call("session", {"number": 1}, state="b").value == 1
