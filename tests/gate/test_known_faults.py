"""Kinds of fault that users of other private SQL tools have met."""

import re
from decimal import Decimal

import pyarrow as pa
import pytest

import hushroom
from hushroom._gate import stages
from hushroom._privacy.sampler import add_noise
from tests.support import HUGE, exact, one_table, open_shop


@pytest.fixture
def draws(monkeypatch):
    """The (cells, noise) of every call to the sampler."""
    calls = []

    def recorded(values, noise):
        calls.append((len(values), noise))
        return add_noise(values, noise)

    monkeypatch.setattr(stages, "add_noise", recorded)
    return calls


def test_no_matching_rows_look_like_any_others(shop):
    answer = shop.query("SELECT COUNT(*), SUM(amount) FROM orders WHERE shop = 'none'", epsilon=1)
    assert [type(value) for value in answer.rows[0]] == [int, Decimal]
    assert all(answer.intervals[0])


def test_hidden_aggregates_are_paid_for(shop):
    sql = "SELECT shop FROM orders GROUP BY shop HAVING SUM(amount) > 50 ORDER BY COUNT(*) DESC"
    explanation = shop.explain(sql, epsilon=1)
    assert {"sum(amount)", "count(*)"} < {part.name for part in explanation.parts}
    assert explanation.charge.epsilon == 1


def test_decimals_are_exact_in_cents(tmp_path):
    amounts = pa.array([Decimal("0.10"), Decimal("0.20")], pa.decimal128(10, 2))
    ((total,),) = exact(
        one_table(tmp_path, {"pid": [1, 2], "amount": amounts}), "SELECT SUM(amount) FROM t"
    )
    assert str(total) == "0.30"


@pytest.mark.parametrize("declared", [{}, {"max_rows_per_person": 200}])
def test_many_rows_in_one_group_do_not_raise_the_threshold(tmp_path, declared):
    workspace = one_table(tmp_path, {"pid": [*range(80)] * 200, "shop": ["a"] * 16_000}, **declared)
    sql = "SELECT shop, COUNT(*) FROM t GROUP BY shop"
    explanation = workspace.explain(sql, epsilon=1)
    assert explanation.threshold < 60
    assert f"{explanation.threshold} people" in str(explanation)
    assert [row[0] for row in workspace.query(sql, epsilon=4).rows] == ["a"]


def test_a_missing_bound_is_learnt_and_is_not_the_true_maximum(tmp_path):
    workspace = one_table(tmp_path, {"pid": range(3001), "tip": [3.0] * 3000 + [1e9]})
    answer = workspace.query("SELECT SUM(tip) FROM t", epsilon=1)
    assert answer.rows[0][0] < 1e6
    assert answer.intervals[0][0][0] < answer.intervals[0][0][1]
    assert "learnt privately" in answer.notes[0]


@pytest.mark.parametrize("select", ["AVG(amount)", ", ".join(f"SUM(qty + {n})" for n in range(10))])
def test_the_noise_drawn_costs_exactly_what_was_charged(shop, draws, monkeypatch, select):
    moved = []
    real = stages.calibrate

    def recorded(family, budget, sensitivity, cells):
        moved.append(sensitivity.l1)
        return real(family, budget, sensitivity, cells)

    monkeypatch.setattr(stages, "calibrate", recorded)
    answer = shop.query(f"SELECT {select} FROM orders", epsilon=1, noise="laplace", fresh=True)
    used = sum(l1 / (noise.scale * noise.step) for l1, (_, noise) in zip(moved, draws, strict=True))
    assert (answer.charge.epsilon, answer.charge.delta) == (1, 0)
    assert 0.999 < used <= 1 + 1e-12


@pytest.mark.parametrize("people", [range(10_000), [7] * 10_000], ids=["one each", "one for all"])
@pytest.mark.parametrize("epsilon", [1, HUGE])
def test_a_key_that_one_person_has_does_not_appear(tmp_path, people, epsilon):
    workspace = one_table(tmp_path, {"pid": people, "shop": range(10_000)})
    answer = workspace.query(
        "SELECT shop, COUNT(*) FROM t GROUP BY shop", epsilon=epsilon, delta=1e-12
    )
    assert answer.rows == []
    assert not any("10,000" in note for note in answer.notes)


def test_the_bound_is_on_the_final_keys(tmp_path):
    cells = {"pid": [1] * 9 + [2], "shop": [f"a{n}" for n in range(10)]}
    workspace = one_table(tmp_path, cells, max_rows_per_person=3)
    assert exact(workspace, "SELECT substr(shop, 1, 1), COUNT(*) FROM t GROUP BY 1") == [("a", 4)]


def test_nan_and_infinity_count_as_null(tmp_path):
    workspace = one_table(tmp_path, {"pid": [1, 2, 3], "tip": [float("nan"), float("inf"), 2.5]})
    assert exact(workspace, "SELECT SUM(tip), COUNT(tip), AVG(tip) FROM t") == [(2.5, 1, 2.5)]


def test_fan_out_is_bounded_after_the_join(tmp_path):
    workspace = one_table(tmp_path, {"pid": [0] * 300 + [1]}, max_rows_per_person=1)
    assert exact(workspace, "SELECT COUNT(*), SUM(1) FROM t a JOIN t b USING (pid)") == [(2, 2)]


def test_an_average_scales_its_sum_and_its_count_alike(tmp_path):
    workspace = one_table(
        tmp_path,
        {"pid": [1] * 100, "x": [7] * 100},
        max_rows_per_person=2,
        columns={"x": {"range": [0, 90]}},
    )
    assert exact(workspace, "SELECT AVG(x) FROM t") == [(pytest.approx(7, rel=1e-5),)]


def test_no_parameter_depends_on_the_number_of_people(tmp_path, draws):
    seen = []
    for size in (2, 3):
        cells = {"pid": range(size), "shop": ["a"] * size}
        workspace = one_table(tmp_path / str(size), cells, one_row_per_person=True)
        answer = workspace.query("SELECT shop, COUNT(*) FROM t GROUP BY 1", epsilon=0.5)
        seen.append((answer.charge, answer.notes, draws.pop()))
    assert seen[0] == seen[1]


def test_an_answer_is_never_clamped_to_the_true_count_and_empty_groups_differ(tmp_path):
    declared = {"g": {"values": list(range(200))}}
    workspace = one_table(tmp_path, {"g": [0, 0]}, one_row_per_person=True, columns=declared)
    counts = {
        n for _, n in workspace.query("SELECT g, COUNT(*) FROM t GROUP BY g", epsilon=0.01).rows
    }
    assert min(counts) == 0
    assert len(counts) > 20


@pytest.mark.parametrize("zeros", [[-0.0, 0.0, 0.0], [0.0, -0.0, -0.0], [-0.0] * 3])
def test_no_row_decides_how_a_key_is_spelt(tmp_path, zeros):
    workspace = one_table(tmp_path, {"pid": [1, 2, 3], "x": zeros})
    for key in ("x", "-x", "x * -1"):
        assert str(exact(workspace, f"SELECT {key}, COUNT(*) FROM t GROUP BY 1")) == "[(0.0, 3)]"


def test_large_values_are_answered(tmp_path):
    workspace = one_table(tmp_path, {"pid": range(5000), "price": [499_999.99] * 5000})
    assert workspace.query("SELECT SUM(price) FROM t", epsilon=1).rows[0][0] == pytest.approx(
        2.5e9, rel=0.2
    )


def test_the_floor_counts_people_and_not_rows(tmp_path):
    cells = {
        "pid": [1] * 500 + [*range(2, 11)] + [*range(20, 30)],
        "g": ["a"] * 508 + ["c"] + ["b"] * 10,
    }
    for n, declared in enumerate([{}, {"g": {"values": ["a", "b", "c"]}}]):
        workspace = one_table(tmp_path / str(n), cells, {"min_cohort": 10}, columns=declared)
        assert exact(workspace, "SELECT g, COUNT(*) FROM t GROUP BY g") == [("b", 10)]
        answer = workspace.query("SELECT COUNT(*) FROM t WHERE g = 'a'", epsilon=HUGE)
        assert answer.rows == []
        assert "withheld" in answer.notes[0]


def test_the_floor_is_applied_to_a_noisy_count(tmp_path):
    cells, declared = {"g": [*range(100)] * 50}, {"g": {"values": [*range(100)]}}
    workspace = one_table(
        tmp_path, cells, {"min_cohort": 50}, one_row_per_person=True, columns=declared
    )
    assert 10 < len(workspace.query("SELECT g FROM t GROUP BY g", epsilon=0.1).rows) < 90


def test_a_reused_bound_is_free_and_only_reused_when_it_is_good_enough(shop_data, tmp_path):
    workspace = open_shop(shop_data, tmp_path)

    def source(sql="SELECT SUM(amount) AS total, COUNT(tip) FROM orders", **options):
        return next(p for p in workspace.explain(sql, **options).parts if p.name == "sum(amount)")

    before = source(epsilon=20)
    workspace.query("SELECT SUM(o.amount) FROM orders o", epsilon=20)
    assert (before.bound_source, source(epsilon=20).bound_source) == ("to be learnt", "reused")
    assert source(epsilon=20).error_per_unit_of_bound < before.error_per_unit_of_bound
    assert source(epsilon=21).bound_source == "to be learnt"
    assert source(epsilon=20, fresh=True).bound_source == "to be learnt"
    assert source("SELECT SUM(amount) FROM orders WHERE qty = 1", epsilon=20).bound is None
    answer = workspace.query("SELECT SUM(amount), COUNT(tip) FROM orders", epsilon=20)
    assert any("earlier query" in note for note in answer.notes)


def test_a_note_gives_a_range_for_how_many_were_scaled_down(tmp_path):
    workspace = one_table(tmp_path, {"pid": range(5000)})
    (note,) = workspace.query("SELECT COUNT(*) FROM t", epsilon=1).notes
    assert re.search(r"roughly \d+ to \d+ are above it", note)
    assert "nobody is above it" in workspace.query("SELECT COUNT(*) FROM t", epsilon=HUGE).notes[0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_count_of_a_column_skips_nulls_in_either_order(tmp_path, order):
    workspace = one_table(tmp_path, {"pid": range(10), "tip": [1.0, None] * 5})
    select = ", ".join(["COUNT(*)", "COUNT(tip)"][::order])
    assert exact(workspace, f"SELECT {select} FROM t") == [(10, 5)[::order]]


def test_dates_are_compared_and_their_average_is_refused_for_free(shop_data, tmp_path):
    workspace = open_shop(shop_data, tmp_path)
    with pytest.raises(hushroom.Refused, match="Nothing was charged"):
        workspace.query("SELECT AVG(ts) FROM orders")
    assert workspace.budget().spent == 0
    count = "SELECT COUNT(*) FROM orders WHERE "
    march = exact(workspace, count + "date_trunc('month', ts) = TIMESTAMP '2024-03-01'")
    assert march == exact(workspace, count + "month(ts) = 3") != [(0,)]


def test_a_spent_budget_is_a_typed_error_that_changes_nothing(shop_data, tmp_path):
    workspace = open_shop(shop_data, tmp_path, {"epsilon": 1, "max_query_epsilon": 1})
    workspace.query("SELECT COUNT(*) FROM orders", epsilon=1)
    with pytest.raises(hushroom.BudgetExhausted):
        workspace.query("SELECT COUNT(*) FROM people", epsilon=1)
    assert workspace.budget().spent == 1


@pytest.mark.parametrize("select", ["pid, amount FROM orders", "COUNT(*) FROM orders GROUP BY pid"])
def test_raw_rows_are_refused_before_anything_runs(shop, draws, select):
    with pytest.raises(hushroom.Refused, match="one customer"):
        shop.query(f"SELECT {select}")
    assert draws == []


def test_a_window_may_look_only_at_one_person(tmp_path):
    workspace = one_table(tmp_path, {"pid": [1, 1, 2], "shop": ["a", "b", "c"]})
    sql = "SELECT SUM(r) FROM (SELECT dense_rank() OVER ({} ORDER BY shop) AS r FROM t)"
    assert exact(workspace, sql.format("PARTITION BY pid")) == [(4,)]
    with pytest.raises(hushroom.Refused, match="more than one person"):
        workspace.query(sql.format(""))


def test_a_case_blind_collation_is_refused_so_that_no_row_spells_a_key(tmp_path):
    workspace = one_table(tmp_path, {"pid": range(5), "city": ["pArIs"] + ["paris"] * 4})
    with pytest.raises(hushroom.Refused):
        workspace.query("SELECT city COLLATE nocase, COUNT(*) FROM t GROUP BY 1")
    assert exact(workspace, "SELECT city, COUNT(*) FROM t GROUP BY 1") == [("paris", 4)]


def test_no_clause_is_dropped(tmp_path):
    workspace = one_table(tmp_path, {"pid": range(5), "shop": list("aabbb")})
    sql = """SELECT COUNT(*) FILTER (WHERE shop = 'a'), SUM(COUNT(*)) OVER (), COUNT(DISTINCT shop)
             FROM t GROUP BY shop"""
    assert exact(workspace, sql) == [(2, 5, 1), (0, 5, 1)]
