"""Chooses the bound under which distinct values are counted."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

from hushroom._plan.statistics import DistinctValues
from hushroom._privacy.sampler import choose

# Of the count's ε, what goes to choosing its bound.
CHOICE_SHARE = Fraction(1, 3)

_FINE = 2**40
# A slope is (high − low) / (3·bound), where a person moves `high` by up to 4·bound and `low`
# by up to the bound, both upward. Rounding it down adds 1.
_MOVES = Fraction(4, 3) * _FINE + 1
_PLAIN_IN_SCALES = 8


def choose_step(totals: Sequence[int], groups: int, epsilon: Fraction) -> tuple[int, float] | None:
    """The index of a bound past which the count hardly grows, and its growth in people.

    `totals` has the exact count, over all groups, under each bound. Its slope is about the
    number of people whom the bound still holds back. None if there are too few to tell.

    Privacy: the exponential mechanism, at `epsilon`. A maximum or minimum of slopes moves
    no further than one slope does.
    """
    bounds = DistinctValues.bounds
    slopes = [totals[0] * _FINE // bounds[0]] + [
        (high - low) * _FINE // (3 * bound)
        for (low, high), bound in zip(pairwise(totals), bounds, strict=False)
    ]
    # The steepest slope from each step on, so that these only fall.
    steepest = [*accumulate(reversed(slopes), max, initial=0)][::-1]
    allowed = int((_PLAIN_IN_SCALES * 2 * _MOVES + groups * _FINE) / epsilon) + 1
    before = [2 * allowed, *steepest]
    scores = [
        min(allowed - own, last - allowed) for own, last in zip(steepest, before, strict=False)
    ]
    # The sampler takes 64-bit scores.
    coarse = max(1, allowed >> 40)
    step = choose([score // coarse for score in scores], _MOVES / coarse + 1, epsilon)
    return (min(step, len(bounds) - 1), allowed / _FINE) if step else None
