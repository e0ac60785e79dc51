"""Asks questions of one table's rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Database
from hushroom._plan.schema import EachRow, KeyPath, PersonColumn, TableSchema
from hushroom._workspace.tables import Tables


@dataclass(frozen=True)
class Probe:
    tables: Tables
    database: Database
    name: str

    @property
    def table(self) -> TableSchema:
        return self.tables.schema[self.name]

    @property
    def unit(self) -> str:
        return self.tables.dataset.settings.unit

    def rows(self, name: str | None = None) -> str:
        table = self.tables.schema[name or self.name]
        return self.tables.rows(table.name, [each.name for each in table.columns])

    def one(self, statement: str) -> tuple[Any, ...]:
        with self.database.session() as connection:
            return connection.execute(statement).fetchall()[0]

    def counted(self, counts: Mapping[str, str]) -> list[str]:
        """A sentence for each of `counts` that is not zero."""
        if not counts:
            return []
        found = self.one(f"SELECT {', '.join(counts.values())} FROM ({self.rows()})")
        return [f"{about}: {count:,}." for about, count in zip(counts, found, strict=True) if count]

    def owners(self, name: str, column: str | None = None) -> str:
        """A query for the `person` of each row that has one, with its `column` as `key`."""
        key = f"own.{quoting.name(column)}" if column else "NULL"
        own = f"({self.rows(name)}) AS own"
        match self.tables.schema[name].ownership:
            case PersonColumn(person):
                cell = f"own.{quoting.name(person)}"
                return f"SELECT {key} AS key, {cell} AS person FROM {own} WHERE {cell} IS NOT NULL"
            case KeyPath(via, parent, referenced):
                pairs = f"(SELECT DISTINCT * FROM ({self.owners(parent, referenced)})) AS pairs"
                on = f"own.{quoting.name(via)} = pairs.key"
                return f"SELECT {key} AS key, pairs.person FROM {own} JOIN {pairs} ON {on}"
            case EachRow():
                return f"SELECT {key} AS key, row_number() OVER () AS person FROM {own}"
        raise ValueError("a public table has no owners")
