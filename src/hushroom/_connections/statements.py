"""One open transaction, on SQLite or on PostgreSQL.

Statements are written in the SQL that the two share, with `?` or `?1` for a parameter. The
only exceptions are SQLite's `instr` and `AMONG`, which are respelt for PostgreSQL.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Protocol

# It follows a column's name, and takes one `Listed` parameter of any length.
AMONG = "IN (SELECT value FROM json_each(?))"
_MOST_ROWS = 300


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


def insert(db: Db, table: str, rows: Sequence[Sequence[Any]]) -> None:
    """Many rows to a statement, since each is a trip across the network."""
    for start in range(0, len(rows), _MOST_ROWS):
        batch = rows[start : start + _MOST_ROWS]
        places = ", ".join([f"({', '.join('?' * len(batch[0]))})"] * len(batch))
        db.execute(f"INSERT INTO {table} VALUES {places}", [*chain.from_iterable(batch)])
