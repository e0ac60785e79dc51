"""Runs checked plans on DuckDB."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import duckdb

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.bounding import Bounding
from hushroom._engines.duckdb.database import Connection, Database
from hushroom._engines.duckdb.relations import Steps, select_statement, view_name
from hushroom._errors import InputError, Refused
from hushroom._plan.checker import Label, check, check_select
from hushroom._plan.nodes import Release, Select
from hushroom._plan.schema import Schema
from hushroom._plan.statistics import Histogram, KeptKeys, Norm, Statistic
from hushroom._plan.types import Row

RowsOf: TypeAlias = Callable[[str, Collection[str]], str]


class DuckDBEngine:
    """`rows_of` gives a query for a table's rows in the schema's types. It may read the table."""

    def __init__(self, database: Database, schema: Schema, rows_of: RowsOf) -> None:
        self._database = database
        self._schema = schema
        self._rows_of = rows_of

    def select(self, select: Select) -> list[Row]:
        return self._run_public(select, "{}")

    def central_ranges(self, select: Select) -> list[Row]:
        """For each value of the first output, the middle 95% of every other output."""
        ends = (
            f"quantile_disc(output{n}, {share})"
            for n in range(1, len(select.outputs))
            for share in (0.025, 0.975)
        )
        return self._run_public(select, f"SELECT output0, {', '.join(ends)} FROM ({{}}) GROUP BY 1")

    def rehearse(self, release: Release) -> None:
        steps = Steps(self._schema)
        statement = self._bounding(release).cells(steps)
        with self._session(steps, self._no_rows) as connection, _showing_errors():
            connection.execute(statement)

    def describe(self, release: Release, statistics: Sequence[Statistic]) -> list[str]:
        bounding = self._bounding(release)
        norm: Norm = "l2" if "l2" in map(_norm_for, statistics) else "l1"
        first = [bounding.cells(Steps(self._schema)), bounding.norms(norm)]
        return first + [bounding.statistic(each) for each in statistics]

    @contextmanager
    def contributions(self, release: Release) -> Iterator["_Contributions"]:
        steps = Steps(self._schema)
        bounding = self._bounding(release)
        statement = bounding.cells(steps)
        with self._session(steps, self._rows_of) as connection:
            connection.execute(statement)
            yield _Contributions(connection, bounding, len(release.keys))

    def _run_public(self, select: Select, around: str) -> list[Row]:
        if check_select(select, self._schema) is not Label.PUBLIC:
            raise Refused("only the gate may compute a release", code="not_private")
        steps = Steps(self._schema)
        statement = around.format(select_statement(select, steps))
        with self._session(steps, self._rows_of) as connection, _showing_errors():
            return connection.execute(statement).fetchall()

    def _bounding(self, release: Release) -> Bounding:
        check(release, self._schema)
        return Bounding(release, check(release.input, self._schema))

    @contextmanager
    def _session(self, steps: Steps, rows_of: RowsOf) -> Iterator[Connection]:
        views = {table: rows_of(table, used) for table, used in steps.tables.items()}
        with self._database.session() as connection:
            for table, rows in views.items():
                connection.execute(f"CREATE TEMP VIEW {view_name(table)} AS {rows}")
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
    return "l1" if isinstance(statistic, KeptKeys) else statistic.norm


class _Contributions:
    def __init__(self, connection: Connection, bounding: Bounding, key_count: int) -> None:
        self._connection = connection
        self._bounding = bounding
        self._key_count = key_count
        self._norm: Norm | None = None  # What `norms` holds now. L2 comes with L1.

    def compute(self, statistic: Statistic) -> dict[Row, tuple[int, ...]]:
        if self._norm not in (_norm_for(statistic), "l2"):
            self._norm = _norm_for(statistic)
            self._connection.execute(self._bounding.norms(self._norm))
        rows = self._connection.execute(self._bounding.statistic(statistic)).fetchall()
        width = 1 if isinstance(statistic, Histogram) else self._key_count
        return {row[:width]: row[width:] for row in rows}

    def restrict(self, keys: Sequence[Row]) -> None:
        if self._connection.execute(self._bounding.restrict(keys)).fetchall() != [(0,)]:
            self._norm = None
