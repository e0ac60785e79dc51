"""The likelihood ratio, the bias, the variance and the intervals."""

import math
from dataclasses import replace
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from hushroom._survey import estimators, totals
from hushroom.local import _odds, _Protocol
from tests.local.support import MINUTES, distribution, listing, terms_of

EPSILONS = ["0.001", "0.693147180559", "1", "3.5", "20"]
SMALL = [("response", 2, 0), ("response", 5, 0), ("unary", 4, 0), ("hashing", 3, 2)]


def just_below_exp(epsilon):
    context = Context(prec=80)
    return Fraction(context.next_minus(context.exp(Decimal(epsilon))))


def worst_ratio(tables):
    outputs = set().union(*tables)
    return max(max(t[each] for t in tables) / min(t[each] for t in tables) for each in outputs)


def by_cell(protocol):
    return [distribution(lambda n=n: protocol.randomise(n)) for n in range(protocol.cells)]


def support_of(protocol, reports):
    data = np.frombuffer(b"".join(reports), np.uint8).reshape(len(reports), -1)
    assert totals.possible(protocol, data).all()
    return totals.support(protocol, totals.of(protocol, data))


def theory(protocol, epsilon, reports, count):
    """The textbook variance of a count, from e^ε and none of the protocol's own fractions."""
    e, k, g = math.exp(epsilon), protocol.cells, 2**protocol.bits
    p, q = {
        "response": (e / (e + k - 1), 1 / (e + k - 1)),
        "unary": (1 / 2, 1 / (e + 1)),
        "hashing": (e / (e + g - 1), 1 / g),
    }[protocol.name]
    return (count * p * (1 - p) + (reports - count) * q * (1 - q)) / (p - q) ** 2


@pytest.mark.parametrize("epsilon", EPSILONS)
@pytest.mark.parametrize(("name", "cells", "bits"), SMALL)
def test_the_likelihood_ratio_is_within_its_bound_and_wastes_none(name, cells, bits, epsilon):
    ratio = worst_ratio(by_cell(_Protocol(name, cells, _odds(Fraction(epsilon)), bits)))
    assert 0 < just_below_exp(epsilon) - ratio < 1e-9


@pytest.mark.parametrize("epsilon", ["0.5", "4"])
def test_the_ratio_holds_between_any_numbers(epsilon):
    terms = terms_of(MINUTES, epsilon)
    values = [0, 60, 17.123, -1e300, 1e300, None, math.nan]
    tables = [distribution(lambda v=v: terms.protocol.randomise(terms.cell(v))) for v in values]
    assert 0 < just_below_exp(epsilon) - worst_ratio(tables) < 1e-9


def test_the_exact_check_catches_odds_from_a_double():
    protocol = _Protocol("response", 2, Fraction(math.exp(2)))
    assert worst_ratio(by_cell(protocol)) > just_below_exp("2")


@pytest.mark.parametrize(("name", "cells", "bits"), SMALL)
def test_one_report_has_no_bias_and_the_variance_of_theory(name, cells, bits):
    protocol = _Protocol(name, cells, _odds(Fraction(1)), bits)
    for truth, table in zip(np.eye(cells), by_cell(protocol), strict=True):
        chances = np.array(list(map(float, table.values())))
        counts = [estimators.counts(protocol, support_of(protocol, [each]), 1) for each in table]
        values = np.array(counts)[..., 0]
        assert chances @ values == pytest.approx(truth, abs=1e-9)
        assert chances @ (values - truth) ** 2 == pytest.approx(theory(protocol, 1, 1, truth))


@pytest.mark.parametrize("epsilon", [1, 4])
@pytest.mark.parametrize(("value", "clipped"), [(17.123, 17.123), (99, 60), (-3, 0), (None, 0)])
def test_one_number_has_no_bias(epsilon, value, clipped):
    terms = terms_of(MINUTES, epsilon)
    expected = np.zeros(2)
    for report, chance in distribution(lambda: terms.protocol.randomise(terms.cell(value))).items():
        count, total, _ = estimators.of_numbers(terms, support_of(terms.protocol, [report]), 1)
        expected += float(chance) * np.array([count.value, total.value])
    assert expected == pytest.approx([int(value is not None), clipped], abs=1e-9)


@pytest.mark.parametrize(("cells", "bits"), [(257, 1), (512, 3), (65_537, 8)])
def test_the_transform_counts_what_hashing_each_cell_would(cells, bits):
    protocol = _Protocol("hashing", cells, Fraction(3), bits)
    reports, expected = [protocol.randomise(cells - n) for n in range(1, 30)], np.zeros(cells, int)
    for report in reports:
        fields = [int.from_bytes(report[n : n + 3]) for n in range(0, len(report), 3)]
        agrees = [np.bitwise_count(np.arange(cells) & f >> 1) % 2 == f % 2 for f in fields]
        expected += np.all(agrees, axis=0)
    assert (support_of(protocol, reports) == expected).all()


def test_the_protocol_follows_the_size_of_the_domain():
    """Clients in the field work these out too, so a change needs a new version of the terms."""
    asked = [(9, 1), (10, 1), (255, 1), (256, 1), (1000, 4), (1000, 7), (65_536, 7)]
    chosen = [terms_of(listing(size), epsilon).protocol for size, epsilon in asked]
    assert [f"{each.name} {each.bits}" for each in chosen] == [
        *("response 0", "unary 0", "unary 0", "hashing 2", "hashing 6", "response 0", "hashing 8")
    ]
    assert [terms_of(MINUTES, each).protocol.cells - 1 for each in (1, 4, 20)] == [2, 5, 64]
    assert terms_of(listing(2)).label == "51f57ec61633814a"


def test_hashing_is_close_to_the_best_variance():
    for epsilon in (Fraction(n, 20) for n in range(1, 121)):
        e, protocol = math.exp(epsilon), _Protocol.best(65_537, _odds(epsilon))
        assert theory(protocol, epsilon, 1, 0) < 1.08 * 4 * e / (e - 1) ** 2


@pytest.mark.parametrize("size", [8, 20, 300])
def test_real_randomness_gives_the_probabilities_of_theory(size):
    """Two exact binomial tests at 1e-8 each. A client at ε = 0.25 or 2 fails them."""
    protocol, count = terms_of(listing(size)).protocol, 6000

    def fits(client):
        support = support_of(protocol, [client.randomise(3) for _ in range(count)])
        pairs = (support[3], protocol.p), (support[4], protocol.q)
        return all(stats.binomtest(int(n), count, float(p)).pvalue > 1e-8 for n, p in pairs)

    assert fits(protocol)
    assert not any(fits(replace(protocol, odds=_odds(Fraction(e)))) for e in ("0.25", "2"))


@pytest.mark.parametrize("size", [2, 20, 300])
@pytest.mark.parametrize("epsilon", [0.2, 1, 5])
def test_the_interval_of_a_count_covers(size, epsilon):
    """Coverage is summed over the exact distribution, so there are no false alarms."""
    protocol = terms_of(listing(size), epsilon).protocol
    for reports, count in [(30, 0), (30, 10), (30, 30), (2000, 0), (2000, 500)]:
        own = stats.binom.pmf(range(count + 1), count, float(protocol.p))
        others = stats.binom.pmf(range(reports - count + 1), reports - count, float(protocol.q))
        chances = np.convolve(own, others)
        _, low, high = np.array(estimators.counts(protocol, np.arange(reports + 1), reports)).T
        coverage = chances @ ((low <= count) & (count <= high))
        assert 0.945 < coverage < (0.99 if reports > 30 else 1.001)


@pytest.mark.parametrize("epsilon", [1, 8])
def test_the_intervals_of_numbers_cover(epsilon, monkeypatch):
    """At a true 95%, under 900 of 1,000 has a chance below 1e-10. Narrower intervals fail."""
    terms, rng = terms_of(MINUTES, epsilon), np.random.default_rng()
    cells, p, q = terms.protocol.cells, float(terms.protocol.p), float(terms.protocol.q)
    # Halfway between two levels, rounding is at its worst.
    value = 60 * 0.5 / (cells - 2)
    rounded = np.zeros(cells)
    rounded[:2] = 0.5
    draws = rng.multinomial(3000, q + (p - q) * rounded, 1000)
    draws += rng.multinomial(1000, q + (p - q) * np.eye(cells)[-1], 1000)

    def covered():
        figures = np.array([estimators.of_numbers(terms, each, 4000) for each in draws])
        truth = [3000, 3000 * value, value]
        return ((figures[..., 1] <= truth) & (truth <= figures[..., 2])).sum(axis=0)

    assert covered().min() >= 900
    monkeypatch.setattr(estimators, "_Z", 1.2)
    assert covered()[1:].max() < 900
