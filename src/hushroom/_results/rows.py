"""Runs HAVING, the select list, ORDER BY and LIMIT over the noisy totals."""

from collections.abc import Sequence

from hushroom._engines.duckdb.engine import DuckDBEngine
from hushroom._gate.released import Released
from hushroom._plan.expressions import Column
from hushroom._plan.nodes import Filter, Select, Values
from hushroom._plan.query import Query
from hushroom._plan.types import INTEGER, Row
from hushroom._results.intervals import Interval, intervals

_GROUP = Column("group", INTEGER)


def rehearse(query: Query, engine: DuckDBEngine) -> None:
    """Find any fault in the arithmetic before the charge, and not after it."""
    engine.select(_select(query, []))


def finish(
    query: Query, released: Released, engine: DuckDBEngine
) -> tuple[list[Row], list[tuple[Interval | None, ...]]]:
    """The answer's rows, and an interval for each noisy number in them."""
    if not released.keys:
        return [], []
    totals = [released.estimates[measure.name].values for measure in query.release.measures]
    groups = [(*key, *(each[n] for each in totals)) for n, key in enumerate(released.keys)]
    found = engine.select(_select(query, groups))
    rows = [row[1:] for row in found]
    shown = [groups[n] for n, *_ in found if isinstance(n, int)]
    return rows, intervals(query, released, shown, rows, engine)


def _select(query: Query, groups: Sequence[Row]) -> Select:
    numbered = tuple((n, *group) for n, group in enumerate(groups))
    source = Filter(Values((_GROUP, *query.release.columns), numbered), query.having)
    return Select(source, (_GROUP, *query.outputs), query.order, query.limit, query.offset)
