"""With no noise to speak of, a generated query gives plain DuckDB's answer or is refused."""

import math
from decimal import Decimal

import duckdb
import pytest
from hypothesis import given

from hushroom._engines.bounding import Bounding
from tests.generated.data import arrow, data_set, mild_data, owned
from tests.generated.harness import REFUSALS, Tally, share_of_examples
from tests.generated.queries import Query, several, tame_queries
from tests.generated.relations import quoted

# The grammar wraps these around what would raise an error or give NaN.
MACROS = """
CREATE MACRO nonzero(x) AS nullif(x, 0);
CREATE MACRO not_negative(x) AS CASE WHEN x >= 0 THEN x END;
CREATE MACRO finite(x) AS CASE WHEN isfinite(x) THEN x END;
"""


@pytest.fixture(scope="module")
def plain():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection.execute(MACROS)


def load(site, plain, data):
    """Plain DuckDB gets no row without a person, and NULL for NaN and the infinities."""
    site.load(data)
    for name, rows in owned(data).items():
        cells = [
            {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in r.items()}
            for r in rows
        ]
        plain.register("loaded", arrow(name, cells))
        plain.execute(f"CREATE OR REPLACE TABLE {quoted(name)} AS FROM loaded")


def is_close(a, b):
    if isinstance(a, float | Decimal) or isinstance(b, float | Decimal):
        return None not in (a, b) and math.isclose(a, b, rel_tol=1e-8, abs_tol=1e-6)
    return a == b


def differences(query, got, expected):
    """The rows that are missing, and those that are extra without being an empty group."""
    missing, extra = list(expected), []
    for row in got:
        for n, other in enumerate(missing[:1] if query.ordered else missing):
            if all(is_close(a, b) for a, b in zip(row, other, strict=True)):
                del missing[n]
                break
        else:
            if not query.keys or any(row[query.keys :]):
                extra.append(row)
    return missing, extra


def check(site, plain, query):
    try:
        got = site.workspace.query(query.sql, epsilon=1e19, noise="laplace", fresh=True).rows
    except REFUSALS as error:
        # The engine turning down SQL that was rendered for it is no clean refusal.
        assert not error.message.startswith("the engine cannot run"), query.sql
        return error.code
    try:
        expected = plain.execute(query.plain_sql).fetchall()
    except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError):
        return "plain DuckDB has no answer"
    assert differences(query, got, expected) == ([], []), query.sql
    return "agreed"


def test_answers_agree_with_plain_duckdb(sites, plain):
    tally = Tally()

    @share_of_examples(8)
    @given(mild_data(), several(tame_queries))
    def run(data, queries):
        load(sites[0], plain, data)
        tally.run(lambda query: check(sites[0], plain, query), queries)

    run()
    tally.require_mostly("agreed")


def test_the_check_catches_a_count_that_forgets_distinct(sites, plain, monkeypatch):
    orders = [{"pid": pid, "oid": pid} for pid in (0, 0, 1)]
    load(sites[0], plain, data_set(orders=orders))
    query = Query("SELECT COUNT(DISTINCT oid) FROM orders")
    assert check(sites[0], plain, query) == "agreed"

    real = Bounding._total
    monkeypatch.setattr(Bounding, "_total", lambda *given: real(*given).replace("DISTINCT", ""))
    with pytest.raises(AssertionError):
        check(sites[0], plain, query)
