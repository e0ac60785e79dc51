"""The checker refuses what a faulty front end might build."""

import pytest

from hushroom import Refused
from hushroom._plan.checker import Label, check, check_select, sensitivity
from hushroom._plan.expressions import TRUE, Call, Column
from hushroom._plan.nodes import Distinct, Filter, Join, Measure, Named, Release, Scan, Select
from hushroom._plan.schema import ColumnSchema, EachRow, KeyPath, PersonColumn, Public, TableSchema
from hushroom._plan.statistics import ClippedTotals, KeptKeys
from hushroom._plan.types import BOOLEAN, INTEGER, TEXT

COLUMNS = tuple(ColumnSchema(name, INTEGER) for name in ("pid", "oid", "x"))
OWNERS = {
    "orders": PersonColumn("pid"),
    "lines": KeyPath("oid", "orders", "oid"),
    "survey": EachRow(),
    "items": Public(),
}
SCHEMA = {name: TableSchema(name, owner, COLUMNS) for name, owner in OWNERS.items()}
A, B = Scan("orders", "a"), Scan("orders", "b")
LINES, ITEMS, SURVEY = Scan("lines", "l"), Scan("items", "i"), Scan("survey", "s")
COUNT = (Measure("n", "count"),)


def column(name):
    return Column(name, INTEGER)


def equal(left, right):
    return Call("equal", (column(left), column(right)), BOOLEAN)


def counted(rows):
    return Release(rows, (), COUNT, public_keys=((),))


@pytest.mark.parametrize(
    "rows",
    [
        Join(A, B, "left", equal("a.pid", "b.pid")),
        Join(ITEMS, A, "inner", TRUE),
        Join(A, LINES, "left", equal("l.oid", "a.oid")),
        Join(Join(LINES, ITEMS, "left", TRUE), A, "inner", equal("l.oid", "a.oid")),
        Distinct(A, (Named("p", column("a.pid")), Named("x", column("a.x")))),
        SURVEY,
    ],
)
def test_accepts(rows):
    assert check(counted(rows), SCHEMA).label is Label.RELEASED


KEY = (Named("k", column("a.x")),)
FORGED_KEY = Distinct(A, (Named("p", column("a.pid")), Named("a.oid", column("a.x"))))
PADDED = Join(A, B, "left", equal("a.pid", "b.pid"))


@pytest.mark.parametrize(
    "plan",
    [
        counted(Join(A, B, "inner", equal("a.x", "b.x"))),
        counted(Join(A, B, "inner", Call("or", (equal("a.pid", "b.pid"), TRUE), BOOLEAN))),
        counted(Join(A, B, "full", equal("a.pid", "b.pid"))),
        counted(Join(A, A, "inner", equal("a.pid", "a.pid"))),
        counted(Join(ITEMS, A, "left", TRUE)),
        counted(Join(LINES, A, "left", equal("l.oid", "a.oid"))),
        counted(Join(LINES, A, "inner", equal("l.x", "a.oid"))),
        counted(Join(LINES, FORGED_KEY, "inner", equal("l.oid", "a.oid"))),
        counted(Join(Join(A, ITEMS, "inner", TRUE), LINES, "inner", equal("l.oid", "i.oid"))),
        counted(Join(SURVEY, Scan("survey", "t"), "inner", equal("s row", "t row"))),
        counted(Filter(SURVEY, equal("s row", "s.x"))),
        counted(LINES),
        counted(Distinct(A, KEY)),
        counted(Distinct(PADDED, (Named("p", column("b.pid")),))),
        counted(Filter(A, Call("random", (column("a.x"),), BOOLEAN))),
        counted(Filter(A, Call("lower", (Column("a.x", TEXT),), BOOLEAN))),
        counted(Filter(A, Call("is_null", (column("a.x"),), BOOLEAN, "'); DROP"))),
        counted(Scan("elsewhere", "e")),
        counted("FROM orders"),
        Release(A, KEY, COUNT, public_keys=((1,), (1,))),
        Release(A, (), (Measure("m", "max", column("a.x")),), public_keys=((),)),
        Release(A, (), COUNT, averages=(("n", "n"),), public_keys=((),)),
    ],
)
def test_refuses(plan):
    with pytest.raises(Refused):
        check(plan, SCHEMA)


@pytest.mark.parametrize("rows", [A, LINES, Join(ITEMS, A, "inner", TRUE)])
def test_private_rows_cannot_be_selected(rows):
    with pytest.raises(Refused, match="private rows"):
        check_select(Select(rows, (TRUE,)), SCHEMA)


@pytest.mark.parametrize(
    "statistic",
    [KeptKeys(0), ClippedTotals("l1", (COUNT,), ((2**91,),)), ClippedTotals("l3", (), ())],
)
def test_a_statistic_with_no_proof_has_no_sensitivity(statistic):
    with pytest.raises(Refused):
        sensitivity(statistic)
