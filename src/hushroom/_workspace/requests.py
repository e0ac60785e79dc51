"""What surrounds every request: its failure is logged, and its alerts are sent."""

from collections.abc import Iterator
from contextlib import contextmanager

from hushroom._gate.request import Request, recording_failure
from hushroom._workspace import webhook
from hushroom._workspace.context import Context
from hushroom._workspace.guard import guarded


@contextmanager
def logged(context: Context, request: Request) -> Iterator[None]:
    try:
        # The inner guard gives every fault a code to log. The outer one covers the logging.
        with guarded(), recording_failure(context.ledger, request), guarded():
            yield
    finally:
        if request.alerts:
            address = context.catalog().dataset(request.dataset).settings.webhook
            webhook.send(address, request.alerts, context.ledger)
