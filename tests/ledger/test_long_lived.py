"""A process that keeps its connections sees all that a new one would, and holds nobody up."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import hushroom
from hushroom._gate import stages
from hushroom._ledger import locks, sqlite
from hushroom._ledger.ledger import Ledger
from tests.support import COUNT, one_table

FILE = ".hushroom/ledger/ledger.sqlite"


def edit(path, old, new):
    """Behind SQLite's back, so that its counter of changes stays as it is."""
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def move_in(path, older):
    path.with_name("draft").write_bytes(older)
    path.with_name("draft").replace(path)


@pytest.mark.parametrize(
    "harm",
    [
        lambda path, _: edit(path, b"3/5", b"1/5"),
        lambda path, _: edit(path, b'"kind":"answer"', b'"kind":"ANSWER"'),
        lambda path, _: path.write_bytes(path.read_bytes()[:9000]),
        lambda path, _: path.write_bytes(b""),
        lambda path, _: path.unlink(),
        lambda path, _: next(path.parent.glob("*.pem")).unlink(),
        move_in,
    ],
    ids=["totals", "last entry", "cut short", "empty", "deleted", "no key", "replaced"],
)
def test_harm_stops_the_next_query_of_the_same_process(policy, tmp_path, harm):
    workspace = policy()
    workspace.query(COUNT, epsilon=0.5)
    older = (tmp_path / FILE).read_bytes()
    workspace.query(COUNT, epsilon=0.1)
    workspace.budget()
    harm(tmp_path / FILE, older)
    with pytest.raises(hushroom.VerificationError):
        workspace.query(COUNT, fresh=True)


def test_a_copy_of_an_open_workspace_is_a_whole_backup(policy, tmp_path, tmp_path_factory):
    workspace = policy()
    workspace.query(COUNT, epsilon=0.5)
    copy = shutil.copytree(tmp_path, tmp_path_factory.mktemp("backup") / "copy")
    assert hushroom.open(copy).log.export() == workspace.log.export()


def test_a_failed_transaction_leaves_nothing_behind(policy, tmp_path):
    policy().query(COUNT)
    ledger = Ledger(tmp_path / ".hushroom")
    with pytest.raises(ZeroDivisionError), ledger.transaction() as log:
        size = log.append("refresh", dataset="shop")
        log.seal()
        raise ZeroDivisionError
    with ledger.transaction() as log:
        assert (log.size, log.state.accounts["account 1"].data_version) == (size, 1)


def test_reads_pass_a_writer_and_leave_no_lock(policy, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0)
    workspace, other = policy(), Ledger(tmp_path / ".hushroom")
    workspace.query(COUNT, epsilon=0.5)
    with other.transaction() as log:
        half_read = log.db.execute("SELECT * FROM entries")
        half_read.fetchone()
        assert workspace.budget().spent == 0.5
        with pytest.raises(hushroom.InternalError, match="stayed locked"):
            workspace.refresh()
    assert workspace.refresh() == 2


def test_threads_share_a_workspace_and_never_overspend(policy):
    workspace = policy()

    def ask(_):
        try:
            return workspace.query(COUNT, epsilon=0.5, fresh=True).charge.epsilon
        except hushroom.BudgetExhausted:
            return 0

    with ThreadPoolExecutor(6) as threads:
        assert sum(threads.map(ask, range(12))) == workspace.budget().spent == 4
    workspace.log.verify()


def test_a_query_and_a_budget_neither_copy_nor_scan_the_log(policy, tmp_path, monkeypatch):
    workspace, steps, connect = policy(), [], sqlite._connect

    def counted(*given):
        db = connect(*given)
        db.set_progress_handler(lambda: steps.append(1), 1)
        return db

    monkeypatch.setattr(sqlite, "_connect", counted)
    monkeypatch.delattr(Ledger, "snapshot")
    workspace.query(COUNT)
    with Ledger(tmp_path / ".hushroom").transaction() as log:
        for _ in range(2000):
            log.append("explanation", "SELECT 1")
    steps.clear()
    workspace.query(COUNT, fresh=True, request_id="one")
    workspace.budget()
    assert 0 < len(steps) < 4000


def test_each_stage_is_on_disk_before_it_draws_noise(policy, tmp_path, monkeypatch):
    workspace, seen, real = policy(min_cohort=10), [], stages.add_noise

    def watched(*given):
        with closing(sqlite3.connect(tmp_path / FILE)) as db:
            seen.append([stage for (stage,) in db.execute("SELECT stage FROM stages")])
        return real(*given)

    monkeypatch.setattr(stages, "add_noise", watched)
    workspace.query("SELECT COUNT(age) FROM people", epsilon=0.5)
    assert seen == [["choose groups"], ["choose groups", "measure"]]


def test_a_bound_is_kept_though_no_answer_follows(tmp_path, monkeypatch):
    workspace = one_table(tmp_path, {"pid": range(500), "n": [3] * 500})
    monkeypatch.setattr("hushroom._results.rows.finish", None)
    with pytest.raises(hushroom.InternalError, match="charge stands"):
        workspace.query("SELECT SUM(n) FROM t", epsilon=100)
    with Ledger(tmp_path / ".hushroom").reading() as log:
        assert log.shelf.names("histogram")
