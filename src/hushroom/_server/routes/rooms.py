"""Clean rooms. The party is the token's."""

from pathlib import Path
from typing import Annotated

from fastapi import Query
from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from hushroom._access.users import OVERSEERS
from hushroom._server import shapes
from hushroom._server.bodies import Body, Dates, Entry, Name, Names, OfDataset, Rows, Text, Value
from hushroom._server.routing import DECIDERS, PARTIES, Routes, identity_of
from hushroom._server.uploading import take_upload
from hushroom._server.work.queue import Job
from hushroom._server.working import start, work
from hushroom._workspace.visits import rooms

route = Routes("rooms")

_IN_ROOM = (*OVERSEERS, *PARTIES)
_ASSESSORS = (*DECIDERS, *PARTIES)


class Agreement(Body):
    agreement: Name | None = Field(None, description="The `agreement` that you looked at.")


class Renewal(Body):
    table: Name | None = None


class TemplateRun(Body):
    template: Text
    parameters: dict[Name, Value] | None = None


class Preview(TemplateRun):
    segments: Names = Field(default_factory=list)


class AdHoc(Body):
    sql: Text


class Proposal(AdHoc):
    name: Name | None = None
    parameters: dict[Name, Name | Names] | None = None


class OfProposal(Body):
    proposal: Name


class Consent(OfProposal):
    once: bool = False


class Review(Body):
    entry: Entry
    release: bool | None = Field(None, description="Left out, the answer is only shown.")


class Lift(Body):
    suspended: Name | None = None


class Waiver(OfDataset):
    reason: Text


@route("GET /v1/rooms/{room}", _IN_ROOM)
async def show(request: Request, room: Name) -> Response:
    """The terms, who has approved them, and what waits for whom."""
    return await work(request, rooms.act, room, "show", {})


@route("POST /v1/rooms/{room}/upload", PARTIES, binary=True)
async def upload(
    request: Request, room: Name, filename: Name, table: Name | None = None
) -> Response:
    """Send one of your tables as the body. `filename` gives its format."""
    if (user := identity_of(request).user).party_in(room) is None:
        raise user.refusal(f"a room {room}")

    def begin(file: Path) -> Job:
        return start(request, rooms.act, room, "upload", {"table": table, "file": file})

    return await take_upload(request, (room, table), filename, begin)


@route("POST /v1/rooms/{room}/renew", PARTIES)
async def renew(request: Request, room: Name, body: Renewal) -> Response:
    """Take in again the files that the server has for your tables."""
    return await work(request, rooms.act, room, "upload", dict(body))


@route("POST /v1/rooms/{room}/approve", PARTIES)
async def approve(request: Request, room: Name, body: Agreement) -> Response:
    """Agree to the room as it stands."""
    return await work(request, rooms.act, room, "approve", dict(body))


@route("POST /v1/rooms/{room}/run", PARTIES, shapes.RoomAnswer)
async def run(request: Request, room: Name, body: TemplateRun) -> Response:
    """Run a template or an accepted proposal."""
    return await work(request, rooms.act, room, "run", dict(body))


@route("POST /v1/rooms/{room}/preview", PARTIES, shapes.RoomAnswer)
async def preview(request: Request, room: Name, body: Preview) -> Response:
    """Which of a template's groups are too small, from noisy counts."""
    return await work(request, rooms.act, room, "preview", dict(body))


@route("POST /v1/rooms/{room}/query", PARTIES, shapes.RoomAnswer)
async def query(request: Request, room: Name, body: AdHoc) -> Response:
    """Run ad hoc SQL, if the room allows it."""
    return await work(request, rooms.act, room, "query", dict(body))


@route("GET /v1/rooms/{room}/answers/{entry}", PARTIES, shapes.RoomAnswer)
async def answer(request: Request, room: Name, entry: Entry, format: Rows = "json") -> Response:
    """Read again an answer that your party was given."""
    return await work(request, rooms.act, room, "answer", {"entry": entry}, format)


@route("POST /v1/rooms/{room}/propose", PARTIES)
async def propose(request: Request, room: Name, body: Proposal) -> Response:
    """Ask the other parties to allow a query."""
    return await work(request, rooms.act, room, "propose", dict(body))


@route("POST /v1/rooms/{room}/accept", PARTIES)
async def accept(request: Request, room: Name, body: Consent) -> Response:
    """Allow a proposal for good, or for one run."""
    return await work(request, rooms.act, room, "accept", dict(body))


@route("POST /v1/rooms/{room}/reject", PARTIES)
async def reject(request: Request, room: Name, body: OfProposal) -> Response:
    """Drop a proposal."""
    return await work(request, rooms.act, room, "reject", dict(body))


@route("POST /v1/rooms/{room}/review", PARTIES)
async def review(request: Request, room: Name, body: Review) -> Response:
    """See an answer that is held for your review, and decide on it."""
    return await work(request, rooms.act, room, "review", dict(body))


@route("POST /v1/rooms/{room}/lift", PARTIES)
async def lift(request: Request, room: Name, body: Lift) -> Response:
    """Agree to lift the room's restriction, or another party's suspension."""
    return await work(request, rooms.act, room, "lift", dict(body))


@route("POST /v1/rooms/{room}/withdraw", PARTIES)
async def withdraw(request: Request, room: Name) -> Response:
    """Delete your party's data. If any figure was released from it, the room ends."""
    return await work(request, rooms.act, room, "withdraw", {})


@route("POST /v1/rooms/{room}/risk", _ASSESSORS)
async def risk(request: Request, room: Name) -> Response:
    """Measure the isolation score on today's people."""
    return await work(request, rooms.act, room, "risk", {})


@route("POST /v1/rooms/{room}/certify", _ASSESSORS, shapes.Document)
async def certify(request: Request, room: Name) -> Response:
    """Measure the risk, and sign a statement of it."""
    return await work(request, rooms.act, room, "certify", {})


@route("GET /v1/rooms/{room}/report", _IN_ROOM, shapes.Document)
async def report(request: Request, room: Name, asked: Annotated[Dates, Query()]) -> Response:
    """The runs, risk and decisions in some dates."""
    return await work(request, rooms.act, room, "report", asked.span(), asked.format)


@route("GET /v1/rooms/{room}/log", _IN_ROOM)
async def log(request: Request, room: Name) -> Response:
    """All of the room's entries, signed and with their proofs. `/v1/log` gives them in pages."""
    return await work(request, rooms.act, room, "log", {})


@route("POST /v1/rooms/{room}/except", DECIDERS)
async def except_(request: Request, room: Name, body: Waiver) -> Response:
    """Let a dataset with a provable promise feed this room."""
    return await work(request, rooms.record_exception, room, body.dataset, body.reason)
