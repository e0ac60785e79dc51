"""PEP 249's exceptions. One that is raised is also of the class that Hushroom raised."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from hushroom import _errors


class Warning(builtins.UserWarning):
    """An answer has notes, such as that groups were withheld."""


class Error(_errors.Error):
    """The base of the PEP's errors."""


class InterfaceError(Error):
    """The connection or cursor is closed, or has no answer to fetch from."""


class DatabaseError(Error):
    """The workspace or its server raised it."""


class DataError(DatabaseError):
    """Never raised, since an error that depended on the data would give it away."""


class OperationalError(DatabaseError):
    """The budget is spent, policy forbids it, or the server cannot be used."""


class IntegrityError(DatabaseError):
    """The ledger does not verify."""


class InternalError(DatabaseError):
    """A fault in Hushroom or in an engine."""


class ProgrammingError(DatabaseError):
    """Bad SQL, parameters or options."""


class NotSupportedError(DatabaseError):
    """The query cannot be answered privately, or the method is not offered."""


_BY_CLASS: dict[type[_errors.Error], type[Error]] = {
    _errors.InputError: ProgrammingError,
    _errors.Refused: OperationalError,
    _errors.BudgetExhausted: OperationalError,
    _errors.VerificationError: IntegrityError,
    _errors.InternalError: InternalError,
}
_BY_CODE: dict[str, type[Error]] = {
    **dict.fromkeys(("unsupported", "not_private", "not_a_query"), NotSupportedError),
    **dict.fromkeys(
        (
            "bad_certificate",
            "bad_workspace",
            "not_hushroom",
            "outcome_unknown",
            "redirected",
            "unreachable",
        ),
        OperationalError,
    ),
}


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except _errors.Error as error:
        kind = _BY_CODE.get(error.code) or _BY_CLASS.get(type(error))
        if kind is None:
            raise
        raise _as_both(kind, type(error), vars(error)) from error.__cause__


def _as_both(kind: type[Error], own: type[_errors.Error], fields: dict[str, Any]) -> Error:
    error = _both(kind, own)(fields["message"])  # type: ignore[arg-type]  # Classes can be hashed.
    vars(error).update(fields)
    return error


@cache
def _both(kind: type[Error], own: type[_errors.Error]) -> type[Error]:
    def reduce(error: Error) -> tuple[object, ...]:
        return _as_both, (kind, own, vars(error))

    # Pickle cannot find such a class by its name, so it is told how to make one.
    return type(kind.__name__, (kind, own), {"__module__": "hushroom.dbapi", "__reduce__": reduce})
