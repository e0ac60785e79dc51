"""Who asks for what, and the log's record of a request that gets no answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from hushroom._errors import BudgetExhausted, Error, InternalError
from hushroom._ledger.charging import raise_alerts
from hushroom._ledger.ledger import Ledger
from hushroom._ledger.signing import Json


@dataclass
class Request:
    """The fields from `dataset` on fill in as the request goes on.

    `identifier` is the caller's own name for it, under which a retry is never charged.
    """

    who: str
    text: str
    fresh: bool = False
    identifier: str | None = None
    planned: str | None = None
    dataset: str | None = None
    charges: list[int] = field(default_factory=list)
    paid: float = 0.0
    alerts: list[Json] = field(default_factory=list)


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
