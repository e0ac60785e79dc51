"""One connection, which takes the statements that SQLite takes and raises only our errors."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING, Any

from hushroom._connections.postgres import connect, driver
from hushroom._connections.statements import AMONG, Listed, Rows
from hushroom._errors import Error, InputError
from hushroom._ledger.postgres import failures

if TYPE_CHECKING:
    import psycopg

PURPOSE = "the ledger"


@lru_cache(maxsize=256)
def _respelt(sql: str) -> str:
    """
    >>> _respelt("SELECT instr(a, ?), ?"), _respelt("SELECT ?2, ?1")
    ('SELECT strpos(a, $1), $2', 'SELECT $2, $1')
    """
    numbers = count(1)
    sql = sql.replace(AMONG, "= ANY(?)").replace("instr(", "strpos(")
    return re.sub(r"\?(\d*)", lambda found: f"${found[1] or next(numbers)}", sql)


def _escaped(value: Any) -> Any:
    """PostgreSQL's text cannot hold NUL, and a request's can. This keeps the order of texts."""
    if isinstance(value, Listed):
        return list(map(_escaped, value))
    return value.replace("\1", "\1\2").replace("\0", "\1\1") if isinstance(value, str) else value


def _restored(value: Any) -> Any:
    return value.replace("\1\1", "\0").replace("\1\2", "\1") if isinstance(value, str) else value


def _restoring(cursor: object) -> "psycopg.rows.RowMaker[tuple[Any, ...]]":
    return lambda values: tuple(map(_restored, values))


class Session:
    def __init__(self, url: str) -> None:
        try:
            self._connection = connect(url, PURPOSE)
        except Error as error:
            error.code = f"ledger_{error.code}"
            raise
        if self._connection.info.parameter_status("server_encoding") != "UTF8":
            self.close()
            raise InputError(
                "the ledger's database cannot hold every text, since it is not in UTF-8",
                "use one that was made with CREATE DATABASE ... ENCODING 'UTF8'.",
                code="ledger_bad_address",
            )

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Rows:
        """Several statements with no parameters go in one trip, and give the last one's rows."""
        with self._cursor() as cursor:
            cursor.execute(_respelt(sql), [_escaped(each) for each in parameters] or None)
            while cursor.nextset():
                pass
            return cursor

    def load(self, table: str, columns: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._cursor() as cursor, cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row([*map(_escaped, row)])

    def commit(self) -> None:
        """Privacy: a commit that is not confirmed raises, so nothing follows from it."""
        try:
            with self._cursor() as cursor:
                # After a failed statement, COMMIT rolls back and reports no error.
                confirmed = cursor.execute("COMMIT").statusmessage == "COMMIT"
        except Error:
            confirmed = False
        if not confirmed:
            raise failures.uncertain()

    def roll_back(self) -> bool:
        """Whether the connection can be used again."""
        try:
            self.execute("ROLLBACK")
        except Error:
            return False
        return True

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _cursor(self) -> Iterator["psycopg.RawCursor[tuple[Any, ...]]"]:
        module = driver()
        try:
            yield module.RawCursor(self._connection, row_factory=_restoring)
        except module.Error as error:
            raise failures.explained(error.sqlstate) from None
