"""The checker refuses what a faulty front end might build."""

from dataclasses import replace

import pytest

from hushroom import Refused
from hushroom._plan.aggregates import Aggregate, Computed, Frame, Over
from hushroom._plan.checker import Checker, Label
from hushroom._plan.expressions import TRUE, Call, Column, Constant
from hushroom._plan.nodes import (
    Exists,
    Filter,
    Group,
    Join,
    Named,
    Noisy,
    Project,
    Scan,
    Select,
    Union,
    Values,
    Window,
)
from hushroom._plan.release import Measure, Release
from hushroom._plan.schema import ColumnSchema, EachRow, KeyPath, PersonColumn, Public, TableSchema
from hushroom._plan.sensitivity import sensitivity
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


def kept(rows, **names):
    return Project(rows, tuple(Named(new, column(old)) for new, old in names.items()))


def ranked(rows, *partition, function="rank", frame=None):
    over = Over(tuple(map(column, partition)), frame=frame or Frame())
    return Window(rows, (Computed("w", Aggregate(function), over),))


def counted(rows):
    return Release("r", rows, (), COUNT, public_keys=((),))


@pytest.mark.parametrize(
    "rows",
    [
        Join(A, B, "left", equal("a.pid", "b.pid")),
        Join(ITEMS, A, "inner", TRUE),
        Join(A, LINES, "left", equal("l.oid", "a.oid")),
        Join(Join(LINES, ITEMS, "left", TRUE), A, "inner", equal("l.oid", "a.oid")),
        Group(A, (Named("p", column("a.pid")), Named("x", column("a.x")))),
        SURVEY,
        Join(A, B, "full", equal("a.pid", "b.pid")),
        Join(A, Noisy("earlier", (column("n.x"),)), "left", TRUE),
        Exists(A, LINES, equal("l.oid", "a.oid"), "m"),
        ranked(A, "a.x", "a.pid"),
        kept(SURVEY, owner="s row"),
        Union((kept(A, x="a.x", p="a.pid"), kept(B, x="b.oid", p="b.pid"))),
    ],
)
def test_accepts(rows):
    assert Checker(SCHEMA).release(counted(rows)).label is Label.OWNED


KEY = (Named("k", column("a.x")),)
FORGED_KEY = Group(A, (Named("p", column("a.pid")), Named("a.oid", column("a.x"))))
PADDED = Join(A, B, "left", equal("a.pid", "b.pid"))


@pytest.mark.parametrize(
    "plan",
    [
        counted(Join(A, B, "inner", equal("a.x", "b.x"))),
        counted(Join(A, B, "inner", Call("or", (equal("a.pid", "b.pid"), TRUE), BOOLEAN))),
        counted(Join(A, B, "right", equal("a.pid", "b.pid"))),
        counted(Join(A, ITEMS, "full", TRUE)),
        counted(Join(A, LINES, "full", equal("l.oid", "a.oid"))),
        counted(Join(Noisy("earlier", (column("n.x"),)), A, "left", TRUE)),
        counted(ranked(Join(A, B, "full", equal("a.pid", "b.pid")), "a.pid")),
        counted(Exists(A, B, equal("a.x", "b.x"), "m")),
        counted(Exists(ITEMS, A, TRUE, "m")),
        counted(Filter(Exists(A, B, equal("a.pid", "b.pid"), "m"), equal("a.x", "b.x"))),
        counted(ranked(A, "a.x")),
        counted(ranked(SURVEY, "s row")),
        counted(ranked(A, "a.pid", function="list")),
        counted(ranked(A, "a.pid", function="count", frame=Frame("groups"))),
        counted(Group(A, (), (Computed("n", Aggregate("count")),))),
        counted(kept(A, x="a.x")),
        counted(Filter(kept(SURVEY, owner="s row"), equal("owner", "owner"))),
        counted(Union((kept(A, x="a.x", p="a.pid"), kept(B, x="b.pid", p="b.x")))),
        counted(Union((kept(A, p="a.pid"), kept(ITEMS, p="i.pid")))),
        counted(Union((kept(SURVEY, p="s row"), kept(A, p="a.pid")))),
        counted(Join(A, A, "inner", equal("a.pid", "a.pid"))),
        counted(Join(ITEMS, A, "left", TRUE)),
        counted(Join(LINES, A, "left", equal("l.oid", "a.oid"))),
        counted(Join(LINES, A, "inner", equal("l.x", "a.oid"))),
        counted(Join(LINES, FORGED_KEY, "inner", equal("l.oid", "a.oid"))),
        counted(Join(Join(A, ITEMS, "inner", TRUE), LINES, "inner", equal("l.oid", "i.oid"))),
        counted(Join(SURVEY, Scan("survey", "t"), "inner", equal("s row", "t row"))),
        counted(Filter(SURVEY, equal("s row", "s.x"))),
        counted(LINES),
        counted(Group(A, KEY)),
        counted(Group(PADDED, (Named("p", column("b.pid")),))),
        counted(Filter(A, Call("random", (column("a.x"),), BOOLEAN))),
        counted(Filter(A, Call("lower", (Column("a.x", TEXT),), BOOLEAN))),
        counted(Filter(A, Call("is_null", (column("a.x"),), BOOLEAN, "'); DROP"))),
        counted(Filter(A, Call("equal", (column("a.x"), Constant("01", INTEGER)), BOOLEAN))),
        counted(Join(A, Values((column("v"),), (("1",),)), "inner", TRUE)),
        counted(Join(A, Values((Column("v", TEXT, length=0),), ()), "inner", TRUE)),
        counted(Project(A, (Named("#step2", column("a.pid")),))),
        counted(Scan("elsewhere", "e")),
        counted("FROM orders"),
        Release("r", A, KEY, COUNT, public_keys=((1,), (1,))),
        Release("r", A, (), (Measure("m", "max", column("a.x")),), public_keys=((),)),
        Release("r", A, (), COUNT, bundles=(("n", "n"),), public_keys=((),)),
    ],
)
def test_refuses(plan):
    with pytest.raises(Refused):
        Checker(SCHEMA).release(plan)


@pytest.mark.parametrize("rows", [A, LINES, Join(ITEMS, A, "inner", TRUE), ranked(A, "a.pid")])
def test_private_rows_cannot_be_selected(rows):
    with pytest.raises(Refused, match="private rows"):
        Checker(SCHEMA).select(Select(rows, (TRUE,)))


@pytest.mark.parametrize(
    "statistic",
    [KeptKeys(0), ClippedTotals("l1", (COUNT,), ((2**91,),)), ClippedTotals("l3", (), ())],
)
def test_a_statistic_with_no_proof_has_no_sensitivity(statistic):
    with pytest.raises(Refused):
        sensitivity(statistic)


def test_a_release_reads_only_earlier_ones_and_the_last_has_the_floor():
    first = replace(counted(A), name="first", final=False)
    second = counted(Join(B, Noisy("first", (column("n.x"),)), "inner", TRUE))
    Checker(SCHEMA).releases([first, second])
    for releases in ([second, replace(first, final=True)], [first], [first, second, second]):
        with pytest.raises(Refused):
            Checker(SCHEMA).releases(releases)
