"""Renders a plan's relations as a chain of named steps."""

from collections.abc import Iterable

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.expressions import render
from hushroom._plan.expressions import Column, Expression, columns_in
from hushroom._plan.nodes import Distinct, Filter, Join, Relation, Scan, Select, Values
from hushroom._plan.schema import EachRow, PersonColumn, Schema


def view_name(table: str) -> str:
    """Tables are read through views, so that no statement holds the path of a file."""
    return quoting.name(f"table {table}")


class Steps:
    """Collects the steps of one statement, and the tables and columns that they read."""

    def __init__(self, schema: Schema) -> None:
        self.tables: dict[str, set[str]] = {}
        self._schema = schema
        self._steps: list[str] = []

    def statement(self, body: str) -> str:
        return "WITH " + ",\n     ".join(self._steps) + "\n" + body

    def add(self, relation: Relation, needs: Iterable[Expression]) -> str:
        """Add the steps that give the columns in `needs`, and return the name of the last."""
        wanted = {column for expression in needs for column in columns_in(expression)}
        sql = self._render(relation, wanted)
        self._steps.append(f"step{len(self._steps) + 1} AS ({sql})")
        return f"step{len(self._steps)}"

    def _render(self, relation: Relation, wanted: set[Column]) -> str:
        match relation:
            case Scan():
                return self._scan(relation, wanted)
            case Values(columns, rows):
                items = (
                    f"{quoting.column_of([row[n] for row in rows], each.type)} AS {render(each)}"
                    for n, each in enumerate(columns)
                    if each in wanted or n == 0
                )
                return f"SELECT {', '.join(items)}"
            case Filter(source, condition):
                rows_in = self.add(source, [*wanted, condition])
                return f"SELECT * FROM {rows_in} WHERE {render(condition)}"
            case Distinct(source, named):
                rows_in = self.add(source, [each.expression for each in named])
                items = (f"{render(each.expression)} AS {render(each.column)}" for each in named)
                return f"SELECT DISTINCT {', '.join(items)} FROM {rows_in}"
            case Join(left, right, kind, condition):
                first, second = (self.add(side, [*wanted, condition]) for side in (left, right))
                return f"SELECT * FROM {first} {kind.upper()} JOIN {second} ON {render(condition)}"
        raise ValueError("a release is computed by the gate, and has no rendering")

    def _scan(self, scan: Scan, wanted: set[Column]) -> str:
        table = self._schema[scan.table]
        used = [each for each in table.columns if scan.column(each) in wanted]
        self.tables.setdefault(scan.table, set()).update(each.name for each in used)
        items = [f"{quoting.name(each.name)} AS {render(scan.column(each))}" for each in used]
        if isinstance(table.ownership, EachRow):
            items.append(f"row_number() OVER () AS {render(scan.row_number)}")
        listed = ", ".join(items) or f"1 AS {quoting.name(scan.alias)}"
        sql = f"SELECT {listed} FROM {view_name(scan.table)} AS source"
        if isinstance(table.ownership, PersonColumn):
            sql += f" WHERE source.{quoting.name(table.ownership.column)} IS NOT NULL"
        return sql


def select_statement(select: Select, steps: Steps) -> str:
    source = steps.add(select.input, [*select.outputs, *(key.expression for key in select.order)])
    items = ", ".join(f"{render(each)} AS output{n}" for n, each in enumerate(select.outputs))
    sql = f"SELECT {items} FROM {source}"
    order = [
        f"{render(key.expression)} {'DESC' if key.descending else 'ASC'}"
        f" NULLS {'FIRST' if key.nulls_first else 'LAST'}"
        for key in select.order
    ]
    if order:
        sql += f" ORDER BY {', '.join(order)}"
    if select.limit is not None:
        sql += f" LIMIT {select.limit:d}"
    return steps.statement(f"{sql} OFFSET {select.offset:d}" if select.offset else sql)
