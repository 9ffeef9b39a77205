"""A toolbox as other frameworks' own tools. deftool still checks, approves and runs each call."""

from deftool.adapters.langchain import to_langchain
from deftool.adapters.openai_agents import to_openai_agents
from deftool.adapters.pydantic_ai import to_pydantic_ai

__all__ = ["to_langchain", "to_openai_agents", "to_pydantic_ai"]
