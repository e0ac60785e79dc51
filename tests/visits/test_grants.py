"""A narrowed grant gives what plain SQL gives on the narrowed tables, and nothing else."""

import pytest

import hushroom
from hushroom._workspace.terms import Wishes
from hushroom._workspace.visits import asking
from tests.support import open_shop, plain_duckdb
from tests.visits.support import ask, visit

CUPS = "item IN (SELECT item FROM items WHERE aisle = 2)"
NARROW = {
    "datasets": "shop",
    "rows": [f"orders: {CUPS}", "orders: qty > 1 -- not samples", "items: aisle = 2"],
    "columns": ["people.tier", "lines.kind"],
}


@pytest.fixture(scope="module")
def workspace(shop_data, tmp_path_factory):
    with open_shop(shop_data, tmp_path_factory.mktemp("granted")) as opened:
        yield opened


@pytest.fixture(scope="module")
def supplier(workspace):
    return visit(workspace, "supplier", **NARROW)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT item, COUNT(*) FROM orders GROUP BY item",
        "SELECT SUM(qty) FROM orders WHERE item = 'pen' OR 1 = 1",
        "SELECT SUM(qty) FROM shop.ORDERS AS items",
        "SELECT item, weight FROM items",
        "SELECT COUNT(*) FROM people WHERE pid IN (SELECT pid FROM orders WHERE item <> 'cup')",
        "SELECT COUNT(*), COUNT(oid) FROM people LEFT JOIN orders USING (pid)",
        "SELECT kind, SUM(qty) FROM lines JOIN orders USING (oid) GROUP BY kind",
        "SELECT COUNT(*) FROM (SELECT pid FROM orders UNION ALL SELECT pid FROM orders)",
        "WITH items AS (SELECT 'pen' AS item, 2 AS aisle) SELECT COUNT(*) FROM orders",
        "WITH orders AS (SELECT * FROM shop.orders) SELECT COUNT(*) FROM orders",
        "SELECT tier, COUNT(*) FROM people NATURAL JOIN orders WHERE tier <> 'none' GROUP BY tier",
    ],
)
def test_a_query_sees_only_the_granted_rows(supplier, shop_data, sql):
    with plain_duckdb(shop_data) as plain:
        plain.execute(
            "CREATE SCHEMA shop;"
            f"CREATE TABLE shop.orders AS FROM main.orders WHERE {CUPS} AND qty > 1;"
            "CREATE TABLE shop.items AS FROM main.items WHERE aisle = 2; "
            "SET search_path = 'shop,main'"
        )
        expected = [list(row) for row in plain.execute(sql).fetchall()]
    assert sorted(ask(supplier, sql)["rows"]) == sorted(expected)


@pytest.mark.parametrize(
    ("sql", "code"),
    [
        ("SELECT COUNT(*) FROM survey", "not_granted"),
        ("SELECT floor FROM aisles", "not_granted"),
        ("SELECT COUNT(*) FROM orders WHERE EXISTS (SELECT 1 FROM aisles)", "not_granted"),
        ("WITH x AS (SELECT * FROM refunds) SELECT COUNT(*) FROM x", "not_granted"),
        ("SELECT AVG(age) FROM people", "bad_sql"),
        ("SELECT COUNT(*) FROM people p WHERE p.city = 'Leeds'", "bad_sql"),
        ("SELECT AVG(age) FROM (SELECT * FROM people)", "bad_sql"),
        ("SELECT COUNT(c) FROM people AS p(a, b, c)", "bad_sql"),
        ("SELECT COUNT(*) FROM people a JOIN people b USING (pid, age)", "bad_sql"),
    ],
)
def test_what_is_not_granted_cannot_be_named(supplier, sql, code):
    attempts = [
        lambda: ask(supplier, sql),
        lambda: ask(supplier, sql, practice=True),
        lambda: asking.explain(supplier, sql, Wishes(), False),
    ]
    for attempt in attempts:
        with pytest.raises(hushroom.Error) as raised:
            attempt()
        assert raised.value.code == code


@pytest.mark.parametrize("practice", [False, True])
@pytest.mark.parametrize("join", ["LEFT JOIN items i ON false", "LEFT JOIN items i USING (item)"])
def test_the_listed_groups_show_no_hidden_row_of_a_public_table(supplier, join, practice):
    sql = f"SELECT i.item, COUNT(*) FROM orders {join} GROUP BY 1"
    assert {row[0] for row in ask(supplier, sql, practice=practice)["rows"]} <= {"cup", "hat", None}


def test_practice_rows_borrow_only_values_that_are_granted(workspace):
    sql = "SELECT item, COUNT(*) FROM survey GROUP BY 1"
    grants = {"open": {"tables": "survey,items"}, "shut": {"tables": "survey"}}
    grants["part"] = {"tables": "survey", "rows": "items: aisle = 2"}
    users = {name: visit(workspace, name, datasets="shop", **each) for name, each in grants.items()}
    assert [
        name for name, user in users.items() if "pen" in str(ask(user, sql, practice=True)["rows"])
    ] == ["open"]


def test_hints_and_the_schema_name_only_what_is_granted(supplier):
    for sql, hidden in (
        ("SELECT COUNT(*) FROM surveys", "survey?"),
        ("SELECT AVG(agee) FROM people", "age?"),
    ):
        with pytest.raises(hushroom.InputError) as raised:
            ask(supplier, sql)
        assert hidden not in raised.value.hint
    tables = {
        t["name"]: [c["name"] for c in t["columns"]]
        for t in asking.schema(supplier, None)["tables"]
    }
    assert tables.keys() == {"people", "orders", "lines", "items"} and tables["people"] == [
        "pid",
        "tier",
    ]


def test_a_stored_answer_for_the_whole_table_is_not_given_for_a_part(workspace, supplier):
    sql = "SELECT COUNT(tip) FROM orders"
    whole, part = ask(visit(workspace, "all", datasets="shop"), sql), ask(supplier, sql)
    assert not part["replayed"] and part["rows"][0][0] < whole["rows"][0][0] / 4
    assert any("Your grant leaves only" in each for each in part["notes"])


def test_a_bare_condition_narrows_every_table_that_it_fits_and_hides_the_rest(workspace):
    tables = (
        visit(workspace, "pens", datasets="shop", rows="item = 'pen'").user.datasets["shop"].tables
    )
    assert {name: each.rows for name, each in tables.items()} == dict.fromkeys(
        ("orders", "survey", "items"), "item = 'pen'"
    )


@pytest.mark.parametrize(
    ("grant", "words"),
    [
        ({"rows": "aisle = 2"}, "does not fit people"),
        ({"rows": "aisle = 2", "tables": "orders,items"}, "does not fit orders"),
        ({"rows": "item = 'pen'", "columns": "people.tier"}, "does not fit people"),
        ({"rows": "orders: qty > (SELECT AVG(qty) FROM orders)"}, "other people"),
        ({"rows": "orders: qty > 1) OR (true"}, "not one condition"),
        ({"rows": "orders: qty > 1) UNION ALL (FROM orders"}, "not one condition"),
        ({"rows": "order: qty > 1"}, "no table order"),
        ({"rows": ""}, "narrowed to nothing"),
        ({"tables": ""}, "narrowed to nothing"),
        ({"columns": "item"}, "several tables"),
        ({"queries": "weekly"}, "no planned query"),
    ],
)
def test_a_grant_that_would_not_narrow_as_meant_is_refused(workspace, grant, words):
    with pytest.raises(hushroom.InputError, match=words):
        workspace.users.add("new", role="analyst", datasets="shop", **grant)
    assert "new" not in [each["name"] for each in workspace.users.show()]


def test_a_condition_that_no_longer_fits_closes_the_table(workspace):
    stale = visit(workspace, "stale", datasets="shop", rows="orders: qty > 1")
    tables = stale.user.datasets["shop"].tables
    tables["orders"] = tables["orders"].model_copy(update={"rows": "gone > 1"})
    with pytest.raises(hushroom.Refused, match="no longer fits"):
        ask(stale, "SELECT COUNT(*) FROM orders")


def test_named_queries(shop_data, tmp_path):
    workspace = open_shop(shop_data, tmp_path)
    queries = (
        f"{{name: {n}, sql: SELECT COUNT(*) FROM orders, epsilon: 1e15, frequency: 9}}"
        for n in "ab"
    )
    (tmp_path / "plan.yaml").write_text(f"queries: [{', '.join(queries)}]")
    workspace.plan(tmp_path / "plan.yaml", adopt=True)
    named = visit(workspace, "named", datasets="shop", queries="a", rows="orders: item = 'pen'")
    plain = visit(workspace, "plain", datasets="shop")
    narrow = visit(workspace, "narrow", datasets="shop", tables="orders")
    assert asking.run(plain, "a", None, True, None)["rows"] == [[2000]]
    assert workspace.budget().planned_runs["a"] == 9 and "plain" in workspace.budget().analysts
    assert asking.run(named, "a", None, True, None)["rows"][0][0] < 500
    assert workspace.budget().planned_runs["a"] == 8
    assert [each["name"] for each in asking.schema(named, None)["queries"]] == ["a"]
    for refused in (
        lambda: asking.run(named, "b", None, False, None),
        lambda: ask(named, "SELECT COUNT(*) FROM orders"),
        lambda: asking.run(narrow, "a", None, False, None),
    ):
        with pytest.raises(hushroom.Refused) as raised:
            refused()
        assert raised.value.code == "not_granted"
