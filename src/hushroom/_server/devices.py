"""Lets in devices, which have no token, and keeps them from crowding out the users."""

import asyncio
from collections.abc import Callable

from hushroom._errors import BudgetExhausted, Error
from hushroom._ledger.signing import Json
from hushroom._server import replies
from hushroom._server.rates import Rates
from hushroom._server.replies import Rejection, Reply
from hushroom._server.settings import MOST_WAITING, Limits
from hushroom._workspace.context import Context
from hushroom._workspace.guard import guarded
from hushroom._workspace.visits.discretion import discreet

# Telling devices apart would mean keeping their addresses, so they all share one allowance.
_EVERYONE = "the whole crowd of devices"


class Devices:
    """They take turns on one thread, and never use a worker."""

    def __init__(self, context: Context, limits: Limits) -> None:
        self._context, self._rates = context, Rates(limits.device_rate, limits.burst)
        self._turn, self._waiting = asyncio.Lock(), 0

    def admit(self) -> None:
        self._rates.take(_EVERYONE)

    async def serve(self, work: Callable[[Context], Json]) -> Reply:
        if self._waiting >= MOST_WAITING:
            error = BudgetExhausted("too many devices are waiting", "try again.", code="too_busy")
            raise _come_back(error)
        self._waiting += 1
        try:
            async with self._turn:
                reply = await asyncio.to_thread(self._do, work)
        finally:
            self._waiting -= 1
        self._rates.weigh(_EVERYONE, len(reply.body))
        return reply

    def _do(self, work: Callable[[Context], Json]) -> Reply:
        try:
            with guarded():
                return replies.success(work(self._context))
        except Error as error:
            if error.code == "too_busy":
                raise _come_back(error) from None
            return replies.failure(discreet(error, self._context.root))


def _come_back(error: Error) -> Rejection:
    return Rejection(429, error, {"Retry-After": "5"})
