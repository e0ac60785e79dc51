"""One open transaction, on SQLite or on PostgreSQL.

Statements are written in the SQL that the two share, with `?` or `?1` for a parameter. The
only exceptions are SQLite's `instr` and `AMONG`, which are respelt for PostgreSQL.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

# It follows a column's name, and takes one `Listed` parameter of any length.
AMONG = "IN (SELECT value FROM json_each(?))"


class Listed(tuple[str | int, ...]):
    __slots__ = ()

    def __conform__(self, protocol: object) -> str:
        """What SQLite binds in its place."""
        return json.dumps(self)


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...

    def __iter__(self) -> Iterator[Any]: ...

    def fetchone(self) -> Any: ...

    def fetchall(self) -> list[Any]: ...


class Db(Protocol):
    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Rows: ...

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]], /) -> object: ...
