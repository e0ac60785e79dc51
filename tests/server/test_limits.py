"""Limits, long work, retries, and what a crash or a restore does to the budget."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import hushroom
from hushroom._access.users import User
from hushroom._cli.main import run
from hushroom._server.settings import Limits
from hushroom._server.work.runner import Runner
from hushroom._server.work.worker import Task
from tests.room.support import email, hashed
from tests.server.support import Served, hoard, refusal
from tests.support import COUNT, one_table, write_people

pytestmark = pytest.mark.slow

LATER = {"Prefer": "respond-async"}
# One person's 60,000 rows against themselves. It would take minutes.
SLOW = "SELECT COUNT(*) FROM t a JOIN t b USING (pid) WHERE md5(CAST(a.n * b.n AS TEXT)) < 'a'"
GREEDY = "SELECT MEDIAN(a.n * b.n) FROM t a JOIN t b USING (pid)"
QUICK = {"sql": "SELECT COUNT(*) FROM t", "epsilon": 1, "fresh": True}


def analysts(workspace, *names):
    add = workspace.users.add
    return {each: add(each, role="analyst", everything=True)["token"] for each in names}


def crowded(folder, *options):
    workspace = one_table(folder, {"pid": [1] * 60_000, "n": list(range(60_000))})
    return Served(folder, analysts(workspace, "a", "b"), *options)


def until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


def spent(server):
    return hushroom.open(server.folder).budget().spent


def begin_slow(server, user="a"):
    before = spent(server)
    job = server(user, "POST /v1/query", {"sql": SLOW, "epsilon": 1, "fresh": True}, LATER)
    until(lambda: spent(server) > before)
    return job.headers["location"]


def test_a_slow_query_holds_up_nobody_and_stays_charged_when_cancelled(tmp_path):
    with crowded(tmp_path, "--workers", 1, "--concurrency", 1) as server:
        slow = begin_slow(server)
        waiting = server("a", "POST /v1/query", QUICK, LATER).headers["location"]
        server.ok("b", "POST /v1/query", QUICK)
        assert [each["state"] for each in server.ok("a", "GET /v1/jobs")["jobs"]] == [
            "waiting",
            "running",
        ]
        for action in ("GET {}", "GET {}/result", "DELETE {}"):
            assert refusal(server("b", action.format(slow))) == (404, "unknown_job")
        assert server("a", f"GET {slow}/result").status_code == 202
        for each in (waiting, slow):
            assert server.ok("a", f"DELETE {each}")["state"] == "cancelled"
        assert "Nothing was charged" in server("a", f"GET {waiting}/result").text
        assert "The charge stands" in server("a", f"GET {slow}/result").text
        assert spent(server) == 2
        last = server.ok("a", "GET /v1/log?limit=1")["entries"][0]
        assert (last["kind"], last["code"], last["text"], len(last["charges"])) == (
            "failure",
            "cancelled",
            SLOW,
            1,
        )


@pytest.mark.parametrize(
    ("sql", "options", "code"),
    [(SLOW, ("--time-limit", 4), "time_limit"), (GREEDY, ("--memory-limit", 400), "memory_limit")],
    ids=["time", "memory"],
)
def test_a_query_that_a_limit_stops_stays_charged(tmp_path, sql, options, code):
    with crowded(tmp_path, *options) as server:
        response = server(
            "a", "POST /v1/query", {"sql": sql, "epsilon": 1}, {"Idempotency-Key": "k"}
        )
        assert refusal(response) == (403, code) and "The charge stands" in response.text
        again = server("a", "POST /v1/query", {"sql": sql, "epsilon": 1}, {"Idempotency-Key": "k"})
        assert refusal(again) == (403, "request_unanswered")
        assert spent(server) == 1
        server.ok("a", "POST /v1/query", QUICK)
        assert not [f for f in (tmp_path / ".hushroom/scratch").rglob("*") if f.is_file()]


def test_a_worker_that_outgrows_the_limit_outside_the_engine_is_killed(tmp_path):
    runner = Runner(write_people(tmp_path), tmp_path / "scratch", Limits(memory=400_000_000))
    stopped = runner.run(Task(User(name="a", role="analyst"), hoard, None), threading.Event())
    assert stopped.error.code == "memory_limit"


def test_padding_holds_back_the_answer_and_its_entry(tmp_path):
    with crowded(tmp_path, "--pad", 200) as server:
        job = server("a", "POST /v1/query", QUICK, LATER).headers["location"]
        until(lambda: spent(server))
        server.ok("a", "POST /v1/explain", QUICK)
        assert server.ok("a", f"GET {job}?wait=2")["state"] == "running"
        assert server.ok("a", "GET /v1/log?kind=answer")["entries"] == []
        server.ok("a", f"DELETE {job}")


def test_the_rate_allows_a_burst_of_100_for_each_user(tmp_path):
    with crowded(tmp_path, "--rate", 0.001) as server:
        assert {server("a", "GET /v1/me").status_code for _ in range(100)} == {200}
        response = server("a", "POST /v1/query", QUICK)
        assert (
            refusal(response) == (429, "rate_limited") and int(response.headers["retry-after"]) > 0
        )
        assert spent(server) == 0
        long = {"sql": QUICK["sql"] + " " * 99_000}
        assert [server("b", "POST /v1/explain", long).status_code for _ in range(5)] == [
            200
        ] * 4 + [429]


def test_a_user_can_leave_only_so_much_work_waiting(tmp_path):
    with crowded(tmp_path, "--rate", 1e6, "--concurrency", 1) as server:
        begin_slow(server)
        assert {server("a", "GET /v1/budget", headers=LATER).status_code for _ in range(100)} == {
            202
        }
        assert refusal(server("a", "GET /v1/budget")) == (429, "too_busy")
        first = server.ok("a", "GET /v1/jobs?limit=60")
        rest = server.ok("a", f"GET /v1/jobs?before={first['next']}")
        assert (len(first["jobs"]), len(rest["jobs"]), rest["next"]) == (60, 41, None)


def test_a_body_or_an_upload_past_its_limit_is_refused(server):
    upload = "POST /v1/rooms/campaign/upload?filename=a.csv"
    for user, route, size in (
        ("analyst", "POST /v1/query", 2_000_001),
        ("party", upload, 1_000_001),
    ):
        for content in (b" " * size, iter([b" " * size])):
            assert refusal(server(user, route, content=content)) == (413, "too_large")
    assert not list((server.folder / ".hushroom/scratch").rglob("*.csv"))


def test_an_upload_is_taken_in_once_and_its_file_is_not_kept(server):
    rows = "id,channel\n" + "".join(f"{hashed(email(n))},a\n" for n in range(900))
    upload, key = "POST /v1/rooms/campaign/upload?filename=../../seen.csv", {"Idempotency-Key": "u"}
    for _ in range(2):
        assert server.ok("party", upload, content=rows, headers=key)["status"] == "open"
    assert refusal(server("party", upload, content=rows + "\n", headers=key)) == (
        400,
        "request_conflict",
    )
    entries = server.ok("party", "GET /v1/rooms/campaign/log")["entries"]
    assert [e["table"] for e in entries if e["event"] == "upload" and "user" in e] == ["exposures"]
    assert refusal(server("party", f"{upload}&table=purchases", content=rows)) == (
        400,
        "bad_upload",
    )
    files = (f for f in (server.folder / ".hushroom").rglob("*") if f.is_file())
    assert not [f for f in files if hashed(email(5)).encode() in f.read_bytes()]


def test_a_retry_does_nothing_twice(server):
    key, body = {"Idempotency-Key": "once"}, {"dataset": "payroll"}
    first, second = (server.ok("steward", "POST /v1/refresh", body, headers=key) for _ in range(2))
    assert first == second != server.ok("steward", "POST /v1/refresh", body)
    other = server("steward", "POST /v1/refresh", {"dataset": "shop"}, key)
    assert refusal(other) == (400, "request_conflict")


def test_workers_draw_their_own_noise(tmp_path):
    """Forks of one process must not share a generator. By chance, three agree once in 10⁹."""
    tokens = analysts(hushroom.open(write_people(tmp_path)), "a")
    sql, draws = "SELECT SUM(age) FROM people", []
    with Served(tmp_path, tokens) as server:
        for _ in range(3):
            draws += server.ok("a", "POST /v1/query", {"sql": sql, "epsilon": 1e-5, "fresh": True})[
                "rows"
            ][0]
            for child in psutil.Process(server.process.pid).children():
                workers = child.children()
                for each in workers:
                    each.kill()
                psutil.wait_procs(workers)
    assert len(set(draws)) > 1


def test_racing_servers_and_a_kill_never_overspend(tmp_path):
    write_people(tmp_path, epsilon=1, delta=0, stop_below=0)
    tokens = analysts(hushroom.open(tmp_path), *"abcd")

    def ask(server, n):
        body = {"sql": COUNT, "epsilon": 0.025, "fresh": True}
        return server("abcd"[n % 4], "POST /v1/query", body, {"Idempotency-Key": str(n)})

    with (
        Served(tmp_path, tokens) as one,
        Served(tmp_path, tokens) as two,
        ThreadPoolExecutor(16) as pool,
    ):
        early = [ask(one, n).json() for n in range(5)]
        racing = [pool.submit(ask, (one, two)[n % 2], n) for n in range(5, 70)]
        until(lambda: spent(one) > 0.3)
        workers = psutil.Process(one.process.pid).children(recursive=True)
        one.process.kill()
        assert all(each.exception() or each.result().status_code in (200, 429) for each in racing)
        until(lambda: not any(each.is_running() and each.status() != "zombie" for each in workers))
    with Served(tmp_path, tokens) as server:
        retried = [ask(server, n) for n in range(70)]
    assert [each.json()["rows"] for each in retried[:5]] == [each["rows"] for each in early]
    statuses = [each.status_code for each in retried]
    assert statuses.count(200) + statuses.count(403) == 40 and statuses.count(429) == 30
    assert hushroom.open(tmp_path).log.verify().entries and spent(server) == 1


def test_a_restored_workspace_is_caught_by_the_checkpoint_outside_it(tmp_path, capsys):
    (folder := tmp_path / "workspace").mkdir()
    tokens, kept = analysts(hushroom.open(write_people(folder)), "a"), tmp_path / "head.json"
    shutil.copytree(folder / ".hushroom", tmp_path / "backup")
    with Served(folder, tokens, "--checkpoint", kept) as server:
        server.ok("a", "POST /v1/query", {"sql": COUNT})
    shutil.rmtree(folder / ".hushroom")
    shutil.copytree(tmp_path / "backup", folder / ".hushroom")
    assert run(["-C", str(folder), "serve", "--port", "0", "--checkpoint", str(kept)]) == 5
    assert "rolled back" in capsys.readouterr().err
    assert run(["-C", str(folder), "serve", "--checkpoint", str(folder / "head.json")]) == 2


def test_health_follows_the_workspace(tmp_path):
    with crowded(tmp_path) as server:
        file = tmp_path / "hushroom.yaml"
        for text, status in (("version: [", 503), (file.read_text(), 200)):
            file.write_text(text)
            until(lambda status=status: server(None, "GET /healthz").status_code == status)
