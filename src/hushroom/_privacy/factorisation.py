"""Running totals from the square root of the matrix that adds steps up.

That matrix is C·C, where C is lower triangular with binom(2k, k)/4ᵏ on its k-th diagonal
(Fichtenberger, Henzinger and Upadhyay 2023). Step t releases row t of C times the increments,
plus noise. Here C is rounded to integers, and is undone as rounded, so that no bias is left.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from operator import mul
from typing import Any

import numpy as np

from hushroom._privacy.noise import Sensitivity

_ONE = 2**20


@lru_cache(maxsize=16)
def diagonals(steps: int) -> tuple[int, ...]:
    """
    >>> [each / 2**20 for each in diagonals(4)]
    [1.0, 0.5, 0.375, 0.3125]
    """
    return tuple(accumulate(range(1, steps), lambda c, k: c * (2 * k - 1) // (2 * k), initial=_ONE))


def sensitivity(steps: int, allowance: int) -> Sensitivity:
    """How far a person whose increments have an L1 norm of at most `allowance` moves all steps.

    Privacy: they add a sum of C's columns, whose weights have that norm. The first column is
    the longest, so the triangle inequality gives the bound, across groups too. An L2 bound on
    the increments would not: the columns overlap, and equal increments add up along them.
    """
    return Sensitivity(None, allowance**2 * sum(each * each for each in diagonals(steps)))


def encode(steps: int, increments: Sequence[int]) -> int:
    """What the last of `increments` releases, before noise."""
    return sum(map(mul, diagonals(steps), reversed(increments)))


def decoder(steps: int) -> Any:
    """Total t is the sum of `decoder[k]` times what step t − k released."""
    c, inverse = np.array(diagonals(steps), float), np.zeros(steps)
    inverse[0] = 1 / c[0]
    for k in range(1, steps):
        inverse[k] = -(c[1 : k + 1] @ inverse[k - 1 :: -1]) / c[0]
    return np.cumsum(inverse)
