"""A viser server that only this machine's own pages can reach.

Loopback alone is not enough: any site open in the user's browser can aim a WebSocket at localhost,
or point its own host name there. viser checks for neither, and has no hook to do so. A proxy
would leave viser's own port open, so we wrap its call to `websockets` while it starts. That rests
on viser's internals: setup.py pins its version, and the viewer won't start if the wrap is missed.
"""

import contextlib
import io
import re
import socket
from functools import partial
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

import viser
import websockets.asyncio.server
from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from fspc_ros.errors import FspcError, InputError

HOST = "127.0.0.1"
# With any port, since an SSH tunnel may arrive from another.
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)


class _UnsharedServer(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a tunnel from the internet at any page's request."""


def private_server(port: int) -> viser.ViserServer:
    """Listens on this very port of loopback; 0 takes any free one."""
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"the viewer cannot listen on port {port}: {error}") from error
    serve, guarded = websockets.asyncio.server.serve, []

    def serve_guarded(handler: Any, *_address: Any, process_request: Any, **options: Any) -> Any:
        guarded.append(handler)
        return serve(
            handler, sock=listener, process_request=partial(_check, process_request), **options
        )

    with (
        patch.object(websockets.asyncio.server, "serve", serve_guarded),
        contextlib.redirect_stdout(io.StringIO()),  # viser's banner
    ):
        server = _UnsharedServer(HOST, port, verbose=False)
    if not guarded:
        server.stop()
        listener.close()
        raise FspcError(f"viser {viser.__version__} can't be closed to other sites: install 1.1.1")
    return server


def _check(answer: Any, connection: ServerConnection, request: Request) -> Response | None:
    """Runs before `answer`, viser's own handler, for each page and WebSocket handshake."""
    if reason := _refusal(request):
        return connection.respond(HTTPStatus.FORBIDDEN, f"{reason}\n")
    response = answer(connection, request)
    if response is not None:
        response.headers["Content-Security-Policy"] = "frame-ancestors 'none'"
    return response


def _refusal(request: Request) -> str:
    hosts = request.headers.get_all("Host")
    if len(hosts) != 1 or not _OWN_HOST.fullmatch(hosts[0]):
        return "The viewer answers only to localhost. From another machine, use ssh -L."
    if request.headers.get_all("Origin") not in ([], [f"http://{hosts[0]}"]):
        return "The viewer does not answer other sites' pages."
    # A link with ?websocket=... would have our own page run another server's scripts.
    if "?" in request.path:
        return "Open the viewer's address without the question mark and what follows it."
    return ""
