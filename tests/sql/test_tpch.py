"""The 22 TPC-H queries, as written, at a hundredth of scale 1."""

import pytest

import hushroom
from benchmarks import tpch_data
from benchmarks.tpch_queries import compare
from tests.support import HUGE

TEXTS = tpch_data.query_texts()
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not TEXTS, reason='"make test-slow" fetches the TPC-H query texts'),
]
# At this scale, the queries' own constants would match nothing.
WIDER = {17: ("'MED BOX'", "p_container"), 20: ("'CANADA'", "n_name")}


@pytest.fixture(scope="module")
def tpch(tmp_path_factory):
    data = tpch_data.generate(tmp_path_factory.mktemp("tpch"), 0.01)
    return tpch_data.open_workspace(data, data), tpch_data.plain_duckdb(data)


@pytest.mark.parametrize("number", [n for n in range(1, 23) if n not in tpch_data.LISTS_PEOPLE])
def test_converges_to_plain_duckdb(tpch, number):
    workspace, plain = tpch
    sql = TEXTS[number].replace(*WIDER.get(number, ("", "")))
    answer, truth = workspace.query(sql, epsilon=HUGE), plain.execute(sql).fetchall()
    found = compare(number, answer.rows, truth)
    assert truth[0][-1] is not None
    assert all(row[-1] == 0 for row in found.extra)
    # A group of one customer is too small to release.
    assert len(found.missing) <= {9: 4, 13: 3}.get(number, 0)
    assert compare(number, answer.rows + found.missing, truth).error < 1e-9
    assert (answer.charge.epsilon == 0) == (number in (2, 11, 16))


@pytest.mark.parametrize("number", tpch_data.LISTS_PEOPLE)
def test_a_list_of_individuals_is_refused(tpch, number):
    with pytest.raises(hushroom.Refused, match="each group would be one customer"):
        tpch[0].query(TEXTS[number], epsilon=HUGE)
