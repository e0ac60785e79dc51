"""How much noise a statistic needs, and what that noise looks like. No sampling here."""

import math
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist
from typing import Literal, TypeAlias

from hushroom._errors import InternalError

Family: TypeAlias = Literal["laplace", "gaussian"]

# The sampler returns 64-bit integers. At this scale a draw would have to be 32,768
# scales from zero to reach their limit.
_MAX_SCALE = 2**48


@dataclass(frozen=True)
class Sensitivity:
    """How far adding or removing one person can move a vector of integers."""

    l1: int | None
    l2_squared: int


@dataclass(frozen=True)
class Noise:
    """Discrete Laplace or Gaussian noise, added after rounding down to multiples of `step`.

    `scale` counts steps. It is b in exp(-|x|/b), or σ in exp(-x²/2σ²).
    """

    family: Family
    scale: float
    step: int = 1

    def tail(self, size: int) -> float:
        """An upper bound on the chance that a draw is at least `size` steps, for size ≥ 1.

        Exact for Laplace noise. For Gaussian noise it is the smaller of two bounds on the
        discrete law (Canonne, Kamath and Steinke 2020).
        """
        if self.family == "laplace":
            chance = math.exp(-size / self.scale) / (1 + math.exp(-1 / self.scale))
        else:
            spread = self.scale * math.sqrt(2)
            far = size / spread
            chance = min(math.exp(-far * far), math.erfc((size - 1) / spread) / 2)
        return chance * (1 + 1e-9)

    def half_width(self) -> float:
        """Half the width of the 95% interval, in the statistic's own units."""
        if self.family == "gaussian":
            steps = NormalDist().inv_cdf(0.975) * self.scale
        else:
            steps = -self.scale * math.log(0.025 * (1 + math.exp(-1 / self.scale)))
            steps -= 0.5  # The tail beyond h starts at h + 1, and h is rounded to the nearest.
        return float(max(0, round(steps)) * self.step)


def scale_per_unit(family: Family, budget: Fraction) -> float:
    """The scale for a sensitivity of 1, where `budget` is ε for Laplace and ρ for Gaussian."""
    return 1 / float(budget) if family == "laplace" else 1 / math.sqrt(2 * budget)


def calibrate(family: Family, budget: Fraction, sensitivity: Sensitivity, cells: int) -> Noise:
    """The noise that makes a vector of `cells` integers private at `budget` (ε or ρ).

    Privacy: discrete Laplace noise of scale Δ₁/ε is ε-private, and discrete Gaussian
    noise with σ² = Δ₂²/2ρ is ρ-zCDP. The scale is checked in exact arithmetic.
    Rounding to a coarser step can move each cell by one more step, which is added to Δ.

    >>> calibrate("laplace", Fraction(1, 2), Sensitivity(3, 9), cells=10)
    Noise(family='laplace', scale=6.0, step=1)
    """
    if family == "laplace":
        if sensitivity.l1 is None:
            raise InternalError("Laplace noise needs a bound on the L1 norm")
        squared, slack = sensitivity.l1**2, cells
    else:
        squared, slack = sensitivity.l2_squared, math.isqrt(cells) + 1
    if squared <= 0 or budget <= 0:
        raise InternalError("noise needs a positive sensitivity and budget")

    per_unit = scale_per_unit(family, budget)
    step = max(1, math.ceil(math.sqrt(squared) * per_unit * 2 / _MAX_SCALE))
    if step > 1:
        squared = (math.isqrt(squared) // step + 1 + slack) ** 2
    scale = math.sqrt(squared) * per_unit
    needed = squared / (budget**2 if family == "laplace" else 2 * budget)
    while Fraction(scale) ** 2 < needed:
        scale = math.nextafter(scale, math.inf)
    if scale > 4 * _MAX_SCALE:
        raise InternalError("the noise is too wide for the sampler")
    return Noise(family, scale, step)
