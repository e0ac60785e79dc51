"""The arithmetic of a model, against plain enumeration."""

import datetime as dt
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushroom._plan import types
from hushroom._synth.domains import Bands
from hushroom._synth.estimation import Estimator, Measurement
from hushroom._synth.methods import METHODS
from hushroom._synth.model import Pooling
from hushroom._synth.network import Network, aligned
from hushroom._synth.scales import Scale
from hushroom._synth.zooming import zoom

SIZES, ALL = (2, 3, 4, 3, 2), (0, 1, 2, 3, 4)
TYPES = [types.INTEGER, types.NUMBER, types.DATE, types.decimal(5, 2), types.decimal(38, 12)]


@given(st.sets(st.sampled_from([*combinations(ALL, 2), *combinations(ALL, 3)]), max_size=5))
def test_a_network_is_the_distribution_of_its_potentials(cliques):
    chance = np.random.default_rng(len(cliques))
    potentials = {each: chance.normal(size=[SIZES[n] for n in each]) for each in cliques}
    joint = np.exp(sum((aligned(v, c, ALL) for c, v in potentials.items()), np.zeros(SIZES)))
    joint /= joint.sum()
    network = Network.from_json(Network.of(SIZES, potentials).to_json())
    for clique in [(3,), (0, 4), (1, 2, 4)]:
        others = tuple(n for n in ALL if n not in clique)
        assert network.marginal(clique) == pytest.approx(joint.sum(others), abs=1e-6)
    codes = network.draw(20_000, chance)
    drawn = np.histogramdd([codes[n] for n in ALL], [range(n + 1) for n in SIZES])[0] / 20_000
    assert abs(drawn - joint).sum() < 0.1


@given(st.sampled_from(TYPES), st.data())
def test_cuts_cover_a_stretch_exactly_and_end_in_time(type_, data):
    scale = Scale(type_)
    stretch, parts = scale.whole, scale.first_cut(scale.whole)
    for _ in range(scale.digits + 1):
        assert (parts[0][0], parts[-1][1]) == stretch
        assert all(a[0] <= a[1] == b[0] - 1 for a, b in pairwise(parts))
        stretch = data.draw(st.sampled_from(parts))
        parts = scale.cut(stretch)
    assert parts == [stretch]
    drawn = Bands(type_, (((*stretch, 1.0),),)).draw(0, 3, np.random.default_rng(0))
    assert all(types.fits(each, type_) for each in drawn)
    assert all(scale.value(stretch[0]) <= each <= scale.value(stretch[1]) for each in drawn)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sizes", [[1], [2, 2, 2], [1000, 1000], [2, 3, 40, 900, 5, 6]])
@pytest.mark.parametrize("rho", [Fraction(1, 10**9), Fraction(1, 50), Fraction(10**20)])
def test_a_method_spends_all_its_rho_in_a_few_fits(monkeypatch, method, sizes, rho):
    """Each fit here is as wrong as the last, so AIM never finds a reason to hurry."""
    fits = []
    even = Network.of(sizes, {})
    monkeypatch.setattr(Estimator, "fit", lambda *_: fits.append(1) or even)

    class Table:
        left, deviation = rho, staticmethod(lambda rho: float(2 * rho) ** -0.5)

        def worst(self, candidates, rho):
            self.left -= rho
            return replace(candidates[-1], counts=candidates[-1].counts + 1e30)

        def measure(self, clique, rho):
            assert 0 < rho <= self.left
            self.left -= rho
            return Measurement(clique, np.ones([sizes[n] for n in clique]), self.deviation(rho))

    table = Table()
    table.sizes = sizes
    METHODS[method].fit(table, [table.measure((n,), rho / 99) for n in range(len(sizes))])
    assert table.left == 0
    assert len(fits) < 25


def found(type_, values, declared=None):
    scale = Scale(type_)
    points = [scale.point(each) for each in values]

    def count(stretches):
        return [sum(low <= each <= high for each in points) for low, high in stretches]

    return [(scale.value(a), scale.value(b)) for a, b, _ in zoom(scale, declared, count, 2)]


def test_zooming_finds_common_values_and_leaves_a_lone_one_out():
    assert found(types.INTEGER, [0] * 99 + [-40] * 99 + [2019] * 99 + [10**15]) == [
        (-40, -40),
        (0, 0),
        (2019, 2019),
    ]
    day = dt.date(1961, 3, 4)
    assert found(types.DATE, [day] * 99) == [(day, day)]
    assert found(types.INTEGER, [1] * 99 + [*range(2, 10)] * 3) == [(1, 1), (2, 9)]
    assert found(types.INTEGER, [7]) == []
    assert found(types.INTEGER, [7], (5, 20)) == [(5, 9), (10, 20)]


@pytest.mark.parametrize(
    ("counts", "pools", "nulls"),
    [
        ([500, 300, 35], (0, 1, 0), False),
        ([500, 300, 45], (0, 1, 2), True),
        ([500, 20, -5, 300, 35], (0, 2, 2, 1, 2), False),
        ([-3, -9], (0, 0), False),
        ([-3], (0,), True),
    ],
)
def test_rare_codes_share_a_pool_and_noise_alone_makes_no_null(counts, pools, nulls):
    pooling = Pooling.of(Measurement((0,), np.array(counts, float), 10))
    assert pooling.pool == pools
    drawn = pooling.draw(np.array(pools * 200), np.random.default_rng(0))
    assert (len(counts) - 1 in drawn) == nulls
