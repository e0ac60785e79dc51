"""Quantiles and distinct counts, which choose with the exponential mechanism."""

import math
import random
import statistics
from fractions import Fraction

import pytest

from hushroom._gate import distinct, quantiles, stages
from hushroom._privacy import sampler
from hushroom._privacy.filters import usage_of
from hushroom._privacy.mechanisms import Pure
from tests.support import exact, one_table

GROUPS, PEOPLE = 40, 1500


@pytest.mark.parametrize(("epsilon", "fits"), [(1, True), (1.5, False)])
def test_the_sampler_is_the_exponential_mechanism(epsilon, fits):
    """By Hoeffding's inequality, each case errs with a chance below 1e-6."""
    draws = [sampler.choose([0, -2000], Fraction(1000), Fraction(epsilon)) for _ in range(5000)]
    assert (abs(statistics.mean(draws) - 1 / (1 + math.e)) < 0.04) == fits


def test_a_selection_is_charged_at_the_full_rate():
    """At small ε, the divergence of order α is αε²/2, and not the αε²/8 of a bounded range."""
    used = usage_of([Pure("quantile", Fraction(1, 1000))], order=8).divergence
    assert float(used) == pytest.approx(8 * 1e-6 / 2, rel=1e-3)


@pytest.fixture(scope="module")
def salaries(tmp_path_factory):
    rng = random.Random(3)
    pay = [round(rng.lognormvariate(10, 0.5)) for _ in range(GROUPS * PEOPLE)]
    cells = {"g": [n % GROUPS for n in range(len(pay))], "pay": pay}
    columns = {"g": {"values": list(range(GROUPS + 1))}}
    folder = tmp_path_factory.mktemp("salaries")
    return one_table(folder, cells, one_row_per_person=True, columns=columns), pay


def test_grouped_medians_are_close_and_their_intervals_cover(salaries):
    workspace, pay = salaries
    answer = workspace.query("SELECT g, median(pay) FROM t GROUP BY g", epsilon=1, fresh=True)
    truths = [statistics.median(pay[g::GROUPS]) for g in range(GROUPS)]
    found = list(zip(truths, answer.rows, answer.intervals, strict=False))
    assert statistics.median(abs(row[1] / truth - 1) for truth, row, _ in found) < 0.02
    # Were each to cover 95% of the time, fewer than 28 of 40 would have a chance of 4e-8.
    assert sum(low <= truth <= high for truth, _, (_, (low, high)) in found) >= 28
    assert statistics.median(high / low for _, _, (_, (low, high)) in found) < 1.5
    assert any("NULL where" in note for note in answer.notes) == (answer.rows[-1][1] is None)


def test_an_empty_group_has_no_median(salaries):
    assert exact(salaries[0], "SELECT median(pay) FROM t WHERE g = 40") == [(None,)]


def test_a_maximum_is_labelled_and_is_not_the_outlier(tmp_path):
    workspace = one_table(tmp_path, {"pid": range(3001), "x": [*range(3000), 10**12]})
    answers = [workspace.query("SELECT MAX(x) FROM t", epsilon=1, fresh=True) for _ in range(7)]
    assert 2500 < statistics.median(each.rows[0][0] for each in answers) < 2999
    assert any("extreme quantile and not the true maximum" in note for note in answers[0].notes)


def test_one_person_with_many_rows_does_not_drag_the_median(tmp_path):
    cells = {"pid": [*range(2000), *[0] * 9000], "x": [5] * 2000 + [900] * 9000}
    workspace = one_table(tmp_path, cells, max_rows_per_person=3)
    assert exact(workspace, "SELECT median(x) FROM t") == [(5,)]


@pytest.mark.parametrize("column", ["few", "own"])
def test_distinct_values_are_counted_well_whether_or_not_they_are_shared(tmp_path, column):
    cells = {"pid": [*range(5000)] * 2, "few": [n % 7 for n in range(10_000)], "own": range(10_000)}
    workspace, sql = one_table(tmp_path, cells), f"SELECT COUNT(DISTINCT {column}) FROM t"
    counts = [workspace.query(sql, epsilon=1, fresh=True).rows[0][0] for _ in range(7)]
    assert statistics.median(counts) == pytest.approx(len({*cells[column]}), rel=0.02)


@pytest.mark.parametrize(
    "select",
    ["median(amount)", "MIN(tip), COUNT(*)", "COUNT(DISTINCT tip), quantile_cont(qty, 0.7)"],
)
def test_all_that_is_drawn_costs_no_more_than_the_charge(shop, monkeypatch, select):
    """Each loss is worked out from the bound that the engine was given."""
    losses, real_calibrate, real_run = [], stages.calibrate, quantiles.Search.run

    def calibrate(family, budget, sensitivity, cells):
        noise = real_calibrate(family, budget, sensitivity, cells)
        losses.append(sensitivity.l1 / (noise.scale * noise.step))
        return noise

    def choose(scores, sensitivity, epsilon):
        losses.append(float(epsilon))
        return sampler.choose(scores, sensitivity, epsilon)

    def run(search, spread):
        fraction = search.quantile.fraction
        moves = search.bound * max(fraction, 1 - fraction) * fraction.denominator

        def weighed(scores, sensitivity, epsilon):
            return choose(scores, sensitivity, epsilon * moves / sensitivity)

        monkeypatch.setattr(quantiles, "choose", weighed)
        return real_run(search, spread)

    monkeypatch.setattr(stages, "calibrate", calibrate)
    monkeypatch.setattr(distinct, "choose", choose)
    monkeypatch.setattr(quantiles.Search, "run", run)
    answer = shop.query(f"SELECT {select} FROM orders", epsilon=50, noise="laplace", fresh=True)
    assert answer.charge.epsilon == 50
    assert 49.9 < sum(losses) <= 50 + 1e-9
