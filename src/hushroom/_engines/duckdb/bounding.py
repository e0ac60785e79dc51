"""The statements that bound each person's contribution, in exact integer arithmetic.

`cells` has a row for each (person, group), and `norms` a row for each person.

Privacy: a person's rows in both, and their weight, are a function of their own data.
Only integers are added up, so the order in which the engine meets rows changes nothing.
Floating point appears only in steps on one value, which give the same result every time.
"""

from collections.abc import Sequence

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.expressions import in_range, render
from hushroom._engines.duckdb.relations import Steps
from hushroom._plan.checker import Facts
from hushroom._plan.expressions import Expression
from hushroom._plan.nodes import Measure, Release
from hushroom._plan.statistics import (
    FULL_WEIGHT,
    MAX_SQUARED_TERM,
    MAX_VALUE,
    ClippedTotals,
    Grid,
    Histogram,
    KeptKeys,
    Norm,
    Statistic,
)
from hushroom._plan.types import INTEGER, NUMBER, Row


class Bounding:
    """Renders the statements for one checked release, whose input has `facts`."""

    def __init__(self, release: Release, facts: Facts) -> None:
        if facts.owner is None:
            raise ValueError("a release needs owned rows")
        self._release = release
        self._owner = facts.owner
        self._anonymous = facts.anonymous
        self._keys = [f"key{n}" for n in range(len(release.keys))]
        self._totals = {measure: f"total{n}" for n, measure in enumerate(release.measures)}

    def cells(self, steps: Steps) -> str:
        """The only statement that reads a table."""
        release = self._release
        keys = [key.expression for key in release.keys]
        arguments = [each.argument for each in release.measures if each.argument is not None]
        source = steps.add(release.input, [self._owner, *keys, *arguments])
        items = [
            f"{render(self._owner)} AS person",
            *(f"{_canonical(key)} AS {name}" for key, name in zip(keys, self._keys, strict=True)),
            *(f"{_total(measure)} AS {name}" for measure, name in self._totals.items()),
        ]
        positions = ", ".join(str(n + 1) for n in range(len(keys) + 1))
        body = "SELECT " + ",\n       ".join(items) + f"\nFROM {source} GROUP BY {positions}"
        return f"CREATE TEMP TABLE cells AS\n{steps.statement(body)}"

    def norms(self, norm: Norm) -> str:
        """`squares` is the sum of squares in square steps, or NULL where it could overflow."""
        items = ["person", "count(*) AS groups"]
        for measure, total in self._totals.items():
            items.append(
                f"{'count(*)' if measure.is_cohort else f'sum(abs({total}))'} AS {total}_l1"
            )
            if norm == "l2":
                step = Grid.of(measure).square_step
                size = f"(abs(CAST({total} AS HUGEINT)) + {step - 1}) // {step}"
                term = f"least({size}, {MAX_SQUARED_TERM})"
                items.append(
                    f"CASE WHEN max({size}) <= {MAX_SQUARED_TERM} THEN sum({term} * {term}) END"
                    f" AS {total}_squares"
                )
        listed = ",\n       ".join(items)
        return f"CREATE OR REPLACE TEMP TABLE norms AS\nSELECT {listed}\nFROM cells GROUP BY person"

    def restrict(self, keys: Sequence[Row]) -> str:
        lists = ", ".join(
            f"{quoting.column_of([row[n] for row in keys], key.expression.type)} AS key{n}"
            for n, key in enumerate(self._release.keys)
        )
        same = " AND ".join(f"shown.{key} IS NOT DISTINCT FROM cells.{key}" for key in self._keys)
        shown = f"SELECT 1 FROM (SELECT {lists}) AS shown WHERE {same}"
        return f"DELETE FROM cells WHERE NOT EXISTS ({shown})"

    def statistic(self, statistic: Statistic) -> str:
        """A query with the statistic's key columns first, and then its integers."""
        match statistic:
            case Histogram():
                return self._histogram(statistic)
            case KeptKeys(limit):
                return self._kept_keys(limit)
            case ClippedTotals():
                return self._clipped_totals(statistic)

    def _histogram(self, histogram: Histogram) -> str:
        total = self._totals[histogram.measure]
        size = f"CAST({total}_l1 AS DOUBLE)"
        if histogram.norm == "l2":
            size = f"coalesce({self._root(histogram.measure)}, {size})"
        bin_ = f"least(CAST(ceil(2 * log2({size})) AS BIGINT), {histogram.last_bin})"
        return f"SELECT {bin_} AS bin, count(*) FROM norms WHERE {total}_l1 > 0 GROUP BY bin"

    def _kept_keys(self, limit: int) -> str:
        """Privacy: which keys a person keeps depends on their own keys and identifier alone."""
        keys = ", ".join(self._keys)
        shuffle = f"hash({keys})" if self._anonymous else f"hash(hash({keys}), person)"
        return (
            f"WITH crowded AS (SELECT person FROM norms WHERE groups > {limit:d})\n"
            f"SELECT {keys}, sum(people) FROM (\n"
            f"  SELECT {keys}, count(*) AS people FROM cells GROUP BY {keys}\n"
            f"  UNION ALL\n"
            f"  SELECT {keys}, -1 FROM cells SEMI JOIN crowded USING (person)\n"
            f"  QUALIFY row_number() OVER (PARTITION BY person ORDER BY {shuffle}, {keys})"
            f" > {limit:d}\n"
            f") GROUP BY {keys} HAVING sum(people) > 0"
        )

    def _clipped_totals(self, statistic: ClippedTotals) -> str:
        """Privacy: a weight is rounded down from bound/norm, and each scaled total toward zero.

        People within every bound of a bundle have a NULL weight, and are added unscaled.
        """
        weights, sums = [], []
        for n, measures in enumerate(statistic.bundles):
            pairs = zip(measures, statistic.bounds[n], strict=True)
            each = ", ".join(self._weight(m, bound, statistic.norm) for m, bound in pairs)
            weights.append(f"least({each}) AS weight{n}")
            for measure in measures:
                total, finer = self._totals[measure], Grid.of(measure).refinement
                whole = f"coalesce(sum(CASE WHEN weight{n} IS NULL THEN {total} END), 0)"
                scaled = f"coalesce(sum({total} * weight{n} // {FULL_WEIGHT // finer}), 0)"
                sums.append(f"{whole} * {finer} + {scaled}")
        some = ", ".join(f"weight{n}" for n in range(len(weights)))
        separator = ",\n       "
        return (
            f"WITH weights AS (\nSELECT {separator.join(['person', *weights])}\nFROM norms)\n"
            f"SELECT {separator.join([*self._keys, *sums])}\n"
            f"FROM cells LEFT JOIN (SELECT * FROM weights WHERE coalesce({some}) IS NOT NULL)"
            " USING (person)" + (f"\nGROUP BY {', '.join(self._keys)}" if self._keys else "")
        )

    def _weight(self, measure: Measure, bound: int, norm: Norm) -> str:
        """At most FULL_WEIGHT · bound / norm for a person above the bound, and else NULL."""
        total, grid = self._totals[measure], Grid.of(measure)
        scaled_bound = _wide(bound * (FULL_WEIGHT // grid.refinement))
        over = f"{total}_l1 > {_wide(bound // grid.refinement)}"
        by_l1 = f"CASE WHEN {over} THEN {scaled_bound} // {total}_l1 END"
        if norm == "l1":
            return by_l1
        most_squares = min(2**126, bound**2 // (grid.refinement * grid.square_step) ** 2)
        # The root is off by under 2⁻⁵⁰ of itself, so this is never below the true norm.
        padded = f"ceil({self._root(measure)} * {grid.refinement} * {1 + 2**-40!r}::DOUBLE)"
        return (
            f"CASE WHEN {total}_squares IS NULL THEN {by_l1}"
            f" WHEN {total}_squares > {_wide(most_squares)}"
            f" THEN {_wide(bound * FULL_WEIGHT)} // CAST({padded} AS HUGEINT) END"
        )

    def _root(self, measure: Measure) -> str:
        squares = f"CAST({self._totals[measure]}_squares AS DOUBLE)"
        return f"sqrt({squares}) * {Grid.of(measure).square_step}"


def _wide(number: int) -> str:
    return f"CAST({number:d} AS HUGEINT)"


def _canonical(key: Expression) -> str:
    """Privacy: 0.0 and -0.0 are one group, and no row may decide how it is printed."""
    return in_range(render(key), NUMBER) if key.type == NUMBER else render(key)


def _total(measure: Measure) -> str:
    if measure.argument is None:
        return "1" if measure.is_cohort else "count(*)"
    if measure.kind == "people":
        return f"least(count({render(measure.argument)}), 1)"
    if measure.kind == "count":
        return f"count({render(measure.argument)})"
    return f"coalesce(sum({_on_grid(measure.argument, Grid.of(measure))}), 0)"


def _on_grid(argument: Expression, grid: Grid) -> str:
    """One row's value as a whole number of grid units, saturating. NULL adds nothing."""
    value, type_, per_unit = render(argument), argument.type, 10**grid.digits
    if type_ == INTEGER:
        return value
    if type_.kind == "decimal" and type_.scale == grid.digits:
        if type_.precision + type_.scale <= 17:
            # A Parquet file can hold more digits than it declares.
            return f"TRY(CAST({value} * {per_unit} AS BIGINT))"
        wide = f"TRY_CAST({value} AS DECIMAL(38,{type_.scale}))"
        limit = f"CAST({MAX_VALUE} AS DECIMAL(38,{type_.scale}))"
    else:
        wide, limit = f"CAST({value} AS DOUBLE)", f"CAST({MAX_VALUE} AS DOUBLE)"
    return f"CAST(least(greatest(coalesce({wide}, 0), -{limit}), {limit}) * {per_unit} AS HUGEINT)"
