"""What a lifetime ε allows an adversary to believe."""

import math
from fractions import Fraction
from typing import Literal


def posterior_bound(prior: float, epsilon: float) -> float:
    """The most that belief in a person's membership can rise to, from `prior`.

    >>> round(posterior_bound(0.001, 4), 3), round(posterior_bound(0.05, 4), 2)
    (0.052, 0.74)
    """
    return prior / (prior + (1 - prior) * math.exp(-epsilon))


def band(epsilon: Fraction) -> Literal["strong", "moderate", "weak"]:
    """The usual word for a guarantee of this size."""
    return "strong" if epsilon < 1 else "moderate" if epsilon <= 10 else "weak"
