"""Removing one person moves each statistic by no more than the checker says it can."""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hushroom._engines.duckdb.bounding import Bounding
from hushroom._gate.strategy import Terms, choose_strategy
from hushroom._plan.sensitivity import sensitivity
from hushroom._plan.statistics import MAX_BOUND, ClippedTotals, Histogram, KeptKeys
from hushroom._sql.compiler import compile_query
from hushroom._sql.source import Source
from hushroom._workspace.context import Context
from hushroom._workspace.tables import Tables
from tests.support import write_settings

SCHEMAS = {
    "orders": pa.schema(
        {
            "pid": pa.int64(),
            "shop": pa.string(),
            "amount": pa.decimal128(38, 2),
            "tip": pa.float64(),
            "qty": pa.int64(),
            "oid": pa.int64(),
        }
    ),
    "lines": pa.schema({"oid": pa.int64(), "n": pa.int64()}),
    "visitors": pa.schema({"shop": pa.string(), "qty": pa.int64()}),
    "shops": pa.schema({"shop": pa.string(), "zone": pa.int64()}),
}
TABLES = {
    "orders": {"path": "orders.parquet", "person": "pid"},
    "lines": {"path": "lines.parquet", "person": {"via": "oid", "references": "orders.oid"}},
    "visitors": {"path": "visitors.parquet", "one_row_per_person": True},
    "shops": {"path": "shops.parquet", "public": True},
}
SHOPS = [{"shop": shop, "zone": zone} for shop in "abc" for zone in range(4)]
QUERIES = [
    "SELECT COUNT(*), SUM(amount), AVG(tip), SUM(qty) FROM orders GROUP BY shop",
    "SELECT AVG(amount), SUM(tip * qty), COUNT(DISTINCT pid) FILTER (qty > 0)"
    " FROM orders GROUP BY tip",
    "SELECT SUM(a.qty), AVG(b.tip) FROM orders a JOIN orders b USING (pid) GROUP BY a.shop, b.qty",
    "SELECT COUNT(*), SUM(tip) FROM orders LEFT JOIN shops USING (shop) GROUP BY zone, qty % 2",
    "SELECT SUM(n) FROM lines GROUP BY n % 3",
    "SELECT COUNT(n), SUM(amount) FROM orders LEFT JOIN lines USING (oid) GROUP BY shop",
    "SELECT COUNT(*), AVG(qty) FROM visitors JOIN shops USING (shop) GROUP BY zone, qty % 2",
]

integers = st.one_of(st.integers(-5, 9), st.sampled_from([2**63 - 1, -(2**63), 2**46 + 1, None]))
cents = st.one_of(st.integers(-999, 9999), st.sampled_from([10**37, -(10**19)]))
floats = st.one_of(st.floats(), st.floats(-9, 9), st.sampled_from([0.0, -0.0, 1e18, 2**-30, None]))
order = st.fixed_dictionaries(
    {
        "pid": st.sampled_from([0, 0, 0, 1, 2, 3, None]),
        "shop": st.sampled_from(["a", "b", "c", "d", None]),
        "amount": cents.map(lambda n: Decimal(f"{n}e-2")),
        "tip": floats,
        "qty": integers,
        "oid": st.integers(0, 6),
    }
)
line = st.fixed_dictionaries({"oid": st.integers(0, 7), "n": integers})
bounds = st.one_of(st.integers(1, 2**24), st.integers(1, 2**40), st.just(MAX_BOUND))


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    return Context(write_settings(tmp_path_factory.mktemp("neighbours"), TABLES))


def statistics_of(context, rows, sql, norm, bound, kept):
    for name, schema in SCHEMAS.items():
        pq.write_table(pa.Table.from_pylist(rows[name], schema), context.root / f"{name}.parquet")
    dataset = context.catalog().dataset(None)
    tables = Tables(context, dataset, context.standing(dataset))
    (release,) = compile_query(Source(sql), tables.schema, "person", tables.engine.select).releases
    strategy = choose_strategy(release, Terms(Fraction(1), Fraction(1, 10**6), 1), lambda _: None)
    bundles = (*strategy.bundles, (strategy.cohort,))
    wanted = [
        KeptKeys(kept),
        ClippedTotals(norm, bundles, tuple((bound,) * len(each) for each in bundles)),
        *(Histogram(measure, norm) for measure in strategy.release.measures),
    ]
    with tables.engine.contributions(strategy.release, {}) as data:
        return {statistic: data.compute(statistic) for statistic in wanted}


def excesses(context, orders, lines, sql, *parameters):
    """The statistics that move too far when person 0, or the first visitor, is removed."""
    visitors = [{"shop": each["shop"], "qty": each["qty"]} for each in orders]
    full = {"orders": orders, "lines": lines, "visitors": visitors, "shops": SHOPS}
    # A line whose order has two owners is copied to each, so it stays with the other.
    others = [each for each in orders if each["pid"] != 0]
    theirs = [each for each in lines if each["oid"] in {o["oid"] for o in others}]
    less = {"orders": others, "lines": theirs, "visitors": visitors[1:], "shops": SHOPS}
    before, after = (statistics_of(context, each, sql, *parameters) for each in (full, less))
    found = []
    for statistic, a in before.items():
        b = after[statistic]
        for n, allowed in enumerate(sensitivity(statistic)):
            moves = [(a[k][n] if k in a else 0) - (b[k][n] if k in b else 0) for k in {*a, *b}]
            too_far = allowed.l1 is not None and sum(map(abs, moves)) > allowed.l1
            if too_far or sum(move * move for move in moves) > allowed.l2_squared:
                found.append(statistic)
    return found


@pytest.mark.parametrize("sql", QUERIES)
@settings(max_examples=settings().max_examples // 3)
@given(
    orders=st.lists(order, min_size=3, max_size=25),
    lines=st.lists(line, max_size=12),
    norm=st.sampled_from(["l1", "l2"]),
    bound=bounds,
    kept=st.integers(1, 3),
)
def test_one_person_moves_no_statistic_past_its_sensitivity(
    context, sql, orders, lines, norm, bound, kept
):
    assert excesses(context, orders, lines, sql, norm, bound, kept) == []


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_the_check_catches_a_bound_that_is_a_little_loose(context, monkeypatch, norm):
    row = {"pid": 0, "amount": Decimal(5), "tip": 1.0, "qty": 9, "oid": 1}
    orders = [row | {"shop": shop} for shop in "aabc"]
    arguments = (context, orders, [], QUERIES[0], norm, 2**22, 1)
    assert excesses(*arguments) == []

    real = Bounding._clipped_totals

    def loose(self, statistic):
        wider = tuple(tuple(b + b // 1000 for b in each) for each in statistic.bounds)
        return real(self, replace(statistic, bounds=wider))

    monkeypatch.setattr(Bounding, "_clipped_totals", loose)
    assert [type(each) for each in excesses(*arguments)][:1] == [ClippedTotals]
