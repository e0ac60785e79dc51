"""Budgets, policies, plans, risk, certificates and reports."""

from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from hushroom._access.users import OVERSEERS
from hushroom._server import shapes
from hushroom._server.bodies import Body, Dates, Entry, Name, Names, Number, OfDataset, Text
from hushroom._server.routing import DECIDERS, SIGNED_IN, STEWARDS, Routes
from hushroom._server.working import work
from hushroom._workspace.assessing.question import LIMIT, Options
from hushroom._workspace.budget import Budget
from hushroom._workspace.planning import Plan
from hushroom._workspace.visits import oversight

route = Routes("governance")


class Acceptance(OfDataset):
    reason: Text | None = None


class Approval(OfDataset):
    shown: dict[str, Any] | None = Field(None, description="The `waiting` that you looked at.")


class Workload(Body):
    text: Text = Field(description="The plan's YAML.")
    adopt: bool = False


class Assessment(OfDataset):
    table: Name
    qi: Names | None = None
    sensitive: Names = Field(default_factory=list)
    link: Name | None = None
    population: int | None = None
    limit: Number = LIMIT


class Certification(OfDataset):
    prior: Number | None = None


class Signed(Body):
    document: dict[str, Any]


class Report(Dates, OfDataset):
    partner: Name | None = None


@route("GET /v1/budget", (*OVERSEERS, "analyst"), Budget)
async def budget(request: Request, dataset: Name | None = None) -> Response:
    """What is spent and left. An analyst sees no other user's part."""
    return await work(request, oversight.budget, dataset)


@route("GET /v1/policy", OVERSEERS)
async def policy(request: Request, dataset: Name | None = None, signed: bool = False) -> Response:
    """The policy in force and what waits for the officer, or else the policy signed."""
    return await work(request, oversight.policy, dataset, signed)


@route("POST /v1/policy/accept", DECIDERS)
async def accept(request: Request, body: Acceptance) -> Response:
    """Accept the risk of one more period."""
    return await work(request, oversight.accept, body.dataset, body.reason)


@route("POST /v1/policy/approve", ("officer",))
async def approve(request: Request, body: Approval) -> Response:
    """Approve all that waits."""
    return await work(request, oversight.approve, body.dataset, body.shown)


@route("POST /v1/refresh", STEWARDS)
async def refresh(request: Request, body: OfDataset) -> Response:
    """Declare a new data version."""
    return await work(request, oversight.refresh, body.dataset)


@route("POST /v1/plan", STEWARDS, Plan)
async def plan(request: Request, body: Workload) -> Response:
    """Fit queries into the budget, and perhaps reserve their cost."""
    return await work(request, oversight.plan, body.text, body.adopt)


@route("DELETE /v1/plan", STEWARDS)
async def drop_plan(request: Request, dataset: Name | None = None) -> Response:
    """Free what the adopted plan has not used."""
    return await work(request, oversight.drop_plan, dataset)


@route("POST /v1/risk", STEWARDS)
async def risk(request: Request, body: Assessment) -> Response:
    """How easily a table's people can be singled out. The counts are exact."""
    options = Options(
        qi=body.qi, sensitive=body.sensitive, population=body.population, limit=body.limit
    )
    return await work(request, oversight.risk, body.table, body.dataset, body.link, options)


@route("POST /v1/certificates", DECIDERS, shapes.Document)
async def certify(request: Request, body: Certification) -> Response:
    """Issue a certificate. The log lists them, under the kind `certificate`."""
    return await work(request, oversight.certify, body.dataset, body.prior)


@route("GET /v1/certificates/{entry}", OVERSEERS, shapes.Document)
async def certificate(
    request: Request, entry: Entry, format: Literal["json", "html"] = "json"
) -> Response:
    """A certificate that was issued."""
    return await work(request, oversight.certificate, entry, format)


@route("POST /v1/verify", OVERSEERS)
async def verify(request: Request, body: Signed) -> Response:
    """Check a signed document, and say if a certificate no longer fits."""
    return await work(request, oversight.verify, body.document)


@route("GET /v1/report", SIGNED_IN, shapes.Document)
async def report(request: Request, asked: Annotated[Report, Query()]) -> Response:
    """Privacy loss in some dates. An analyst or a party gets the report on themselves."""
    span = asked.span()
    return await work(request, oversight.report, asked.dataset, span, asked.partner, asked.format)
