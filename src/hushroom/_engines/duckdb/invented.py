"""Makes up rows for a private table, from the schema and public tables alone."""

import datetime as dt
from collections.abc import Callable

from hushroom._engines.duckdb import quoting
from hushroom._plan.schema import ColumnSchema, KeyPath, PersonColumn, Public, Schema, TableSchema
from hushroom._plan.types import Value

_ROWS_EACH = 3
_LABELS = 4
_USUAL_RANGES: dict[str, tuple[Value, Value]] = {"integer": (18, 80), "number": (0, 100)}


class Inventor:
    """`public_rows` gives a query for a public table. Nothing here can reach a private one.

    `lends` says whether the values of a public (table, column) may show in made-up rows.
    """

    def __init__(
        self,
        schema: Schema,
        people: int,
        public_rows: Callable[[str], str],
        lends: Callable[[str, str], bool],
    ) -> None:
        self._lends = lends
        self._schema, self._people, self._public_rows = schema, people, public_rows

    def rows(self, name: str) -> str:
        table = self._schema[name]
        if isinstance(table.ownership, Public):
            return self._public_rows(name)
        items = (
            f"TRY_CAST({self._cell(table, each)} AS {quoting.type_name(each.type)})"
            f" AS {quoting.name(each.name)}"
            for each in table.columns
        )
        return f"SELECT {', '.join(items)} FROM range({self._size(table):d}) AS invented(n)"

    def _size(self, table: TableSchema) -> int:
        return self._people * min(table.max_rows_per_person or _ROWS_EACH, _ROWS_EACH)

    def _cell(self, table: TableSchema, column: ColumnSchema) -> str:
        match table.ownership:
            case PersonColumn(column.name):
                return f"invented.n % {self._people:d} + 1"
            case KeyPath(column.name, parent, _):
                return f"invented.n % {self._size(self._schema[parent]):d} + 1"
        paths = (each.ownership for each in self._schema.values())
        if any(
            isinstance(p, KeyPath) and (p.table, p.column) == (table.name, column.name)
            for p in paths
        ):
            return "invented.n + 1"
        draw = f"hash({quoting.text(f'{table.name} {column.name}')} || invented.n)"
        if choices := self._choices(column):
            return (
                f"list_transform([{choices}], lambda l: l[1 + CAST({draw} % len(l) AS BIGINT)])[1]"
            )
        return _spread(column, f"({draw} % 1000003 / 1000002)")

    def _choices(self, column: ColumnSchema) -> str | None:
        """Declared values, or else those of a public column of this name, so that joins work."""
        if column.values:
            return f"[{', '.join(quoting.constant(v, column.type) for v in column.values[:200])}]"
        for table in self._schema.values():
            twin = table.column(column.name)
            public = isinstance(table.ownership, Public)
            if public and twin and not column.range and self._lends(table.name, twin.name):
                values = (
                    f"SELECT DISTINCT {quoting.name(twin.name)} AS v FROM ({self.rows(table.name)})"
                )
                return f"(SELECT list(v ORDER BY v) FROM ({values} ORDER BY v LIMIT 20))"
        return None


def _spread(column: ColumnSchema, share: str) -> str:
    type_ = column.type
    if type_.kind == "boolean":
        return f"{share} < 0.5"
    if type_.kind == "text":
        return f"'fake ' || (1 + CAST(floor({share} * {_LABELS - 0.001}) AS INTEGER))"
    if type_.temporal:
        year = dt.date.today().year
        ends = column.range or (dt.date(year - 1, 1, 1), dt.date(year, 12, 31))
        low, high = (f"epoch(CAST({quoting.text(str(each))} AS TIMESTAMP))" for each in ends)
        return f"make_timestamp(CAST({low} + {share} * ({high} - {low}) AS BIGINT) * 1000000)"
    most = min(100, 10 ** (type_.precision - type_.scale) - 1)
    ends = column.range or _USUAL_RANGES.get(type_.kind, (0, most))
    low, high = (f"CAST({quoting.text(str(each))} AS DOUBLE)" for each in ends)
    return f"{low} * (1 - {share}) + {high} * {share}"
