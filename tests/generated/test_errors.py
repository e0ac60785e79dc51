"""Whether a query fails, and how, says nothing about anyone's rows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hushroom
from hushroom._engines.arithmetic import Arithmetic
from tests.generated.data import data_set, hostile_data, without_people
from tests.generated.harness import REFUSALS, Site, Tally, share_of_examples
from tests.generated.queries import Query, leaking_queries, several, wild_queries

# A huge ε lets the most groups and extreme values through, and a tiny one gives the most noise.
terms = st.fixed_dictionaries(
    {
        "epsilon": st.sampled_from([1e15, 1, 1e15, 300, 0.001]),
        "noise": st.sampled_from(["laplace", "auto", "gaussian"]),
    }
)


@pytest.fixture(scope="module")
def pairs(sites, tmp_path_factory):
    """Two workspaces with no cohort floor, and two with one."""
    floored = [Site(tmp_path_factory.mktemp("floored"), min_cohort=2) for _ in range(2)]
    yield [sites[:2], floored]
    for each in floored:
        each.close()


def load(pair, data):
    pair[0].load(without_people(data))
    pair[1].load(data)


def outcome(site, query, terms):
    """An InternalError is not caught, and so fails the test."""
    try:
        site.workspace.query(query.sql, fresh=True, **terms)
    except REFUSALS as error:
        return error.code, str(error)
    return "answered", ""


def check(pair, query, terms):
    on_nobody, on_hostile = (outcome(site, query, terms) for site in pair)
    assert on_nobody == on_hostile, query.sql
    return on_hostile[0]


@pytest.mark.slow
def test_no_error_depends_on_the_data(pairs):
    tally = Tally()

    @share_of_examples(11)
    @given(hostile_data(), st.booleans(), terms, several(wild_queries))
    def run(data, floored, terms, queries):
        load(pairs[floored], data)
        tally.run(lambda query: check(pairs[floored], query, terms), queries)

    run()
    tally.require_mostly("answered")


def test_the_check_catches_a_sum_that_does_not_saturate(pairs, monkeypatch):
    load(pairs[0], data_set(orders=[{"pid": 0, "tip {}": 1e300}]))
    query, terms = Query('SELECT SUM("tip {}") FROM orders'), {"epsilon": 1}
    assert check(pairs[0], query, terms) == "answered"

    monkeypatch.setattr(Arithmetic, "on_grid", lambda self, value, _: f"CAST({value} AS HUGEINT)")
    with pytest.raises(hushroom.InternalError):
        check(pairs[0], query, terms)


def check_refused(site, query):
    code, _ = outcome(site, query, {"epsilon": 1})
    assert code != "answered", query.sql
    return code


def test_a_query_that_is_not_private_is_refused(sites):
    tally, site = Tally(), sites[0]
    site.load(data_set())
    spent = site.workspace.budget().spent

    @given(leaking_queries)
    def run(query):
        tally.run(lambda query: check_refused(site, query), [query])

    run()
    tally.require_mostly("not_private")
    assert site.workspace.budget().spent == spent
