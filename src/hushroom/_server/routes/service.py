"""Health, metrics, the OpenAPI document and the console's files."""

import asyncio
import json
from functools import cache
from pathlib import Path

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from hushroom._access.users import OVERSEERS
from hushroom._server import working
from hushroom._server.replies import success
from hushroom._server.routing import NO_TOKEN, Routes, respond
from hushroom._server.services import services_of
from hushroom._workspace.visits import oversight

route = Routes("service")

_CONSOLE = Path(__file__).parents[1] / "console"
_MEDIA = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


@route("GET /healthz", NO_TOKEN, works=False)
async def health(request: Request) -> Response:
    """200 while the workspace file and the ledger can be read, and else 503."""
    healthy = services_of(request).watch.healthy
    return respond(success({"status": "ok" if healthy else "failing"}, 200 if healthy else 503))


@route("GET /metrics", OVERSEERS, str, works=False)
async def metrics(request: Request) -> Response:
    """Requests, jobs and budgets, for Prometheus."""
    services, job = services_of(request), working.start(request, oversight.balances)
    reply = await asyncio.shield(job.reply)
    budgets = json.loads(reply.body) if reply.status == 200 else {}
    page = services.metrics.page(services.queue.counts(), budgets)
    return Response(page, media_type=CONTENT_TYPE_LATEST)


@route("GET /openapi.json", NO_TOKEN, works=False)
async def openapi(request: Request) -> Response:
    """This document."""
    scheme = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    document = request.app.openapi()
    return respond(success(document | {"components": document["components"] | scheme}))


@route("GET /", NO_TOKEN, str, works=False)
async def console() -> Response:
    """The console."""
    return await asset("index.html")


@route("GET /console/{file:path}", NO_TOKEN, str, works=False)
async def asset(file: str) -> Response:
    """One of the console's files."""
    if file not in _assets():
        raise HTTPException(404)
    return Response(_assets()[file], media_type=_MEDIA[Path(file).suffix])


@cache
def _assets() -> dict[str, bytes]:
    """Listed once, so that no address is ever made into a path."""
    files = (each for each in _CONSOLE.rglob("*") if each.suffix in _MEDIA)
    return {each.relative_to(_CONSOLE).as_posix(): each.read_bytes() for each in files}
