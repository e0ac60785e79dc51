"""The noise is as wide as the charge says. Each statistical test errs below once in 10⁶."""

import math
from dataclasses import replace
from fractions import Fraction

import opendp.prelude as dp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushroom._privacy.noise import Noise, Sensitivity, calibrate
from hushroom._privacy.renyi import largest_rho
from hushroom._privacy.sampler import add_noise
from hushroom._privacy.selection import lowest_threshold

DRAWS = 10_000
budgets = st.fractions(Fraction(1, 10**6), 1000, max_denominator=10**9)


def law(noise, reach=4000):
    """The exact chance of each draw, added up the slow way."""
    power = (
        (lambda x: abs(x) / noise.scale)
        if noise.family == "laplace"
        else (lambda x: (x / noise.scale) ** 2 / 2)
    )
    weights = {x: math.exp(-power(x)) for x in range(-reach, reach + 1)}
    total = math.fsum(weights.values())
    return {x: weight / total for x, weight in weights.items()}


def fits(draws, noise):
    """By the Dvoretzky–Kiefer–Wolfowitz inequality, true draws fail with chance 3e-8."""
    seen, expected, worst = 0, 0.0, 0.0
    counts = dict.fromkeys(law(noise), 0) | {x: draws.count(x) for x in set(draws)}
    for x, chance in law(noise).items():
        seen, expected = seen + counts[x], expected + chance
        worst = max(worst, abs(seen / len(draws) - expected))
    return worst < 0.03


@pytest.mark.parametrize("family", ["laplace", "gaussian"])
def test_draws_follow_the_law_and_noise_30_percent_too_small_does_not(family):
    noise = Noise(family, 12.0)
    assert fits(add_noise([0] * DRAWS, noise), noise)
    assert not fits(add_noise([0] * DRAWS, replace(noise, scale=0.7 * 12)), noise)


@given(budgets, st.integers(1, 2**24))
def test_opendp_agrees_that_the_noise_fits_the_budget(budget, bound):
    dp.enable_features("contrib")
    domain, moved = dp.vector_domain(dp.atom_domain(T="i64")), Sensitivity(bound, bound**2)
    for family, make, metric in (
        ("laplace", dp.m.make_laplace, dp.l1_distance),
        ("gaussian", dp.m.make_gaussian, dp.l2_distance),
    ):
        noise = calibrate(family, budget, moved, cells=5)
        loss = make(domain, metric(T="i64"), scale=noise.scale).map(bound)
        assert float(budget) * (1 - 1e-9) <= loss <= math.nextafter(float(budget), math.inf)


def test_a_bound_too_wide_for_the_sampler_pays_for_its_rounding():
    noise = calibrate("laplace", Fraction(1), Sensitivity(2**80, 2**160), cells=1000)
    assert noise.scale <= 2**48
    assert noise.scale >= Fraction(2**80, noise.step) + 1000
    (value,) = add_noise([2**100 + 12345], noise)
    assert value % noise.step == 0
    assert abs(value - 2**100) < 40 * 2**80


@pytest.mark.parametrize("epsilon", [Fraction(1, 20), Fraction(1), Fraction(8), Fraction(40)])
def test_gaussian_noise_is_private_at_every_epsilon(epsilon):
    delta = Fraction(1, 10**6)
    chance = law(calibrate("gaussian", largest_rho(epsilon, delta), Sensitivity(3, 9), 1))
    true_delta = sum(
        max(0, p - math.exp(epsilon) * chance.get(x - 3, 0)) for x, p in chance.items()
    )
    assert delta / 100 < true_delta <= delta


@pytest.mark.parametrize("family", ["laplace", "gaussian"])
@pytest.mark.parametrize("scale", [0.3, 1, 7.5, 60])
@pytest.mark.parametrize("kept", [1, 50])
def test_the_threshold_hides_a_lone_key_and_is_nearly_the_lowest_that_does(family, scale, kept):
    noise, delta = Noise(family, scale), Fraction(1, 10**7)

    def any_appears(threshold):
        one = math.fsum(p for x, p in law(noise).items() if 1 + x >= threshold)
        return -math.expm1(kept * math.log1p(-one)) if one < 1 else 1

    threshold = lowest_threshold(noise, kept, delta)
    assert any_appears(threshold) <= delta
    assert any_appears(threshold - (1 if family == "laplace" else 2)) > delta


@pytest.mark.parametrize("family", ["laplace", "gaussian"])
def test_the_half_width_covers_95_percent(family):
    noise = Noise(family, 150.0)
    covered = sum(p for x, p in law(noise).items() if abs(x) <= noise.half_width())
    assert covered == pytest.approx(0.95, abs=0.001)
