"""What is Spark's own: how it is reached, its catalog, and its files."""

import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hushroom
from hushroom._engines.spark import starting
from tests import services
from tests.support import exact, write_settings

COUNT = "SELECT COUNT(*) FROM t"


def open_table(folder, table, **dataset):
    tables = {"t": {"person": "pid", **table}}
    return hushroom.open(write_settings(folder, tables, engine="spark", **dataset))


def fails(workspace, sql=COUNT, kind=hushroom.Error):
    with pytest.raises(kind) as raised:
        exact(workspace, sql)
    return raised.value


def write_part(folder, day, cells):
    (folder / f"t/day={day}").mkdir(parents=True)
    pq.write_table(pa.table(cells), folder / f"t/day={day}/part.parquet", row_group_size=10)


@pytest.fixture(scope="session")
def catalog(spark):
    spark.sql("CREATE SCHEMA shop")
    spark.sql(
        "CREATE TABLE shop.t USING parquet AS SELECT id % 100 AS pid, id AS x FROM range(300)"
    )
    spark.sql("CREATE VIEW shop.v AS SELECT pid, 1000 div (x - 207) AS y FROM shop.t")
    return f"sc://127.0.0.1:{spark.conf.get(services.CONNECT_PORT)}"


@pytest.mark.parametrize("connect", [False, True], ids=["here", "connect"])
def test_a_catalog_table_is_queried_and_a_missing_one_is_named(catalog, tmp_path, connect):
    where = {"url": catalog} if connect else {}
    workspace = open_table(tmp_path, {"table": "shop.t"}, **where)
    sql = "SELECT DATE '2024-01-01' + x % 2, SUM(x) FROM t GROUP BY 1 ORDER BY 1"
    assert [total for _, total in exact(workspace, sql)] == [22350, 22500]
    missing = open_table(tmp_path, {"table": "shop.nothing"}, **where)
    assert "there is no such table" in fails(missing, kind=hushroom.InputError).message


def test_the_callers_own_session_is_left_as_it_was(spark, catalog, tmp_path):
    before = spark.conf.getAll, spark.sql("SHOW VIEWS").collect()
    kept = spark.sparkContext._jsc.getPersistentRDDs
    held = set(kept())
    assert exact(open_table(tmp_path, {"table": "shop.t"}), COUNT) == [(300,)]
    assert (spark.conf.getAll, spark.sql("SHOW VIEWS").collect()) == before
    assert set(kept()) <= held


def test_a_query_cannot_aim_at_the_row_on_which_a_view_fails(catalog, tmp_path):
    workspace = open_table(tmp_path, {"table": "shop.v"})
    errors = [fails(workspace, f"SELECT SUM(y) FROM t WHERE pid = {each}") for each in (7, 8)]
    assert str(errors[0]) == str(errors[1])
    assert errors[0].__context__ is None


def test_new_files_are_seen_and_a_query_cannot_aim_at_a_bad_one(spark, tmp_path):
    write_part(tmp_path, "2024-01-01", {"pid": range(50), "x": range(50)})
    workspace = open_table(tmp_path, {"path": "t", "columns": {"day": {"type": "date"}}})
    sql = "SELECT SUM(x) FROM t WHERE day < DATE '2024-01-03' AND pid < 60"
    assert exact(workspace, sql) == [(1225,)]
    write_part(tmp_path, "2024-01-02", {"pid": range(50), "x": range(50)})
    assert exact(workspace, sql) == [(2450,)]

    write_part(tmp_path, "2024-01-03", {"pid": [99], "x": ["secret"]})
    first, second = fails(workspace, sql), fails(workspace, sql)
    assert (first.code, "secret" in str(first)) == ("bad_file", False)
    assert "Nothing was charged" in second.hint


def test_a_file_that_is_overwritten_is_decoded_again(spark, tmp_path):
    write_part(tmp_path, "1", {"pid": range(50), "x": range(50)})
    workspace, file = open_table(tmp_path, {"path": "t"}), tmp_path / "t/day=1/part.parquet"
    sql = "SELECT SUM(x) FROM t WHERE pid = 7"
    assert exact(workspace, sql) == [(7,)]
    start, content = (
        pq.read_metadata(file).row_group(4).column(1).data_page_offset,
        file.read_bytes(),
    )
    file.write_bytes(content[:start] + b"\xff" * 12 + content[start + 12 :])
    assert fails(workspace, sql).code == "bad_file"


def test_a_plan_too_deep_for_java_is_refused_whoever_is_in_the_data(catalog, tmp_path):
    windows = ", ".join(f"max(x) OVER (PARTITION BY pid ORDER BY x + {n})" for n in range(45))
    sql = f"SELECT SUM(w) FROM (SELECT greatest({windows}) AS w FROM t WHERE pid = 777)"
    error = fails(open_table(tmp_path, {"table": "shop.t"}), sql, hushroom.Refused)
    assert "more than 40 joins" in error.message


def test_padding_is_no_part_of_a_value(spark, tmp_path):
    spark.sql("CREATE TABLE padded (pid CHAR(8), code CHAR(4)) USING parquet")
    spark.sql("INSERT INTO padded VALUES ('p7', 'a'), ('p8', 'b')")
    workspace = open_table(tmp_path, {"table": "padded"})
    assert exact(workspace, f"{COUNT} WHERE pid = 'p7' AND code = 'a'") == [(1,)]


def test_a_slow_statement_is_stopped(spark, tmp_path):
    spark.sql("CREATE VIEW endless AS SELECT id AS pid FROM range(1e13::BIGINT) WHERE sin(id) > 2")
    assert fails(open_table(tmp_path, {"table": "endless"}, timeout=2)).code == "time_limit"


def test_a_server_that_is_not_there_is_found_before_the_charge(spark, tmp_path):
    with services.closed_port() as port:
        url = f"sc://127.0.0.1:{port}/;token=h0rse"
        error = fails(open_table(tmp_path, {"table": "t"}, url=url))
    assert error.message.endswith(f"127.0.0.1:{port} cannot be reached: nothing is listening there")
    assert "Nothing was charged" in error.hint
    assert "h0rse" not in str(error)


def test_a_missing_extra_gives_the_command(tmp_path, monkeypatch):
    for name in ("pyspark", "pyspark.sql"):
        monkeypatch.setitem(sys.modules, name, None)
    assert 'pip install "hushroom[spark]"' in fails(open_table(tmp_path, {"table": "t"})).hint


@pytest.mark.parametrize(("said", "words"), [(None, "none"), ('version "11.0.2"', "version 11")])
def test_a_missing_or_old_java_gives_the_command(tmp_path, monkeypatch, said, words):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    if said:
        (java := tmp_path / "bin/java").parent.mkdir()
        java.write_text(f"#!/bin/sh\necho '{said}' >&2\n")
        java.chmod(0o755)
    with pytest.raises(hushroom.InputError, match=words) as raised:
        starting._require_java()
    assert "apt-get install default-jre-headless" in raised.value.hint


def test_an_address_of_another_kind_is_refused_without_its_password(tmp_path):
    error = fails(open_table(tmp_path, {"table": "t"}, url="mysql://ann:h0rse@db/shop"))
    assert (error.code, "h0rse" in str(error)) == ("bad_address", False)
