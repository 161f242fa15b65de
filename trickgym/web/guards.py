"""Keeping other sites and oversized requests away from the local server."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BODY_BYTES = 4096
_LOCAL = ("127.0.0.1", "localhost")
_SAFETY = {
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def _refusal(headers: Headers) -> tuple[int, str] | None:
    host, length = headers.get("host", ""), headers.get("content-length", "0")
    name, _, port = host.partition(":")
    if name not in _LOCAL or not (port or "0").isdecimal():
        return 403, "this server answers only as 127.0.0.1 or localhost"
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "this server answers only its own page"
    if "transfer-encoding" in headers or not length.isdecimal() or len(length) > 9 or int(length) > MOST_BODY_BYTES:
        return 413, f"a request must state its length, and may have at most {MOST_BODY_BYTES} bytes"
    return None


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_safety(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY)
            await send(message)

        refusal = _refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        answer = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await answer(scope, receive, with_safety)
