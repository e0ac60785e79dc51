"""The right answer or a clear refusal, for every query in the fixture files."""

import re
from decimal import Decimal

import pytest

import hushroom
from tests.sql.samples import lines_of
from tests.support import HUGE, open_shop, plain_duckdb


def is_ordered(sql):
    return "ORDER BY" in sql and ")" not in re.sub(r"\([^()]*\)", "", sql.rpartition("ORDER BY")[2])


def as_numbers(row):
    return tuple(float(each) if isinstance(each, Decimal) else each for each in row)


def assert_converges(answer, expected, ordered):
    """Empty groups may be extra. Every other row must match, in order if one was asked for."""
    noisy = [any(row[n] for row in answer.intervals) for n in range(len(answer.columns))]

    def is_empty(row):
        return any(noisy) and not any(v for v, n in zip(row, noisy, strict=True) if n)

    def in_order(rows):
        key = lambda row: [(v is None, round(v, 3) if isinstance(v, float) else v) for v in row]  # noqa: E731
        return rows if ordered else sorted(rows, key=key)

    expected = in_order([as_numbers(row) for row in expected])
    got = in_order([as_numbers(r) for r in answer.rows if not is_empty(r) or r in expected])
    assert len(got) == len(expected)
    for mine, theirs in zip(got, expected, strict=True):
        for a, b in zip(mine, theirs, strict=True):
            assert a == (pytest.approx(b, rel=1e-8, abs=1e-6) if isinstance(b, float) else b)


@pytest.fixture(scope="module")
def plain(shop_data):
    return plain_duckdb(shop_data)


@pytest.mark.parametrize("sql", lines_of("answered.sql") + lines_of("nested.sql"))
def test_converges_to_plain_duckdb(shop, plain, sql):
    answer = shop.query(sql, epsilon=HUGE, noise="laplace", fresh=True)
    assert_converges(answer, plain.execute(sql).fetchall(), is_ordered(sql))


@pytest.mark.parametrize("sql", [s for s in lines_of("answered.sql") if "GROUP BY" in s][::4])
def test_converges_with_gaussian_noise_too(shop, plain, sql):
    answer = shop.query(sql, epsilon=1e20, noise="gaussian", fresh=True)
    expected = plain.execute(sql).fetchall()
    assert_converges(answer, expected, is_ordered(sql))


@pytest.fixture(scope="module")
def unspent(shop_data, tmp_path_factory):
    return open_shop(shop_data, tmp_path_factory.mktemp("unspent"))


@pytest.mark.parametrize("line", lines_of("refused.sql"))
def test_is_refused_with_a_place_a_reason_and_a_next_step(unspent, line):
    code, words, sql = line.split(" | ", 2)
    with pytest.raises((hushroom.InputError, hushroom.Refused)) as raised:
        unspent.query(sql)
    assert raised.value.code == code
    assert words in str(raised.value)
    assert "(line 1, column " in raised.value.message
    assert raised.value.hint.removesuffix("Nothing was charged.").strip()
    assert unspent.budget().spent == 0


def test_a_typo_is_underlined(unspent):
    with pytest.raises(hushroom.InputError) as raised:
        unspent.query("SELECT shop,\n  SUM(amuont) FROM orders GROUP BY 1")
    assert str(raised.value).splitlines() == [
        "there is no column amuont (line 2, column 7)",
        "    SUM(amuont) FROM orders GROUP BY 1",
        "        ^^^^^^",
        "hint: did you mean amount? Nothing was charged.",
    ]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT COUNT(*) FROM orders WHERE " + "(" * 500 + "qty" + ")" * 500,
        "SELECT COUNT(*) FROM orders WHERE " + "NOT " * 5000 + "true",
        "SELECT SUM(" + "qty + " * 5000 + "1) FROM orders",
        "SELECT COUNT(*) FROM orders WHERE shop = '" + "x" * 200_000 + "'",
        "SELECT qty AS a0, "
        + "".join(f"a{n} + a{n} AS a{n + 1}, " for n in range(60))
        + "1 FROM orders",
        "SELECT " + ", ".join(f"SUM(qty + {n})" for n in range(150)) + " FROM orders",
        "SELECT COUNT(*) FROM orders" + "".join(f", items i{n}" for n in range(14)),
        "SELECT COUNT(*) FROM orders"
        + "".join(f" JOIN people p{n} USING (pid)" for n in range(70)),
        "SELECT COUNT(*) FROM orders GROUP BY " + " || ".join(["shop"] * 100),
        "SELECT COUNT(repeat(shop, 2000000000)) FROM orders",
        "WITH t0 AS (SELECT pid, shop AS s FROM orders)"
        + "".join(
            f", t{n + 1} AS (SELECT pid, MIN(s || s || s) AS s FROM t{n} GROUP BY 1)"
            for n in range(30)
        )
        + " SELECT COUNT(s) FROM t30",
        "WITH t0 AS (SELECT 1 AS x)"
        + "".join(f", t{n + 1} AS (FROM t{n} UNION ALL FROM t{n})" for n in range(60))
        + " FROM t60",
        "SELECT COUNT(*) FROM orders GROUP BY CUBE ("
        + ", ".join(f"qty + {n}" for n in range(40))
        + ")",
        " UNION ALL ".join(["SELECT COUNT(*) FROM orders"] * 40),
    ],
    ids=[
        *("brackets", "nots", "terms", "length", "doubling aliases", "measures", "cross join"),
        *("tables", "text", "repeat", "growing text", "doubling queries", "cube", "releases"),
    ],
)
def test_a_query_past_a_limit_is_refused(unspent, sql):
    with pytest.raises(hushroom.Refused) as raised:
        unspent.query(sql)
    assert raised.value.code == "too_large"


@pytest.mark.parametrize("sql", ["", " ; ", "-- nothing", "SELECT '\0'", "SELECT '\ud800'", None])
def test_what_is_not_sql_is_an_input_error(unspent, sql):
    with pytest.raises(hushroom.InputError):
        unspent.query(sql)
