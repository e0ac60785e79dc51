"""A table's rows as codes, of which only noisy marginals can be had."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from hushroom._engines.interface import Engine
from hushroom._gate.purse import Purse
from hushroom._plan.expressions import Expression
from hushroom._plan.nodes import Named, Relation
from hushroom._plan.release import Measure, Release
from hushroom._plan.sensitivity import sensitivity
from hushroom._plan.statistics import ClippedTotals, Grid
from hushroom._privacy.noise import scale_per_unit
from hushroom._synth.estimation import Measurement
from hushroom._synth.methods import Candidate
from hushroom._synth.network import Array, Clique, cells

ROWS = Measure("rows", "count")
UNIT = Grid.of(ROWS).unit
# Noisy counts are held within this, so that their distances from exact ones fit 64 bits.
_MOST_IN_ALL = 2**61


def coded(rows: Relation, codes: Sequence[Expression]) -> Release:
    keys = tuple(Named(f"code {n}", each) for n, each in enumerate(codes))
    return Release("codes", rows, keys, (ROWS,))


class PrivateCounts:
    """Privacy: each person's rows are scaled down once, to weigh at most `bound` in all. Every
    row is in one cell of a marginal, so a person moves any marginal by at most `bound`, in the
    L1 norm and so in the L2 norm. They move its L1 distance from any public vector no more.
    """

    def __init__(
        self, engine: Engine, release: Release, sizes: Sequence[int], bound: int, purse: Purse
    ) -> None:
        self.sizes, self._purse, self._bound = list(sizes), purse, bound
        statistic = ClippedTotals("l1", ((ROWS,),), ((bound,),))
        (self._moved,) = sensitivity(statistic)
        with engine.contributions(release, {}) as data:
            exact = data.compute(statistic)
        self._codes = np.array(list(exact), np.int16).reshape(-1, len(sizes)).T.copy()
        self._weights = np.array([weight for (weight,) in exact.values()], np.int64)

    @property
    def left(self) -> Fraction:
        return self._purse.left

    def pool(self, column: int, pools: Sequence[int]) -> None:
        """Give each code of a column another."""
        self._codes[column] = np.array(pools, np.int16)[self._codes[column]]
        self.sizes[column] = max(pools) + 1

    def deviation(self, rho: Fraction) -> float:
        return scale_per_unit("gaussian", rho) * self._bound / UNIT

    def measure(self, clique: Clique, rho: Fraction) -> Measurement:
        noisy, _ = self._purse.gaussian(self._exact(clique).tolist(), self._moved, rho)
        counts = np.array(noisy, float).reshape([self.sizes[each] for each in clique])
        return Measurement(clique, counts / UNIT, self.deviation(rho))

    def worst(self, candidates: Sequence[Candidate], rho: Fraction) -> Candidate:
        scores = []
        for each in candidates:
            most = _MOST_IN_ALL // each.counts.size
            guess = np.clip(np.nan_to_num(each.counts.ravel() * UNIT), 0, most).astype(np.int64)
            distance = int(np.abs(self._exact(each.clique) - guess).sum())
            scores.append(each.weight * (distance - int(each.discount * UNIT)))
        moves = self._bound * max(abs(each.weight) for each in candidates)
        return candidates[self._purse.choose(scores, moves, rho)]

    def _exact(self, clique: Clique) -> Array:
        places: Array = np.zeros(len(self._weights), np.int64)
        for each in clique:
            places = places * self.sizes[each] + self._codes[each]
        counts: Array = np.zeros(cells(self.sizes, clique), np.int64)
        np.add.at(counts, places, self._weights)
        return counts
