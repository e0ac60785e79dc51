"""Schemas, queries and stored answers."""

from starlette.requests import Request
from starlette.responses import Response

from hushroom._access.users import OVERSEERS
from hushroom._errors import InputError
from hushroom._server import shapes
from hushroom._server.bodies import Name, Names, OfDataset, Question, Rows, Text
from hushroom._server.routing import ASKERS, SIGNED_IN, STEWARDS, Routes
from hushroom._server.working import key_of, work
from hushroom._workspace.visits import asking

route = Routes("queries")


class Query(Question):
    practice: bool = False
    request_id: Name | None = None


class Publication(Question):
    name: Name
    to: Names


class Run(OfDataset):
    name: Name
    fresh: bool = False
    request_id: Name | None = None


@route("GET /v1/workspace", SIGNED_IN, shapes.Granted)
async def workspace(request: Request) -> Response:
    """The datasets, rooms and surveys that you are granted."""
    return await work(request, asking.workspace)


@route("GET /v1/schema", (*OVERSEERS, "analyst"), shapes.Schema)
async def schema(request: Request, dataset: Name | None = None) -> Response:
    """The tables, columns, presets and named queries that you may use."""
    return await work(request, asking.schema, dataset)


@route("POST /v1/query", ASKERS, shapes.Answer)
async def query(request: Request, body: Query) -> Response:
    """Answer a query privately, and charge the budget."""
    return await work(
        request,
        asking.query,
        sql=body.sql,
        wishes=body.wishes(),
        fresh=body.fresh,
        practice=body.practice,
        key=_key(request, body.request_id),
    )


@route("POST /v1/explain", ASKERS, shapes.Explanation)
async def explain(request: Request, body: Question) -> Response:
    """A query's cost and expected error, for free."""
    return await work(request, asking.explain, sql=body.sql, wishes=body.wishes(), fresh=body.fresh)


@route("POST /v1/run", ASKERS, shapes.Answer)
async def run(request: Request, body: Run) -> Response:
    """Run a query of the adopted plan by name."""
    key = _key(request, body.request_id)
    return await work(request, asking.run, body.name, body.dataset, body.fresh, key=key)


@route("POST /v1/publish", STEWARDS, shapes.Answer)
async def publish(request: Request, body: Publication) -> Response:
    """Answer once, and let each recipient read that by name."""
    return await work(
        request,
        asking.publish,
        sql=body.sql,
        wishes=body.wishes(),
        fresh=body.fresh,
        name=body.name,
        to=body.to,
        key=key_of(request),
    )


@route("GET /v1/answers/{reference:path}", SIGNED_IN, shapes.Answer)
async def answer(
    request: Request,
    reference: Text,
    format: Rows = "json",
    intervals: bool = False,
    rows: int | None = None,
) -> Response:
    """Read an answer that you were given, by its entry, receipt or published name.

    A synthetic table is drawn anew, with this many `rows`.
    """
    return await work(request, asking.answer, reference, format, intervals, rows)


def _key(request: Request, in_body: str | None) -> str | None:
    key = key_of(request)
    if None not in (key, in_body) and key != in_body:
        raise InputError("request_id and Idempotency-Key differ", "give one of them.")
    return in_body if key is None else key
