"""DuckDB as one of the engines that share their SQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hushroom._engines.arithmetic import Arithmetic
from hushroom._engines.duckdb.arithmetic import DUCKDB_ARITHMETIC
from hushroom._engines.duckdb.database import Connection, Database


class DuckDBSession:
    arithmetic: Arithmetic = DUCKDB_ARITHMETIC

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(query).fetchall()

    def keep(self, name: str, query: str) -> str:
        self.connection.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS {query}")
        return name


@contextmanager
def session_on(database: Database) -> Iterator[DuckDBSession]:
    with database.session() as connection:
        yield DuckDBSession(connection)
