"""What surrounds every request: safe headers, a count, and one line in the server's log."""

import datetime as dt
import json
import sys
import time
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hushroom._errors import InternalError
from hushroom._server import replies
from hushroom._server.metrics import Metrics
from hushroom._server.routing import respond

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def note(**fields: object) -> None:
    """A line of JSON on standard error."""
    line = {"time": dt.datetime.now(dt.UTC).isoformat(timespec="seconds"), **fields}
    with suppress(OSError):
        print(json.dumps(line), file=sys.stderr, flush=True)


class Envelope:
    """Privacy: the log gets the route's pattern, since an address or a body can name a person."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status, fault = time.monotonic(), 0, {}

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if scope["scheme"] == "https":
                    headers["Strict-Transport-Security"] = "max-age=31536000"
            await send(message)

        try:
            await self._app(scope, receive, sending)
        except Exception as error:
            fault = {"fault": type(error).__name__}
            if not status:
                message = f"the server failed unexpectedly ({type(error).__name__})"
                failed = replies.failure(InternalError(message, "please report this."))
                await respond(failed)(scope, receive, sending)
        route, seconds = scope.get("operation", "unknown"), time.monotonic() - began
        self._metrics.count(route, status, seconds)
        user = identity.user.name if (identity := scope.get("identity")) else None
        return note(user=user, route=route, status=status, ms=round(1000 * seconds), **fault)
