"""What is PostgreSQL's own: its transaction, its connection, its catalog and its secrets."""

import sys
import threading
import time
import traceback

import pytest

import hushroom
from hushroom._engines.contributions import EngineContributions
from hushroom._engines.postgres.transaction import Transaction
from tests import services
from tests.support import exact, write_settings

ROWS = "CREATE TABLE t AS SELECT n % 100 AS pid, n AS x FROM generate_series(1, 300) AS n"
COUNT = "SELECT COUNT(*) FROM t"
OTHERS = (
    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
    " WHERE datname = current_database() AND application_name = 'hushroom'"
)


class Site:
    """A database with the table `t`, and a connection of its owner's."""

    def __init__(self, postgres, folder):
        self.folder, self.url = folder, postgres.new_database()
        self.name = self.url.rpartition("/")[2]
        self.owner = postgres.connect(self.name)
        self.run = self.owner.execute
        self.run(ROWS)

    def open(self, table=None, tables=None, name="shop", policy=None, **dataset):
        tables = tables or {"t": {"person": "pid", **({"table": table} if table else {})}}
        settings = {"engine": "postgres", "url": self.url} | dataset
        return hushroom.open(write_settings(self.folder, tables, policy, name, **settings))

    def reader(self, grant="SELECT"):
        """The URL of a user who may only read."""
        self.run(f"CREATE ROLE r{self.name} LOGIN PASSWORD '{services.PASSWORD}'")
        self.run(f"GRANT {grant} ON t TO r{self.name}")
        return self.url.replace("owner:", f"r{self.name}:")


@pytest.fixture
def site(postgres, tmp_path):
    site = Site(postgres, tmp_path)
    yield site
    site.run(OTHERS)
    site.owner.close()


def before(monkeypatch, owner, method, action, when=lambda *given: True):
    """Do `action` once, just before a call of the method."""
    real, done = getattr(owner, method), []

    def patched(self, *given, **named):
        if not done and when(*given):
            done.append(action())
        return real(self, *given, **named)

    monkeypatch.setattr(owner, method, patched)
    return done


def fails(workspace, sql=COUNT, kind=hushroom.Error):
    with pytest.raises(kind) as raised:
        exact(workspace, sql)
    return raised.value


def test_a_view_cannot_write_even_for_the_owner(site):
    site.run("CREATE SEQUENCE s; CREATE VIEW v AS SELECT pid, nextval('s') AS n FROM t")
    assert "ReadOnlySqlTransaction" in fails(site.open("v"), "SELECT SUM(n) FROM t").message
    assert site.run("SELECT is_called FROM s").fetchone() == (False,)


@pytest.mark.parametrize(
    "limit",
    [
        "REVOKE TEMP ON DATABASE {0} FROM PUBLIC",
        "ALTER ROLE r{0} SET default_transaction_read_only = on",
    ],
)
def test_a_user_who_may_keep_nothing_gets_the_same_figures(site, limit):
    sql = "SELECT x % 2, SUM(x), COUNT(DISTINCT x % 5), median(x % 2) FROM t GROUP BY 1 ORDER BY 1"
    url, expected = site.reader(), exact(site.open(), sql)
    site.run(limit.format(site.name))
    assert exact(site.open(url=url), sql) == expected == [(0, 22650, 5, 0), (1, 22500, 5, 1)]
    assert site.open(url=url).risk("t", qi=["x"]).uniques == 100


def test_every_release_of_a_query_sees_one_snapshot(site, monkeypatch):
    workspace, sql = (
        site.open(),
        "SELECT COUNT(*) FROM t UNION ALL SELECT COUNT(x) FROM t WHERE x > 0",
    )
    seen = []
    second = lambda *_: seen.append(1) or len(seen) == 2  # noqa: E731
    delete = lambda: site.run("DELETE FROM t WHERE x > 100")  # noqa: E731
    assert before(monkeypatch, EngineContributions, "_read", delete, second) == []
    assert exact(workspace, sql) == [(300,), (300,)]
    assert exact(workspace, sql) == [(100,), (100,)]


def test_a_table_that_is_reloaded_while_a_query_waits_is_not_seen_as_empty(site, postgres):
    workspace, found = site.open(), []
    exact(workspace, COUNT)
    with postgres.connect(site.name) as loader, loader.transaction():
        loader.execute("TRUNCATE t; INSERT INTO t SELECT n, n FROM generate_series(1, 70) AS n")
        asking = threading.Thread(target=lambda: found.extend(exact(workspace, COUNT)))
        asking.start()
        while asking.is_alive() and not site.run("SELECT FROM pg_locks WHERE NOT granted").rowcount:
            time.sleep(0.01)
    asking.join()
    assert found == [(70,)]


def test_a_table_that_is_reloaded_twice_meanwhile_is_not_seen_as_empty_either(site, monkeypatch):
    workspace = site.open()
    exact(workspace, COUNT)
    real = Transaction._begin

    def begin_and_be_overtaken(self):
        found = real(self)
        site.run("TRUNCATE t; INSERT INTO t VALUES (1, 1)")
        return found

    monkeypatch.setattr(Transaction, "_begin", begin_and_be_overtaken)
    error = fails(workspace)
    assert ("was replaced" in error.message, "Nothing was charged" in error.hint) == (True, True)


def test_a_slow_statement_is_stopped_and_the_next_query_runs(site):
    site.run("CREATE VIEW v AS SELECT pid, length(pg_sleep(9)::text) AS x FROM t")
    workspace = site.open("v", timeout=1)
    error = fails(workspace, "SELECT SUM(x) FROM t", hushroom.Refused)
    assert (error.code, "The charge stands" in error.hint) == ("time_limit", True)
    assert exact(site.open(timeout=1), COUNT) == [(300,)]


def test_a_connection_that_is_dropped_before_any_result_is_made_anew(site, monkeypatch):
    workspace = site.open()
    exact(workspace, COUNT)
    assert site.run(OTHERS).rowcount == 1
    assert exact(workspace, COUNT) == [(300,)]

    is_second_table = lambda query, **_: "norms" in query  # noqa: E731
    done = before(monkeypatch, Transaction, "prepare", lambda: site.run(OTHERS), is_second_table)
    assert exact(workspace, COUNT) == [(300,)]
    assert done


def test_a_query_that_loses_its_snapshot_halfway_stays_charged(site, monkeypatch):
    workspace, is_last = site.open(), lambda query: "weights" in query
    before(monkeypatch, Transaction, "read", lambda: site.run(OTHERS), is_last)
    error = fails(workspace)
    assert (error.code, "The charge stands" in error.hint) == ("unreachable", True)
    assert exact(workspace, COUNT) == [(300,)]


def test_an_outage_costs_nothing_and_stored_answers_outlast_it(site, postgres):
    workspace = site.open()
    answer = workspace.query(COUNT, epsilon=1)
    with postgres.connect() as other:
        other.execute(f"ALTER DATABASE {site.name} ALLOW_CONNECTIONS false")
    site.run(OTHERS)
    error = fails(workspace)
    assert (error.code, "Nothing was charged" in error.hint) == ("unreachable", True)
    assert workspace.query(COUNT, epsilon=1).rows == answer.rows
    assert workspace.budget().spent == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda url: url.replace("h0rse", "h0rse2"), "rejected the user or the password"),
        (lambda url: url.replace("h0rse", "h0rse@/x"), "is not one of PostgreSQL's"),
        (lambda url: url + "x", "has no such database"),
    ],
)
def test_a_password_is_in_no_error_and_no_file(site, monkeypatch, change, words):
    monkeypatch.setenv("SHOP_URL", site.url)
    exact(site.open(url="${SHOP_URL}"), COUNT)
    monkeypatch.setenv("SHOP_URL", change(site.url))
    error = fails(site.open(url="${SHOP_URL}"))
    assert words in error.message
    assert "h0rse" not in "".join(traceback.format_exception(error))
    assert not any(b"h0rse" in f.read_bytes() for f in site.folder.rglob("*") if f.is_file())


def test_a_password_is_kept_out_of_the_workspace_file(site, tmp_path):
    with pytest.raises(hushroom.InputError, match="export DATABASE_URL"):
        hushroom.init(url=site.url, person="pid", folder=tmp_path / "new")
    assert "holds a password" in site.open().check()[0].warnings[-1]


def test_a_missing_driver_gives_the_command(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert 'pip install "hushroom[postgres]"' in fails(site.open()).hint


def test_a_query_cannot_aim_at_the_row_on_which_a_view_fails(site):
    site.run("CREATE VIEW v AS SELECT pid, 1000 / (x - 207) AS y FROM t")
    workspace = site.open("v")
    errors = [fails(workspace, f"SELECT SUM(y) FROM t WHERE pid = {each}") for each in (7, 8)]
    assert str(errors[0]) == str(errors[1])
    assert errors[0].__context__ is None


def test_a_join_that_cannot_be_planned_is_refused_before_the_charge(site):
    site.run("CREATE TABLE p AS SELECT 1 AS n")
    workspace = site.open(tables={"t": {"person": "pid"}, "p": {"public": True}})
    sql = "SELECT COUNT(*) FROM t, (SELECT 1 FROM p a FULL JOIN p b ON a.n < b.n)"
    assert "Nothing was charged" in fails(workspace, sql, hushroom.Refused).hint


def test_only_bounded_totals_come_back(site, monkeypatch):
    real, sizes = Transaction.read, []

    def read(self, query, answers=True):
        rows = real(self, query, answers)
        sizes.append(len(rows))
        return rows

    monkeypatch.setattr(Transaction, "read", read)
    assert len(exact(site.open(), "SELECT x % 3, COUNT(*), AVG(x) FROM t GROUP BY 1")) == 3
    assert 3 <= max(sizes) < 20


def test_changed_columns_stop_queries_before_the_charge_until_a_refresh(site):
    workspace = site.open()
    exact(workspace, COUNT)
    site.run("ALTER TABLE t ALTER x TYPE numeric(9,2) USING x + 0.25")
    error = fails(workspace, "SELECT SUM(x) FROM t")
    assert (error.code, "Nothing was charged" in error.hint) == ("table_changed", True)
    workspace.refresh()
    assert exact(workspace, "SELECT SUM(x) FROM t") == [(45225,)]


@pytest.mark.parametrize(
    ("table", "words"),
    [("tt", "did you mean t?"), ("a.b.c.d", "not a name"), ('"', "not a name"), ("x y", "no such")],
)
def test_a_table_that_is_not_there_is_named(site, table, words):
    assert words in str(fails(site.open(table), kind=hushroom.InputError))


def test_init_takes_a_schema_by_a_pattern_and_a_table_in_another_is_suggested(site, monkeypatch):
    site.run(
        'CREATE SCHEMA crm; CREATE TABLE crm."Calls" AS TABLE t; CREATE TABLE crm.kinds (n int)'
    )
    monkeypatch.setenv("SHOP_URL", site.url)
    given = {"url": site.url, "person": "pid", "public": ["kinds"], "folder": site.folder / "new"}
    assert [each.table for each in hushroom.init("crm.*", **given).tables] == ["calls", "kinds"]
    assert 'did you mean crm."Calls"?' in fails(site.open("crm.Calls")).hint


def test_only_granted_and_usable_columns_are_offered(site):
    site.run("ALTER TABLE t ADD tags json, ADD secret text")
    (report,) = site.open(url=site.reader("SELECT (pid, x, tags)")).check()
    assert list(report.columns) == ["pid", "x"]
    assert "Columns that no query can use: tags (json)." in report.warnings


def test_odd_names_and_a_hostile_schema_change_nothing(site):
    odd = 'a"; DROP TABLE t; --%s' + "é" * 20
    quoted = '"' + odd.replace('"', '""') + '"'
    site.run(f"CREATE TABLE {quoted} AS SELECT pid, x AS {quoted} FROM t".encode())
    site.run("CREATE FUNCTION public.abs(numeric) RETURNS numeric LANGUAGE sql AS 'SELECT 1 / 0.0'")
    site.run(f"ALTER DATABASE {site.name} SET search_path = public, pg_catalog")
    assert exact(site.open(quoted), f"SELECT SUM({quoted}) FROM t") == [(45150,)]


def test_one_person_is_one_whatever_type_each_table_has(site):
    site.run("CREATE TABLE u AS SELECT pid::numeric AS pid FROM t")
    workspace = site.open(tables={"t": {"person": "pid"}, "u": {"person": "pid"}})
    sql = "SELECT COUNT(DISTINCT pid) FROM (SELECT pid FROM t UNION ALL SELECT pid FROM u)"
    assert exact(workspace, sql) == [(100,)]
    assert workspace.forget(7).rows == {"t": 3, "u": 3}


def test_one_person_is_one_whatever_padding_or_case_of_a_uuid_each_table_has(site):
    site.run(
        "CREATE TABLE a AS SELECT md5(pid::text)::uuid AS pid FROM t;"
        "CREATE TABLE b AS SELECT upper(pid::text) || '  ' AS pid FROM a"
    )
    workspace = site.open(tables={"a": {"person": "pid"}, "b": {"person": "pid"}})
    sql = "SELECT COUNT(DISTINCT pid) FROM (SELECT pid FROM a UNION ALL SELECT pid FROM b)"
    assert exact(workspace, sql) == [(100,)]
    assert workspace.forget(*site.run("SELECT min(pid) FROM b").fetchone()).rows == {"a": 3, "b": 3}


def test_a_person_is_forgotten_by_their_identifier_as_it_is_stored(site):
    odd = ["ann ", "17850.0", "1,234", "NA"]
    site.run("CREATE TABLE u AS SELECT unnest(%s::text[]) AS pid", [[*odd, "17850", "bob"]])
    workspace = site.open("u")
    assert [workspace.forget(each).rows for each in odd] == [{"t": 1}] * 4
    assert exact(workspace, COUNT) == [(2,)]


def test_check_says_where_a_query_differs_from_the_databases_own(site):
    site.run("CREATE TYPE e AS ENUM ('low', 'high'); CREATE VIEW v AS SELECT pid, 'low'::e FROM t")
    site.run(f"ALTER DATABASE {site.name} SET TimeZone = 'Asia/Tokyo'")
    warnings = " ".join(site.open("v").check()[0].warnings)
    assert "e is an enum" in warnings
    assert "time zone, Asia/Tokyo" in warnings


def test_an_identifier_that_ignores_case_is_refused(site):
    site.run(
        "CREATE COLLATION c (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
        "ALTER TABLE t ALTER pid TYPE text COLLATE c"
    )
    assert "one person would be protected as several" in fails(site.open()).hint


def test_a_budget_follows_its_table_to_any_other_name(site):
    site.run("CREATE SCHEMA sales; ALTER TABLE t SET SCHEMA sales")
    site.run(f"ALTER DATABASE {site.name} SET search_path = sales")
    site.open().query(COUNT, epsilon=1)
    elsewhere = site.url.replace("127.0.0.1", "localhost") + "?hostaddr=127.0.0.1"
    assert site.open('sales."t"', name="other", url=elsewhere).budget().spent == 1


@pytest.mark.parametrize("spelt", ["PUBLIC.T", "heir"])
def test_a_private_table_cannot_also_be_public(site, spelt):
    site.run("CREATE TABLE heir () INHERITS (t)")
    tables = {"t": {"person": "pid"}, "open": {"table": spelt, "public": True}}
    assert "in this public table" in fails(site.open(tables=tables), "FROM open").message


def test_a_database_that_is_not_in_utf8_is_refused(site, postgres):
    url = postgres.new_database("TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
    assert "has the encoding LATIN1" in fails(site.open(url=url)).message
