"""Running totals, as a steward keeps them."""

import datetime as dt
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

import hushroom
from hushroom._cli.main import run
from hushroom._ledger.log import Log
from tests.support import HUGE, one_table, open_files, open_shop, plain_duckdb, write_settings

COUNT = "SELECT COUNT(*) AS n FROM t"
DAILY = {"time": "day", "start": "2024-01-01", "every": "day", "steps": 4, "allowance": 3}


def day(number):
    return dt.date(2024, 1, number)


def visits(folder, rows, policy=None, **settings):
    """Each row is a person and a day of January 2024."""
    cells = {"pid": [p for p, _ in rows], "day": [day(n) for _, n in rows]}
    cells["shop"] = ["ab"[n % 2] for n in range(len(rows))]
    return one_table(folder, cells, policy, **settings)


def totals(answer):
    return [row[-1] for row in answer.rows]


def test_with_no_noise_it_is_plain_sqls_running_total(shop_data, tmp_path):
    stream = open_shop(shop_data, tmp_path).stream("sales")
    joined = "FROM orders JOIN people USING (pid) WHERE tier = 'gold' AND qty > 1"
    terms = {"time": "orders.ts", "start": dt.date(2024, 1, 8), "every": "month", "steps": 4}
    sql = f"SELECT SUM(amount) AS sales, qty = 2 AS two {joined} GROUP BY two"
    stream.open(sql, **terms, allowance=1e5, epsilon=HUGE * 1e4)
    answer, plain = stream.publish(), plain_duckdb(shop_data)
    assert answer.columns == ["through", "sales", "two"]
    assert {row[0] for row in answer.rows} == {dt.date(2024, n, 7) for n in range(2, 6)}
    for through, sales, two in answer.rows:
        within = f"ts::DATE BETWEEN '2024-01-08' AND '{through}' AND qty = 2 IS NOT DISTINCT FROM ?"
        (true,) = plain.execute(f"SELECT SUM(amount) {joined} AND {within}", [two]).fetchone()
        assert sales == (true or Decimal(0))


def test_neither_deleted_nor_late_rows_renew_an_allowance(tmp_path):
    workspace = visits(tmp_path, [(1, 1), (1, 1), (2, 1)])
    workspace.stream("s").open(COUNT, **DAILY, epsilon=HUGE)
    assert totals(workspace.stream("s").publish(through="2024-01-01")) == [3]
    workspace = visits(tmp_path, [(3, 1), *[(1, 2)] * 5, (2, 3), (1, 4)])
    assert totals(answer := workspace.stream("S").publish()) == [3, 4, 5, 5]
    assert "Roughly 1 to 1 have passed it" in answer.notes[1]
    assert not list((tmp_path / ".hushroom/streams").rglob("*.npz"))


def test_each_person_counts_once_in_a_count_of_people(tmp_path):
    stream = visits(tmp_path, [(1, 1), (1, 2), (2, 2), (2, 2), (3, 4)]).stream("s")
    stream.open("SELECT COUNT(DISTINCT pid) FROM t", **DAILY | {"allowance": None}, epsilon=HUGE)
    assert totals(stream.publish()) == [1, 2, 2, 3]


def test_it_is_charged_once_and_no_step_is_noised_twice(tmp_path):
    workspace = visits(tmp_path, [(n, 1 + n % 4) for n in range(4000)], {"epsilon": 1})
    opened = workspace.stream("s").open(COUNT, **DAILY | {"allowance": 50}, to=["acme"])
    assert opened["charge"] == {"epsilon": 1, "delta": 1e-7}
    first = workspace.stream("s").publish(through=day(2))
    with ThreadPoolExecutor(3) as pool:
        later = list(pool.map(lambda _: hushroom.open(tmp_path).stream("s").publish(), range(3)))
    assert sorted(each.replayed for each in later) == [False, True, True]
    theirs = workspace.answer("s", analyst="acme")
    assert later[0].rows == later[1].rows == later[2].rows == theirs.rows
    assert theirs.rows[:2] == first.rows == workspace.answer(first.entry).rows
    assert totals(theirs) != [1000, 2000, 3000, 4000]
    for each in (first, theirs, *later):
        assert (each.charge.epsilon, hushroom.verify(each.to_dict()).kind) == (0, "answer")
    assert [each["kind"] for each in workspace.log.entries()].count("charge") == 1
    with pytest.raises(hushroom.Refused, match="not given to"):
        workspace.answer("s", analyst="bolt")
    workspace.stream("s").publish(to="bolt")
    assert workspace.answer("s", analyst="bolt").rows == theirs.rows
    with pytest.raises(hushroom.InputError, match="in use"):
        workspace.publish(COUNT, name="s", to=["acme"])
    workspace.log.verify()


def test_a_crash_before_the_commit_uses_up_nothing(tmp_path, monkeypatch):
    stream = visits(tmp_path, [(1, 1), (1, 2), (1, 2)]).stream("s")
    stream.open(COUNT, **DAILY, epsilon=HUGE)
    stream.publish(through=day(1))
    with monkeypatch.context() as patch, pytest.raises(hushroom.InternalError):
        patch.setattr(Log, "receipt", lambda *_: 1 / 0)
        stream.publish(through=day(2))
    assert totals(stream.publish(through=day(2))) == [1, 3]
    assert len(list((tmp_path / ".hushroom/streams").rglob("*.npz"))) == 1


def test_an_older_record_of_allowances_stops_it(tmp_path):
    stream, kept = visits(tmp_path, [(1, 1), (1, 2)]).stream("s"), tmp_path / ".hushroom/streams"
    stream.open(COUNT, **DAILY)
    stream.publish(through=day(1))
    older = next(kept.rglob("*.npz")).read_bytes()
    stream.publish(through=day(2))
    next(kept.rglob("*.npz")).write_bytes(older)
    with pytest.raises(hushroom.Refused, match="not here"):
        stream.publish()
    shutil.rmtree(kept)
    assert stream.close()["next_due"] is None
    assert len(stream.publish().rows) == 2


def test_another_person_column_stops_it(tmp_path):
    visits(tmp_path, [(1, 1)]).stream("s").open(COUNT, **DAILY)
    file = tmp_path / "hushroom.yaml"
    file.write_text(file.read_text().replace("person: pid", "person: shop"))
    with pytest.raises(hushroom.Refused, match="cannot go on"):
        hushroom.open(tmp_path).stream("s").publish()


def test_another_way_to_read_identifiers_stops_it(tmp_path):
    files = {"t.csv": "pid;day\n17.850;2024-01-01\nx;2024-01-02\n"}
    open_files(tmp_path, files, decimal_mark=".").stream("s").open(COUNT, **DAILY)
    with pytest.raises(hushroom.Refused, match="cannot go on"):
        open_files(tmp_path, files, decimal_mark=",").stream("s").publish()


def test_a_file_that_comes_later_is_tied_to_the_budget(tmp_path):
    text = "pid,day\n1,2024-01-01\n"
    stream = open_files(tmp_path, {"a.csv": text}, "*.csv").stream("s")
    stream.open(COUNT, **DAILY)
    (tmp_path / "b.csv").write_text(text + "2,2024-01-02\n")
    stream.publish()
    open_files(tmp_path, {}, "a.csv").budget()
    write_settings(tmp_path, {"t": {"path": "b.csv", "person": "pid"}}, name="other")
    assert hushroom.open(tmp_path).budget().spent > 0


def test_a_filter_on_the_partition_is_charged_to_everyone(tmp_path):
    workspace = visits(tmp_path, [(1, 1), (2, 1)], {"partition_by": "shop"})
    workspace.stream("s").open(f"{COUNT} WHERE shop = 'a'", **DAILY, epsilon=HUGE)
    assert totals(workspace.stream("s").publish()) == [1] * 4
    assert workspace.budget().partitions == {}


def test_redacting_its_query_ends_it_and_leaves_no_word(tmp_path):
    workspace = visits(tmp_path, [(1, 1)])
    sql = "SELECT shop, COUNT(*) FROM t WHERE shop IN ('a', 'Bloggs') GROUP BY shop"
    workspace.stream("s").open(sql, **DAILY)
    workspace.stream("s").publish(through=day(1))
    workspace.log.redact("bloggs")
    workspace.log.verify()
    assert workspace.streams() == list((tmp_path / ".hushroom/streams").rglob("*.npz")) == []
    assert b"Bloggs" not in (tmp_path / ".hushroom/ledger/ledger.sqlite").read_bytes()


@pytest.mark.parametrize(("person", "other"), [(7, 2), (7.0, 2.0), ("007", "7")])
def test_a_forgotten_person_leaves_the_record_and_later_steps(tmp_path, person, other):
    workspace = visits(tmp_path, [(person, 1), (other, 1), (person, 2), (other, 2)])
    (stream := workspace.stream("s")).open(COUNT, **DAILY, epsilon=HUGE)
    stream.publish(through=day(1))
    size = next((tmp_path / ".hushroom/streams").rglob("*.npz")).stat().st_size
    workspace.forget("007")
    (file,) = (tmp_path / ".hushroom/streams").rglob("*.npz")
    assert file.stat().st_size == size - 24
    assert totals(stream.publish(through=day(2))) == [2, 3]


def test_a_group_is_withheld_until_it_clears_the_floor(tmp_path):
    rows = [(n, 1 + n // 10) for n in range(40)]
    shops = {"columns": {"shop": {"values": ["a", "b", "c"]}}}
    stream = visits(tmp_path, rows, {"min_cohort": 12}, **shops).stream("s")
    stream.open("SELECT shop, COUNT(*) FROM t GROUP BY shop", **DAILY, epsilon=HUGE)
    assert stream.publish(through=day(2)).rows == []
    answer = stream.publish()
    assert answer.rows == [(day(n), shop, 5 * n) for n in (3, 4) for shop in "ab"]
    assert "1 of 3 still are" in str(answer.notes)


def test_a_step_is_due_only_after_its_end_and_its_wait(tmp_path):
    workspace, today = visits(tmp_path, [(1, 1)]), dt.datetime.now(dt.UTC).date()
    terms = DAILY | {"every": "week", "start": today - dt.timedelta(16)}
    for name, wait in (("now", 0), ("later", 4), ("never", 30)):
        workspace.stream(name).open(COUNT, **terms, wait=wait)
    assert [len(workspace.stream(each).publish().rows) for each in ("now", "later")] == [2, 1]
    assert "no new step" in workspace.stream("now").publish().notes[0]
    with pytest.raises(hushroom.Refused, match="is due on"):
        workspace.stream("never").publish()


@pytest.mark.parametrize(
    ("sql", "options", "words"),
    [
        ("SELECT AVG(pid) FROM t", {}, "one COUNT or SUM"),
        ("SELECT COUNT(*) * 2 FROM t", {}, "one COUNT or SUM"),
        ("SELECT COUNT(*) FROM t HAVING COUNT(*) > 1", {}, "one COUNT or SUM"),
        ("SELECT COUNT(*) FROM t GROUP BY pid > 3", {}, "each of its keys"),
        ("SELECT day, COUNT(*) FROM t GROUP BY day", {}, "must be public"),
        ("SELECT 1", {}, "one COUNT or SUM"),
        (COUNT, {"time": "shop"}, "no date or timestamp column"),
        (COUNT, {"allowance": None}, "needs an allowance"),
        (COUNT, {"allowance": -1}, "allowance cannot be"),
        (COUNT, {"every": "days"}, "did you mean day"),
        (COUNT, {"every": "month", "start": "2024-01-31"}, "28th"),
        (COUNT, {"start": "1/2/2024"}, "YYYY-MM-DD"),
        (COUNT, {"start": "9999-12-30"}, "9999"),
        (COUNT, {"steps": 0}, "steps cannot be"),
        (COUNT, {"epsilon": 1e21}, "max_release_epsilon"),
    ],
)
def test_what_cannot_work_is_refused_before_the_charge(tmp_path, sql, options, words):
    workspace = visits(tmp_path, [(1, 1)])
    with pytest.raises((hushroom.InputError, hushroom.Refused), match=words):
        workspace.stream("s").open(sql, **DAILY | options)
    assert (workspace.budget().spent, workspace.streams()) == (0, [])


def test_rows_that_name_nobody_are_refused(tmp_path):
    with pytest.raises(hushroom.Refused, match="name nobody"):
        visits(tmp_path, [(1, 1)], one_row_per_person=True).stream("s").open(COUNT, **DAILY)


def test_the_commands(tmp_path, capsys):
    visits(tmp_path, [(1, 1), (2, 3)])

    def stream(*words):
        assert run(["-C", str(tmp_path), "stream", *words]) == 0
        return capsys.readouterr().out

    terms = [str(each) for name, value in DAILY.items() for each in (f"--{name}", value)]
    assert "4 days from 2024-01-01" in stream("open", "s", COUNT, *terms, "--epsilon", "1e15")
    printed = stream("publish", "s", "--through", "2024-01-03", "--format", "csv")
    assert printed.splitlines() == ["through,n", "2024-01-01,1", "2024-01-02,1", "2024-01-03,2"]
    assert "3 of 4" in stream("list")
    assert json.loads(stream("close", "s", "--format", "json"))["published"] == 3
    assert run(["-C", str(tmp_path), "stream", "open", "S", COUNT, *terms]) == 2
