"""The DB-API connection."""

import datetime as dt
import pickle
import warnings

import pandas as pd
import pytest

import hushroom
from hushroom import dbapi
from tests.client.support import COUNT
from tests.support import HUGE, write_people

pytestmark = pytest.mark.filterwarnings(
    "ignore:pandas only supports SQLAlchemy", "ignore::hushroom.dbapi.Warning"
)
REGIONS = "SELECT region, COUNT(*) AS n FROM people GROUP BY region"


@pytest.fixture(params=["local", pytest.param("served", marks=pytest.mark.slow)])
def connection(request):
    if request.param == "local":
        source = [request.getfixturevalue("shop")]
    else:
        served = request.getfixturevalue("served")
        source = [served.url, served.tokens["ann"]]
    with dbapi.connect(*source, epsilon=HUGE) as made:
        yield made


def test_pandas_reads_with_parameters(connection, shop_data):
    orders = pd.read_parquet(shop_data / "orders.parquet")
    wanted = orders[orders.qty > 4].groupby("shop").amount.sum().astype(float).tolist()
    sql = "SELECT shop, SUM(amount) AS total FROM orders WHERE qty > {} GROUP BY shop ORDER BY shop"
    assert pd.read_sql(sql.format("?"), connection, params=(4,)).total.tolist() == wanted
    chunks = pd.read_sql(sql.format(":n"), connection, params={"n": 4}, chunksize=3)
    assert [each.total.tolist() for each in chunks] == [wanted[:3], wanted[3:]]
    assert connection.answer.replayed


def test_a_cursor_describes_and_fetches(connection):
    cursor = connection.cursor()
    assert (cursor.description, cursor.rowcount) == (None, -1)
    sql = "SELECT item, CAST(weight AS DECIMAL(5,2)) AS w, ? AS day FROM items ORDER BY item"
    item, weight, day = cursor.execute(sql, [dbapi.Date(2026, 1, 2)]).description
    assert (item[1], weight[1], day[1]) == (dbapi.STRING, dbapi.NUMBER, dbapi.DATETIME)
    assert item[1] != dbapi.NUMBER
    assert weight == ("w", "decimal", None, None, 5, 2, None)
    assert (cursor.rowcount, cursor.fetchone()) == (5, ("cup", 0.5, dt.date(2026, 1, 2)))
    fetched = cursor.fetchmany(), cursor.fetchmany(2), cursor.fetchall(), cursor.fetchall()
    assert ([*map(len, fetched)], cursor.fetchone()) == ([1, 2, 1, 0], None)


def test_an_error_is_the_peps_and_hushrooms_and_leaves_no_old_rows(connection):
    cursor = connection.cursor().execute(COUNT)
    for sql, kind, own in (
        ("SELECT SUM(agee) FROM people", dbapi.ProgrammingError, hushroom.InputError),
        ("SELECT pid FROM people", dbapi.NotSupportedError, hushroom.Refused),
    ):
        with pytest.raises(own) as direct:
            connection.workspace.query(sql)
        with pytest.raises(kind) as raised:
            cursor.execute(sql)
        error = pickle.loads(pickle.dumps(raised.value))
        assert isinstance(error, own)
        assert (error.code, str(error)) == (direct.value.code, str(direct.value))
    with pytest.raises(dbapi.InterfaceError):
        cursor.fetchall()
    connection.close()
    with pytest.raises(dbapi.InterfaceError, match="closed"):
        cursor.execute(COUNT)


def test_what_is_spent_and_when(tmp_path):
    connection = dbapi.connect(write_people(tmp_path), preset="high-privacy", fresh=True)
    with pytest.raises(dbapi.NotSupportedError):
        connection.cursor().executemany(f"{COUNT} WHERE age > ?", [[1], [2]])
    assert connection.workspace.budget().spent == 0
    assert connection.cursor(epsilon=None).execute(COUNT).answer.charge.epsilon == 0.02
    cursor = connection.cursor(epsilon=0.5)
    with pytest.raises(dbapi.OperationalError) as raised:
        for _ in range(20):
            assert cursor.execute(COUNT).answer.charge.epsilon == 0.5
    assert isinstance(raised.value, hushroom.BudgetExhausted)
    with pytest.raises(TypeError, match="epsilom"):
        connection.cursor(epsilom=1)


def test_withheld_groups_are_warned_of_each_time(tmp_path):
    connection = dbapi.connect(write_people(tmp_path, min_cohort=100_000))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", dbapi.Warning)
        assert all(pd.read_sql(REGIONS, connection).empty for _ in range(3))
    assert [(each.filename, "withheld" in str(each.message)) for each in caught] == [
        (__file__, True)
    ] * 3
    cursor = connection.cursor()
    with warnings.catch_warnings(), pytest.raises(dbapi.Warning):
        warnings.simplefilter("error")
        cursor.execute(REGIONS)
    assert [str(note) for _, note in cursor.messages] == cursor.answer.notes != []
