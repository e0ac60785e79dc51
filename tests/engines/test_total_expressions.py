"""No row can make a query fail, and what plain SQL would choke on counts as NULL."""

import duckdb
import pytest

import hushroom
from tests.engines.hostile import TOGETHER, VALUES, write_hostile
from tests.support import exact, one_table, write_settings


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = write_hostile(tmp_path_factory.mktemp("hostile"))
    return hushroom.open(write_settings(folder, {"t": {"path": "t.parquet", "person": "pid"}}))


@pytest.mark.parametrize("value", VALUES, ids=lambda value: value[:30])
def test_no_row_makes_an_expression_fail(hostile, value):
    sql = f"SELECT {value}, COUNT(*) FROM t WHERE ({value}) IS NULL OR pid > 0 GROUP BY 1"
    rows = exact(hostile, sql)
    assert 0 < sum(count for _, count in rows) <= 105
    assert not any(isinstance(key, float) and str(key) in ("nan", "inf", "-0.0") for key, _ in rows)


@pytest.mark.parametrize(("dialect", "values"), TOGETHER, ids=lambda value: value[0][:20])
def test_no_row_makes_a_function_fail(hostile, dialect, values):
    total = " + ".join(f"CASE WHEN ({value}) IS NULL THEN 0 ELSE 1 END" for value in values)
    assert exact(hostile, f"SELECT SUM({total}) FROM t", dialect=dialect)[0][0] > 0


@pytest.mark.parametrize("noise", ["laplace", "gaussian"])
@pytest.mark.parametrize("epsilon", [1e-6, 1, 1e15])
def test_extreme_values_can_be_added_up(hostile, noise, epsilon):
    sql = "SELECT SUM(i), SUM(f), SUM(d), AVG(d::DECIMAL(38,12)), AVG(d * 1) FROM t"
    assert len(hostile.query(sql, epsilon=epsilon, noise=noise, fresh=True).rows) == 1


def test_what_would_fail_is_null(hostile):
    sql = "SELECT COUNT(f), COUNT(ts), COUNT(day), COUNT(1 // i), COUNT(i + 1), COUNT(ln(f)) FROM t"
    assert exact(hostile, sql) == [(60, 35, 35, 63, 63, 30)]


def test_an_engines_message_is_never_passed_on(tmp_path):
    from hushroom._engines.duckdb.database import Database

    with pytest.raises(hushroom.InternalError) as raised, Database(tmp_path).session() as session:
        session.execute("SELECT CAST('secret cell' AS INTEGER)")
    assert "secret" not in str(raised.value)
    assert raised.value.__context__ is None


def test_odd_names_and_literals_stay_text(tmp_path):
    name, text = 'a"; DROP VIEW x; --{}', "'); SELECT error('x'); -- {0} \\"
    quoted = '"' + name.replace('"', '""') + '"'
    table = duckdb.sql(f"SELECT range AS pid, ? AS {quoted} FROM range(5)", params=[text])
    table.write_parquet(str(tmp_path / "it's [1].parquet"))
    workspace = hushroom.open(
        write_settings(tmp_path, {name: {"path": "it's [1].parquet", "person": "pid"}})
    )
    literal = text.replace("'", "''")
    for where in ("", f"WHERE {quoted} = '{literal}'"):
        sql = f"SELECT {quoted}, COUNT(*) FROM {quoted} {where} GROUP BY 1"
        assert exact(workspace, sql) == [(text, 5)]


def test_one_persons_negative_zero_does_not_stand_for_everyones_zero(tmp_path):
    sql = """SELECT COUNT(*) FROM t
             JOIN (VALUES (true, CAST(-0.0 AS DOUBLE)), (false, 0e0)) m(hit, v) ON hit = (pid = 0)
             WHERE EXISTS (FROM (VALUES ('y'), ('z')) p(k) WHERE k || v::VARCHAR = 'z-0.0')"""
    assert exact(one_table(tmp_path, {"pid": range(1000)}), sql) == [(0,)]


def test_text_cannot_grow_through_a_search_that_is_longer_than_a_usual_cell(hostile):
    grown = f"replace(replace(s, '{'a' * 257}', '{'a' * 4000}'), '{'a' * 257}', '{'a' * 4000}')"
    with pytest.raises(hushroom.Refused, match="computed text"):
        hostile.query(f"SELECT COUNT({grown}) FROM t")
