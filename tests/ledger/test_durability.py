"""Real processes race for a budget, die in the gate, and run out of disk."""

import multiprocessing
import os
import resource
import signal
import sqlite3

import pytest

import hushroom
from hushroom._engines.duckdb.engine import DuckDBEngine
from hushroom._gate import gate, stages
from hushroom._ledger import log, witness
from hushroom._workspace import querying
from tests.support import COUNT, write_people

# A fork server has no DuckDB threads to copy, and imports everything only once.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__])


def race(folder, start, results, fresh):
    workspace, outcomes = hushroom.open(folder), []
    start.wait()
    for _ in range(2):
        try:
            answer = workspace.query(COUNT, epsilon=0.5, fresh=fresh)
            outcomes.append("replayed" if answer.replayed else "charged")
        except Exception as error:
            outcomes.append(getattr(error, "code", repr(error)))
    results.put(outcomes)


@pytest.mark.parametrize(
    ("fresh", "expected"),
    [(True, {"charged": 8, "budget_exhausted": 24}), (False, {"charged": 1, "replayed": 31})],
)
@pytest.mark.slow
def test_16_processes_race_from_the_very_first_query(tmp_path, fresh, expected):
    start, results = PROCESSES.Barrier(16), PROCESSES.Queue()
    arguments = (write_people(tmp_path), start, results, fresh)
    racers = [PROCESSES.Process(target=race, args=arguments) for _ in range(16)]
    for racer in racers:
        racer.start()
    outcomes = [each for _ in racers for each in results.get(timeout=300)]
    for racer in racers:
        racer.join()
    assert {each: outcomes.count(each) for each in outcomes} == expected
    workspace = hushroom.open(tmp_path)
    assert workspace.budget().spent == 0.5 * expected["charged"]
    workspace.log.verify()


# Where the process dies, on which call, and what must have been charged by then.
STEPS = {
    "making the ledger": (log.Log, "begin", 1, 0),
    "checking": (DuckDBEngine, "rehearse", 1, 0),
    "inside the charge": (gate.charging, "raise_alerts", 1, 0),
    "just after the charge": (witness.Witness, "write", 2, 0.5),
    "reading": (DuckDBEngine, "contributions", 1, 0.5),
    "adding noise": (stages, "add_noise", 1, 0.5),
    "inside the record": (log.Log, "receipt", 1, 0.5),
    "handing over": (querying, "answer_of", 1, 0.5),
}


def die_at(folder, step):
    owner, name, fatal_call, _ = STEPS[step]
    real, calls = getattr(owner, name), []

    def dying(*arguments, **options):
        calls.append(1)
        if len(calls) == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments, **options)

    setattr(owner, name, dying)
    hushroom.open(folder).query(COUNT, epsilon=0.5, request_id="once")


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.slow
def test_a_process_killed_at_each_step_leaves_a_true_ledger(tmp_path, step):
    process = PROCESSES.Process(target=die_at, args=(write_people(tmp_path), step))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL

    workspace = hushroom.open(tmp_path)
    workspace.log.verify()
    assert workspace.budget().spent == STEPS[step][3]
    if STEPS[step][3] and step != "handing over":
        with pytest.raises(hushroom.Refused, match="has no stored answer"):
            workspace.query(COUNT, epsilon=0.5, request_id="once")
    else:
        assert workspace.query(COUNT, epsilon=0.5, request_id="once").rows
    assert workspace.budget().spent == 0.5


def write_nothing_more(folder, results):
    workspace = hushroom.open(folder)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    try:
        results.put(workspace.query(COUNT, fresh=True).rows)
    except hushroom.Error as error:
        results.put(error.code)


def test_a_disk_that_takes_no_more_stops_queries_and_loses_nothing(tmp_path):
    workspace, results = hushroom.open(write_people(tmp_path)), PROCESSES.Queue()
    workspace.query(COUNT, epsilon=0.5)
    process = PROCESSES.Process(target=write_nothing_more, args=(tmp_path, results))
    process.start()
    assert results.get(timeout=120) == "ledger_unwritable"
    process.join()
    assert workspace.query(COUNT).budget.spent == 0.6
    workspace.log.verify()


def test_a_full_database_is_a_clear_error(tmp_path, monkeypatch):
    workspace, connect = hushroom.open(write_people(tmp_path)), sqlite3.connect
    workspace.budget()

    def cramped(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 1")
        return db

    monkeypatch.setattr(sqlite3, "connect", cramped)
    with pytest.raises(hushroom.InternalError, match=r"disk is full[\s\S]*Nothing was charged"):
        hushroom.open(tmp_path).query(f"{COUNT} /* {'long ' * 5000} */", fresh=True)
    monkeypatch.undo()
    assert workspace.budget().spent == 0
