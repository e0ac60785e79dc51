"""Runs checked plans on DuckDB."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import duckdb
import numpy as np

from hushroom._engines import local, small
from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.bounding import Bounding
from hushroom._engines.duckdb.database import Connection, Database
from hushroom._engines.duckdb.dialect import DUCKDB
from hushroom._engines.duckdb.exact import read_groups
from hushroom._engines.interface import Contributions, ExactGroup
from hushroom._engines.relations import Steps, select_statement, view_name
from hushroom._errors import InputError
from hushroom._plan.checker import Checker
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.nodes import Select
from hushroom._plan.release import NoisyRows, Release
from hushroom._plan.schema import Schema
from hushroom._plan.shape import shape_of
from hushroom._plan.statistics import ClippedTotals, Histogram, Norm, Spread, Statistic
from hushroom._plan.types import INTEGER, TEXT, Row
from hushroom._plan.walk import tables_in

RowsOf: TypeAlias = Callable[[str, Collection[str]], str]


class DuckDBEngine:
    """`rows_of` gives a query for a table's rows in the schema's types. It may read the table.

    `size_of` says about how many rows that gave. It only chooses the faster of two ways to the
    same result.
    """

    def __init__(
        self,
        database: Database,
        schema: Schema,
        rows_of: RowsOf,
        size_of: Callable[[str], float] = lambda table: math.inf,
    ) -> None:
        self._database = database
        self._schema = schema
        self._rows_of, self._size_of = rows_of, size_of

    def select(self, select: Select, noisy: NoisyRows | None = None) -> list[Row]:
        if (rows := self._locally(select, noisy or {})) is not None:
            return rows
        return self._run_public(select, noisy or {}, "{}", self._rows_of)

    def central_ranges(self, select: Select, noisy: NoisyRows) -> list[Row]:
        """For each value of the first output, the middle 95% of every other output."""
        if (rows := self._locally(select, noisy)) is not None:
            return local.central_ranges(rows)
        ends = (
            f"quantile_disc(output{n}, {share})"
            for n in range(1, len(select.outputs))
            for share in (0.025, 0.975)
        )
        around = f"SELECT output0, {', '.join(ends)} FROM ({{}}) GROUP BY 1"
        return self._run_public(select, noisy, around, self._rows_of)

    def rehearse(self, plan: Release | Select) -> None:
        """Only success is remembered, by a hash of public facts. The gate checks a release."""
        tables = [self._schema.get(each) for each in sorted(tables_in(plan.input))]
        if isinstance(plan, Select):
            Checker(self._schema).select(plan)
            rest = fingerprint(plan.outputs, plan.order, plan.limit, plan.offset, tables)
        else:
            rest = fingerprint(plan.keys, plan.measures, tables)
        self._database.rehearsed.get((shape_of(plan.input), rest), lambda: self._rehearse(plan))

    def _rehearse(self, plan: Release | Select) -> None:
        if isinstance(plan, Select):
            self._run_public(plan, {}, "{}", self._no_rows)
            return
        bounding = Bounding(plan, self._schema, {})
        views = self._views(bounding.steps, self._no_rows)
        with self._session(views) as connection, _showing_errors():
            for statement in bounding.cells():
                connection.execute(statement)

    def describe(self, plan: Release | Select, statistics: Sequence[Statistic] = ()) -> list[str]:
        if isinstance(plan, Select):
            steps, last = select_statement(DUCKDB, plan, self._schema, {})
            return [steps.statement(last)]
        bounding = Bounding(plan, self._schema, {})
        norm: Norm = "l2" if "l2" in map(_norm_for, statistics) else "l1"
        return [*bounding.cells(), bounding.norms(norm), *map(bounding.statistic, statistics)]

    @contextmanager
    def contributions(
        self, release: Release, noisy: NoisyRows, only_l1: bool = False
    ) -> Iterator[Contributions]:
        bounding = Bounding(release, self._schema, noisy)
        views = self._views(bounding.steps, self._rows_of)
        if only_l1 and (few := self._fetch_if_small(release, bounding, views)):
            yield few
            return
        with self._session(views) as connection:
            for statement in bounding.cells():
                connection.execute(statement)
            yield _Contributions(connection, bounding, len(release.keys))

    def exact_groups(self, release: Release, noisy: NoisyRows, floor: int) -> list[ExactGroup]:
        """The groups with at least `floor` people, largest first. Only a room's gate calls this."""
        bounding = Bounding(release, self._schema, noisy)
        with self._session(self._views(bounding.steps, self._rows_of)) as connection:
            statements = bounding.cells()
            if release.keys and release.public_keys:
                statements += bounding.restrict(release.public_keys)
            for statement in statements:
                connection.execute(statement)
            return read_groups(connection, release, floor)

    def _locally(self, select: Select, noisy: NoisyRows) -> list[Row] | None:
        Checker(self._schema).select(select)
        return local.evaluate(select, noisy)

    def _fetch_if_small(
        self, release: Release, bounding: Bounding, views: Mapping[str, str]
    ) -> small.SmallContributions | None:
        values = small.key_values(release)
        if values is None or bounding.owner.type not in (INTEGER, TEXT):
            return None
        if sum(map(self._size_of, views)) > small.MOST_ROWS:
            return None
        with self._database.session(small=True) as connection:
            statement = bounding.terms(views, values, small.MOST_ROWS + 1)
            columns = list(connection.execute(statement).fetchnumpy().values())
        # A join can give more rows than its tables have. A mask is a NULL.
        if len(columns[0]) > small.MOST_ROWS or any(map(np.ma.is_masked, columns)):
            return None
        group, *terms = (np.asarray(each, np.int64) for each in columns[1:])
        by_measure = dict(zip(release.measures, terms, strict=True))
        return small.SmallContributions.of(values, np.asarray(columns[0]), group, by_measure)

    def _run_public(
        self, select: Select, noisy: NoisyRows, around: str, rows_of: RowsOf
    ) -> list[Row]:
        steps, last = select_statement(DUCKDB, select, self._schema, noisy)
        with self._session(self._views(steps, rows_of)) as connection, _showing_errors():
            return connection.execute(around.format(steps.statement(last))).fetchall()

    def _views(self, steps: Steps, rows_of: RowsOf) -> dict[str, str]:
        return {table: rows_of(table, used) for table, used in steps.tables.items()}

    @contextmanager
    def _session(self, views: Mapping[str, str]) -> Iterator[Connection]:
        with self._database.session() as connection:
            for table, rows in views.items():
                connection.execute(f"CREATE TEMP VIEW {view_name(DUCKDB, table)} AS {rows}")
            yield connection

    def _no_rows(self, table: str, _used: Collection[str]) -> str:
        columns = self._schema[table].columns
        items = (f"{quoting.constant(None, c.type)} AS {quoting.name(c.name)}" for c in columns)
        return f"SELECT {', '.join(items)} WHERE false"


@contextmanager
def _showing_errors() -> Iterator[None]:
    """For statements that touch no private row, whose faults are the query's own."""
    try:
        yield
    except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
        reason = str(error).splitlines()[0][:300]
        hint = "correct or simplify that part of the query."
        raise InputError(f"the engine cannot run this: {reason}", hint, code="bad_sql") from None


def _norm_for(statistic: Statistic) -> Norm:
    return statistic.norm if isinstance(statistic, Histogram | ClippedTotals) else "l1"


class _Contributions:
    def __init__(self, connection: Connection, bounding: Bounding, key_count: int) -> None:
        self._connection = connection
        self._bounding = bounding
        self._key_count = key_count
        self._norm: Norm | None = None  # What `norms` holds now. L2 comes with L1.

    def compute(self, statistic: Statistic) -> dict[Row, tuple[int, ...]]:
        width = 1 if isinstance(statistic, Histogram) else self._key_count
        return {row[:width]: row[width:] for row in self._rows(statistic)}

    def spread(self, statistic: Spread) -> dict[Row, list[tuple[int, int]]]:
        rows, width = self._rows(statistic), self._key_count
        if not width:
            return {(): rows}
        found: dict[Row, list[tuple[int, int]]] = {}
        for row in rows:
            found.setdefault(row[:width], []).append(row[width:])
        return found

    def restrict(self, keys: Sequence[Row]) -> None:
        for statement in self._bounding.restrict(keys):
            if self._connection.execute(statement).fetchall() != [(0,)]:
                self._norm = None

    def _rows(self, statistic: Statistic) -> list[Any]:
        if self._norm not in (_norm_for(statistic), "l2"):
            self._norm = _norm_for(statistic)
            self._connection.execute(self._bounding.norms(self._norm))
        return self._connection.execute(self._bounding.statistic(statistic)).fetchall()
