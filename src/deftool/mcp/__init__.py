"""The Model Context Protocol, both ways: serve a toolbox, or use other servers as one. Needs the mcp extra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from deftool.extras import needs
from deftool.mcp.sdk import import_sparingly

__all__ = ["App", "connect", "import_sparingly", "serve", "serve_http"]

if TYPE_CHECKING:
    from deftool.mcp.client.toolbox import connect
    from deftool.mcp.server.asgi import App
    from deftool.mcp.server.http import serve_http
    from deftool.mcp.server.stdio import serve
else:
    _HOMES = {"App": "server.asgi", "connect": "client.toolbox", "serve": "server.stdio", "serve_http": "server.http"}

    def __getattr__(name: str) -> Any:
        """Each of them takes a good part of a second to load, and most programs use one."""
        if name not in _HOMES:
            raise AttributeError(f"module 'deftool.mcp' has no attribute {name!r}")
        with needs("mcp"):
            return getattr(import_module(f"deftool.mcp.{_HOMES[name]}"), name)
