"""A steward's management of users."""

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from hushroom._server import shapes
from hushroom._server.bodies import Body, Name, Names, PageSize, Text
from hushroom._server.routing import STEWARDS, Routes
from hushroom._server.working import work
from hushroom._workspace.membership.users import DAYS
from hushroom._workspace.visits import members

route = Routes("users")


class Scope(Body):
    datasets: Names = Field(default_factory=list)
    rooms: Names = Field(default_factory=list)
    surveys: Names = Field(default_factory=list)


class Grants(Scope):
    everything: bool = False
    tables: Names = Field(default_factory=list)
    columns: Names = Field(default_factory=list)
    rows: list[Text] = Field(default_factory=list, max_length=100)
    queries: Names = Field(default_factory=list)


class Life(Body):
    days: float | None = Field(DAYS, description="How long the token lasts. Null is for ever.")


class Newcomer(Grants, Life):
    name: Name
    role: Name
    subject: Name | None = None


class Revocation(Body):
    token: Name | None = Field(None, description="A token's id. Left out, all are revoked.")


@route("GET /v1/users", STEWARDS, shapes.Members)
async def show(request: Request, after: Name | None = None, limit: PageSize = 100) -> Response:
    """The users whose grants are all among yours, by name."""
    return await work(request, members.page, after, limit)


@route("POST /v1/users", STEWARDS, shapes.NewToken)
async def add(request: Request, body: Newcomer) -> Response:
    """Add an analyst, auditor or steward. Officers and parties are added on the machine."""
    return await work(request, members.change, "add", dict(body))


@route("POST /v1/users/{name}/grant", STEWARDS, shapes.Member)
async def grant(request: Request, name: Name, body: Grants) -> Response:
    """Grant datasets, rooms or surveys, in place of any grant for the same ones."""
    return await work(request, members.change, "grant", dict(body, name=name))


@route("POST /v1/users/{name}/ungrant", STEWARDS, shapes.Member)
async def ungrant(request: Request, name: Name, body: Scope) -> Response:
    """Take grants away."""
    return await work(request, members.change, "ungrant", dict(body, name=name))


@route("POST /v1/users/{name}/token", STEWARDS, shapes.NewToken)
async def token(request: Request, name: Name, body: Life) -> Response:
    """Give the user another token."""
    return await work(request, members.change, "token", dict(body, name=name))


@route("POST /v1/users/{name}/revoke", STEWARDS, shapes.Member)
async def revoke(request: Request, name: Name, body: Revocation) -> Response:
    """Revoke one token or all, with their sessions."""
    return await work(request, members.change, "revoke", dict(body, name=name))


@route("DELETE /v1/users/{name}", STEWARDS)
async def remove(request: Request, name: Name) -> Response:
    """Remove the user."""
    return await work(request, members.change, "remove", {"name": name})
