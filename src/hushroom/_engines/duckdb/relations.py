"""Renders a plan's relations as a chain of named steps."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.aggregates import needs_ties_broken, render_computed, sort_keys
from hushroom._engines.duckdb.expressions import in_range, render
from hushroom._plan.checker import RESERVED, Checker
from hushroom._plan.expressions import Column, Expression, columns_in
from hushroom._plan.nodes import (
    Exists,
    Filter,
    Group,
    Join,
    Noisy,
    Project,
    Relation,
    Scan,
    Select,
    Union,
    Values,
    Window,
)
from hushroom._plan.release import NoisyRows
from hushroom._plan.schema import EachRow, PersonColumn, Schema
from hushroom._plan.types import NUMBER, Row
from hushroom._plan.walk import expressions_of, inputs_of, relations_in


def view_name(table: str) -> str:
    """Tables are read through views, so that no shown statement holds the path of a file."""
    return quoting.name(f"table {table}")


def canonical(key: Expression) -> str:
    """Privacy: 0.0 and -0.0 are one group, and no row may decide how it is printed."""
    return in_range(render(key), NUMBER) if key.type == NUMBER else render(key)


class Steps:
    """The steps that give the columns in `needs`, and the tables and columns that they read.

    A relation that is used twice is one step, and so has the same rows in both places.
    A release that is missing from `noisy` has no rows.
    """

    def __init__(
        self, checker: Checker, relation: Relation, needs: Iterable[Expression], noisy: NoisyRows
    ) -> None:
        self.tables: dict[str, set[str]] = {}
        self._schema, self._noisy, self._checker = checker.schema, noisy, checker
        self._private = self._checker.facts(relation).personal
        relations = relations_in(relation)
        self._names = {id(each): f"step{n + 1}" for n, each in enumerate(relations)}
        self._wanted: dict[int, set[str]] = defaultdict(set)
        self._wanted[id(relation)] = _names_in(needs)
        for each in reversed(relations):
            for source in inputs_of(each):
                self._wanted[id(source)] |= self._reads(each)
        self._steps = [f"{self._names[id(each)]} AS ({self._render(each)})" for each in relations]
        self.last = self._names[id(relation)]

    def statement(self, body: str, tables: Mapping[str, str] | None = None) -> str:
        """`tables` has a query for each table's rows, where there are no views of them."""
        own = [f"{view_name(n)} AS NOT MATERIALIZED ({rows})" for n, rows in (tables or {}).items()]
        return "WITH " + ",\n     ".join([*own, *self._steps]) + "\n" + body

    def _reads(self, relation: Relation) -> set[str]:
        wanted = self._wanted[id(relation)]
        if isinstance(relation, Project):
            return _names_in(each.expression for each in relation.columns if each.name in wanted)
        passed = set() if isinstance(relation, Group) else wanted
        return passed | _names_in(expressions_of(relation))

    def _render(self, relation: Relation) -> str:
        wanted = self._wanted[id(relation)]
        sources = [self._names[id(each)] for each in inputs_of(relation)]
        match relation:
            case Scan():
                return self._scan(relation, wanted)
            case Values(columns, rows):
                return _listed(columns, rows, wanted)
            case Noisy(release, columns):
                groups = self._noisy.get(release, ())
                if not columns:
                    return f"SELECT {self._filler(relation)} FROM range({len(groups):d})"
                return _listed(columns, groups, wanted)
            case Filter(_, condition):
                return f"SELECT * FROM {sources[0]} WHERE {render(condition)}"
            case Project(_, named):
                items = [_as(render(n.expression), n.name) for n in named if n.name in wanted]
                return f"SELECT {', '.join(items) or self._filler(relation)} FROM {sources[0]}"
            case Group(_, keys, aggregates):
                items = [_as(canonical(each.expression), each.name) for each in keys]
                items += [_as(render_computed(a, self._private), a.name) for a in aggregates]
                by = ", ".join(str(n + 1) for n in range(len(keys))) or "()"
                return f"SELECT {', '.join(items)} FROM {sources[0]} GROUP BY {by}"
            case Window():
                return self._window(relation, sources[0])
            case Join(_, _, kind, condition):
                join = f"{sources[0]} {kind.upper()} JOIN {sources[1]}"
                return f"SELECT * FROM {join} ON {render(condition)}"
            case Exists(_, _, condition, name):
                found = f"EXISTS (SELECT 1 FROM {sources[1]} WHERE {render(condition)})"
                return f"SELECT *, {_as(found, name)} FROM {sources[0]}"
            case Union():
                items = [render(each) for each in relation.columns if each.name in wanted]
                listed = ", ".join(items) or self._filler(relation)
                return " UNION ALL ".join(f"SELECT {listed} FROM {each}" for each in sources)

    def _filler(self, relation: Relation) -> str:
        return _as("1", f"{RESERVED}{self._names[id(relation)]}")

    def _scan(self, scan: Scan, wanted: set[str]) -> str:
        table = self._schema[scan.table]
        used = [each for each in table.columns if scan.column(each).name in wanted]
        self.tables.setdefault(scan.table, set()).update(each.name for each in used)
        items = [_as(quoting.name(each.name), scan.column(each).name) for each in used]
        if isinstance(table.ownership, EachRow):
            items.append(_as("row_number() OVER ()", scan.row_number.name))
        listed = ", ".join(items) or self._filler(scan)
        sql = f"SELECT {listed} FROM {view_name(scan.table)} AS source"
        if isinstance(table.ownership, PersonColumn):
            sql += f" WHERE source.{quoting.name(table.ownership.column)} IS NOT NULL"
        return sql

    def _window(self, window: Window, source: str) -> str:
        """Privacy: ties are broken by every column that is ever read. Rows that agree on all
        of those are interchangeable, so the engine's own order of rows changes nothing.
        """
        tie = quoting.name(f"{RESERVED}{self._names[id(window)]}")
        items = ", ".join(
            _as(render_computed(each, self._private, tie), each.name) for each in window.columns
        )
        if not any(map(needs_ties_broken, window.columns)):
            return f"SELECT *, {items} FROM {source}"
        present = {each.name for each in self._checker.facts(window.input).columns}
        order = ", ".join(map(quoting.name, sorted(self._reads(window) & present)))
        numbered = f"SELECT *, row_number() OVER ({order and f'ORDER BY {order}'}) AS {tie}"
        return f"SELECT * EXCLUDE ({tie}), {items} FROM ({numbered} FROM {source})"


def _names_in(expressions: Iterable[Expression]) -> set[str]:
    return {column.name for each in expressions for column in columns_in(each)}


def _as(sql: str, name: str) -> str:
    return f"{sql} AS {quoting.name(name)}"


def _listed(columns: Sequence[Column], rows: Sequence[Row], wanted: set[str]) -> str:
    items = (
        _as(quoting.column_of([row[n] for row in rows], each.type), each.name)
        for n, each in enumerate(columns)
        if each.name in wanted or n == 0
    )
    return f"SELECT {', '.join(items)}"


def select_statement(select: Select, schema: Schema, noisy: NoisyRows) -> tuple[Steps, str]:
    """Privacy: this is refused unless the rows are public or released."""
    checker = Checker(schema)
    checker.select(select)
    needs = [*select.outputs, *(key.expression for key in select.order)]
    steps = Steps(checker, select.input, needs, noisy)
    items = ", ".join(f"{render(each)} AS output{n}" for n, each in enumerate(select.outputs))
    sql = f"SELECT {items} FROM {steps.last}"
    if order := sort_keys(select.order):
        sql += f" ORDER BY {', '.join(order)}"
    if select.limit is not None:
        sql += f" LIMIT {select.limit:d}"
    return steps, steps.statement(f"{sql} OFFSET {select.offset:d}" if select.offset else sql)
