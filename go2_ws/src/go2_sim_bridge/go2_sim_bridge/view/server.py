"""A viser server that only this machine's own page can reach, with a second socket for our page."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import re
import sys
import threading
import webbrowser
from http import HTTPStatus
from pathlib import Path
from typing import Any, Callable, Iterator
from unittest import mock

import viser
import websockets.asyncio.server
from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from go2_policy.errors import Go2Error
from go2_sim_bridge.view import check_port
from go2_sim_bridge.view.paced import Paced
from go2_sim_bridge.view.pages import Pages

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
_PAGE_FILES = ("page.html", "page.css", "panel.js", "freshness.js", "page.js")
_POSES_UNDER_WAY = 2  # One alone would hold a distant page to a pose for each round trip.
# No other page may frame ours, and ours talks to nobody else.
_POLICY = "frame-ancestors 'none'; connect-src 'self' blob: data:"


def _refusal(connection: ServerConnection, request: Request) -> Response | None:
    """Any site can make a browser open a socket to loopback, or point a name of its own at it."""
    host = ",".join(request.headers.get_all("Host"))
    origins = request.headers.get_all("Origin")
    if not _LOOPBACK.fullmatch(host) or origins not in ([], [f"http://{host}"]):
        return connection.respond(HTTPStatus.FORBIDDEN, "Open this page as http://localhost:PORT\n")
    if "?" in request.path:  # viser's options include another server to connect to, and to run scripts from.
        response = connection.respond(HTTPStatus.SEE_OTHER, "")
        response.headers["Location"] = "/"
        return response
    return None


def _with_our_page(page: Response) -> Response:
    zipped = page.headers.get("Content-Encoding") == "gzip"
    html = gzip.decompress(page.body) if zipped else bytes(page.body)
    first, *parts = (Path(__file__).with_name(name).read_bytes() for name in ("paced.js", *_PAGE_FILES))
    html = html.replace(b"<head>", b"<head><script>%b</script>" % first, 1)
    start, end = html.replace(b"<title>Viser<", b"<title>Go2<").rsplit(b"</body>", 1)
    body = start + b"%b<style>%b</style><script>(() => {%b%b%b})()</script></body>" % tuple(parts) + end
    headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": str(len(body))}
    headers.update({"Content-Security-Policy": _POLICY, "Cache-Control": "no-store"})
    return Response(200, "OK", websockets.Headers(headers), body)


def _guarded(serve: Callable[..., Any], pages: Pages) -> Callable[..., Any]:
    def guarded(handler: Any, *address: Any, process_request: Any, **options: Any) -> Any:
        def check(connection: ServerConnection, request: Request) -> Response | None:
            response = _refusal(connection, request) or process_request(connection, request)
            return _with_our_page(response) if response and response.status_code == 200 else response

        async def route(connection: ServerConnection) -> None:
            ours = connection.request is not None and connection.request.path == "/page"
            await (pages.serve(Paced(connection)) if ours else handler(Paced(connection, _POSES_UNDER_WAY)))

        return serve(route, *address, process_request=check, **options)

    return guarded


def _open_browser(address: str) -> None:
    """Not over SSH, nor with no display, where a text browser would take the terminal."""
    display = sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    if os.getenv("BROWSER") or (display and not os.getenv("SSH_CONNECTION")):
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


@contextlib.contextmanager
def serving(pages: Pages, port: int) -> Iterator[viser.ViserServer]:
    """On the first free port from `port`."""
    check_port(port)
    # viser has no hook for its requests, and prints a banner to stdout whatever it is told.
    guarded = _guarded(websockets.asyncio.server.serve, pages)
    guard = mock.patch.object(websockets.asyncio.server, "serve", mock.Mock(side_effect=guarded))
    with guard as serve, contextlib.redirect_stdout(io.StringIO()):
        server = viser.ViserServer("127.0.0.1", port, label="Go2", verbose=False)
    try:
        if not serve.called:
            raise Go2Error(f"viser {viser.__version__} cannot be kept from other sites: install viser 1.1")
        yield server
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            server.stop()


def announce(server: viser.ViserServer) -> None:
    port = server.get_port()
    address = f"http://localhost:{port}"
    tunnel = f" (from your own computer: ssh -L {port}:localhost:{port} HOST)"
    end = "\x1b[K\n" if sys.stderr.isatty() else " \n"  # The console's status may be on this line.
    text = f"view: {address}{tunnel if os.getenv('SSH_CONNECTION') else ''}"
    print(text, end=end, file=sys.stderr, flush=True)
    _open_browser(address)
