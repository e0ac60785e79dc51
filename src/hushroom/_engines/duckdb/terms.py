"""The statement that fetches a small release's rows, to be bounded in this process."""

from collections.abc import Mapping, Sequence

from hushroom._engines.bounding import Bounding
from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.arithmetic import DUCKDB_ARITHMETIC
from hushroom._plan.release import Measure
from hushroom._plan.types import Value


def terms(
    bounding: Bounding, tables: Mapping[str, str], values: Sequence[Sequence[Value]], limit: int
) -> str:
    """Each row's person, its group, and what it adds to each total, or NULL past 64 bits.

    The group is its place in the product of each key's `values`, or else -1.
    """
    place = "0"
    for key, name, own in zip(bounding.release.keys, bounding.keys, values, strict=True):
        found = f"list_position({quoting.list_of(own, key.expression.type)}, {name})"
        place = f"({place} * {len(own):d} + {found} - 1)"
    added = [f"{_term(m, f'{name}_value')} AS {name}" for m, name in bounding.totals.items()]
    listed = ", ".join(["person", f"coalesce({place}, -1) AS place", *added])
    inline = {name: f"NOT MATERIALIZED ({rows})" for name, rows in tables.items()}
    body = f"SELECT {listed} FROM ({bounding.source()}) LIMIT {limit:d}"
    return bounding.steps.statement(body, inline)


def _term(measure: Measure, value: str) -> str:
    """What one row adds to its person's total, before a count of people is capped at 1."""
    if measure.argument is None:
        return "1"
    if measure.kind == "sum":
        on_grid = DUCKDB_ARITHMETIC.on_grid(value, measure.argument.type)
        return f"TRY_CAST(coalesce({on_grid}, 0) AS BIGINT)"
    return f"CAST({value} IS NOT NULL AS BIGINT)"
