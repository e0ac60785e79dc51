"""A small release is bounded in this process, and must give just what DuckDB gives."""

import datetime as dt
import math
import random
from decimal import Decimal

import pytest

from hushroom._engines import small
from hushroom._gate.strategy import Terms, choose_strategy
from hushroom._plan.statistics import MAX_BOUND, ClippedTotals, Histogram
from hushroom._sql.compiler import compile_query
from hushroom._sql.source import Source
from tests.statistics import tables_of
from tests.support import exact, one_table

DAYS = [dt.date(2024, 1, day) for day in (1, 2, 3)]
TOTALS = "COUNT(*), COUNT(tip), COUNT(DISTINCT pid), SUM(n), AVG(price), AVG(tip)"


def differences(workspace, sql, bounds=(1, 3 * 2**20 + 1, 10**10, MAX_BOUND)):
    """The statistics on which the two ways differ, or None if DuckDB did both."""
    tables = tables_of(workspace)
    query = compile_query(Source(sql), tables.schema, "person", tables.engine.select)
    strategy = choose_strategy(query.releases[0], Terms(1, 0, 5), lambda _: None)
    release, bundles = strategy.release, (*strategy.bundles, (strategy.cohort,))
    statistics = [Histogram(each, "l1") for each in release.measures] + [
        ClippedTotals("l1", bundles, tuple((bound, 2**21)[: len(each)] for each in bundles))
        for bound in bounds
    ]
    found = []
    for only_l1 in (True, False):
        with tables.engine.contributions(release, {}, only_l1) as data:
            if isinstance(data, small.SmallContributions) != only_l1:
                return None
            results = []
            for keys in [release.public_keys, release.public_keys[1::2]][: 1 + bool(release.keys)]:
                if release.keys:
                    data.restrict(keys)
                results += [
                    {key: row for key, row in data.compute(each).items() if any(row)}
                    for each in statistics
                ]
        found.append(results)
    return [(ours, theirs) for ours, theirs in zip(*found, strict=True) if ours != theirs]


@pytest.fixture(scope="module", params=[int, "p{}".format], ids=["numbers", "text"])
def mixed(request, tmp_path_factory):
    rng = random.Random(3)

    def column(make, missing=0.15):
        return [None if rng.random() < missing else make() for _ in range(400)]

    cells = {
        "pid": column(lambda: request.param(int(rng.paretovariate(0.4)) % 90)),
        "shop": column(lambda: rng.choice(["a", "é'", "", "unlisted"])),
        "day": column(lambda: rng.choice(DAYS)),
        "n": column(lambda: rng.randint(-9, 30)),
        "price": column(lambda: Decimal(rng.randint(-900, 5000)) / 100),
        "tip": column(lambda: rng.choice([rng.uniform(-3, 9), math.nan, -0.0])),
    }
    declared = {"shop": {"values": ["a", "é'", "", "absent", None]}}
    return one_table(tmp_path_factory.mktemp("mixed"), cells, columns=declared)


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT {TOTALS} FROM t",
        f"SELECT {TOTALS} FROM t GROUP BY shop, n > 3",
        "SELECT SUM(n) FROM t WHERE day IN ('2024-01-01', '2024-01-03') GROUP BY day, sign(tip)",
        "SELECT COUNT(*) FROM t WHERE n > 99 GROUP BY shop",
        "SELECT SUM(m) FROM (SELECT pid, MAX(n) AS m FROM t GROUP BY pid)",
    ],
)
def test_both_ways_give_the_same_statistics(mixed, sql):
    assert differences(mixed, sql, bounds=(3 * 2**20 + 1, 10**10)) == []


def test_both_ways_agree_at_the_smallest_and_largest_bounds(mixed):
    assert differences(mixed, "SELECT AVG(tip), SUM(n) FROM t", bounds=(1, MAX_BOUND)) == []


def test_the_comparison_catches_a_weight_that_is_rounded_up(mixed, monkeypatch):
    real = small.SmallContributions._weights

    def generous(*given):
        over, weights = real(*given)
        return over, weights + 1

    monkeypatch.setattr(small.SmallContributions, "_weights", generous)
    assert differences(mixed, "SELECT SUM(price) FROM t", bounds=[3 * 2**20 + 1])


def test_both_ways_put_every_edge_in_the_same_bin(tmp_path):
    edges = [math.isqrt(2**power) + step for power in range(106) for step in (-1, 0, 1, 2)]
    workspace = one_table(tmp_path, {"pid": range(len(edges)), "n": edges})
    assert differences(workspace, "SELECT SUM(n) FROM t", bounds=[2**60]) == []


@pytest.mark.parametrize("values", [[2**53], [2**52] * 2048, [-(2**63)], [1e15]])
def test_numbers_that_could_overflow_are_left_to_the_engine(tmp_path, values):
    workspace = one_table(tmp_path, {"pid": range(len(values)), "n": values})
    assert differences(workspace, "SELECT SUM(n) FROM t") is None


def test_a_join_that_outgrows_its_tables_loses_no_row(tmp_path, monkeypatch):
    monkeypatch.setattr(small, "MOST_ROWS", 100)
    workspace = one_table(tmp_path, {"pid": [n % 5 for n in range(50)]}, max_rows_per_person=10)
    assert exact(workspace, "SELECT COUNT(*) FROM t a JOIN t b USING (pid)") == [(500,)]
