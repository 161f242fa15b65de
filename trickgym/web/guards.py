"""Keeping strangers, other sites and oversized requests away from the server."""

import hmac

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BODY_BYTES = 4096
_LOCAL = ("127.0.0.1", "localhost")
_PAGE = (
    '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>trickgym</title>'
    '<body style="font: 18px/1.4 system-ui; margin: 2em"><h1>This link does not open the table</h1><p>{}.</p>'
)
_SAFETY = {
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def _refusal(headers: Headers, any_host: bool) -> tuple[int, str] | None:
    host = headers.get("host", "")
    length = headers.get("content-length", "0")
    name, _, port = host.partition(":")
    if not any_host and (name not in _LOCAL or not (port or "0").isdecimal()):
        return 403, "this server answers only as 127.0.0.1 or localhost"
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "this server answers only its own page"
    if "transfer-encoding" in headers or not length.isdecimal() or len(length) > 9 or int(length) > MOST_BODY_BYTES:
        return 413, f"a request must state its length, and may have at most {MOST_BODY_BYTES} bytes"
    return None


def _refused(path: str, status: int, reason: str) -> Response:
    """The page reads JSON, and a person who opened a link reads a page."""
    if path.startswith("/api/") and not path.endswith("/review"):
        return JSONResponse({"error": reason}, status)
    return HTMLResponse(_PAGE.format(reason[0].upper() + reason[1:]), status)


class Guard:
    """A `secret` comes first in the address, and after that in a cookie."""

    def __init__(self, app: ASGIApp, secret: str | None = None) -> None:
        self._app = app
        self._secret = secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        added = dict(_SAFETY)
        refusal = None

        async def with_safety(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(added)
            await send(message)

        if scope["type"] == "http":
            request = HTTPConnection(scope)
            refusal = _refusal(request.headers, self._secret is not None)
            if self._secret is not None:
                cookie = f"trickgym-{scope['server'][1]}"  # a browser shares cookies among a host's ports
                given = request.query_params.get("secret") or request.cookies.get(cookie, "")
                if hmac.compare_digest(given.encode(errors="replace"), self._secret.encode()):
                    added["set-cookie"] = f"{cookie}={self._secret}; HttpOnly; SameSite=Strict; Path=/"
                else:
                    refusal = 403, "open the whole link that trickgym play printed; each start makes a new one"
        answer = _refused(scope["path"], *refusal) if refusal else self._app
        await answer(scope, receive, with_safety)
