"""A PostgreSQL database, with a few connections that are kept open between queries."""

import os
import threading

from hushroom._connections.postgres import Connection, connect
from hushroom._engines.arithmetic import Arithmetic
from hushroom._engines.postgres import quoting, stored
from hushroom._engines.postgres.arithmetic import POSTGRES_ARITHMETIC
from hushroom._engines.postgres.session import PostgresSession
from hushroom._engines.postgres.transaction import TITLE, Transaction
from hushroom._engines.recent import Recent
from hushroom._engines.relations import no_rows
from hushroom._errors import InputError
from hushroom._plan.schema import TableSchema
from hushroom._plan.types import Type

_MOST_IDLE = 4


class PostgresWarehouse:
    title, inline, deepest = TITLE, "NOT MATERIALIZED ", 300
    arithmetic: Arithmetic = POSTGRES_ARITHMETIC

    def __init__(self, url: str, purpose: str, timeout: int) -> None:
        self._url, self._purpose, self._timeout = url, purpose, timeout
        self.rehearsed = Recent[None](most=1024)
        self._lock = threading.Lock()
        self._pools: dict[int, list[Connection]] = {}

    def open(self) -> PostgresSession:
        return PostgresSession(Transaction(self._connection, self._timeout), self._finish)

    def stand_in(self, table: TableSchema) -> str:
        return f"MATERIALIZED ({no_rows(self.arithmetic.dialect, table)})"

    def type_of(self, name: str, /) -> Type | None:
        return stored.type_of(name)

    def read(self, column: str, name: str, type_: Type, /) -> str:
        return stored.read(f"stored.{quoting.identifier(column)}", name, type_)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    @property
    def _idle(self) -> list[Connection]:
        """A forked process must leave its parent's connections alone."""
        return self._pools.setdefault(os.getpid(), [])

    def _connection(self, new: bool) -> Connection:
        """Where one has been dropped, the others have most likely gone with it."""
        if new:
            self.close()
        with self._lock:
            if self._idle:
                return self._idle.pop()
        connection = connect(self._url, self._purpose)
        # Privacy: in any other encoding, a character in one row could make a statement fail.
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise InputError(
                f"the database for {self._purpose} has the encoding {encoding}",
                "Hushroom needs UTF8. Copy the tables into a database that has it.",
                code="bad_address",
            )
        return connection

    def _finish(self, transaction: Transaction) -> None:
        usable = transaction.end()
        with self._lock:
            if usable and len(self._idle) < _MOST_IDLE:
                self._idle.append(transaction.connection)
                return
        transaction.connection.close()
