"""The filters admit what they should, and never read less than the true loss."""

import math
from fractions import Fraction

import pytest
from dp_accounting.pld import common, privacy_loss_distribution
from hypothesis import given, settings
from hypothesis import strategies as st

from hushroom._privacy.filters import Filters, Usage, usage_of
from hushroom._privacy.mechanisms import Gaussian, OneOf, Pure, Threshold, from_json, to_json
from hushroom._privacy.renyi import best_order, largest_rho, pure_divergence

DELTA = Fraction(1, 10**6)


def filters_for(epsilon):
    return Filters(Fraction(epsilon), DELTA, best_order(Fraction(epsilon), DELTA))


@pytest.mark.parametrize(
    ("budget", "each", "basic", "renyi"),
    [("4", "0.5", 8, 5), ("4", "0.05", 80, 231), ("0.67", "0.01", 67, 207)],
)
def test_how_many_counts_each_filter_admits(budget, each, basic, renyi):
    filters = filters_for(budget)
    one = usage_of([Pure("count", Fraction(each))], filters.order)
    holding = [filters.readings(one * n) for n in range(1, 300)]
    assert [sum(name in each for each in holding) for name in ("basic", "renyi")] == [basic, renyi]


def test_the_tight_reading_starts_at_its_conversion_term():
    assert float(filters_for(4).readings(Usage())["renyi"]) == pytest.approx(1.79, abs=0.01)


def test_each_filter_stops_on_its_own_share_of_delta():
    filters = filters_for(4)
    for share, holding in ((4, ["basic", "renyi"]), (2, ["basic"]), (1, [])):
        assert list(filters.readings(usage_of([Threshold("keys", DELTA / share)], 8))) == holding


def test_a_choice_is_charged_at_its_dearest_in_each_filter():
    laplace = (Pure("sum", Fraction(1)),)
    gaussian = (Gaussian("totals", Fraction(1, 100), Fraction(1), DELTA),)
    charge = (OneOf((laplace, gaussian)),)
    assert usage_of(charge, 8) == Usage(Fraction(1), DELTA, pure_divergence(Fraction(1), 8))
    assert from_json(to_json(charge)) == charge


@pytest.mark.parametrize("epsilon", ["1e-9", "0.01", "1", "30", "1e100"])
@pytest.mark.parametrize("order", [1 + 2**-20, 2, 7.8, 1e6])
def test_the_divergence_of_pure_privacy_is_within_its_known_bounds(epsilon, order):
    epsilon = Fraction(epsilon)
    assert (
        0
        < pure_divergence(epsilon, order)
        <= min(epsilon, order * epsilon**2 / 2) * (1 + 1e-6) + 1e-29
    )


def true_loss(kind, epsilon, times):
    """The loss distribution of the worst mechanism of its kind, run so many times."""
    if kind == "gaussian":
        sigma = 1 / math.sqrt(2 * largest_rho(epsilon, DELTA / 4000))
        one = privacy_loss_distribution.from_discrete_gaussian_mechanism(
            sigma, value_discretization_interval=1e-4
        )
    else:
        worst = common.DifferentialPrivacyParameters(float(epsilon), 0)
        one = privacy_loss_distribution.from_privacy_parameters(worst, 1e-4)
    return one.self_compose(times)


steps = st.tuples(
    st.sampled_from(["pure", "gaussian"]),
    st.sampled_from([Fraction(1, 100), Fraction(1, 20), Fraction(1, 4), Fraction(1, 2)]),
    st.integers(1, 150),
)


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(steps, min_size=1, max_size=3))
def test_the_reading_is_never_below_the_true_loss_of_a_fixed_sequence(sequence):
    filters, usage, loss = filters_for(4), Usage(), privacy_loss_distribution.identity(1e-4)
    for kind, epsilon, times in sequence:
        gaussian = Gaussian("totals", largest_rho(epsilon, DELTA / 4000), epsilon, DELTA / 4000)
        one = usage_of([gaussian if kind == "gaussian" else Pure("count", epsilon)], filters.order)
        times = max(n for n in range(times + 1) if filters.readings(usage + one * n))
        if times:
            usage, loss = usage + one * times, loss.compose(true_loss(kind, epsilon, times))
        assert loss.get_epsilon_for_delta(float(DELTA / 2)) <= filters.spent(usage) + 1e-3


def test_the_oracle_would_catch_a_filter_that_left_out_its_conversion_term():
    usage = usage_of([Pure("count", Fraction(1, 20))], filters_for(4).order) * 230
    loss = true_loss("pure", Fraction(1, 20), 230).get_epsilon_for_delta(float(DELTA / 2))
    assert usage.divergence < loss <= filters_for(4).spent(usage)
