"""A 95% interval for each noisy number, including those that arithmetic has been done on.

A value that rises or falls with one total is evaluated at the ends of that total's exact
interval. Any other is evaluated with many plausible draws of the noise taken off again,
and the middle 95% is kept. Those draws are fixed quantiles that protect nothing.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count, islice
from statistics import NormalDist
from typing import Any, TypeAlias

from hushroom._engines.duckdb.engine import DuckDBEngine
from hushroom._gate.released import Released
from hushroom._plan.expressions import TRUE, Call, Column, Expression, columns_in, substitute
from hushroom._plan.nodes import Join, Select, Values
from hushroom._plan.query import Query
from hushroom._plan.types import INTEGER, NUMBER, Row, Value
from hushroom._privacy.noise import Family

Interval: TypeAlias = tuple[Value, Value]

_MONOTONE = {"cast", "round", "floor", "ceiling", "negate", "add", "subtract", "multiply"}
_MONOTONE |= {"least", "greatest", "clamp", "within", "coalesce"}
_MOST_DRAWS, _FEWEST_DRAWS, _EVALUATIONS = 1000, 120, 1_000_000
_ROW = Column("row", INTEGER)


def intervals(
    query: Query,
    released: Released,
    groups: Sequence[Row],
    rows: Sequence[Row],
    engine: DuckDBEngine,
) -> list[tuple[Interval | None, ...]]:
    """`groups` has the release's columns for each of `rows`. Keys and text get None."""
    noisy = {each.column: released.estimates[each.name] for each in query.release.measures}
    outputs = {
        index: output
        for index, output in enumerate(query.outputs)
        if output.type.numeric and any(column in noisy for column in columns_in(output))
    }
    simple = {index: each for index, each in outputs.items() if _monotone(each, set(noisy))}
    others = {index: each for index, each in outputs.items() if index not in simple}
    numbered = tuple((n, *group) for n, group in enumerate(groups))
    evaluator = _Evaluator(Values((_ROW, *query.release.columns), numbered), engine)

    ends = evaluator.ranges(simple, {c: (-e.half_width, e.half_width) for c, e in noisy.items()})
    if others:
        size = max(_FEWEST_DRAWS, min(_MOST_DRAWS, _EVALUATIONS // max(1, len(rows))))
        used = [c for c in noisy if any(c in columns_in(each) for each in others.values())]
        draws = {
            column: [draw * noisy[column].scale for draw in _draws(released.family, size, n)]
            for n, column in enumerate(used)
        }
        ends |= evaluator.ranges(others, draws)
    return [
        tuple(_around(value, ends.get((n, index), ())) for index, value in enumerate(row))
        for n, row in enumerate(rows)
    ]


@dataclass(frozen=True)
class _Evaluator:
    groups: Values
    engine: DuckDBEngine

    def ranges(
        self, outputs: Mapping[int, Expression], draws: Mapping[Column, Sequence[float]]
    ) -> dict[tuple[Value, int], Row]:
        """The central range of each output, by (row, output), as the draws are taken off."""
        if not outputs or not self.groups.rows:
            return {}
        noise = {column: Column(f"noise of {column.name}", NUMBER) for column in draws}
        table = Values(tuple(noise.values()), tuple(zip(*draws.values(), strict=True)))
        moved: dict[Expression, Expression] = {
            column: Call("subtract", (column, draw), NUMBER) for column, draw in noise.items()
        }
        shifted = (substitute(each, moved) for each in outputs.values())
        select = Select(Join(self.groups, table, "inner", TRUE), (_ROW, *shifted))
        return {
            (found[0], index): found[1 + 2 * n : 3 + 2 * n]
            for found in self.engine.central_ranges(select)
            for n, index in enumerate(outputs)
        }


def _around(value: Value, ends: Row) -> Interval | None:
    if value is None or not ends or None in ends:
        return None
    points: list[Any] = [value, *ends]
    return min(points), max(points)


def _monotone(expression: Expression, noisy: set[Column]) -> bool:
    if not isinstance(expression, Call):
        return True
    moving = [each for each in expression.arguments if noisy.intersection(columns_in(each))]
    if len(moving) != 1 or not moving[0].type.numeric:
        return False
    numerator = expression.function == "divide" and moving[0] is expression.arguments[0]
    return (expression.function in _MONOTONE or numerator) and _monotone(moving[0], noisy)


@cache
def _draws(family: Family, size: int, dimension: int) -> list[float]:
    """Evenly spaced quantiles of unit noise, in an order that is unlike other dimensions'."""
    primes = (n for n in count(2) if all(n % d for d in range(2, math.isqrt(n) + 1)))
    stride = math.sqrt(next(islice(primes, dimension, None)))
    draws = [0.0] * size
    for rank, index in enumerate(sorted(range(size), key=lambda n: (n + 1) * stride % 1)):
        share = (rank + 0.5) / size
        if family == "gaussian":
            draws[index] = NormalDist().inv_cdf(share)
        else:
            draws[index] = math.copysign(math.log(1 - abs(2 * share - 1)), share - 0.5)
    return draws
