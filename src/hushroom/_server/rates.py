"""Limits how often each user may ask."""

import math
import time

from hushroom._errors import BudgetExhausted
from hushroom._ledger.log import MAX_TEXT
from hushroom._server.replies import Rejection

_BYTES_TO_A_REQUEST = 4000


class Rates:
    """Each user has a bucket of `burst` requests, which refills at `rate` a second."""

    def __init__(self, rate: float, burst: int) -> None:
        self._rate, self._burst = rate, burst
        self._buckets: dict[str, tuple[float, float]] = {}

    def take(self, user: str) -> None:
        now = time.monotonic()
        left, then = self._buckets.get(user, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._rate)
        if left < 1:
            seconds = math.ceil((1 - left) / self._rate)
            error = BudgetExhausted(
                f"{user} is sending more than {self._rate:g} requests a second",
                f"try again in {seconds} s. Nothing was charged.",
                code="rate_limited",
            )
            raise Rejection(429, error, {"Retry-After": str(seconds)})
        self._buckets[user] = left - 1, now

    def weigh(self, user: str, size: int) -> None:
        """A long request counts as several, since its text stays in the log."""
        left, then = self._buckets[user]
        self._buckets[user] = left - min(size, MAX_TEXT) // _BYTES_TO_A_REQUEST, then
