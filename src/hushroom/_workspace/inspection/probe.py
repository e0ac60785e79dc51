"""Asks questions of one table's rows, in SQL that every engine has."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hushroom._engines.dialect import Dialect
from hushroom._intake.forgotten import Forgotten
from hushroom._plan.expressions import Call, Column, Constant, Expression
from hushroom._plan.schema import ColumnSchema, EachRow, KeyPath, PersonColumn, TableSchema
from hushroom._plan.types import BOOLEAN, TEXT
from hushroom._workspace.tables import Tables


@dataclass(frozen=True)
class Probe:
    """The engine's snapshot must be held for as long as any query from here is used."""

    tables: Tables
    name: str

    @property
    def table(self) -> TableSchema:
        return self.tables.schema[self.name]

    @property
    def unit(self) -> str:
        return self.tables.dataset.settings.unit

    @property
    def dialect(self) -> Dialect:
        return self.tables.engine.dialect

    def rows(self, name: str | None = None) -> str:
        table = self.tables.schema[name or self.name]
        return self.tables.rows(table.name, [each.name for each in table.columns])

    def all(self, statement: str) -> list[tuple[Any, ...]]:
        with self.tables.engine.session() as session:
            return session.fetch(statement)

    def one(self, statement: str) -> tuple[Any, ...]:
        return self.all(statement)[0]

    def counted(self, counts: Mapping[str, str]) -> list[str]:
        """A sentence for each of `counts` that is not zero."""
        if not counts:
            return []
        found = self.one(f"SELECT {', '.join(counts.values())} FROM ({self.rows()}) AS own")
        return [f"{about}: {count:,}." for about, count in zip(counts, found, strict=True) if count]

    def theirs(self, who: Forgotten, items: str, *columns: str) -> list[tuple[Any, ...]]:
        """`items` over the rows whose person column names one of these people."""
        owner = self.table.ownership
        person = self.table.column(owner.column) if isinstance(owner, PersonColumn) else None
        if person is None:
            raise ValueError("the table has no person column")
        with self.tables.engine.snapshot():
            rows = self.tables.rows(self.name, [person.name, *columns])
            named = self.dialect.render(who.names(cell_of(person)))
            return self.all(f"SELECT {items} FROM ({rows}) AS own WHERE {named}")

    def owners(self, name: str, *columns: str) -> str:
        """A query for the `person` of each row that has one, with `columns` as `key0` and so on."""
        quoted = self.dialect.name
        keys = "".join(f"own.{quoted(each)} AS key{n}, " for n, each in enumerate(columns))
        own = f"({self.rows(name)}) AS own"
        match self.tables.schema[name].ownership:
            case PersonColumn(person):
                cell = f"own.{quoted(person)}"
                return f"SELECT {keys}{cell} AS person FROM {own} WHERE {cell} IS NOT NULL"
            case KeyPath() as path:
                return f"SELECT {keys}pairs.person FROM {own} JOIN {self.pairs(path)}"
            case EachRow():
                with self.tables.engine.session() as session:
                    return f"SELECT {keys}{session.arithmetic.row_number} AS person FROM {own}"
        raise ValueError("a public table has no owners")

    def pairs(self, path: KeyPath) -> str:
        """What follows JOIN to give each row of `own` its owners, as `pairs.person`."""
        pairs = f"SELECT DISTINCT * FROM ({self.owners(path.table, path.column)}) AS owners"
        return f"({pairs}) AS pairs ON own.{self.dialect.name(path.via)} = pairs.key0"


def count_if(condition: str) -> str:
    return f"count(CASE WHEN {condition} THEN 1 END)"


def cell_of(column: ColumnSchema) -> Column:
    return Column(column.name, column.type)


def matches(dialect: Dialect, column: ColumnSchema, pattern: str) -> str:
    """SQL for whether the whole of a cell's text has this form."""
    text: Expression = cell_of(column)
    text = text if column.type == TEXT else Call("cast", (text,), TEXT)
    return dialect.render(Call("regex_search", (text, Constant(f"^(?:{pattern})$", TEXT)), BOOLEAN))
