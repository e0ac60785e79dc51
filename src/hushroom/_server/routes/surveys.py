"""Surveys under local privacy: for users who are granted one, and for any device."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from hushroom._access.users import OVERSEERS
from hushroom._server import shapes
from hushroom._server.bodies import Name
from hushroom._server.routing import (
    ASKERS,
    NO_TOKEN,
    STEWARDS,
    Routes,
    identity_of,
    limited,
    patiently,
    respond,
)
from hushroom._server.services import services_of
from hushroom._server.uploading import take_upload
from hushroom._server.work.queue import Job
from hushroom._server.working import start, work
from hushroom._workspace.surveys import collecting
from hushroom._workspace.visits import surveys

route = Routes("surveys")

_LONGEST_REPORT = 1000


@route("GET /v1/surveys/{survey}", (*OVERSEERS, "analyst"))
async def terms(request: Request, survey: Name) -> Response:
    """The terms to hand to clients."""
    return await work(request, surveys.terms, survey)


@route("POST /v1/surveys/{survey}/collect", STEWARDS, binary=True)
async def collect(request: Request, survey: Name) -> Response:
    """Send reports as the body, one on each line."""
    if not (user := identity_of(request).user).in_survey(survey):
        raise user.refusal(f"a survey {survey}")

    def begin(file: Path) -> Job:
        return start(request, surveys.collect, survey, file)

    return await take_upload(request, (survey,), "reports", begin)


@route("POST /v1/surveys/{survey}/estimate", ASKERS, shapes.Estimate)
async def estimate(request: Request, survey: Name) -> Response:
    """Estimate from all the reports so far, for free."""
    return await work(request, surveys.estimate, survey)


@route("GET /v1/devices/{survey}", NO_TOKEN, works=False)
async def open_terms(request: Request, survey: Name) -> Response:
    """The terms of an open survey."""
    (devices := services_of(request).devices).admit()
    return respond(await devices.serve(lambda at: collecting.open_survey(at, survey).terms.fields))


@route("POST /v1/devices/{survey}", NO_TOKEN, works=False, binary=True)
async def report(request: Request, survey: Name) -> Response:
    """Send one report to an open survey. It is safe to send it again."""
    (devices := services_of(request).devices).admit()
    async with patiently():
        body = await limited(request, _LONGEST_REPORT).body()
    return respond(await devices.serve(lambda at: collecting.take_one(at, survey, body)))
