"""Unbiased estimates from the cells' support, with 95% intervals for the devices' noise."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from hushroom._survey.totals import Array
from hushroom.local import _Protocol, _Terms

_Z = NormalDist().inv_cdf(0.975)
# A ratio is near enough to normal once its denominator is this many deviations from zero.
_FIRM = 4


class Figure(NamedTuple):
    value: float
    low: float
    high: float

    def over(self, divisor: float) -> "Figure":
        return Figure(*(each / divisor for each in self))


def counts(protocol: _Protocol, support: Array, reports: int) -> list[Figure]:
    """How many devices are in each cell. Clipping at zero would bias them, so it is not done.

    An interval has every count that a score test with a continuity correction would accept,
    which keeps its coverage where reports are few.
    """
    values, (floor, slope) = _unbiased(protocol, support, reports), _variance(protocol, reports)

    def end(side: int) -> Array:
        edge = values + side * 0.5 / float(protocol.p - protocol.q)
        spread = np.sqrt(np.maximum(0, floor + slope * edge + (_Z * slope / 2) ** 2))
        return edge + side * np.maximum(0, side * _Z**2 * slope / 2 + _Z * spread)

    return list(map(Figure, values.tolist(), end(-1).tolist(), end(1).tolist()))


def of_numbers(terms: _Terms, support: Array, reports: int) -> list[Figure | None]:
    """The count, sum and mean of those who have a number. With too few, there is no mean."""
    protocol, (low, high) = terms.protocol, map(float, terms.range)
    missing = counts(protocol, support, reports)[-1]
    count = Figure(reports - missing.value, reports - missing.high, reports - missing.low)
    levels = np.linspace(low, high, protocol.cells - 1)
    cells = _unbiased(protocol, support, reports)
    # The truth is never negative, and a variance made from it must not be.
    likely = np.maximum(cells, 0)
    likely *= reports / likely.sum()

    def error(centre: float) -> float:
        """Half the interval of the sum of distances from `centre`."""
        weights: Array = np.append(levels - centre, 0)
        q, gap = float(protocol.q), float(protocol.p - protocol.q)
        told = (weights - q * weights.sum()) / gap
        responding = q * ((told - weights[:, None]) ** 2).sum(axis=1)
        responding += gap * (told - weights) ** 2
        # Reports do not show how far from a level the numbers lie, so the worst is assumed.
        rounding = likely[:-1].sum() * (levels[1] - levels[0]) ** 2 / 4
        return _Z * math.sqrt(likely @ responding + rounding)

    total = float(levels @ cells[:-1])
    summed = Figure(total, total - error(0), total + error(0))
    if count.value < max(_FIRM * (count.high - count.low) / (2 * _Z), 0.5):
        return [count, summed, None]
    mean = total / count.value
    half = error(mean) / count.value
    return [count, summed, Figure(mean, mean - half, mean + half)]


def _unbiased(protocol: _Protocol, support: Array, reports: int) -> Array:
    return (support - float(reports * protocol.q)) / float(protocol.p - protocol.q)


def _variance(protocol: _Protocol, reports: int) -> tuple[float, float]:
    """That of a cell's estimate is the first, plus the second for each device in the cell."""
    p, q = protocol.p, protocol.q
    return float(reports * q * (1 - q) / (p - q) ** 2), float((1 - p - q) / (p - q))
