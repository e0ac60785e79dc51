"""Declares routes. One cannot be declared without its roles, which are checked before its body."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message

from hushroom._access.users import ROLES, Role
from hushroom._errors import InputError, Refused
from hushroom._server.identity import Identity
from hushroom._server.replies import Rejection, Reply
from hushroom._server.services import services_of
from hushroom._server.settings import MEGABYTE
from hushroom._server.shapes import Failure, JobState

Handler: TypeAlias = Callable[[Request], Coroutine[Any, Any, Response]]
_Endpoint = TypeVar("_Endpoint", bound=Callable[..., Any])

NO_TOKEN = ("anyone",)
SIGNED_IN = ROLES
ASKERS: tuple[Role, ...] = ("steward", "analyst")
DECIDERS: tuple[Role, ...] = ("steward", "officer")
STEWARDS: tuple[Role, ...] = ("steward",)
PARTIES: tuple[Role, ...] = ("party",)

_PATIENCE_SECONDS = 60
_BINARY = "application/octet-stream"
_PREFER = {
    "name": "Prefer",
    "in": "header",
    "description": "`respond-async, wait=N` gives 202 and a job if the work takes over N seconds.",
    "schema": {"type": "string"},
}
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": (
        "A retry with the same key is not done, or charged, again. Only the key of a query, a "
        "planned run or a publication outlasts a restart. With `Hushroom-Resume: "
        "1`, any other that is not known "
        "gets 404 and starts nothing."
    ),
    "schema": {"type": "string", "minLength": 1, "maxLength": 200},
}


def respond(reply: Reply) -> Response:
    return Response(reply.body, reply.status, reply.headers)


def identity_of(request: Request) -> Identity:
    identity: Identity = request.scope["identity"]
    return identity


class GuardedRoute(APIRoute):
    def get_route_handler(self) -> Handler:
        handler, extra = super().get_route_handler(), self.openapi_extra or {}
        roles, binary = extra["x-roles"], _BINARY in extra.get("requestBody", {}).get("content", ())

        async def guarded(request: Request) -> Response:
            scope, services = request.scope, services_of(request)
            scope["operation"] = f"{request.method} {self.path_format}"
            if tuple(roles) != NO_TOKEN:
                scope["identity"] = identity = await services.doorkeeper.identify(request)
                services.rates.take(identity.user.name)
                if identity.user.role not in roles:
                    raise Refused(
                        f"the role {identity.user.role} may not do this",
                        f"it is for these roles: {', '.join(roles)}.",
                        code="not_permitted",
                    )
            limits = services.settings.limits
            request = limited(request, limits.upload if binary else limits.body)
            if self.body_field:
                # Read inside FastAPI, a refusal would become a parsing error.
                async with patiently():
                    size = len(await request.body())
                services.rates.weigh(identity_of(request).user.name, size)
            return await handler(request)

        return guarded


@asynccontextmanager
async def patiently() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            yield
    except TimeoutError:
        raise Rejection(408, InputError("the request stalled", "send it again.")) from None


def limited(request: Request, most: int) -> Request:
    """The same request, whose body is cut off at `most` bytes, and is JSON whatever it claims."""
    message, size = f"the request is larger than the limit of {most / MEGABYTE:,g} MB", 0
    error = InputError(message, "send less, or ask the steward about the limit.", code="too_large")
    if int(request.headers.get("content-length", 0)) > most:
        raise Rejection(413, error)

    async def receive() -> Message:
        nonlocal size
        async with patiently():
            part = await request.receive()
        if (size := size + len(part.get("body", b""))) > most:
            raise Rejection(413, error)
        return part

    others = [each for each in request.scope["headers"] if each[0] != b"content-type"]
    request.scope["headers"] = [*others, (b"content-type", b"application/json")]
    return Request(request.scope, receive)


@dataclass(frozen=True)
class _Declared:
    method: str
    path: str
    endpoint: Callable[..., Any]
    options: dict[str, Any]


class Routes:
    """The routes of one subject."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._declared: list[_Declared] = []

    def __call__(
        self,
        route: str,
        roles: Sequence[str],
        gives: Any = dict[str, Any],
        *,
        works: bool = True,
        binary: bool = False,
    ) -> Callable[[_Endpoint], _Endpoint]:
        """A route that `works` runs in a worker. A `binary` one takes a file as its body."""
        method, path = route.split()
        responses: dict[int | str, Any] = {200: {"model": gives}, "4XX": {"model": Failure}}
        extra: dict[str, Any] = {"x-roles": list(roles)}
        extra["security"] = [] if roles == NO_TOKEN else [{"token": []}]
        if works:
            responses[202] = {"model": JobState, "description": "The work goes on."}
            extra["parameters"] = [_PREFER] if method == "GET" else [_PREFER, _KEY]
        if binary:
            content = {_BINARY: {"schema": {"type": "string", "format": "binary"}}}
            extra["requestBody"] = {"required": True, "content": content}

        def declare(endpoint: _Endpoint) -> _Endpoint:
            options = {"responses": responses, "openapi_extra": extra, "tags": [self._tag]}
            options["operation_id"] = f"{self._tag}_{endpoint.__name__.strip('_')}"
            self._declared.append(_Declared(method, path, endpoint, options))
            return endpoint

        return declare

    def add_to(self, app: FastAPI) -> None:
        for each in self._declared:
            app.router.add_api_route(
                each.path, each.endpoint, methods=[each.method], **each.options
            )
