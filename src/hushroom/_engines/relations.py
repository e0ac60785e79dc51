"""Renders a plan's relations as a chain of named steps, for any engine."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from hushroom._engines.dialect import Dialect, needs_ties_broken, sort_keys
from hushroom._plan.checker import RESERVED, Checker
from hushroom._plan.expressions import Call, Column, Constant, Expression, columns_in
from hushroom._plan.nodes import (
    Exists,
    Filter,
    Group,
    Join,
    Named,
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
from hushroom._plan.schema import EachRow, PersonColumn, Schema, TableSchema
from hushroom._plan.types import INTEGER, NUMBER, Row
from hushroom._plan.walk import expressions_of, inputs_of, relations_in

# The column that numbers the rows of a table, where each row is a person. No file can name it.
ROW_NUMBER = "row\xa0number"
_LONGEST_COPIED = 3000


def view_name(dialect: Dialect, table: str) -> str:
    """Tables are read through views, so that no shown statement says where the data is."""
    return dialect.name(f"table {table}")


def no_rows(dialect: Dialect, table: TableSchema) -> str:
    """A query that stands in for the table where no row may be read."""
    columns = [(each.name, each.type) for each in table.columns]
    items = (
        f"{dialect.constant(None, type_)} AS {dialect.name(name)}"
        for name, type_ in (*columns, (ROW_NUMBER, INTEGER))
    )
    return f"SELECT {', '.join(items)} WHERE false"


def canonical(dialect: Dialect, key: Expression) -> str:
    """Privacy: 0.0 and -0.0 are one group, and no row may decide how it is printed."""
    if key.type == NUMBER:
        key = Call("add", (key, Constant(0.0, NUMBER)), NUMBER)
    return dialect.render(key)


class Steps:
    """The steps that give the columns in `needs`, and the tables and columns that they read.

    A relation that is used twice is one step, and so has the same rows in both places.
    A release that is missing from `noisy` has no rows. An engine that may work a step out
    twice needs views that are `numbered` already, in the column ROW_NUMBER.
    """

    def __init__(
        self,
        dialect: Dialect,
        checker: Checker,
        relation: Relation,
        needs: Iterable[Expression],
        noisy: NoisyRows,
        numbered: bool = False,
    ) -> None:
        self.tables: dict[str, set[str]] = {}
        self._dialect, self._numbered = dialect, numbered
        self._schema, self._noisy, self._checker = checker.schema, noisy, checker
        self._private = self._checker.facts(relation).personal
        relations = relations_in(relation)
        self._names = {id(each): f"step{n + 1}" for n, each in enumerate(relations)}
        self._wanted: dict[int, set[str]] = defaultdict(set)
        self._wanted[id(relation)] = _names_in(needs)
        for each in reversed(relations):
            for source in inputs_of(each):
                self._wanted[id(source)] |= self._reads(each)
        self._lengths: dict[str, int] = {}
        self._steps = [f"{self._names[id(each)]} AS ({self._render(each)})" for each in relations]
        self.last = self._names[id(relation)]

    def statement(self, body: str, tables: Mapping[str, str] | None = None) -> str:
        """`tables` has what follows AS for each table, where there are no views of them."""
        own = [f"{view_name(self._dialect, n)} AS {rows}" for n, rows in (tables or {}).items()]
        return "WITH " + ",\n     ".join([*own, *self._steps]) + "\n" + body

    def _reads(self, relation: Relation) -> set[str]:
        wanted = self._wanted[id(relation)]
        if isinstance(relation, Project):
            return _names_in(each.expression for each in relation.columns if each.name in wanted)
        passed = set() if isinstance(relation, Group) else wanted
        return passed | _names_in(expressions_of(relation))

    def _render(self, relation: Relation) -> str:
        dialect, render, wanted = self._dialect, self._dialect.render, self._wanted[id(relation)]
        sources = [self._names[id(each)] for each in inputs_of(relation)]
        match relation:
            case Scan():
                return self._scan(relation, wanted)
            case Values(columns, rows):
                return self._listed(relation, columns, rows)
            case Noisy(release, columns):
                return self._listed(relation, columns, self._noisy.get(release, ()))
            case Filter(_, condition):
                return f"SELECT * FROM {sources[0]} WHERE {render(condition)}"
            case Project(_, named):
                items = [self._projected(each) for each in named if each.name in wanted]
                return f"SELECT {', '.join(items) or self._filler(relation)} FROM {sources[0]}"
            case Group(_, keys, aggregates):
                items = [self._as(canonical(dialect, each.expression), each.name) for each in keys]
                items += [self._as(dialect.computed(a, self._private), a.name) for a in aggregates]
                by = ", ".join(str(n + 1) for n in range(len(keys)))
                listed = ", ".join(items) or self._as("count(*)", self._own_name(relation))
                return f"SELECT {listed} FROM {sources[0]}{by and f' GROUP BY {by}'}"
            case Window():
                return self._window(relation, sources[0])
            case Join(_, _, kind, condition):
                join = f"{sources[0]} {kind.upper()} JOIN {sources[1]}"
                return f"SELECT * FROM {join} ON {render(condition)}"
            case Exists(_, _, condition, name):
                found = f"EXISTS (SELECT 1 FROM {sources[1]} WHERE {render(condition)})"
                return dialect.marked(sources[0], found, dialect.name(name))
            case Union():
                items = [render(each) for each in relation.columns if each.name in wanted]
                listed = ", ".join(items) or self._filler(relation)
                return " UNION ALL ".join(f"SELECT {listed} FROM {each}" for each in sources)

    def _projected(self, named: Named) -> str:
        """A planner writes a column out wherever it is used, and guards use theirs repeatedly."""
        sql, name = self._dialect.render(named.expression), self._dialect.name
        used = {each.name for each in columns_in(named.expression)}
        copied = sum(sql.count(name(each)) * self._lengths.get(each, 0) for each in used)
        length = len(sql) + copied
        if copied > _LONGEST_COPIED:
            sql, length = f"CASE WHEN {self._dialect.fence} THEN {sql} END", 0
        # Each side of a union gives the same name.
        self._lengths[named.name] = max(length, self._lengths.get(named.name, 0))
        return self._as(sql, named.name)

    def _as(self, sql: str, name: str) -> str:
        return f"{sql} AS {self._dialect.name(name)}"

    def _own_name(self, relation: Relation) -> str:
        return f"{RESERVED}{self._names[id(relation)]}"

    def _filler(self, relation: Relation) -> str:
        return self._as("1", self._own_name(relation))

    def _listed(self, relation: Relation, columns: Sequence[Column], rows: Sequence[Row]) -> str:
        places = [n for n, each in enumerate(columns) if each.name in self._wanted[id(relation)]]
        if not places:
            filler = Column(self._own_name(relation), INTEGER)
            return self._dialect.listing([filler], [(1,)] * len(rows))
        kept = [tuple(row[n] for n in places) for row in rows]
        return self._dialect.listing([columns[n] for n in places], kept)

    def _scan(self, scan: Scan, wanted: set[str]) -> str:
        table, name = self._schema[scan.table], self._dialect.name
        used = [each for each in table.columns if scan.column(each).name in wanted]
        read = self.tables.setdefault(scan.table, set())
        read.update(each.name for each in used)
        items = [self._as(f"source.{name(each.name)}", scan.column(each).name) for each in used]
        if isinstance(table.ownership, EachRow):
            number = f"source.{name(ROW_NUMBER)}" if self._numbered else "row_number() OVER ()"
            items.append(self._as(number, scan.row_number.name))
        listed = ", ".join(items) or self._filler(scan)
        sql = f"SELECT {listed} FROM {view_name(self._dialect, scan.table)} AS source"
        if isinstance(table.ownership, PersonColumn):
            read.add(table.ownership.column)
            sql += f" WHERE source.{name(table.ownership.column)} IS NOT NULL"
        return sql

    def _window(self, window: Window, source: str) -> str:
        """Privacy: ties are broken by every column that is ever read. Rows that agree on all
        of those are interchangeable, so the engine's own order of rows changes nothing.
        """
        dialect = self._dialect
        tie = dialect.name(self._own_name(window))
        items = ", ".join(
            self._as(dialect.computed(each, self._private, tie), each.name)
            for each in window.columns
        )
        if not any(map(needs_ties_broken, window.columns)):
            return f"SELECT *, {items} FROM {source}"
        present = {each.name for each in self._checker.facts(window.input).columns}
        order = ", ".join(map(dialect.name, sorted(self._reads(window) & present))) or "1 + 0"
        # Rows that share no window need no order between them, and so no one machine to sort on.
        first, *others = (each.over.partition if each.over else () for each in window.columns)
        shared = [e for e in first if any(columns_in(e)) and all(e in each for each in others)]
        apart = f"PARTITION BY {', '.join(map(dialect.render, shared))} " if shared else ""
        numbered = f"SELECT *, row_number() OVER ({apart}ORDER BY {order}) AS {tie} FROM {source}"
        return f"SELECT *, {items} FROM ({numbered}) AS numbered"


def _names_in(expressions: Iterable[Expression]) -> set[str]:
    return {column.name for each in expressions for column in columns_in(each)}


def select_statement(
    dialect: Dialect, select: Select, schema: Schema, noisy: NoisyRows
) -> tuple[Steps, str]:
    """The steps, and the query that follows them.

    Privacy: this is refused unless the rows are public or released.
    """
    checker = Checker(schema)
    checker.select(select)
    needs = [*select.outputs, *(key.expression for key in select.order)]
    steps = Steps(dialect, checker, select.input, needs, noisy)
    items = (f"{dialect.render(each)} AS output{n}" for n, each in enumerate(select.outputs))
    sql = f"SELECT {', '.join(items)} FROM {steps.last}"
    if order := sort_keys(dialect, select.order):
        sql += f" ORDER BY {', '.join(order)}"
    if select.limit is not None:
        sql += f" LIMIT {select.limit:d}"
    return steps, f"{sql} OFFSET {select.offset:d}" if select.offset else sql
