"""Turns what went wrong, at the server or on the way there, into Hushroom's errors."""

import re
import ssl
from collections.abc import Callable, Iterator

import httpx

from hushroom._client.address import WHERE_TOKENS_GO, Address
from hushroom._errors import (
    BudgetExhausted,
    Error,
    InputError,
    InternalError,
    Position,
    Refused,
    VerificationError,
)

_KINDS: dict[int, type[Error]] = {
    401: Refused,
    403: Refused,
    409: VerificationError,
    429: BudgetExhausted,
}


def reported(
    response: httpx.Response, address: Address, source: Callable[[str], str] | None
) -> Error | None:
    """The server's own error, if it is one. `source` gives the text that a message is about."""
    try:
        fields = response.json()["error"]
        code, message, hint = (
            fields[name].replace(address.token, "(a token)") for name in ("code", "message", "hint")
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    status = response.status_code
    if status == 401:
        hint = f"ask the steward for a token. {WHERE_TOKENS_GO}"
    if code == "unknown_route":
        hint = f"check the path in {address.url}, and that the server is not an older release."
    kind = _KINDS.get(status, InputError if status < 500 else InternalError)
    error = kind(message, hint, code=code)
    # The message already ends with the line and column, which the constructor would add again.
    error._position = _position(response, source(message) if source else "")
    return error


def _position(response: httpx.Response, text: str) -> Position | None:
    header = response.headers.get("hushroom-position", "")
    if not text or not re.fullmatch("([0-9]{1,7},){2}[0-9]{1,7}", header):
        return None
    (line, column, length), lines = map(int, header.split(",")), text.split("\n")
    lines[0] = lines[0].removeprefix("\ufeff")
    if not 0 < line <= len(lines) or column > len(lines[line - 1]) + 1:
        return None
    return Position(line, column, length, lines[line - 1].rstrip("\r"))


def foreign(response: httpx.Response, address: Address) -> Error:
    """For a reply that is not Hushroom's. Its body is not shown, since it may echo the token."""
    status = response.status_code
    if 300 <= status < 400:
        hint = "give the server's own address. No redirect is followed, since the token would go."
        return InputError(f"{address.url} redirects elsewhere", hint, code="redirected")
    if status == 413:
        message = f"a proxy in front of {address.url} finds the request too large"
        return InputError(message, "ask the steward about its limit.", code="too_large")
    return not_hushroom(address, f"HTTP {status}")


def not_hushroom(address: Address, detail: str) -> Error:
    return InputError(
        f"what answers at {address.url} is not a Hushroom server ({detail})",
        'check the port, the path and http or https against what "hushroom serve" prints.',
        code="not_hushroom",
    )


def of_tls(fault: httpx.RequestError, address: Address) -> Error | None:
    """A failed handshake, which trying again will not mend."""
    for cause in _causes(fault) if isinstance(fault, httpx.ConnectError) else ():
        if isinstance(cause, ssl.SSLCertVerificationError):
            return InputError(
                f"the certificate of {address.url} is not trusted: {cause.verify_message}",
                "check the host's name. For a private authority, give --ca FILE (ca= in Python).",
                code="bad_certificate",
            )
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
            return not_hushroom(address, "it does not speak TLS")
    return None


def unreachable(address: Address, fault: httpx.RequestError | int) -> Error:
    """`fault` may be a proxy's status. httpx's own words are left out, as they can quote bytes."""
    if isinstance(fault, int):
        reason = f"a proxy answers HTTP {fault}"
    elif isinstance(fault, httpx.TimeoutException):
        reason = "it did not answer in time"
    elif isinstance(fault, httpx.ProxyError):
        reason = "the proxy from the environment refused"
    else:
        said = (each.strerror for each in _causes(fault) if isinstance(each, OSError))
        reason = next(filter(None, said), "it hung up")
    hint = "check that the server is running, and its address, port and http or https."
    return InternalError(f"cannot reach {address.url}: {reason}", hint, code="unreachable")


def outcome_unknown(address: Address, next_step: str) -> Error:
    return InternalError(
        f"{address.url} was lost before it answered, so the request may or may not have been done",
        next_step,
        code="outcome_unknown",
    )


def local_only(what: str) -> Refused:
    return Refused(
        f"{what} is not offered through the server",
        "the steward runs it on the server's machine.",
        code="local_only",
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
