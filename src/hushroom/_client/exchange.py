"""Sees one request through: it polls long work, and retries what cannot be done twice."""

import json
import random
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from time import sleep
from typing import Any
from urllib.parse import quote, urlencode

import httpx

from hushroom._client import failures
from hushroom._client.address import Address
from hushroom._errors import Error, InputError

# Together they outlast a restart of the server.
_PAUSES = (0.2, 0.5, 1, 2, 4, 8)
_MOST_TURNED_AWAY = 8
_LONGEST_RETRY_AFTER = 30
# Work can be cancelled only once it has a job's id, so the first wait is short.
_FIRST_WAIT, _POLL_WAIT, _CANCEL_WAIT = 1, 20, 5
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
_GATEWAY_FAULTS = (502, 503, 504)


@dataclass
class Call:
    """`route` is as in "GET /v1/me". A `repeatable` one does no harm if it arrives twice.

    That holds for what only reads, and for what the ledger remembers by its key.
    `source` gives the text that an error's message points into, and `stream` a body of bytes.
    `repeated` is set once the server may have had it more than once.
    """

    route: str
    body: Mapping[str, object] | None = None
    query: Mapping[str, object] = field(default_factory=dict)
    repeatable: bool = False
    source: Callable[[str], str] | None = None
    stream: Callable[[], Iterator[bytes]] | None = None
    key: str | None = field(default_factory=lambda: secrets.token_hex(16))
    if_lost: str = 'look at "hushroom log show" before you repeat it.'
    repeated: bool = False


def segment(name: object) -> str:
    """A name as one part of a path, which it cannot climb out of.

    >>> segment("../a b")
    '%2E%2E%2Fa%20b'
    """
    return quote(str(name), safe="", errors="replace").replace(".", "%2E")


class Exchange:
    """One that is not `patient` gives up on a server that is not there at the first try."""

    def __init__(
        self, http: Callable[[], httpx.Client], address: Address, call: Call, patient: bool = True
    ) -> None:
        self._http, self._address, self._call = http, address, call
        self._method, self._path = call.route.split(" ", 1)
        self._reads = self._method == "GET"
        self._repeatable = call.repeatable or self._reads
        self._pauses = _PAUSES if patient else ()
        self._job: str | None = None
        self._may_have_begun = False
        self._drops = self._turned_away = 0

    def run(self) -> dict[str, Any]:
        try:
            while (result := self._step()) is None:
                pass
        except KeyboardInterrupt:
            self._cancel()
            raise
        return result

    def _step(self) -> dict[str, Any] | None:
        """The result, or None if another step is needed."""
        try:
            response = self._poll() if self._job else self._submit()
        except httpx.RequestError as error:
            fault: httpx.RequestError | int = error
        except httpx.InvalidURL:
            raise InputError("a name in the request is too long", "shorten it.") from None
        else:
            if response.status_code not in _GATEWAY_FAULTS:
                return self._read(response)
            fault = response.status_code
        # Outside the handler, so that no error keeps httpx's, whose request has the token.
        self._after_drop(fault)
        return None

    def _submit(self) -> httpx.Response:
        call, headers = self._call, {"Prefer": f"respond-async, wait={_FIRST_WAIT}"}
        if call.key and not self._reads:
            headers["Idempotency-Key"] = call.key
        if self._may_have_begun and not self._repeatable:
            # A server that has restarted has forgotten the key, and would do the work again.
            headers["Hushroom-Resume"] = "1"
        call.repeated = self._may_have_begun
        content: bytes | Iterator[bytes] | None = None
        if call.stream:
            content, headers["Content-Type"] = call.stream(), "application/octet-stream"
        elif call.body is not None:
            content, headers["Content-Type"] = _as_json(call.body), "application/json"
        given = {name: value for name, value in call.query.items() if value is not None}
        query = f"?{urlencode(given, errors='replace')}" if given else ""
        url = self._address.url + self._path + query
        return self._http().request(self._method, url, content=content, headers=headers)

    def _poll(self) -> httpx.Response:
        return self._http().get(f"{self._job}/result?wait={_POLL_WAIT}")

    def _cancel(self) -> None:
        if self._job:
            with suppress(httpx.RequestError):
                self._http().delete(self._job, timeout=_CANCEL_WAIT)

    def _read(self, response: httpx.Response) -> dict[str, Any] | None:
        if response.is_error and (
            error := failures.reported(response, self._address, self._call.source)
        ):
            self._after_refusal(error, response.headers.get("retry-after", ""))
            return None
        value = None
        with suppress(ValueError):
            value = response.json()
        if response.status_code == 200 and isinstance(value, dict):
            return value
        if response.status_code != 202 or not isinstance(value, dict) or "id" not in value:
            raise failures.foreign(response, self._address)
        # Not `Location`, which lacks a proxy's prefix and could name another host.
        self._job = f"{self._address.url}/v1/jobs/{segment(value['id'])}"
        self._may_have_begun, self._turned_away = True, 0
        return None

    def _after_refusal(self, error: Error, retry_after: str) -> None:
        """Raises, unless the request can go on. A spent budget is a 429 too, and is final."""
        if error.code == "unknown_job":
            if not self._repeatable:
                raise self._lost()
            self._job = None
            self._pause(self._lost())
        elif error.code in ("rate_limited", "too_busy") and retry_after.isdecimal():
            self._turned_away += 1
            if self._turned_away > _MOST_TURNED_AWAY or int(retry_after) > _LONGEST_RETRY_AFTER:
                # The server's "Nothing was charged" is only about the try that it turned away.
                raise self._lost() if self._may_have_begun and not self._reads else error
            # Threads that were turned away together must not come back together.
            sleep(int(retry_after) * (1 + random.random() / 2))
        else:
            raise error

    def _after_drop(self, fault: httpx.RequestError | int) -> None:
        self._may_have_begun |= not isinstance(fault, _NEVER_SENT)
        in_doubt = self._may_have_begun and not self._reads
        if not isinstance(fault, int) and (error := failures.of_tls(fault, self._address)):
            error.hint += f" Then {self._call.if_lost}" * in_doubt
            raise error
        self._pause(self._lost() if in_doubt else failures.unreachable(self._address, fault))

    def _pause(self, at_last: Error) -> None:
        if self._drops >= len(self._pauses):
            raise at_last
        sleep(self._pauses[self._drops])
        self._drops += 1

    def _lost(self) -> Error:
        return failures.outcome_unknown(self._address, self._call.if_lost)


def _as_json(body: Mapping[str, object]) -> bytes:
    try:
        return json.dumps(body, allow_nan=False).encode()
    except (TypeError, ValueError):
        hint = "give text, finite numbers, booleans or lists of them."
        raise InputError("an argument cannot be sent to the server", hint) from None
