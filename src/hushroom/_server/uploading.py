"""Receives a file. It can hold raw identifiers, so it is deleted as soon as it is taken in."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from hushroom._errors import BudgetExhausted, InternalError
from hushroom._server import working
from hushroom._server.replies import Rejection
from hushroom._server.routing import identity_of
from hushroom._server.services import services_of
from hushroom._server.settings import MOST_UPLOADS
from hushroom._server.work.queue import Job


async def take_upload(
    request: Request, place: tuple[str | None, ...], filename: str, begin: Callable[[Path], Job]
) -> Response:
    """`place` says what the file is for. The caller has checked the user's grant for it."""
    services, user = services_of(request), identity_of(request).user
    if services.uploads[user.name] >= MOST_UPLOADS:
        message = f"{user.name} already has {MOST_UPLOADS} uploads under way"
        error = BudgetExhausted(message, "wait for one of them.", code="too_busy")
        raise Rejection(429, error, {"Retry-After": "5"})
    services.uploads[user.name] += 1
    file = services.scratch / secrets.token_hex(8) / _harmless(filename)

    def discard(_: object = None) -> None:
        services.uploads[user.name] -= 1
        shutil.rmtree(file.parent, ignore_errors=True)

    try:
        request.scope["content"] = ascii((*place, await _receive(request, file)))
        job = begin(file)
    except BaseException:
        discard()
        raise
    job.reply.add_done_callback(discard)
    return await working.result(request, job)


async def _receive(request: Request, file: Path) -> str:
    digest = hashlib.sha256()
    try:
        file.parent.mkdir(parents=True)
        with file.open("wb") as target:
            async for part in request.stream():
                target.write(part)
                digest.update(part)
    except OSError as error:
        message, hint = f"the file could not be kept: {error.strerror}", "tell the steward."
        raise InternalError(message, hint, code="io_failed") from None
    return digest.hexdigest()


def _harmless(filename: str) -> str:
    """Enough of the name for its format and for messages, and never a way out of the folder.

    >>> _harmless("../../my sales*.csv.gz"), _harmless("..")
    ('my_sales_.csv.gz', 'upload')
    """
    last = re.split(r"[/\\]", filename)[-1]
    return re.sub(r"[^\w.-]", "_", last, flags=re.ASCII)[-80:].lstrip(".") or "upload"
