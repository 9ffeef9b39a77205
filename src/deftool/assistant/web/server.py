"""Serving the page. Its files hold nothing private; all else goes through one socket, which has a gate."""

import asyncio
import hashlib
import os
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from deftool.assistant.conversation import Conversation
from deftool.assistant.settings import Settings
from deftool.assistant.web.access import Gate
from deftool.assistant.web.chat import Chat
from deftool.assistant.web.speech import SpeechModels
from deftool.assistant.web.survey import Survey
from deftool.assistant.web.tab import MAX_MESSAGE_BYTES, Common, Tab
from deftool.assistant.web.workspace import Workspace

HOST = "127.0.0.1"
WRONG_TOKEN = 4401
STATIC = Path(__file__).with_name("static")
# Not from `mimetypes`: on Windows it reads the registry, which may call a script text/plain.
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


@asynccontextmanager
async def serving(
    conversation: Conversation, settings: Settings, *, port: int = 0, workspace: Workspace | None = None
) -> AsyncIterator[str]:
    """Serve the page while the block runs. Gives the link that opens it."""
    with _listen(port) as listener:
        gate = Gate(port := listener.getsockname()[1])
        async with Chat(conversation) as chat:
            survey = Survey(conversation.tools)
            common = Common(chat=chat, speech=SpeechModels(settings), survey=survey, workspace=workspace or Workspace())
            config = uvicorn.Config(
                _application(common, gate),
                ws=WebSocketsSansIOProtocol,
                ws_max_size=MAX_MESSAGE_BYTES,
                ws_per_message_deflate=False,
                lifespan="off",
                log_config=None,
                access_log=False,
                timeout_graceful_shutdown=1,
            )
            server = _PageServer(config)
            task = asyncio.create_task(server.serve([listener]))
            try:
                # A browser sends the part after "#" to no server, so it is in no log and no Referer.
                yield f"http://{HOST}:{port}/#token={gate.token}"
            finally:
                server.should_exit = True
                await task


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise OSError(f"Port {port} cannot be used: {reason}. Leave out --port to get a free one.") from error


def _application(common: Common, gate: Gate) -> Starlette:
    files = {
        path.relative_to(STATIC).as_posix(): path for path in sorted(STATIC.rglob("*")) if path.suffix in MEDIA_TYPES
    }
    # A tab that comes back after an upgrade has to load the page again.
    version = hashlib.sha256(b"".join(path.read_bytes() for path in files.values())).hexdigest()

    async def send_file(request: Request) -> Response:
        if path := files.get(request.path_params["name"] or "index.html"):
            return Response(path.read_bytes(), headers=HEADERS, media_type=MEDIA_TYPES[path.suffix])
        return PlainTextResponse("Not found.", 404, HEADERS)

    async def open_socket(websocket: WebSocket) -> None:
        # The list of subprotocols is the one header of a socket that a page can set.
        offered = websocket.scope["subprotocols"]
        await websocket.accept("deftool" if "deftool" in offered else None)
        if gate.admits(offered):
            await Tab(websocket, common).serve(return_key=gate.key.hex(), version=version)
        else:  # A page learns nothing from a refused handshake, but it can read a close code and its reason.
            await websocket.close(WRONG_TOKEN, gate.challenge)

    routes = [WebSocketRoute("/socket", open_socket), Route("/{name:path}", send_file)]
    return Starlette(routes=routes, middleware=[Middleware(_same_origin_only)])


def _same_origin_only(app: ASGIApp) -> ASGIApp:
    """Refuse another site's page, and a foreign name that was pointed at this machine."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # Any port will do, since a tunnel may change it.
        is_local = host.partition(":")[0] in (HOST, "localhost")
        if is_local and headers.get("origin") in (None, f"http://{host}"):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocket(scope, receive, send).close()
        else:
            await PlainTextResponse("Open the link that deftool printed.", 403, HEADERS)(scope, receive, send)

    return guarded


class _PageServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the program's to handle. Ctrl-C arrives here as a cancellation."""
        yield
