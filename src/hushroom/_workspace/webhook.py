"""Posts alerts to the steward's webhook. No query ever waits for it, or fails with it."""

import atexit
import json
import threading
from collections.abc import Sequence
from contextlib import suppress

from hushroom._errors import Error
from hushroom._ledger.ledger import Ledger
from hushroom._ledger.signing import Json

_SECONDS = 3


def send(address: str | None, alerts: Sequence[Json], ledger: Ledger) -> None:
    """Deliver in the background. At exit, a delivery under way gets a moment to finish."""
    if address is not None:
        thread = threading.Thread(target=_deliver, args=(address, alerts, ledger), daemon=True)
        thread.start()
        atexit.register(thread.join, _SECONDS + 1)


def _deliver(address: str, alerts: Sequence[Json], ledger: Ledger) -> None:
    for alert in alerts:
        delivered = _post(address, alert | {"text": alert["message"]})
        # The address stays out of the log, since it often holds a secret.
        with suppress(Error, OSError), ledger.transaction() as log:
            log.append(
                "webhook", dataset=alert["dataset"], alert=alert["entry"], delivered=delivered
            )


def _post(address: str, body: Json) -> bool:
    from urllib import request  # Slow to import, and seldom needed.

    # With no handler for redirects, an alert goes only where the steward said.
    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
        opener.add_handler(handler)
    try:
        message = request.Request(
            address, json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        with opener.open(message, timeout=_SECONDS) as response:
            return bool(200 <= response.status < 300)
    except Exception:
        return False
