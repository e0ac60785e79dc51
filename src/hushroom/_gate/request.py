"""Who asks for what, and the log's record of a request that gets no answer."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from hushroom._access.users import Grant, User
from hushroom._errors import BudgetExhausted, Error, InternalError
from hushroom._ledger.charging import raise_alerts
from hushroom._ledger.ledger import Ledger
from hushroom._ledger.signing import Json


@dataclass
class Request:
    """The fields from `dataset` on fill in as the request goes on.

    `identifier` is the caller's own name for it, under which a retry is never charged.
    A `user` came through the server, and is held to their grants. With `padding`, private
    data is read for a multiple of that many seconds. `on_charge` hears of each charge, for a
    caller that may have to stop the process.
    """

    who: str
    text: str
    fresh: bool = False
    identifier: str | None = None
    planned: str | None = None
    user: User | None = None
    padding: float = 0.0
    on_charge: Callable[["Request"], None] = lambda request: None
    dataset: str | None = None
    charges: list[int] = field(default_factory=list)
    paid: float = 0.0
    alerts: list[Json] = field(default_factory=list)

    @property
    def grant(self) -> Grant | None:
        return self.user.grant(self.dataset) if self.user and self.dataset else None


def rest_of_step(elapsed: float, step: float) -> float:
    """How long until the next multiple of `step`.

    >>> rest_of_step(2.5, 2), rest_of_step(2.5, 0)
    (1.5, 0.0)
    """
    return step - elapsed % step if step else 0.0


@contextmanager
def reading(request: Request) -> Iterator[None]:
    """Surrounds what a charge pays for. It waits before the log can show when that ended."""
    began = time.monotonic()
    request.on_charge(request)
    try:
        yield
    finally:
        if request.padding:
            time.sleep(rest_of_step(time.monotonic() - began, request.padding))


@contextmanager
def recording_failure(ledger: Ledger, request: Request) -> Iterator[None]:
    """Log a refusal or a failure, and tell the caller whether it cost anything.

    Only the error's code is logged. Its message can repeat words that are later redacted.
    """
    try:
        yield
    except Error as error:
        cost = (
            f"The charge stands (ε = {request.paid:g})."
            if request.charges
            else "Nothing was charged."
        )
        if error.code == "ledger_uncertain":
            cost = cost if request.charges else "The charge stands, if it was kept."
        error.hint = f"{error.hint} {cost}".strip()
        if not error.code.startswith("ledger_"):
            with ledger.transaction() as log:
                log.append(
                    "failure" if isinstance(error, InternalError) else "refusal",
                    request.text,
                    dataset=request.dataset,
                    who=request.who,
                    code=error.code,
                    charges=request.charges,
                )
                if request.dataset and isinstance(error, BudgetExhausted):
                    spent = error.code == "budget_exhausted"
                    request.alerts += raise_alerts(log, request.dataset, refused=spent)
        raise
