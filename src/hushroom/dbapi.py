"""A DB-API 2.0 (PEP 249) connection to a workspace or its server, as for `pandas.read_sql`."""

import datetime as dt
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, NoReturn, Self, TypedDict, Unpack

from hushroom._client import workspace as remote
from hushroom._client.dbapi_errors import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Warning,
    translated,
)
from hushroom._plan.types import Type
from hushroom._sql.parameters import Parameters
from hushroom._workspace.answer import Answer
from hushroom._workspace.terms import Number
from hushroom._workspace.workspace import Workspace

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Connection",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Warning",
    "apilevel",
    "connect",
    "paramstyle",
    "threadsafety",
]

apilevel = "2.0"
threadsafety = 2  # Threads may share a connection, but not a cursor.
paramstyle = "qmark"  # With a dict, :name and $name work too.

Date, Time, Timestamp, Binary = dt.date, dt.time, dt.datetime, bytes
DateFromTicks, TimestampFromTicks = dt.date.fromtimestamp, dt.datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> dt.time:
    return dt.datetime.fromtimestamp(ticks).time()


class _Kinds(frozenset[str]):
    """Equal to each type code that it holds."""

    __hash__ = frozenset.__hash__

    def __eq__(self, other: object) -> bool:
        return other in self if isinstance(other, str) else other is self

    def __ne__(self, other: object) -> bool:
        return not self == other


STRING = _Kinds({"text"})
NUMBER = _Kinds({"integer", "decimal", "number", "boolean"})
DATETIME = _Kinds({"date", "timestamp"})
BINARY, ROWID = _Kinds(), _Kinds()


class _Column(NamedTuple):
    name: str
    type_code: str
    display_size: None = None
    internal_size: None = None
    precision: int | None = None
    scale: int | None = None
    null_ok: None = None


class _Options(TypedDict, total=False):
    """As for `Workspace.query`. A `request_id` would make every later query a conflict."""

    epsilon: Number | None
    preset: str | None
    within: Number | None
    delta: Number | None
    noise: str
    dialect: str
    fresh: bool
    analyst: str | None
    practice: bool


def connect(
    source: str | os.PathLike[str] | Workspace,
    token: str | None = None,
    *,
    ca: str | os.PathLike[str] | None = None,
    allow_http: bool = False,
    **options: Unpack[_Options],
) -> "Connection":
    """Connect to a server's address, a workspace's folder, or a workspace that is open.

    `options`, such as `epsilon` or `preset`, hold for each query.
    """
    chosen = _merged({}, options)
    with translated():
        # With a token, a mistyped address must not be taken for a folder.
        if token is not None or ca or allow_http or (isinstance(source, str) and "://" in source):
            opened = remote.connect(str(source), token, ca=ca, allow_http=allow_http)
        else:
            opened = source if isinstance(source, Workspace) else Workspace(source)
    return Connection(opened, chosen, owns=opened is not source)


class Connection:
    """Made by `connect`. `answer` is the last of any of its cursors, since pandas hides them."""

    def __init__(self, workspace: Workspace, options: _Options, owns: bool) -> None:
        self.workspace = workspace
        self.answer: Answer | None = None
        self._options, self._owns, self._closed = options, owns, False

    def cursor(self, **options: Unpack[_Options]) -> "Cursor":
        """`options` take the place of the connection's."""
        self._require_open()
        return Cursor(self, _merged(self._options, options))

    def commit(self) -> None:
        """Does nothing, since a charge is final as soon as it is made."""
        self._require_open()

    def rollback(self) -> None:
        """Does nothing, and refunds nothing. Callers use it to tidy up after an error."""
        self._require_open()

    def close(self) -> None:
        if self._owns:
            self.workspace.close()
        self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _require_open(self) -> None:
        if self._closed:
            raise InterfaceError("the connection is closed", "connect again.", code="closed")


class Cursor:
    """Made by `Connection.cursor`. `answer` has the intervals, charge and receipt of its rows."""

    def __init__(self, connection: Connection, options: _Options) -> None:
        self.connection, self.arraysize = connection, 1
        self.answer: Answer | None = None
        self.messages: list[tuple[type[Warning], Warning]] = []
        self._options, self._closed = options, False
        self._rows: Iterator[tuple[Any, ...]] = iter(())

    @property
    def description(self) -> list[_Column] | None:
        answer = self.answer
        return None if answer is None else list(map(_column, answer.columns, answer._types))

    @property
    def rowcount(self) -> int:
        return -1 if self.answer is None else len(self.answer.rows)

    def execute(self, operation: str, parameters: Parameters | None = None) -> Self:
        """Answer a query, and charge the budget. Its notes become `messages` and one warning."""
        self._require_open()
        self.answer = None
        self.messages.clear()
        with translated():
            workspace = self.connection.workspace
            answer = workspace.query(operation, parameters=parameters, **self._options)
        # It has been paid for, so it is kept before a warning that may be raised as an error.
        self.answer = self.connection.answer = answer
        self._rows = iter(answer.rows)
        self.messages += [(Warning, Warning(note)) for note in answer.notes]
        if answer.notes:
            _warn(answer)
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> NoReturn:
        raise NotSupportedError(
            "executemany would pay for each set of parameters, and keep only the last answer",
            "call execute for each, or use GROUP BY and pay once. Nothing was charged.",
            code="unsupported",
        )

    def fetchone(self) -> tuple[Any, ...] | None:
        return next(iter(self), None)

    def fetchmany(self, size: int | None = None) -> list[tuple[Any, ...]]:
        return list(islice(self, max(0, self.arraysize if size is None else size)))

    def fetchall(self) -> list[tuple[Any, ...]]:
        return list(self)

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing."""

    def close(self) -> None:
        self._closed = True

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        self._require_open()
        if self.answer is None:
            raise InterfaceError("there is no answer", "call execute first.", code="no_answer")
        return self._rows

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _require_open(self) -> None:
        self.connection._require_open()
        if self._closed:
            raise InterfaceError("the cursor is closed", "make another.", code="closed")


def _merged(usual: _Options, given: _Options) -> _Options:
    """ε, a preset and an error are three ways to say one thing, so any replaces the others."""
    if unknown := sorted(given.keys() - _Options.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    unset: _Options = {"epsilon": None, "preset": None, "within": None}
    if any(given.get(name) is not None for name in unset):
        return usual | unset | given
    return usual | given | {name: usual.get(name) for name in unset}  # type: ignore[return-value]


def _column(name: str, type_: Type) -> _Column:
    if type_.kind == "decimal":
        return _Column(name, type_.kind, precision=type_.precision, scale=type_.scale)
    return _Column(name, type_.kind)


def _warn(answer: Answer) -> None:
    """At the caller's own line. Python shows a text only once, so each names its entry."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith((__name__, "pandas.")):
        frame, level = frame.f_back, level + 1
    about = "a practice answer" if answer.practice else f"the answer of log entry {answer.entry}"
    warnings.warn("\n  ".join([f"notes on {about}:", *answer.notes]), Warning, stacklevel=level)
