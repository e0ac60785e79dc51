"""Reads tables and keeps rows within one PostgreSQL transaction."""

from collections.abc import Callable
from typing import Any

from hushroom._engines.arithmetic import Arithmetic
from hushroom._engines.postgres import catalog
from hushroom._engines.postgres.arithmetic import POSTGRES_ARITHMETIC
from hushroom._engines.postgres.transaction import TITLE, Transaction
from hushroom._engines.remote.warehouse import Place, Rejected, Stored, unreadable


class PostgresSession:
    """Rows are kept in temporary tables. On a standby, or for a user who may make none, each
    statement works them out again from the same snapshot."""

    arithmetic: Arithmetic = POSTGRES_ARITHMETIC

    def __init__(self, transaction: Transaction, finish: Callable[[Transaction], None]) -> None:
        self._transaction, self._finish = transaction, finish
        self._count = 0
        self._recomputed: list[str] = []

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        if self._recomputed:
            rest = f", {query.removeprefix('WITH ')}" if query.startswith("WITH ") else f" {query}"
            query = f"WITH {', '.join(self._recomputed)}{rest}"
        return self._transaction.read(query)

    def keep(self, name: str, query: str) -> str:
        self._count += 1
        name, transaction = f"{name}_{self._count}", self._transaction
        if not transaction.can_keep:
            self._recomputed.append(f"{name} AS MATERIALIZED ({query})")
            return name
        transaction.prepare(f"CREATE TEMP TABLE {name} AS {query} WITH NO DATA", writable=True)
        transaction.prepare(f"INSERT INTO pg_temp.{name} {query}")
        return name

    def describe(self, place: Place) -> Stored:
        found = self._described(place)
        return self._described(place) if self._transaction.catch_up() else found

    def tables(self) -> list[str]:
        return catalog.tables(self._transaction)

    def close(self) -> None:
        self._finish(self._transaction)

    def _described(self, place: Place) -> Stored:
        """The table is locked from here on, against a change of its columns."""
        try:
            found = catalog.describe(self._transaction, place)
            self._transaction.prepare(f"SELECT FROM {found.relation} LIMIT 0")
        except Rejected as error:
            why, hint = _OBSTACLES.get(error.kind, (error.kind, "see the database's own log."))
            raise unreadable(TITLE, place, why, hint) from None
        return found


_OBSTACLES = {
    "InsufficientPrivilege": ("permission is denied", "GRANT USAGE on its schema, and SELECT."),
    "InvalidName": ("that is not a name", 'write SCHEMA.NAME, with "quotes" around an odd part.'),
    "SyntaxError": ("that is not a name", 'write SCHEMA.NAME, with "quotes" around an odd part.'),
    "FeatureNotSupported": ("it is in another database", "name that database in the URL."),
}
