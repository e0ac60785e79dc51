"""Stored answers, retries, publishing and asking for accuracy."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import hushroom
from tests.support import COUNT, admitted, open_shop, write_people

SQL = (
    "SELECT shop, SUM(amount) AS total, AVG(tip) FROM orders WHERE qty "
    "> 1 AND qty < 6 GROUP BY shop"
)


@pytest.fixture
def workspace(tmp_path):
    return hushroom.open(write_people(tmp_path))


def test_one_query_under_many_identifiers_at_once_pays_once(workspace):
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda n: workspace.query(COUNT, request_id=f"r{n}"), range(6))
    assert sum(not each.replayed for each in answers) == 1


def test_the_same_query_is_free_however_it_is_written(shop_data, tmp_path):
    first = open_shop(shop_data, tmp_path).query(SQL, epsilon=9)
    again = hushroom.open(tmp_path).query(
        'select O.SHOP s,sum( "amount" ), mean(tip) t\nfrom orders as o '
        "where qty<6 and (qty>1) group by 1;",
        epsilon="9.0",
        analyst="someone else",
    )
    assert (first.replayed, again.replayed) == (False, True)
    assert (again.rows, again.intervals, again.computed_at) == (
        first.rows,
        first.intervals,
        first.computed_at,
    )
    assert (again.columns[0], again.charge.epsilon, again.budget.spent) == ("s", 0, 9)
    assert first.computed_at[:10] in again.notes[0]
    top = hushroom.open(tmp_path).query(f"{SQL} ORDER BY total DESC LIMIT 1", epsilon=9)
    assert top.replayed
    assert top.rows == [max(first.rows, key=lambda row: row[1])]


@pytest.mark.parametrize(
    ("sql", "options"),
    [
        (COUNT, {"epsilon": 0.2}),
        (COUNT, {"fresh": True}),
        (COUNT, {"noise": "gaussian"}),
        (f"{COUNT} WHERE region = 'north'", {}),
    ],
)
def test_anything_else_is_a_new_release(workspace, sql, options):
    workspace.query(COUNT)
    assert not workspace.query(sql, **options).replayed


def test_literals_keep_their_case_and_a_stricter_floor_applies(workspace, tmp_path):
    workspace.query(f"{COUNT} WHERE region = 'north'")
    assert not workspace.query(f"{COUNT} WHERE region = 'North'").replayed
    write_people(tmp_path, min_cohort=5000)
    assert workspace.query(f"{COUNT} WHERE region = 'north'").rows == []


def test_only_a_refresh_shows_that_the_data_changed(workspace, tmp_path):
    first = workspace.query(COUNT, epsilon=0.5)
    with (tmp_path / "people.csv").open("a") as file:
        file.writelines(f"{pid},north,30\n" for pid in range(1000, 1400))
    size = len(workspace.log.entries())
    assert workspace.query(COUNT, epsilon=0.5).rows == first.rows
    assert len(workspace.log.entries()) == size + 1
    assert workspace.refresh() == 2
    assert workspace.query(COUNT, epsilon=0.5).rows[0][0] > 900
    for reference in (first.entry, first.receipt):
        older = workspace.answer(reference)
        assert (older.rows, older.charge.epsilon) == (first.rows, 0)
        assert "not the latest" in older.notes[0]


def test_a_stored_answer_outlives_the_budget(workspace):
    first = workspace.query(COUNT)
    admitted(workspace, 0.5)
    assert workspace.query(COUNT).rows == first.rows
    assert workspace.explain(COUNT).charge.epsilon == 0


def test_a_retry_is_never_charged_twice(workspace):
    first = workspace.query(COUNT, epsilon=0.01, fresh=True, request_id="a")
    workspace.query(COUNT, epsilon=0.01, fresh=True, request_id="b")
    workspace.refresh()
    again = workspace.query(COUNT, epsilon=0.01, fresh=True, request_id="a")
    assert (again.rows, again.replayed, again.budget.spent) == (first.rows, True, 0.02)
    with pytest.raises(hushroom.InputError, match="another request"):
        workspace.query(COUNT, epsilon=0.5, request_id="a")
    assert not workspace.query(COUNT, epsilon=0.5, request_id="a", analyst="bo").replayed


def test_publishing_costs_one_charge_for_every_recipient(tmp_path):
    workspace = hushroom.open(
        write_people(tmp_path, allotments={"suppliers": {"members": ["bolt"]}})
    )
    published = workspace.publish(COUNT, name="headcount", to=["Acme", "suppliers"], epsilon=0.5)
    for reader in ("acme", "bolt"):
        answer = workspace.answer("headcount", analyst=reader)
        assert answer.rows == published.rows
        hushroom.verify(answer.to_dict())
    for reference in ("headcount", published.entry):
        with pytest.raises(hushroom.Refused, match="not given to eve"):
            workspace.answer(reference, analyst="eve")
    assert workspace.budget().spent == 0.5


@pytest.mark.parametrize("reference", ["nothing", 0, 1, 10**30, -1])
def test_an_unknown_answer_is_an_input_error(workspace, reference):
    workspace.budget()
    with pytest.raises(hushroom.InputError):
        workspace.answer(reference)


def test_presets(workspace):
    costs = [
        workspace.explain(COUNT, preset=p).charge.epsilon
        for p in ("high-privacy", None, "high-accuracy")
    ]
    assert costs == [0.02, 0.1, 0.5]


def test_within_pays_the_least_that_gives_the_interval(workspace):
    answer = workspace.query(COUNT, within=50)
    (value,), ((_, high),) = answer.rows[0], answer.intervals[0]
    assert high - value in (49, 50)
    assert answer.charge.epsilon == 0.05992
    assert workspace.explain(COUNT, epsilon=0.05991).parts[0].error > 50
    assert workspace.query(COUNT, within=50).replayed


def test_within_says_what_is_possible(workspace):
    with pytest.raises(hushroom.Refused, match=r"needs ε = 2\.996[\s\S]*±5\.99"):
        workspace.query(COUNT, within=1)
    with pytest.raises(hushroom.Refused, match="its sum and count"):
        workspace.query("SELECT AVG(age) FROM people", within=1)
    assert workspace.budget().spent == 0
    assert workspace.query(COUNT, within=5.995).charge.epsilon <= 0.5


def test_within_first_pays_to_learn_an_unknown_bound(tmp_path):
    (tmp_path / "people.csv").write_text("pid\n" + "".join(f"{n % 3000}\n" for n in range(12_000)))
    workspace = hushroom.open(write_people(tmp_path, table={"path": "people.csv", "person": "pid"}))
    assert workspace.explain(COUNT, within=2000).charge.epsilon == 0.05
    answer = workspace.query(COUNT, within=2000)
    assert answer.intervals[0][0][1] - answer.rows[0][0] in (1998, 1999, 2000)
    assert answer.budget.spent == answer.charge.epsilon > 0.05
    assert workspace.query(COUNT, within=3000).charge.epsilon < answer.charge.epsilon - 0.05


def test_someone_who_leaves_an_allotment_stops_reading_its_answers(tmp_path):
    workspace = hushroom.open(write_people(tmp_path, allotments={"tier": {"members": ["bolt"]}}))
    workspace.publish(COUNT, name="headcount", to=["tier"])
    write_people(tmp_path, name="renamed", allotments={"tier": {}})
    with pytest.raises(hushroom.Refused):
        workspace.answer("headcount", analyst="bolt")


def test_a_receipt_from_another_workspace_reads_nothing(workspace, tmp_path_factory):
    workspace.query(COUNT)
    other = hushroom.open(write_people(tmp_path_factory.mktemp("other")))
    with pytest.raises(hushroom.InputError, match="another log"):
        workspace.answer(other.query(COUNT).receipt)
