"""The signed log."""

from typing import Annotated

from fastapi import Query
from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from hushroom._access.users import OVERSEERS
from hushroom._server import shapes
from hushroom._server.bodies import Body, Entry, Name, PageSize, Text
from hushroom._server.routing import DECIDERS, SIGNED_IN, Routes
from hushroom._server.working import work
from hushroom._workspace.visits import records

route = Routes("log")


class Page(Body):
    before: Entry | None = None
    limit: PageSize = 100
    kind: list[Name] = Field(default_factory=list, max_length=30)
    about: Name | None = Field(None, description="A dataset or a room.")
    who: Name | None = None


class Words(Body):
    words: Text


@route("GET /v1/log", SIGNED_IN, shapes.Entries)
async def entries(request: Request, page: Annotated[Page, Query()]) -> Response:
    """The entries that you may see, latest first."""
    return await work(
        request, records.page, page.before, page.limit, page.kind, page.about, page.who
    )


@route("GET /v1/log/checkpoint", SIGNED_IN)
async def checkpoint(request: Request) -> Response:
    """The signed head of the log. Whoever keeps it can later detect a rollback."""
    return await work(request, records.checkpoint)


@route("GET /v1/log/keys", SIGNED_IN)
async def keys(request: Request) -> Response:
    """Every public key that the log has had, as PEM."""
    return await work(request, records.keys)


@route("GET /v1/log/export", OVERSEERS)
async def export(request: Request) -> Response:
    """The whole log. It needs a grant for every dataset, room and survey."""
    return await work(request, records.export)


@route("POST /v1/log/verify", OVERSEERS)
async def verify(request: Request) -> Response:
    """Have the server check its own log. Checking an export does not rest on its word."""
    return await work(request, records.verify)


@route("POST /v1/log/find", OVERSEERS)
async def find(request: Request, body: Words) -> Response:
    """The entries whose text holds some words. It needs every grant."""
    return await work(request, records.find, body.words)


@route("POST /v1/log/redact", DECIDERS)
async def redact(request: Request, body: Words) -> Response:
    """Erase every logged text that holds some words. It needs every grant."""
    return await work(request, records.redact, body.words)
