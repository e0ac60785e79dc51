"""Bounds a small release in this process, where an engine's statements cost more than the work.

Privacy: every statistic is exactly what the engine's own bounding gives, so it does not
matter to anyone's guarantee which of the two ran. Only integers are added up, and whatever
could overflow is left to the engine. The exact values last as long as one release.
"""

import math
from collections.abc import Sequence
from itertools import count, product
from typing import Any, TypeAlias

import numpy as np

from hushroom._errors import InternalError
from hushroom._plan.release import Measure, Release
from hushroom._plan.statistics import FULL_WEIGHT, ClippedTotals, Grid, Histogram, Spread, Statistic
from hushroom._plan.types import Row, Value, fits

Array: TypeAlias = Any

MOST_ROWS = 50_000
_MOST_GROUPS = 256
_MOST_SUM = 2**63
# Up to here a norm is exact as a double, so its bin does not depend on who converts it.
_MOST_NORM = 2**53


def key_values(release: Release) -> list[list[Value]] | None:
    """The listed values of each key. None if the release is not of a kind that is bounded here."""
    listed = release.public_keys
    if not listed or any(each.kind not in ("people", "count", "sum") for each in release.measures):
        return None
    found = [list(dict.fromkeys(column)) for column in zip(*listed, strict=True)]
    if math.prod(map(len, found)) > _MOST_GROUPS:
        return None
    types = [key.expression.type for key in release.keys]
    plain = all(
        type_.kind != "decimal" and fits(value, type_)
        for type_, values in zip(types, found, strict=True)
        for value in values
    )
    return found if plain else None


class SmallContributions:
    """The totals by (person, group), as parallel arrays with one place for each such cell."""

    def __init__(
        self, groups: list[Row], group: Array, person: Array, totals: dict[Measure, Array]
    ) -> None:
        self._groups, self._group, self._person, self._totals = groups, group, person, totals

    @classmethod
    def of(
        cls, values: list[list[Value]], people: Array, group: Array, terms: dict[Measure, Array]
    ) -> "SmallContributions | None":
        """From each row's person, group and what it adds to each measure. None if too large.

        A group is a place in the product of `values`, or -1 for a row that is in none.
        """
        for each in terms.values():
            largest = max(int(each.max(initial=0)), -int(each.min(initial=0)))
            if largest * len(each) >= _MOST_SUM:
                return None
        groups, listed = list(product(*values)), group >= 0
        cells, cell = _numbered(_numbered(people[listed])[1] * len(groups) + group[listed])
        totals = {}
        for measure, each in terms.items():
            total = _sums(each[listed], cell, len(cells))
            totals[measure] = np.minimum(total, 1) if measure.kind == "people" else total
        person, group = np.divmod(cells, len(groups))
        found = cls(groups, group, person, totals)
        exact = all(found._norms(each).max(initial=0) < _MOST_NORM for each in totals)
        return found if exact else None

    def compute(self, statistic: Statistic) -> dict[Row, tuple[int, ...]]:
        match statistic:
            case Histogram(norm="l1"):
                return self._histogram(statistic)
            case ClippedTotals(norm="l1"):
                return self._clipped_totals(statistic)
        raise InternalError("only the engine can compute this statistic")

    def spread(self, statistic: Spread) -> dict[Row, list[tuple[int, int]]]:
        raise InternalError("only the engine can compute this statistic")

    def restrict(self, keys: Sequence[Row]) -> None:
        shown = set(keys)
        if shown.issuperset(self._groups):
            return
        kept = np.array([each in shown for each in self._groups], bool)[self._group]
        self._group, self._person = self._group[kept], self._person[kept]
        self._totals = {measure: each[kept] for measure, each in self._totals.items()}

    def _norms(self, measure: Measure) -> Array:
        people = int(self._person.max(initial=-1)) + 1
        return _sums(np.abs(self._totals[measure]), self._person, people)

    def _histogram(self, histogram: Histogram) -> dict[Row, tuple[int, ...]]:
        norms = self._norms(histogram.measure)
        sizes, people = np.unique(norms[norms > 0], return_counts=True)
        # The C library's logarithm, as the engine's is. NumPy's own can differ in the last place.
        logarithms = np.fromiter(map(math.log2, sizes.tolist()), float)
        bins = np.minimum(np.ceil(2 * logarithms).astype(np.int64), histogram.last_bin)
        counts = _sums(people, bins, histogram.last_bin + 1).tolist()
        return {(n,): (each,) for n, each in enumerate(counts) if each}

    def _clipped_totals(self, statistic: ClippedTotals) -> dict[Row, tuple[int, ...]]:
        """Privacy: a weight is rounded down from bound/norm, and each scaled total toward zero.

        People within every bound of a bundle are added unscaled. The others' totals are scaled
        in Python's own integers, which cannot overflow.
        """
        columns, size = [], len(self._groups)
        for measures, bounds in zip(statistic.bundles, statistic.bounds, strict=True):
            over, weights = self._weights(measures, bounds)
            for measure in measures:
                totals, finer = self._totals[measure], Grid.of(measure).refinement
                whole = _sums(totals[~over], self._group[~over], size).astype(object) * finer
                scaled = np.abs(totals[over]).astype(object) * weights // (FULL_WEIGHT // finer)
                signed = scaled * np.sign(totals[over]).astype(object)
                columns.append(whole + _sums(signed, self._group[over], size))
        present = np.flatnonzero(np.bincount(self._group)).tolist()
        return {self._groups[n]: tuple(int(each[n]) for each in columns) for n in present}

    def _weights(self, measures: Sequence[Measure], bounds: Sequence[int]) -> tuple[Array, Array]:
        """Which cells belong to someone above a bound, and the weight of each of those."""
        limits = [
            (self._norms(measure)[self._person], bound, Grid.of(measure).refinement)
            for measure, bound in zip(measures, bounds, strict=True)
        ]
        above = [norms > min(bound // finer, _MOST_NORM) for norms, bound, finer in limits]
        over = np.logical_or.reduce(above)
        weights = np.full(over.sum(), FULL_WEIGHT, object)
        for exceeds, (norms, bound, finer) in zip(above, limits, strict=True):
            own = bound * (FULL_WEIGHT // finer) // norms[exceeds].astype(object)
            weights[exceeds[over]] = np.minimum(weights[exceeds[over]], own)
        return over, weights


def _numbered(values: Array) -> tuple[Array, Array]:
    """The distinct integers or texts, and each value's place among them."""
    if values.dtype == object:
        texts = values.tolist()
        if len(set(texts)) < len(texts):
            places = dict(zip(dict.fromkeys(texts), count()))
            return np.array([*places], object), np.fromiter(map(places.get, texts), np.int64)
    elif not np.diff(np.sort(values)).all():
        return np.unique(values, return_inverse=True)
    return values, np.arange(len(values))


def _sums(values: Array, places: Array, size: int) -> Array:
    """Exact, where `bincount` would add doubles."""
    sums = np.zeros(size, values.dtype)
    np.add.at(sums, places, values)
    return sums
