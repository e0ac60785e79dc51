"""Runs the SQL that follows the releases, over their noisy rows and public tables."""

from collections.abc import Sequence
from dataclasses import replace

from hushroom._engines.interface import Engine
from hushroom._errors import Refused
from hushroom._gate.released import Released
from hushroom._plan.query import Query
from hushroom._plan.types import Row
from hushroom._results.gaps import came_to_nothing
from hushroom._results.intervals import Interval, Intervals

MAX_CELLS = 1_000_000


def finish(
    query: Query, released: Sequence[Released], engine: Engine
) -> tuple[list[Row], list[tuple[Interval | None, ...]]]:
    """The answer's rows, and an interval for each noisy number in them."""
    if came_to_nothing(query, released):
        return [], []
    noisy = {r.name: each.rows(r) for r, each in zip(query.releases, released, strict=True)}
    select, source, width = query.select, query.sole_source, len(query.names)
    most = MAX_CELLS // width
    if source is not None:
        keys = next(each.keys for each in query.releases if each.name == source.release)
        select = replace(select, outputs=(*select.outputs, *source.columns[: len(keys)]))
    elif select.limit is None or select.limit > most:
        select = replace(select, limit=most + 1)
    found = engine.select(select, noisy)
    if source is None and len(found) > most:
        raise Refused(
            f"the answer has too many values: the limit is {MAX_CELLS:,}",
            "add a LIMIT, or aggregate.",
            code="too_large",
        )
    rows, groups = [row[:width] for row in found], [row[width:] for row in found]
    return rows, Intervals(query, released, noisy, engine).around(rows, groups if source else None)
