"""Finds who a request is from. Nothing but its token or its session cookie can say."""

import asyncio
import datetime as dt
import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from starlette.requests import Request

from hushroom._access.directory import FROM_PROVIDER, TOKEN_PREFIX, Directory, Token, now
from hushroom._access.users import User
from hushroom._errors import Refused
from hushroom._ledger.ledger import Ledger
from hushroom._server.oidc import Provider
from hushroom._server.replies import Rejection

CSRF_HEADER = "Hushroom-CSRF"


@dataclass(frozen=True)
class Identity:
    """`session` is the cookie's secret, if that is what was shown."""

    user: User
    token: Token
    session: str | None = None


def csrf_of(session: str) -> str:
    """Another site can make a browser send the cookie, but cannot read it to work this out."""
    return hashlib.sha256(f"csrf {session}".encode(errors="replace")).hexdigest()


def cookie_name(request: Request) -> str:
    """A cookie is shared by all of a host's ports, so each server there needs its own name."""
    port = (request.scope.get("server") or ("", 0))[1]
    return f"{'__Host-' * is_secure(request)}hushroom-{port}"


def is_secure(request: Request) -> bool:
    return "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))


class Doorkeeper:
    def __init__(self, directory: Directory, ledger: Ledger, provider: Provider | None) -> None:
        self._directory, self._ledger, self._provider = directory, ledger, provider

    async def identify(self, request: Request) -> Identity:
        if (header := request.headers.get("authorization")) is not None:
            scheme, _, secret = header.strip().partition(" ")
            if scheme.lower() != "bearer":
                raise _unknown("this is not a bearer token")
            if self._provider and not secret.strip().startswith(TOKEN_PREFIX):
                return await self._through(self._provider, secret.strip())
            return await self._read(partial(self._look_up, secret.strip(), session=False))
        if (session := request.cookies.get(cookie_name(request))) is None:
            raise _unknown("the request has no token")
        identity = await self._read(partial(self._look_up, session, session=True))
        given = request.headers.get(CSRF_HEADER, "").encode()
        if request.method != "GET" and not secrets.compare_digest(given, csrf_of(session).encode()):
            raise Refused("this request did not come from the console", "reload it.", code="csrf")
        return identity

    async def _read(self, look_up: Callable[[], Identity]) -> Identity:
        """A database across the network must not hold up every other request."""
        return await asyncio.to_thread(look_up) if self._ledger.shared else look_up()

    def _look_up(self, secret: str, session: bool) -> Identity:
        with self._directory.reading() as records:
            token = records.find(secret, session)
            user = records.user(token.user) if token else None
        what = "session" if session else "token"
        if token is None or user is None:
            raise _unknown(f"this {what} is wrong or has been revoked")
        if not token.is_live():
            raise _unknown(f"this {what} has expired")
        return Identity(user, token, secret if session else None)

    async def _through(self, provider: Provider, secret: str) -> Identity:
        found = await asyncio.to_thread(provider.subject, secret)
        if found is None:
            raise _unknown("this token is wrong, has expired, or is for another audience")
        return await self._read(partial(self._with_subject, *found))

    def _with_subject(self, subject: str, expires: dt.datetime) -> Identity:
        with self._directory.reading() as records:
            user = records.with_subject(subject)
        if user is None:
            raise _unknown("no user has this token's subject")
        return Identity(user, Token(FROM_PROVIDER, user.name, now(), expires))


def _unknown(problem: str) -> Rejection:
    hint = 'send "Authorization: Bearer TOKEN", with a token from the steward.'
    error = Refused(problem, hint, code="unauthenticated")
    return Rejection(401, error, {"WWW-Authenticate": "Bearer"})
