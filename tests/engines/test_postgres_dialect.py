"""PostgreSQL gives what DuckDB gives, and no value makes it fail."""

import datetime as dt
import itertools
import math
import random
from decimal import Decimal
from fractions import Fraction

import duckdb
import pytest

from hushroom import Refused
from hushroom._engines.duckdb.dialect import DUCKDB
from hushroom._engines.postgres import quoting, stored
from hushroom._engines.postgres.dialect import POSTGRES
from hushroom._engines.postgres.settings import SETTINGS
from hushroom._plan import functions
from hushroom._plan.aggregates import Aggregate, Computed, Frame, Over, SortKey
from hushroom._plan.expressions import Call, Column, Constant
from hushroom._plan.types import BOOLEAN, DATE, INTEGER, NUMBER, TEXT, TIMESTAMP, decimal

MONEY, WIDE, SHARE = decimal(9, 2), decimal(38, 6), decimal(3, 3)
LARGEST = 1.7976931348623157e308
VALUES = {
    BOOLEAN: [True, False],
    INTEGER: [0, 1, -1, 2, -3, 7, 12, 31, 2024, -2_500_000, 2**31, -(2**32), 2**63 - 1, -(2**63)],
    NUMBER: [
        0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 1.005, -0.125, 2.0**29, 1e15, -800.0, 710.0, 1e-5,
        2.0**63, -(2.0**63), 1e30, 1e-200, 1e200, 9e289, -1.7e308, 1.7e308, 5e-324, -5e-324,
    ],
    MONEY: [Decimal(x) for x in ("0.00", "2.50", "-0.05", "-15.49", "9999999.99", "-9999999.99")],
    WIDE: [Decimal(x) for x in ("0.000000", "-0.000001", "1.500000", "9" * 32 + ".999999")],
    SHARE: [Decimal(x) for x in ("0.000", "-0.500", "0.999")],
    TEXT: ["", "a", "B", "ab,b,,a", ",", " é\xa0", "%", "_b%\\", "a\\", "İßΣǅᾳ🙂", "O'\"{x}\n"],
    DATE: [
        dt.date.fromisoformat(x)
        for x in ("0001-01-01", "1967-01-01", "2024-01-31", "2024-02-29", "9999-12-31")
    ],
    TIMESTAMP: [
        dt.datetime.fromisoformat(x)
        for x in (
            "0001-01-01", "1969-12-31 23:59:59.9995", "2024-01-31 12:00", "2024-02-29 11:00:01.12",
            "2025-02-28 13:05:09", "9999-12-31 23:59:59.999999",
        )
    ],
}  # fmt: skip
NEARLY = [
    " 1 ", "\t1\n", "+1", "-0", "2.5", "-2.5", ".5", "5.", ".", "1e2", "15e-1", "1e", "1_000",
    "1__0", "1 2", "1e400", "1e-400", "1e999999999999", "inf", "NaN", "007", "0.005", "٣", "9" * 19,
    "9223372036854775807", "9" * 140_000, "t", "TRUE", " true", "yes", "N", "on", "2024-1-2",
    "2024/01/02", "2024-01/02", "24-01-02", "20240102", "2023-02-29", "2024-02-29", "0000-01-01",
    "2024-13-01", "2024-01-00", "10000-01-01", "2024-01-02T03:04:05", "2024-01-02 3:4", "now",
    "2024-01-02 03", "2024-01-02 03:04:05.1234567", "2024-01-02 24:00:00", "2024-01-02 24:00:01",
    "2024-01-02 23:59:60", "2024-01-02 03:04:05Z", "2024-01-02 23:04:05-02:30", "infinity",
    "9999-12-31 24:00:00", "2024-01-02x", "31 February 99 13 PM 1", "2 may 69 12 am 12", "2024112",
]  # fmt: skip
PG_TYPES = {"boolean": 16, "integer": 20, "text": 25, "number": 701, "date": 1082}
PG_TYPES |= {"timestamp": 1114, "decimal": 1700}


class Engines:
    def __init__(self, connection):
        self.postgres, self.duckdb = connection, duckdb.connect(config={"threads": 1})
        for name, value in SETTINGS.items():
            connection.execute("SELECT set_config(%s, %s, false)", [name, value])

    def agree(self, items, columns, rows, render=lambda d, each: d.render(each), rest="ORDER BY n"):
        """Each item has the same type and values on both, over rows that are numbered in `n`."""
        columns, rows = [Column("n", INTEGER), *columns], [(n, *r) for n, r in enumerate(rows)]
        ours, theirs = (
            f"SELECT {', '.join(render(dialect, each) for each in items)}"
            f" FROM ({dialect.listing(columns, rows)}) AS listed {rest}"
            for dialect in (POSTGRES, DUCKDB)
        )
        cursor = self.postgres.execute(ours)
        types = [getattr(each, "column", each).type.kind for each in items]
        assert [each.type_code for each in cursor.description] == [PG_TYPES[t] for t in types]
        results = zip(cursor.fetchall(), self.duckdb.execute(theirs).fetchall(), strict=True)
        wrong = [
            (item, rows[n] if rest == "ORDER BY n" else f"group {n}", one, other)
            for n, (found, expected) in enumerate(results)
            for item, one, other in zip(items, found, expected, strict=True)
            if not alike(one, other)
        ]
        assert not wrong[:5]

    def rows(self, sql):
        return self.postgres.execute(sql).fetchall()


def alike(found, expected):
    if isinstance(found, float) and isinstance(expected, float):
        close = math.isclose(found, expected, rel_tol=1e-14, abs_tol=3e-308)
        return close and str(found) != "-0.0"
    if isinstance(found, Decimal) and isinstance(expected, Decimal):
        return format(found, "f") == format(expected, "f")
    return found == expected


@pytest.fixture(scope="module")
def engines(postgres):
    with postgres.connect() as connection:
        yield Engines(connection)


def call(function, *arguments, option=""):
    made = Call(function, arguments, functions.result_type(function, arguments, option), option)
    assert made.type
    return made


def literal(value):
    return Constant(value, {int: INTEGER, str: TEXT, float: NUMBER}[type(value)])


def table(*types, most=1500):
    """A column of each type, and their hostile values in every combination, or in `most`."""
    rows = list(itertools.product(*([*VALUES[each], None] for each in types)))
    rows = random.Random(0).sample(rows, min(most, len(rows)))
    return [Column(f"c{n}", each) for n, each in enumerate(types)], rows


OPTIONS = functions._OPTIONS
SHARED = (
    *functions.COMPARISONS, *functions._SIGNATURES, "is_null", "in", "and", "or", "case",
    "coalesce", "least", "greatest", "concat", "concat_ws", "add", "subtract", "multiply",
    "remainder", "floor", "ceiling", "sign", "negate", "abs", "clamp", "within",
)  # fmt: skip
SHAPES = list(
    dict.fromkeys([
        *((each,) * count for each in VALUES for count in (1, 2, 3)),
        *(takes for each in functions._SIGNATURES.values() for takes, _ in each),
        (MONEY, WIDE), (MONEY, SHARE), (BOOLEAN, TEXT, TEXT),
    ])
)  # fmt: skip


def calls_on(arguments):
    """Every call that the plan allows on exactly these arguments."""
    found = [
        call(function, *arguments, option=option)
        for function in SHARED
        for option in OPTIONS.get(function, ("",))
        if function != "reverse" and functions.result_type(function, arguments, option)
    ]
    if len(arguments) == 1:
        source = arguments[0].type
        targets = (each for each in (*VALUES, decimal(8, 1)) if functions.can_cast(source, each))
        found += [Call("cast", tuple(arguments), each) for each in targets]
    if len(arguments) == 1 and source.numeric:
        digits = [literal(each) for each in (0, 2, -1, 18, -18)]
        found += [call(name, *arguments, each) for name in ("round", "trunc") for each in digits]
    return [each for each in found if functions.is_well_typed(each)]


def label(types):
    return " ".join(map(str, types))


@pytest.mark.parametrize("types", SHAPES, ids=label)
def test_functions_of_columns(engines, types):
    columns, rows = table(*types)
    if items := calls_on(columns):
        engines.agree(items, columns, rows)


@pytest.mark.parametrize(
    "types",
    [
        each
        if each in [(INTEGER,) * 2, (NUMBER,) * 2]
        else pytest.param(each, marks=pytest.mark.slow)
        for each in SHAPES
    ],
    ids=label,
)
def test_functions_of_literals_which_the_planner_works_out_early(engines, types):
    columns, rows = table(*types, most=60)
    for place, type_ in enumerate(types):
        for value in [*VALUES[type_], None]:
            arguments = [*columns[:place], Constant(value, type_), *columns[place + 1 :]]
            items = [each for each in calls_on(arguments) if each.function not in SHARED[:7]]
            if items:
                engines.agree(items, columns, rows)


def test_text_that_is_nearly_a_value(engines):
    column = Column("s", TEXT)
    forms = ["%Y-%m-%d", "%Y%m%d", "%d %B %y %I %p %f", "%-d %b %y %H %p %g", "%Y-%m-%dT%H:%M:%S"]
    items = [Call("cast", (column,), each) for each in VALUES if each != SHARE]
    engines.agree(items, [column], [(each,) for each in NEARLY])
    items = [call("parse_time", column, literal(each)) for each in forms]
    engines.agree(items, [column], [(each,) for each in NEARLY if each != "infinity"])


@pytest.mark.parametrize("type_", [DATE, TIMESTAMP])
def test_every_format_of_a_moment(engines, type_):
    columns, rows = table(type_)
    fields = [f"%{each}" for each in "aAwudbBhmyYGHIpMSfgnzZjUWVcxXT%"]
    fields += [f"%-{each}" for each in "dmyHIMSj"]
    forms = [*fields, "".join(fields), "%S%S%dth", 'YYYY "{0}" \\%d\\é\'']
    engines.agree([call("format_time", *columns, literal(each)) for each in forms], columns, rows)


def test_functions_that_need_literals(engines):
    (one, other), rows = table(TEXT, TEXT)
    items = [call("repeat", one, literal(n)) for n in (0, 3)]
    items += [call(f, one, literal(n), other) for f in ("lpad", "rpad") for n in (0, 5)]
    items += [call("lpad", one, literal(5), literal("é.")), call("concat", *[one, other] * 30)]
    items += [call("split_part", one, literal(","), literal(n)) for n in (2, 0, -1)]
    items += [call("substring", one, literal(2), literal(3)), call("right", one, literal(2))]
    for function in ("like", "ilike"):
        items += [call(function, one, literal(each)) for each in ("%\\", "i%σ%", "_É%", "b")]
        escaped = [("%\\\\", "\\"), ("!_b!%\\", "!"), ("%%", "%")]
        items += [call(function, one, *map(literal, each)) for each in escaped]
    engines.agree(items, [one, other], rows)


def test_every_letter_changes_case_as_in_duckdb(engines):
    column = Column("s", TEXT)
    letters = "".join(chr(n) for n in (*range(1, 0x250), *range(0x370, 0x590), 0x1E9E, 0x1F88))
    items = [call(each, column) for each in ("lower", "upper")]
    # Unicode 16 gave ƛ a capital.
    engines.agree(items, [column], [(each,) for each in letters if each != "ƛ"])


SUBJECTS = [
    "",
    "a",
    "abab",
    "A-b 12\n",
    "x@y@z.org",
    "http://www.é.com/a/b",
    "(a)(b)",
    "\v_K",
    None,
]
EXTRACTING = [
    r"(\d+)", r"(.*)@(.*)", r"\((.*?)\)", r"^(a|b)b?", r"(?:ab)+(c)?", r"\b(\w)", r"(\S+)\s*$",
    r"(?i:(k|[a-b]))", r"([^[:alpha:]\s-]{1,2})", r"(?s:(.)\z)", r"\.(com|org)", r"([\W\d])",
    r"^https?://([^/]+)(/.*)?$",
]  # fmt: skip


def test_regular_expressions(engines):
    column = Column("s", TEXT)
    searching = [*EXTRACTING, "", "a|ab", "^(a*)*$", "12$", r"2.", r"[^\s\S]", r"[-a-]", "}"]
    items = [call("regex_search", column, literal(each)) for each in searching]
    items.append(call("regex_replace", column, literal(r"\s*"), literal(""), option="all"))
    for pattern in map(literal, EXTRACTING):
        items += [call("regex_extract", column, pattern, literal(n)) for n in (0, 1)]
        new = literal(r"<\1&\\0\0>")
        items += [call("regex_replace", column, pattern, new, option=o) for o in ("first", "all")]
    engines.agree(items, [column], [(each,) for each in SUBJECTS])


S = Column("s", TEXT)


@pytest.mark.parametrize(
    "refused",
    [
        call("reverse", S),
        call("regex_extract", S, literal("a|ab"), literal(0)),
        call("regex_extract", S, literal("a?(ab)?"), literal(0)),
        call("regex_extract", S, literal("(a*?)b*"), literal(1)),
        call("regex_extract", S, literal("(?:(a)|b)+"), literal(1)),
        call("regex_replace", S, literal("b*"), literal("-"), option="all"),
        call("regex_search", S, literal("a{256}")),
        call("regex_search", S, literal("(?:.?){200}")),
        call("regex_search", S, literal("(?:^|a|$)*")),
        call("parse_time", S, literal("%m %b")),
        call("like", S, literal("%a" * 1001)),
        literal("a\x00"),
    ],
)
def test_what_would_differ_or_fail_is_refused(refused):
    with pytest.raises(Refused, match="PostgreSQL cannot run"):
        POSTGRES.render(refused)


def test_a_pattern_is_compiled_even_if_no_row_reaches_it(engines):
    search = POSTGRES.render(call("regex_search", S, literal("xyz"))).replace("xyz", "x{999}")
    with pytest.raises(Exception, match="invalid regular expression"):
        engines.rows(f"SELECT {search} FROM ({POSTGRES.listing([S], [])}) AS t")


def test_a_pattern_in_a_cell_cannot_exhaust_the_stack(engines):
    matched = POSTGRES.render(call("like", S, S))
    listed = POSTGRES.listing([S], [("%a" * 100_000,), ("%a" * 1000,)])
    assert engines.rows(f"SELECT {matched} FROM ({listed}) AS t") == [(None,), (True,)]


def test_doubles_that_look_like_halves_round_by_their_true_value(engines):
    column = Column("x", NUMBER)
    rows = [(float(f"{n}5e-{digits + 1}"),) for n in range(-300, 300, 7) for digits in (1, 2, 18)]
    items = [call("round", column, literal(digits)) for digits in (1, 2)]
    items.append(call("multiply", call("round", column, literal(18)), literal(1e18)))
    engines.agree(items, [column], rows)


def test_results_at_the_very_edge_of_a_doubles_range_do_not_fail(engines):
    columns = [Column("a", NUMBER), Column("b", NUMBER)]
    near = [1 + step * 2.0**-52 for step in (-4e6, -2, -1, 0, 1, 2, 4e6)]
    rows = [(LARGEST, x) for x in (*near, 1e292, 9e291)]
    rows += [(5e-324, x * half) for x in near for half in (0.5, 2)]
    rows += [(x * edge, 1.0) for x in near for edge in (math.log(LARGEST), math.log(5e-324) - 0.7)]
    rows += [(2.0, x * edge) for x in near for edge in (1024, -1075)]
    items = ", ".join(POSTGRES.render(each) for each in calls_on(columns) + calls_on(columns[:1]))
    found = engines.rows(f"SELECT {items} FROM ({POSTGRES.listing(columns, rows)}) AS t")
    assert all(math.isfinite(x) for row in found for x in row if isinstance(x, float))


@pytest.mark.parametrize(
    ("type_", "deeper"),
    [
        (NUMBER, lambda x, c: call("atan", call("divide", call("add", x, c), c))),
        (INTEGER, lambda x, c: call("clamp", call("multiply", x, c), literal(-9), literal(9))),
        (TEXT, lambda x, c: call("substring", x, call("length", c), literal(-9))),
        (DATE, lambda x, c: Call("cast", (Call("cast", (x,), TEXT),), DATE)),
    ],
)
def test_deep_nesting_does_not_double_the_text(engines, type_, deeper):
    (column,), rows = table(type_)
    nested = column
    for _ in range(30):
        nested = deeper(nested, column)
    assert len(POSTGRES.render(nested)) < 100_000
    engines.agree([nested], [column], rows)


def test_common_expressions_need_no_subquery():
    price, count, day = Column("price", MONEY), Column("count", INTEGER), Column("day", DATE)
    cheap = [
        call("multiply", call("multiply", price, call("subtract", price, price)), price),
        call("add", call("multiply", call("subtract", count, count), count), literal(1)),
        call("divide", Call("cast", (price,), NUMBER), Call("cast", (count,), NUMBER)),
        call("extract", call("add_days", day, literal(90)), option="year"),
        call("like", call("substring", S, literal(1), literal(2)), literal("%green%")),
    ]
    assert not any("SELECT" in POSTGRES.render(each) for each in cheap)


@pytest.mark.parametrize("function", ["equal", "same"])
def test_joins_and_marks_are_hashed_or_merged(engines, function):
    left, right = Column("l", TEXT), Column("r", TEXT)
    sides = [POSTGRES.listing([left], [("a",), ("b",), (None,)])]
    sides.append(POSTGRES.listing([right], [("a",), ("a",), (None,)]))
    steps = f"WITH one AS ({sides[0]}), other AS ({sides[1]}) "
    condition = POSTGRES.render(call(function, left, right))
    marked = POSTGRES.marked("one", f"EXISTS (SELECT 1 FROM other WHERE {condition})", "mark")
    assert set(engines.rows(steps + marked)) == {
        ("a", True),
        ("b", False),
        (None, function == "same"),
    }
    for sql in (marked, f"SELECT * FROM one FULL JOIN other ON {condition}"):
        plan = str(engines.rows(f"EXPLAIN {steps}{sql}"))
        assert "SubPlan" not in plan
        assert "Nested Loop" not in plan


def computed(dialect, each):
    return dialect.computed(each, True, "n")


def groups(type_, size=5):
    """Groups `g` of values `x` and `y`, with tied keys `k` and a condition `b`."""
    draw, values = random.Random(1).choice, [*VALUES[type_], None]
    if type_ == WIDE:
        values[-2] = Decimal("9" * 20 + ".999999")
    types = {"g": INTEGER, "x": type_, "y": type_, "k": INTEGER, "b": BOOLEAN}
    rows = [
        (g, draw(values), draw(values), draw([1, 2, 2, 4, None]), draw([True, True, False, None]))
        for g in range(40)
        for _ in range(1 + g % size)
    ]
    return [Column(*each) for each in types.items()], rows


@pytest.mark.parametrize("type_", VALUES, ids=str)
def test_aggregates(engines, type_):
    (g, x, y, k, b), rows = groups(type_)
    order = (SortKey(k, descending=True, nulls_first=True),)
    wanted = [Aggregate("count"), Aggregate("count", only=b)]
    for function in ("count", "sum", "avg") if type_.numeric else ("count",):
        wanted += [Aggregate(function, (x,)), Aggregate(function, (x,), b, skips=True)]
    wanted += [Aggregate(function, (x,)) for function in ("min", "max", "mode", "first", "last")]
    wanted += [Aggregate(function, (x,), b, order=order) for function in ("first", "last")]
    wanted += [Aggregate(function, (x, k)) for function in ("arg_min", "arg_max")]
    for share in map(Fraction, ("0", "0.25", "0.5", "1")):
        wanted.append(Aggregate("quantile_disc", (x,), b, fraction=share))
        if type_.numeric and type_ != WIDE:
            wanted.append(Aggregate("quantile_cont", (x,), fraction=share))
    items = [Computed("c", each) for each in wanted]
    engines.agree(items, [g, x, y, k, b], rows, computed, "GROUP BY g ORDER BY g")


def test_quantiles_fall_where_duckdbs_do(engines):
    columns = [Column("i", INTEGER), Column("t", TIMESTAMP), Column("d", DATE)]
    start = dt.datetime(1969, 12, 20)
    rows = [(n, start + dt.timedelta(n, n), start.date() + dt.timedelta(n)) for n in range(25)]
    wanted = [
        Aggregate(function, (column,), fraction=Fraction(n, 100))
        for function in ("quantile_disc", "quantile_cont")
        for column in columns
        for n in (28, 29, 56, 75)
    ]
    engines.agree([Computed("c", each) for each in wanted], columns, rows, computed, "")


def test_moments(engines):
    x, y = Column("x", NUMBER), Column("y", NUMBER)
    pairs = [
        [(1.0, 2.0)],
        [(1.0, 2.0), (1.0, 3.0)],
        [(1.5, 2.0), (4.0, -1.0), (None, 7.0), (2.0, 8.0)],
    ]
    pairs += [[(1e200, 1.0), (1.0, 1.0)], [(5e-324, 1.0), (0.0, 1.0)], [(None, None)]]
    rows = [(g, *pair) for g, each in enumerate(pairs) for pair in each]
    wanted = [Aggregate(each, (x,)) for each in ("var_samp", "var_pop")]
    wanted += [Aggregate(each, (x, y)) for each in ("covar_samp", "covar_pop", "corr")]
    columns = [Column("g", INTEGER), x, y]
    items = [Computed("c", each) for each in wanted]
    engines.agree(items, columns, rows, computed, "GROUP BY g ORDER BY g")
    items = [Computed("c", each, Over((columns[0],))) for each in wanted]
    engines.agree(items, columns, rows, computed)


def test_sums_of_doubles_do_not_depend_on_the_order_of_rows(engines):
    x = Column("x", NUMBER)
    for over in (None, Over()):
        total = POSTGRES.computed(Computed("c", Aggregate("sum", (x,)), over), True)
        orders = itertools.permutations([(1e16,), (1.0,), (-1e16,), (0.1,)])
        sums = (f"SELECT {total} FROM ({POSTGRES.listing([x], each)}) AS t" for each in orders)
        assert len(engines.rows(" UNION ".join(sums))) == 1


def test_sums_that_overflow_are_null(engines):
    for type_, value in ((NUMBER, LARGEST), (WIDE, VALUES[WIDE][-1]), (INTEGER, 2**63 - 1)):
        x = Column("x", type_)
        for over in (None, Over()):
            total = POSTGRES.computed(Computed("c", Aggregate("sum", (x,)), over), True)
            listed = POSTGRES.listing([x], [(value,)] * 2)
            assert engines.rows(f"SELECT DISTINCT {total} FROM ({listed}) AS t") == [(None,)]


FRAMES = [
    Frame(kind, *(None if end is None else Fraction(end) for end in ends))
    for kind in ("rows", "range")
    for ends in [(None, 0), (0, None), (0, 0), (-1, 1), (-(10**15), -1), (2, 10**15)]
]


@pytest.mark.parametrize("frame", FRAMES, ids=lambda f: f"{f.kind} {f.start} {f.end}")
def test_windows(engines, frame):
    (g, x, y, k, b), rows = groups(MONEY, size=8)
    wanted = [Aggregate("count"), *(Aggregate(f, (x,), b) for f in ("count", "sum", "avg", "max"))]
    for skips in (False, True):
        wanted += [Aggregate(f, (x,), skips=skips) for f in ("first_value", "last_value")]
        wanted += [Aggregate("nth_value", (x, literal(n)), skips=skips) for n in (2, 10**15)]
    if frame == Frame():
        ranks = ("row_number", "rank", "dense_rank", "percent_rank", "cume_dist")
        wanted += [
            *map(Aggregate, ranks),
            *(Aggregate("ntile", (literal(n),)) for n in (3, 10**15)),
        ]
        for f, n, skips in itertools.product(("lag", "lead"), (0, 1, 2, 10**15), (False, True)):
            wanted.append(Aggregate(f, (x, literal(n), y), skips=skips))
    keys = (SortKey(k), SortKey(k, descending=True, nulls_first=True))
    items = [Computed("c", each, Over((g,), (key,), frame)) for each in wanted for key in keys]
    engines.agree(items, [g, x, y, k, b], rows, computed)


@pytest.mark.parametrize("type_", [INTEGER, NUMBER, MONEY, DATE, TIMESTAMP], ids=str)
def test_a_range_can_reach_past_the_end_of_its_type(engines, type_):
    (key,), rows = table(type_)
    rows = [row for row in rows if type_ != NUMBER or abs(row[0] or 0) < 1e16]
    frames = [Frame("range", -Fraction(n), Fraction(n)) for n in ("1.5", 86400 * 29, 10**15)]
    items = [Computed("c", Aggregate("count"), Over((), (SortKey(key),), f)) for f in frames]
    engines.agree(items, [key], rows, computed)


@pytest.mark.parametrize(
    "aggregate",
    [
        Aggregate("mode", (S,)),
        Aggregate("count", (S,), skips=True),
        Aggregate("arg_max", (S, S)),
        Aggregate("quantile_disc", (S,), fraction=Fraction(1, 2)),
    ],
)
def test_windows_that_postgres_lacks_are_refused(aggregate):
    with pytest.raises(Refused, match="over a window"):
        POSTGRES.computed(Computed("c", aggregate, Over()), True)


def test_listings_of_any_length(engines):
    columns = [Column("i", INTEGER), Column("s", TEXT)]
    assert engines.rows(POSTGRES.listing(columns, [])) == []
    rows = [(n, "NULL" if n % 2 else None) for n in range(100_000)]
    assert engines.rows(POSTGRES.listing(columns, rows)) == rows


def test_literals_that_do_not_fit_are_null(engines):
    misfits = [(2**63, INTEGER), (Decimal("9999999.995"), MONEY), (math.inf, NUMBER)]
    listed = ", ".join(POSTGRES.constant(*each) for each in [*misfits, (-0.0, NUMBER)])
    assert str(engines.rows(f"SELECT {listed}")) == "[(None, None, None, 0.0)]"


def test_long_and_odd_names_stay_apart(engines):
    long = "é" * 40
    names = [long + "a", long + "b", POSTGRES.name(long + "a")[1:-1], 'a"; --', "", "A", "a"]
    listed = POSTGRES.listing([Column(each, INTEGER) for each in names], [tuple(range(7))])
    found = engines.rows(f"SELECT {', '.join(map(POSTGRES.name, names))} FROM ({listed}) AS t")
    assert found == [tuple(range(7))]


STORED = [
    ("smallint", None, {"-32768": -32768}),
    ("integer", decimal(3, 1), {"99": Decimal("99.0"), "100": None}),
    ("real", None, {"NaN": None, "-Infinity": None, "-0": 0.0, "0.5": 0.5}),
    ("double precision", INTEGER, {"Infinity": None, "1e19": None, "2.5": 2}),
    ("numeric(5,2)", None, {"NaN": None, "1.5": Decimal("1.50")}),
    ("numeric(2,-3)", None, {"99000": Decimal(99000)}),
    ("numeric(2,4)", None, {"0.0012": Decimal("0.0012")}),
    ("numeric(60,20)", None, {"1e39": None, "0.5": Decimal("0.500000000")}),
    ("numeric", None, {"Infinity": None, "NaN": None, "1e29": None, "1": Decimal("1.000000000")}),
    ("numeric", NUMBER, {"1e400": None, "1e-400": 0.0, "NaN": None, "1e-20": 1e-20}),
    ("numeric", INTEGER, {"0.4999999999999": 0, "9" * 131072 + ".9": None}),
    ("date", None, {"infinity": None, "0001-12-31 BC": None, "0001-01-01": dt.date.min}),
    ("date", TIMESTAMP, {"5000000-01-01": None}),
    ("timestamp(3) without time zone", None, {"-infinity": None, "10000-01-01": None}),
    ("timestamp with time zone", DATE, {"2024-01-01 01:00+02": dt.date(2023, 12, 31)}),
    ("character(4)", None, {"ab": "ab"}),
    ("character varying(9)", INTEGER, {"12": 12, "x": None}),
    ("name", None, {"a": "a"}),
    ("uuid", None, {"A" * 32: "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"}),
    ("boolean", TEXT, {"t": "true"}),
]


@pytest.mark.parametrize(("name", "declared", "cells"), STORED, ids=[each[0] for each in STORED])
def test_stored_values_are_read_as_canonical_ones(engines, name, declared, cells):
    type_ = declared or stored.type_of(name)
    listed = ", ".join(f"{quoting.text(each)}::{name}" for each in cells)
    cursor = engines.postgres.execute(
        f"SELECT {stored.read('cell', name, type_)} FROM unnest(ARRAY[{listed}]) AS cell"
    )
    assert cursor.description[0].type_code == PG_TYPES[type_.kind]
    assert repr([value for (value,) in cursor]) == repr(list(cells.values()))


def test_stored_text_sorts_by_code_point(engines):
    value = stored.read("cell", "text", TEXT)
    sql = f"SELECT min(cell), min({value}) FROM unnest(ARRAY['a', 'B']) AS cell"
    assert engines.rows(sql) == [("a", "B")]


def test_stored_types_with_no_meaning_have_no_type():
    unknown = [
        "integer[]",
        "numeric(5,2)[]",
        "jsonb",
        "bytea",
        "money",
        "interval",
        "public.citext[]",
    ]
    assert not any(map(stored.type_of, unknown))
    assert stored.type_of("extensions.citext") == stored.type_of("enum") == TEXT
    with pytest.raises(Refused, match="date as integer"):
        stored.read("cell", "date", INTEGER)
