"""Conversion from Rényi privacy to (ε, δ), rounded against the analyst."""

import math
from decimal import ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from functools import lru_cache

# Far more than the error of a few double-precision operations, and far less than matters.
_SLACK = 1e-12
# Every order gives a valid bound, so a grid of them loses only a little tightness.
ORDERS = tuple(1 + 2 ** (step / 16) for step in range(-20 * 16, 32 * 16))


def conversion_term(order: float, delta: Fraction) -> float:
    """What to add to a Rényi divergence of this order to get the ε that holds at `delta`.

    Canonne, Kamath and Steinke 2020 (arXiv 2004.00010).

    >>> round(conversion_term(8, Fraction(1, 4_000_000)), 2)
    1.74
    """
    terms = (
        -math.log(delta) / (order - 1),
        -math.log(order) / (order - 1),
        math.log((order - 1) / order) if order < 2 else math.log1p(-1 / order),
    )
    return sum(terms) + _SLACK * sum(abs(term) for term in terms)


@lru_cache(maxsize=256)
def largest_rho(epsilon: Fraction, delta: Fraction) -> Fraction:
    """The largest ρ found for which ρ-zCDP implies (ε, δ)-privacy.

    Privacy: ρ-zCDP bounds the divergence of order α by αρ, and the discrete Gaussian
    has exactly that bound. Unlike the textbook formula, this holds at every ε.

    >>> float(largest_rho(Fraction(1), Fraction(1, 10**6)))
    0.0243...
    """
    target = float(epsilon) * (1 - _SLACK)
    rho = max((target - conversion_term(order, delta)) / order for order in ORDERS)
    return Fraction(Context(prec=6, rounding=ROUND_FLOOR).plus(Decimal(rho * (1 - _SLACK))))
