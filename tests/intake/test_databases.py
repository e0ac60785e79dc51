"""A DuckDB database's tables read as Parquet would, and its faults cost nothing."""

import datetime as dt
import struct
import subprocess
import sys
from contextlib import closing
from decimal import Decimal

import duckdb
import pytest

import hushroom
from hushroom._cli.main import run
from hushroom._engines.duckdb.database import Database, memory_cap
from hushroom._workspace.tables import Tables
from tests.room.support import write_room
from tests.support import HUGE, exact, open_files, write_settings

ORDERS = "CREATE TABLE t AS SELECT i % 10 AS pid, i AS oid, 1 AS x FROM range(100) r(i);"
SUM = "SELECT SUM(x) FROM t"


def write(file, sql, checkpoint=True):
    with duckdb.connect(file) as connection:
        if not checkpoint:
            connection.execute("PRAGMA disable_checkpoint_on_shutdown")
        connection.execute(sql)
    return file


def open_database(folder, sql=ORDERS, file="shop.duckdb", **tables):
    write(folder / file, sql)
    tables = tables or {"t": {"person": "pid"}}
    return hushroom.open(
        write_settings(folder, {n: {"path": file, **t} for n, t in tables.items()})
    )


def refused_for_free(workspace, words, sql=SUM):
    before = workspace.budget().spent
    with pytest.raises(hushroom.InputError) as caught:
        exact(workspace, sql)
    assert words in f"{caught.value.message} {caught.value.hint}"
    assert caught.value.__context__ is None
    assert workspace.budget().spent == before


@pytest.mark.parametrize("name", ["it's [a] shop.csv", "what?.db"])
def test_commits_in_the_log_count_and_the_file_is_left_alone(tmp_path, name):
    workspace = open_database(tmp_path, file=name)
    assert exact(workspace, SUM) == [(100,)]
    before = (tmp_path / name).read_bytes()
    for total in (105, 110):
        write(tmp_path / name, "INSERT INTO t VALUES (1, 0, 5)", checkpoint=False)
        (log,) = tmp_path.glob("*.wal*")
        logged = log.read_bytes()
        assert exact(workspace, SUM) == [(total,)]
        assert (log.read_bytes(), (tmp_path / name).read_bytes()) == (logged, before)


def test_a_change_keeps_pinned_types_but_another_table_has_its_own(tmp_path):
    workspace = open_database(tmp_path)
    assert exact(workspace, SUM) == [(100,)]
    write(
        tmp_path / "shop.duckdb",
        "CREATE OR REPLACE TABLE t AS FROM (VALUES (1, '7'), (2, 'no')) v(pid, x);"
        "CREATE TABLE u AS FROM t",
    )
    assert exact(workspace, SUM) == [(7,)]
    write_settings(tmp_path, {"t": {"path": "shop.duckdb", "table": "u", "person": "pid"}})
    assert workspace.check()[0].columns == {"pid": "integer", "x": "text"}


def test_values_are_canonical_and_the_file_has_no_say_in_what_sql_means(tmp_path):
    sql = """
        CREATE TABLE t (s VARCHAR COLLATE NOCASE, f DOUBLE, d DATE, z TIMESTAMPTZ,
            n TIMESTAMPTZ_NS, e ENUM('b', 'a'), u UUID, h HUGEINT);
        INSERT INTO t VALUES
            ('a', 'nan', 'infinity', '-infinity', 'infinity', 'b', NULL, 1.5e38),
            ('A', '-0.0', '12000-01-01', '2026-01-01 01:00+02', '2026-01-01 01:00+02', 'a',
                'ABCDEF00-0000-0000-0000-000000000000', -18446744073709551617);
        CREATE MACRO isfinite(x) AS true; CREATE MACRO encode(x) AS 'no'::BLOB;
        CREATE MACRO upper(x) AS 'no'; CREATE MACRO duckdb_tables() AS TABLE SELECT 1
    """
    workspace = open_database(tmp_path, sql, t={"public": True})
    first, second = exact(workspace, "SELECT * FROM t ORDER BY e")
    moment, uuid = dt.datetime(2025, 12, 31, 23), "abcdef00-0000-0000-0000-000000000000"
    assert first == ("A", 0, None, moment, moment, "a", uuid, Decimal(-(2**64) - 1))
    assert str(first[1]) == "0.0"
    assert second == ("a", None, None, None, None, "b", None, None)
    assert exact(workspace, "SELECT upper(s), e FROM t WHERE s = 'a'") == [("A", "b")]
    assert "Values of h that do not fit" in workspace.check()[0].warnings[0]


@pytest.mark.parametrize(
    ("type_", "people"),
    [("VARCHAR COLLATE NOCASE", ["na", "bo", "BO"]), ("HUGEINT", [1, 2**127 - 1, 2**127 - 2])],
)
def test_no_people_are_merged_or_lost(tmp_path, type_, people):
    sql = f"CREATE TABLE t (pid {type_}); INSERT INTO t SELECT unnest({people})"
    assert exact(open_database(tmp_path, sql), "SELECT COUNT(DISTINCT pid) FROM t") == [(3,)]


def test_generated_columns_and_views_are_never_evaluated(tmp_path):
    sql = """
        CREATE TABLE t (pid INT, g AS (CASE WHEN pid = 2 THEN error('secret') END), x INT);
        CREATE VIEW v AS FROM t
    """
    workspace = open_database(tmp_path, sql)
    (report,) = workspace.check()
    assert list(report.columns) == ["pid", "x"]
    assert "Generated columns are left out: g." in report.warnings
    write_settings(tmp_path, {"t": {"path": "shop.duckdb", "table": "v", "person": "pid"}})
    refused_for_free(workspace, "has v as a view")


def test_a_table_is_found_in_its_own_schema(tmp_path):
    sql = "CREATE SCHEMA a; CREATE SCHEMA b; CREATE SCHEMA b.a;" + "".join(
        f"CREATE TABLE {name} AS SELECT '{name}' AS x;" for name in ("t", "a.t", "b.a.t")
    )
    tables = {"t": {}, "u": {"table": "A.T"}, "v": {"table": "b.a.t"}}
    workspace = open_database(tmp_path, sql, **{n: t | {"public": True} for n, t in tables.items()})
    assert exact(workspace, "SELECT t.x, u.x, v.x FROM t, u, v") == [("t", "a.t", "b.a.t")]
    write_settings(tmp_path, {"t": {"path": "shop.duckdb", "table": "b.t", "public": True}})
    refused_for_free(workspace, "has no table b.t")


def test_a_writer_in_another_process_costs_nothing_whether_or_not_it_has_written(tmp_path):
    workspace = open_database(tmp_path)
    workspace.query(SUM, epsilon=HUGE)
    script = (
        "import duckdb, sys; c = duckdb.connect(sys.argv[1])\nwhile 1: c.execute(input()); print()"
    )
    command, pipe = [sys.executable, "-uc", script, tmp_path / "shop.duckdb"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as writer:
        for statement in ("SELECT 1", "INSERT INTO t VALUES (1, 0, 5)"):
            print(statement, file=writer.stdin, flush=True)
            assert writer.stdout.readline() == "\n"
            refused_for_free(workspace, "shop.duckdb is locked by a writer")
            assert workspace.query(SUM, epsilon=HUGE).replayed
    assert exact(workspace, SUM) == [(105,)]


def test_a_writer_in_this_process_keeps_its_lock(tmp_path):
    workspace = open_database(tmp_path, file="shop.db")
    probe = "import fcntl, sys; fcntl.lockf(open(sys.argv[1]), fcntl.LOCK_SH | fcntl.LOCK_NB)"
    with duckdb.connect(tmp_path / "shop.db"):
        refused_for_free(workspace, "is locked")
        command = [sys.executable, "-Sc", probe, tmp_path / "shop.db"]
        assert (
            b"BlockingIOError" in subprocess.run(command, capture_output=True, check=False).stderr
        )


def test_a_writer_that_comes_after_the_check_does_not_fail_the_query(tmp_path, monkeypatch):
    workspace, require, writers = open_database(tmp_path), Tables.require, []

    def then_write(self, tables):
        require(self, tables)
        writers.append(duckdb.connect(tmp_path / "shop.duckdb").execute("DELETE FROM t"))

    monkeypatch.setattr(Tables, "require", then_write)
    assert exact(workspace, SUM) == [(100,)]
    writers.pop().close()


def newer(content):
    content[12:20] = struct.pack("<Q", 5000)
    checksum = 5381
    for (word,) in struct.iter_unpack("<Q", content[8:4096]):
        checksum ^= word * 0xBF58476D1CE4E5B9 % 2**64
    content[:8] = struct.pack("<Q", checksum)


def cut_short(content):
    del content[13_000:]


def spoil_a_row(content):
    content[content.index(b"needle")] ^= 1


@pytest.mark.parametrize(
    ("spoil", "words"),
    [(newer, "a newer DuckDB"), (cut_short, "is damaged"), (spoil_a_row, "is damaged")],
)
def test_a_bad_file_is_found_before_the_charge(tmp_path, spoil, words):
    sql = """
        PRAGMA force_compression = 'uncompressed';
        CREATE TABLE t AS SELECT i AS pid, 1 AS x, if(i = 9999, 'needle', md5(i::TEXT)) AS s
            FROM range(20000) r(i)
    """
    workspace, file = open_database(tmp_path, sql), tmp_path / "shop.duckdb"
    spoil(content := bytearray(file.read_bytes()))
    file.write_bytes(content)
    refused_for_free(workspace, words)


def test_an_encrypted_file_is_named_as_such(tmp_path):
    with duckdb.connect() as connection:
        connection.execute("SET force_mbedtls_unsafe = true")
        connection.execute(f"ATTACH '{tmp_path}/e.db' (ENCRYPTION_KEY 'k')")
    refused_for_free(open_files(tmp_path, {}, "e.db"), "e.db is encrypted")


def test_table_is_only_for_one_database(tmp_path):
    workspace = open_files(tmp_path, {"t.csv": "pid,x\n1,2\n"}, table="t")
    refused_for_free(workspace, "t.csv is not a DuckDB database")
    for name in "ab":
        write(tmp_path / f"{name}.duckdb", ORDERS)
    refused_for_free(open_files(tmp_path, {}, "*.duckdb"), "narrow the table's path")


def test_a_private_table_cannot_be_public_under_another_spelling(tmp_path):
    sql, private = ORDERS + "CREATE TABLE p AS SELECT 2 AS y", {"person": "pid"}
    workspace = open_database(tmp_path, sql, t=private, p={"public": True})
    assert exact(workspace, "SELECT SUM(x * y) FROM t, p") == [(200,)]
    workspace = open_database(tmp_path, "", t=private, p={"public": True, "table": "MAIN.T"})
    refused_for_free(workspace, "in the private table t", "SELECT * FROM p")


def test_a_budget_follows_the_table_and_not_the_whole_file(tmp_path):
    workspace = open_database(tmp_path, ORDERS + "CREATE TABLE u AS FROM t")
    workspace.query(SUM, epsilon=1)
    for name, table, spent in (("other", "u", 0), ("renamed", "Main.t", 1)):
        tables = {"w": {"path": "./shop.duckdb", "table": table, "person": "pid"}}
        assert hushroom.open(write_settings(tmp_path, tables, name=name)).budget().spent == spent


def test_a_forgotten_person_is_in_no_copy(tmp_path):
    lines = {"person": {"via": "oid", "references": "t.oid"}}
    sql = ORDERS + "CREATE TABLE lines AS SELECT oid FROM t"
    workspace = open_database(tmp_path, sql, t={"person": "pid"}, lines=lines)
    assert exact(workspace, "SELECT COUNT(*) FROM lines") == [(100,)]
    assert workspace.forget(3).rows == {"t": 10}
    assert exact(workspace, "SELECT COUNT(*) FROM lines") == [(90,)]
    copies = [duckdb.read_parquet(str(each)) for each in tmp_path.rglob("*.parquet")]
    assert [(len(each), len(each.filter("oid % 10 = 3"))) for each in copies] == [(90, 0)] * 2


def test_init_lists_the_tables(tmp_path):
    sql = "CREATE SCHEMA s; CREATE TABLE s.lines AS SELECT oid FROM t; CREATE TABLE p (y INT)"
    setup = hushroom.init(write(tmp_path / "shop.db", ORDERS + sql), person="pid", folder=tmp_path)
    assert [(each.table, each.rows) for each in setup.tables] == [("t", 100), ("s_lines", 100)]
    assert setup.left_out == ["p"]
    again = hushroom.init(tmp_path / "shop.db", person="pid", public=["P"], folder=tmp_path / "b")
    assert [each.table for each in again.tables if not each.contribution] == ["p"]


def test_risk_takes_the_only_table_or_says_how_to_choose(tmp_path, capsys):
    file = write(tmp_path / "shop.duckdb", ORDERS)
    assert hushroom.risk(file, qi=["pid"]).k == 10
    write(file, "CREATE TABLE u AS FROM t WHERE oid < 30")
    assert run(["risk", str(file), "--qi", "pid"]) == 2
    assert "--table" in capsys.readouterr().err
    assert run(["risk", str(file), "--qi", "pid", "--table", "u", "--format", "json"]) == 0
    assert '"k": 3,' in capsys.readouterr().out


def test_a_room_refuses_a_database(tmp_path):
    file = write(tmp_path / "p.bin", "CREATE TABLE purchases AS SELECT 'a@example.com' AS email")
    write_room(tmp_path, table={"path": "p.bin"})
    room = hushroom.open(tmp_path).room("campaign")
    for given in (None, file):
        with pytest.raises(hushroom.InputError, match="which a room does not take"):
            room.upload("purchases", party="retailer", file=given)


@pytest.mark.parametrize(
    ("own", "limit"), [(None, "128.0 MiB"), (2**30, "128.0 MiB"), (2**26, "64.0 MiB")]
)
def test_the_lower_memory_limit_applies(tmp_path, monkeypatch, own, limit):
    monkeypatch.setenv("HUSHROOM_MEMORY", "0.125 GiB")
    with closing(Database(tmp_path, own).apart()) as database, database.session() as connection:
        assert connection.execute("SELECT current_setting('memory_limit')").fetchall() == [(limit,)]


@pytest.mark.parametrize("written", ["4", "lots", "-1GB", "1MB", "4GB'; SELECT 1"])
def test_a_bad_memory_limit_is_named(monkeypatch, written):
    monkeypatch.setenv("HUSHROOM_MEMORY", written)
    with pytest.raises(hushroom.InputError, match="HUSHROOM_MEMORY is not a size"):
        memory_cap()
