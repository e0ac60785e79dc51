"""Puts the routes together, and gives every failure the same form."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from hushroom import __version__
from hushroom._errors import Error, InputError
from hushroom._server.envelope import Envelope
from hushroom._server.replies import Rejection, failure
from hushroom._server.routes import (
    governance,
    jobs,
    large,
    log,
    queries,
    rooms,
    service,
    session,
    surveys,
    users,
)
from hushroom._server.routing import GuardedRoute, respond
from hushroom._server.services import Services, services_of
from hushroom._workspace.visits.discretion import discreet

_HINT = "/openapi.json describes every request."


def create_app(services: Services) -> FastAPI:
    app = FastAPI(
        title="Hushroom",
        version=__version__,
        description="`x-roles` lists who may use each route. Their grants say for what.",
        openapi_url=None,
        redirect_slashes=False,
    )
    app.state.services, app.router.route_class = services, GuardedRoute
    for subject in (session, queries, large, governance, log, rooms, surveys, users, jobs, service):
        subject.route.add_to(app)
    for kind in (Error, Rejection, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Envelope, services.metrics)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case Rejection():
            return respond(error.reply)
        case Error() if error.code.startswith("ledger_"):
            # Looking up a token can fail in words that name the database, for anyone who asks.
            return respond(failure(discreet(error, services_of(request).settings.root)))
        case Error():
            return respond(failure(error))
        case RequestValidationError():
            return respond(failure(InputError(_first_fault(error), _HINT, code="bad_request")))
        case HTTPException(status_code=404 | 405 as status):
            message = (
                "there is no such route" if status == 404 else "this route takes another method"
            )
            unknown = InputError(message, _HINT, code="unknown_route")
            return respond(Rejection(status, unknown, dict(error.headers or {})).reply)
    return respond(
        failure(InputError("the body cannot be read as JSON", _HINT, code="bad_request"))
    )


def _first_fault(error: RequestValidationError) -> str:
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"][1:2]))[:100] or "the body"
    if fault["type"] == "json_invalid":
        return "the body is not JSON"
    if fault["type"] == "extra_forbidden":
        naming = place in ("analyst", "as", "by", "party", "user", "who")
        return f"{place} is not a known key" + ", and only the token says who is asking" * naming
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}"
