"""deftool serve: plugins as an MCP server."""

import gc
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from deftool.cli.clients import CLIENTS, given_options, print_http_config, print_stdio_config
from deftool.cli.common import default_paths, load_plugins, open_plugins, plugin_options, treat_stop_as_interrupt
from deftool.core import is_server_list
from deftool.extras import needs

TOKEN_VARIABLE = "DEFTOOL_MCP_TOKEN"
HTTP_OPTIONS = ("host", "port", "allowed_hosts", "stateless")


@click.command("serve")
@plugin_options
@click.option("--http", is_flag=True, help="Serve streamable HTTP at /mcp in place of stdio.")
@click.option("--host", default="127.0.0.1", help=f"The address. Any but loopback needs a token in {TOKEN_VARIABLE}.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="The port; 0 picks one.")
@click.option("--allow-host", "allowed_hosts", multiple=True, metavar="NAME", help="A name for Host and Origin.")
@click.option("--stateless", is_flag=True, help="Keep no sessions, for replicas behind a load balancer.")
@click.option("--search", is_flag=True, help="Offer two tools, find_tools and call_tool, in place of the whole list.")
@click.option("--trust-client", is_flag=True, help="Run confirm tools unasked: the client has prompts of its own.")
@click.option("--max-calls", type=click.IntRange(1), default=64, show_default=True, help="Calls that run at once.")
@click.option("--reload/--no-reload", default=True, help="Follow changes to the files. On by default.")
@click.option(
    "--directory",
    type=click.Path(exists=True, file_okay=False),
    is_eager=True,
    expose_value=False,
    callback=lambda _context, _option, folder: os.chdir(folder) if folder else None,
    help="Start in this folder.",
)
@click.option("--print-config", is_flag=True, help="Print the entry for a client's config file, and exit.")
@click.option("--client", type=click.Choice(CLIENTS), help="With --print-config: whose file it is for.")
def command(
    paths: tuple[Path, ...],
    all_: bool,
    timeout: float,
    http: bool,
    reload: bool,
    print_config: bool,
    client: str | None,
    **options: Any,
) -> None:
    """Serve plugins, and the servers in mcpServers files, to Claude Desktop, Cursor or any other MCP client."""
    from deftool import mcp
    from deftool.plugins import find_target

    network = {name: options.pop(name) for name in HTTP_OPTIONS}
    if not http and (stray := [option.opts[0] for option in given_options() if option.name in HTTP_OPTIONS]):
        raise click.UsageError(f"{stray[0]} needs --http.")
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    name = find_target(paths[0]).path.resolve().stem if len(paths) == 1 else "deftool"
    if client and not print_config:
        raise click.UsageError("--client needs --print-config.")
    if print_config and http:
        print_http_config(name, client, network["host"], network["port"], TOKEN_VARIABLE if token else None)
        return
    if print_config:
        cannot_approve = client in (None, "claude-desktop") and not options["trust_client"]
        denied = _confirm_tools(paths, all_, timeout) if cannot_approve else []
        print_stdio_config(name, client, paths or default_paths(), denied)
        return

    def import_server() -> Any:
        mcp.import_sparingly()
        return mcp.serve_http if http else mcp.serve

    if any(map(is_server_list, paths)):
        with needs("mcp"):  # A gateway needs the whole SDK. Import it now, before two threads each import a part.
            import_module("mcp")
    # The SDK takes longer to import than the workers take to start, and makes no garbage worth looking for.
    gc.disable()
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(import_server)
        box = open_plugins(paths, all_, timeout, watch=reload)
    gc.freeze()
    gc.set_threshold(20_000)  # At the usual 700, collecting takes a tenth of a busy server's time.
    gc.enable()
    treat_stop_as_interrupt()
    with box, suppress(KeyboardInterrupt):
        serve = importing.result()
        if http:
            serve(box, name=name, token=token, drain_seconds=timeout + 1, **network, **options)
        else:
            serve(box, name=name, **options)


def _confirm_tools(paths: tuple[Path, ...], all_: bool, timeout: float) -> list[str]:
    """Other servers are not started just for this, so the `--confirm` patterns stand for their tools."""
    names = []
    if plugins := [path for path in paths or default_paths() if not is_server_list(path)]:
        with load_plugins(plugins, all_, timeout) as box:
            names = [tool.name for tool in box if tool.confirm]
    patterns = click.get_current_context().meta["confirm"] if any(map(is_server_list, paths)) else ()
    return [*names, *patterns]
