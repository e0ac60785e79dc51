"""The statements that bound each person's contribution, in exact integer arithmetic.

`cells` has a row for each (person, group), and `norms` a row for each person. Where a
measure looks at single values, `source` keeps the rows that `cells` was made from.

Privacy: a person's rows in these, and their weight, are a function of their own data.
Only integers are added up, so the order in which the engine meets rows changes nothing.
Floating point appears only in steps on one value, which give the same result every time.
"""

from collections.abc import Mapping, Sequence

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.dialect import DUCKDB
from hushroom._engines.duckdb.expressions import render
from hushroom._engines.relations import Steps, canonical
from hushroom._plan.checker import Checker
from hushroom._plan.expressions import Expression
from hushroom._plan.release import Measure, NoisyRows, Release
from hushroom._plan.schema import Schema
from hushroom._plan.statistics import (
    FULL_WEIGHT,
    MAX_SQUARED_TERM,
    MAX_VALUE,
    ClippedTotals,
    DistinctValues,
    Grid,
    Histogram,
    KeptKeys,
    Norm,
    Spread,
    Statistic,
)
from hushroom._plan.types import INTEGER, Row, Type, Value


class Bounding:
    """Checks one release, and renders its statements. `noisy` has the releases before it."""

    def __init__(self, release: Release, schema: Schema, noisy: NoisyRows) -> None:
        checker = Checker(schema)
        facts = checker.release(release)
        if facts.owner is None:
            raise ValueError("a release needs owned rows")
        needs = [facts.owner, *release.expressions]
        self.steps = Steps(DUCKDB, checker, release.input, needs, noisy)
        self._release = release
        self.owner = facts.owner
        self._anonymous = bool(facts.hidden)
        self._keys = [f"key{n}" for n in range(len(release.keys))]
        self._totals = {measure: f"total{n}" for n, measure in enumerate(release.measures)}
        self._keeps_rows = not all(each.is_total for each in release.measures)

    def cells(self) -> list[str]:
        """The first statement is the only one that reads a table."""
        separator, by = ",\n       ", ", ".join(["person", *self._keys])
        rows = self._rows()
        totals = [f"{_total(m, f'{name}_value')} AS {name}" for m, name in self._totals.items()]
        grouped = f"SELECT {separator.join([by, *totals])}\nFROM {{}} GROUP BY {by}"
        if not self._keeps_rows:
            body = self.steps.statement(grouped.replace("{}", f"({rows})"))
            return [f"CREATE TEMP TABLE cells AS\n{body}"]
        return [
            f"CREATE TEMP TABLE source AS\n{self.steps.statement(rows)}",
            f"CREATE TEMP TABLE cells AS\n{grouped.replace('{}', 'source')}",
        ]

    def terms(
        self, tables: Mapping[str, str], values: Sequence[Sequence[Value]], limit: int
    ) -> str:
        """Each row's person, its group, and what it adds to each total, or NULL past 64 bits.

        The group is its place in the product of each key's `values`, or else -1.
        """
        place = "0"
        for n, (key, own) in enumerate(zip(self._release.keys, values, strict=True)):
            found = f"list_position({quoting.list_of(own, key.expression.type)}, key{n})"
            place = f"({place} * {len(own):d} + {found} - 1)"
        terms = [f"{_term(m, f'{name}_value')} AS {name}" for m, name in self._totals.items()]
        listed = ", ".join(["person", f"coalesce({place}, -1) AS place", *terms])
        inline = {name: f"NOT MATERIALIZED ({rows})" for name, rows in tables.items()}
        return self.steps.statement(
            f"SELECT {listed} FROM ({self._rows()}) LIMIT {limit:d}", inline
        )

    def _rows(self) -> str:
        items = [
            f"{render(self.owner)} AS person",
            *(
                f"{canonical(DUCKDB, k.expression)} AS key{n}"
                for n, k in enumerate(self._release.keys)
            ),
            *(
                f"{_kept(m, m.argument)} AS {t}_value"
                for m, t in self._totals.items()
                if m.argument
            ),
        ]
        separator = ",\n       "
        return f"SELECT {separator.join(items)}\nFROM {self.steps.last}"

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

    def restrict(self, keys: Sequence[Row]) -> list[str]:
        lists = ", ".join(
            f"{quoting.column_of([row[n] for row in keys], key.expression.type)} AS key{n}"
            for n, key in enumerate(self._release.keys)
        )
        same = " AND ".join(f"shown.{key} IS NOT DISTINCT FROM own.{key}" for key in self._keys)
        shown = f"SELECT 1 FROM (SELECT {lists}) AS shown WHERE {same}"
        tables = ["cells", "source"] if self._keeps_rows else ["cells"]
        return [f"DELETE FROM {each} AS own WHERE NOT EXISTS ({shown})" for each in tables]

    def statistic(self, statistic: Statistic) -> str:
        """A query with the statistic's key columns first, and then its integers."""
        match statistic:
            case Histogram():
                return self._histogram(statistic)
            case KeptKeys(limit):
                return self._kept_keys(limit)
            case ClippedTotals():
                return self._clipped_totals(statistic)
            case Spread():
                return self._spread(statistic)
            case DistinctValues():
                return self._distinct_values(statistic)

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

    def _spread(self, spread: Spread) -> str:
        """Privacy: `norms` counts exactly the rows that are weighed, and weights round down."""
        measure, total = spread.measure, self._totals[spread.measure]
        if measure.argument is None or measure.quantile is None:
            raise ValueError("a spread needs a quantile")
        type_, unit = measure.argument.type, Grid.of(measure).unit
        by = ", ".join(["person", *self._keys])
        value = f"{total}_value"
        rows = f"source WHERE {total}_value IS NOT NULL"
        if measure.quantile.extreme:
            value = f"{'max' if measure.quantile.fraction else 'min'}({value})"
            rows += f" GROUP BY {by}"
        places = 28 if _is_wide(type_) else type_.precision or 19
        step = _step(spread.digits, spread.digits, max(places, spread.digits))
        keys = "".join(f"{key}, " for key in self._keys)
        # Few people are above the bound, so it is quicker to take their excess off again.
        return (
            f"WITH own AS NOT MATERIALIZED (SELECT {by}, {value} AS value FROM {rows}),\n"
            f"     weights AS (SELECT person, CAST({_wide(spread.bound)} // {total}_l1 AS BIGINT)"
            f" AS weight FROM norms WHERE {total}_l1 > {_wide(spread.bound // unit)})\n"
            f"SELECT {keys}value - value % {step} AS cut, CAST(sum(weight) AS BIGINT) FROM (\n"
            f"  SELECT {keys}value, {unit} AS weight FROM own UNION ALL\n"
            f"  SELECT {keys}value, weight - {unit} FROM own JOIN weights USING (person)\n"
            f") GROUP BY {keys}cut ORDER BY cut"
        )

    def _distinct_values(self, statistic: DistinctValues) -> str:
        """Privacy: a person's shares round down, so they add up to at most the bound."""
        total, unit = self._totals[statistic.measure], statistic.UNIT
        keys = "".join(f"{key}, " for key in self._keys)
        shares = ", ".join(
            f"sum(least({unit}, {bound} // CAST({total}_l1 AS BIGINT))) AS share{n}"
            for n, bound in enumerate(statistic.bounds)
        )
        counts = ", ".join(
            f"coalesce(sum(least({unit}, share{n})), 0)" for n in range(len(statistic.bounds))
        )
        return (
            f"WITH own AS (SELECT DISTINCT person, {keys}{total}_value AS value FROM source"
            f" WHERE {total}_value IS NOT NULL),\n"
            f"     shared AS (SELECT {keys}{shares}"
            f" FROM own JOIN norms USING (person) GROUP BY {keys}value)\n"
            f"SELECT {keys}{counts} FROM shared GROUP BY {', '.join(self._keys) or '()'}"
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


def _kept(measure: Measure, argument: Expression) -> str:
    """A quantile's values are kept on their grid, where DuckDB then knows their range."""
    value = render(argument)
    if measure.quantile is None:
        return value
    on_grid = _on_grid(value, argument.type)
    return (
        f"CASE WHEN {value} IS NOT NULL THEN {on_grid} END" if _is_wide(argument.type) else on_grid
    )


def _total(measure: Measure, value: str) -> str:
    """One person's total in one group, or their number of values for a quantile."""
    if measure.argument is None:
        return "1" if measure.is_cohort else "count(*)"
    if measure.kind == "people" or (measure.quantile and measure.quantile.extreme):
        return f"least(count({value}), 1)"
    if measure.kind == "sum":
        return f"coalesce(sum({_on_grid(value, measure.argument.type)}), 0)"
    return f"count({'DISTINCT ' * (measure.kind in ('distinct', 'values'))}{value})"


def _term(measure: Measure, value: str) -> str:
    """What one row adds to `_total`, before a count of people is capped at 1."""
    if measure.argument is None:
        return "1"
    if measure.kind == "sum":
        return f"TRY_CAST(coalesce({_on_grid(value, measure.argument.type)}, 0) AS BIGINT)"
    return f"CAST({value} IS NOT NULL AS BIGINT)"


def _step(digits: int, fewest: int, most: int) -> str:
    """What to cut `value` to a multiple of, given that it has from `fewest` to `most` digits."""
    if fewest == most:
        return f"{10 ** (most - digits):d}"
    middle = (fewest + most) // 2
    shorter, longer = _step(digits, fewest, middle), _step(digits, middle + 1, most)
    limit = 10**middle - 1
    return f"CASE WHEN value BETWEEN {-limit:d} AND {limit:d} THEN {shorter} ELSE {longer} END"


def _is_wide(type_: Type) -> bool:
    """Whether a value on its grid can need more than 64 bits."""
    exact = type_.kind == "decimal" and type_.scale == Grid.for_type(type_).digits
    return type_ != INTEGER and not (exact and type_.precision + type_.scale <= 17)


def _on_grid(value: str, type_: Type) -> str:
    """One row's value as a whole number of grid units, saturating. NULL adds nothing."""
    grid = Grid.for_type(type_)
    per_unit = 10**grid.digits
    if type_ == INTEGER:
        return value
    if not _is_wide(type_):
        # A Parquet file can hold more digits than it declares.
        return f"TRY(CAST({value} * {per_unit} AS BIGINT))"
    if type_.kind == "decimal" and type_.scale == grid.digits:
        wide = f"TRY_CAST({value} AS DECIMAL(38,{type_.scale}))"
        limit = f"CAST({MAX_VALUE} AS DECIMAL(38,{type_.scale}))"
    else:
        wide, limit = f"CAST({value} AS DOUBLE)", f"CAST({MAX_VALUE} AS DOUBLE)"
    return f"CAST(least(greatest(coalesce({wide}, 0), -{limit}), {limit}) * {per_unit} AS HUGEINT)"
