"""Finds a quantile, and the ends of its interval, with the exponential mechanism.

The candidates are the numbers with a few significant digits, so no range has to be known.
There are millions, so a search narrows them down in a few rounds.

Privacy: in a round, a stretch of candidates scores min(t − below, above − t), where `below`
is the weight under the stretch, `above` is that plus the stretch's own, and the target t
is the fraction q of the group's weight plus a public offset. A person with weight w in the
group moves that by at most w·max(q, 1 − q). Each search therefore loses at most its share
of ε times w/bound, and a person's weights in all groups add up to at most the bound.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from operator import itemgetter

from hushroom._plan.release import Quantile
from hushroom._plan.statistics import MAX_VALUE, Grid
from hushroom._plan.types import INTEGER, Type
from hushroom._privacy.sampler import choose

# Of a quantile's ε, what goes to the noisy size of each group.
SIZE_SHARE = Fraction(1, 10)

_MOST_STRETCHES = 200
_ROW = Grid.for_type(None).unit
# In scales, beyond the log of the number of stretches. Noise puts an empty stretch ahead of
# one that is this much better once in 150 times, and misplaces an interval's end once in 40.
_SAFE = 5
_CONFIDENT = math.log(40)


def most_digits(quantile: Quantile, epsilon: Fraction) -> int:
    """How many significant digits a search can use at this ε."""
    return min(28, 4 + quantile.extra_digits + max(0, int(math.log10(epsilon * 5))))


@dataclass(frozen=True)
class Candidates:
    """The whole numbers with at most `digits` significant digits, numbered in order from 0."""

    digits: int

    def value(self, index: int) -> int:
        """
        >>> [Candidates(2).value(n) for n in (-101, 7, 99, 100, 101, 190)]
        [-110, 7, 99, 100, 110, 1000]
        """
        tenth = 10 ** (self.digits - 1)
        decade = max(0, (abs(index) - tenth) // (9 * tenth))
        size = int((abs(index) - 9 * tenth * decade) * 10**decade)
        return size if index >= 0 else -size

    def index(self, value: int) -> int:
        """The candidate that `value` is cut to, toward zero."""
        decade = max(0, len(str(abs(value))) - self.digits)
        size = int(abs(value) // 10**decade + 9 * 10 ** (self.digits - 1) * decade)
        return size if value >= 0 else -size

    def start(self, index: int) -> int:
        """The lowest value that is cut to this candidate."""
        return self.value(index) if index > 0 else self.value(index - 1) + 1


@dataclass(frozen=True)
class Found:
    """In the argument's own units. `margin` is how many rows lie beyond an extreme quantile."""

    value: float | None = None
    ends: tuple[float, float] | None = None
    margin: float = 0.0


@dataclass(frozen=True)
class Search:
    """For one group. `size` is its noisy weight, and `bound` the most that a person weighs."""

    quantile: Quantile
    type: Type
    bound: int
    epsilon: Fraction
    size: int

    def run(self, spread: Sequence[tuple[int, int]]) -> Found:
        """Privacy: `spread` is exact, and is only ever seen by `_find`."""
        fraction, size = self.quantile.fraction, self.size
        share = Fraction(1) if self.quantile.extreme else Fraction(1, 2)
        # Far enough inside the data that the empty candidates beyond it are not chosen.
        guard = Fraction((self._choices + _SAFE) * self._scale(share)) + self._tiny
        if size < 2 * guard or size < _ROW / 2:
            return Found()
        base = (Fraction(1, 2) - fraction) * _ROW if self.quantile.interpolates else -self._tiny
        target = min(max(fraction * size + base, guard), size - guard)
        values = list(map(itemgetter(0), spread))
        weights = [0, *accumulate(map(itemgetter(1), spread))]

        def find(rank: Fraction, share: Fraction) -> int:
            return self._find(values, weights, rank - fraction * size, share)

        value = self._real(self._candidates.value(find(target, share)))
        moved = abs(target - fraction * size - base) > _ROW
        margin = float(min(target, size - target) / _ROW) if moved else 0.0
        if self.quantile.extreme:
            return Found(value, None, margin)

        scale, between = self._scale(share / 2), _ROW / Fraction(2) - self._tiny
        noise = Fraction((self._choices + _CONFIDENT + math.log(self._rounds)) * scale)
        reach = noise + between * self.quantile.interpolates
        centre, room = fraction * size + base, Fraction((self._choices + _SAFE - 2) * scale)
        low, high = self.quantile.range or (None, None)
        ends = [None if each is None else float(each) for each in (low, high)]
        if centre - reach >= room:
            ends[0] = self._real(self._candidates.start(find(centre - reach, share / 2)))
        if size - centre - reach >= room:
            ends[1] = self._real(self._candidates.start(find(centre + reach, share / 2) + 1) - 1)
        if ends[0] is None or ends[1] is None:
            return Found(value, None, margin)
        if self.quantile.interpolates and noise < self._tiny:
            # The ends are the two values on either side, so do as plain SQL does.
            value = ends[0] + float(fraction * (round(size / _ROW) - 1) % 1) * (ends[1] - ends[0])
        return Found(value, (min(value, ends[0]), max(value, ends[1])), margin)

    def _find(
        self, values: list[int], weights: list[int], offset: Fraction, share: Fraction
    ) -> int:
        fraction, (first, last) = self.quantile.fraction, self._range
        finer = fraction.denominator
        target = fraction.numerator * weights[-1] + round(offset * finer)
        for left in range(self._rounds, 0, -1):
            count = last - first + 1
            parts = min(count, math.ceil(count ** (1 / left)) if left > 1 else count)
            edges = [first + count * n // parts for n in range(parts + 1)]
            under = [finer * weights[bisect_left(values, self._candidates.start(e))] for e in edges]
            scores = [min(target - below, above - target) for below, above in pairwise(under)]
            chosen = choose(scores, self._moves * finer, self.epsilon * share / self._rounds)
            first, last = edges[chosen], edges[chosen + 1] - 1
        return first

    @property
    def _moves(self) -> Fraction:
        return self.bound * max(self.quantile.fraction, 1 - self.quantile.fraction)

    @property
    def _tiny(self) -> Fraction:
        """Less than any target is from the border between two rows."""
        return Fraction(_ROW, 4 * self.quantile.fraction.denominator)

    def _scale(self, share: Fraction) -> float:
        return float(2 * self._moves * self._rounds / (self.epsilon * share))

    @cached_property
    def _candidates(self) -> Candidates:
        """A digit fewer saves a round, where there is too little data to tell it."""
        digits = most_digits(self.quantile, self.epsilon)
        return Candidates(digits - 1 if self.size * self.epsilon < 4000 * self.bound else digits)

    @cached_property
    def _range(self) -> tuple[int, int]:
        most = 2**63 if self.type == INTEGER else MAX_VALUE
        ends = (max(-most, min(most, each)) for each in self.quantile.range or (-most, most))
        low, high = sorted(self._candidates.index(int(each * self._per_unit)) for each in ends)
        return low, high

    @cached_property
    def _rounds(self) -> int:
        count = self._range[1] - self._range[0] + 1
        return max(1, math.ceil(math.log(count, _MOST_STRETCHES)))

    @property
    def _choices(self) -> float:
        """The log of the number of stretches in a round."""
        return math.log(self._range[1] - self._range[0] + 1) / self._rounds

    @property
    def _per_unit(self) -> int:
        return int(10 ** Grid.for_type(self.type).digits)

    def _real(self, value: int) -> float:
        low, high = self.quantile.range or (-math.inf, math.inf)
        return float(min(max(value / self._per_unit, low), high))
