"""Who you are, and the console's sign-in."""

import asyncio
from dataclasses import asdict, replace

from starlette.requests import Request
from starlette.responses import Response

from hushroom._errors import InputError
from hushroom._server import shapes
from hushroom._server.identity import Identity, cookie_name, csrf_of, is_secure
from hushroom._server.replies import success
from hushroom._server.routing import SIGNED_IN, Routes, identity_of, respond
from hushroom._server.services import services_of

route = Routes("session")


@route("GET /v1/me", SIGNED_IN, shapes.Me, works=False)
async def me(request: Request) -> Response:
    """Your name and role, and the server's limits."""
    return _described(request, identity_of(request))


@route("POST /v1/session", SIGNED_IN, shapes.Me, works=False)
async def sign_in(request: Request) -> Response:
    """Trade a bearer token for the console's cookie, which no script can read."""
    identity, directory = identity_of(request), services_of(request).directory
    if identity.session:
        raise InputError("a session cannot open another", "sign in with a token.")

    def begin() -> str:
        with directory.writing() as records:
            records.close_session(request.cookies.get(cookie_name(request), ""))
            return records.open_session(identity.token)

    secret = await asyncio.to_thread(begin)
    response = _described(request, replace(identity, session=secret))
    name, secure = cookie_name(request), is_secure(request)
    response.set_cookie(name, secret, secure=secure, httponly=True, samesite="strict")
    return response


@route("DELETE /v1/session", SIGNED_IN, works=False)
async def sign_out(request: Request) -> Response:
    """End the console's session."""

    def end() -> None:
        with services_of(request).directory.writing() as records:
            records.close_session(identity_of(request).session or "")

    await asyncio.to_thread(end)
    response = respond(success({}))
    name, secure = cookie_name(request), is_secure(request)
    response.delete_cookie(name, secure=secure, httponly=True, samesite="strict")
    return response


def _described(request: Request, identity: Identity) -> Response:
    user, expires = identity.user, identity.token.expires
    fields = {
        "name": user.name,
        "role": user.role,
        "parties": user.rooms,
        "expires": expires and expires.isoformat(),
        "csrf": identity.session and csrf_of(identity.session),
        "limits": asdict(services_of(request).settings.limits),
    }
    return respond(success(fields))
