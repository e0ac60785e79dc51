"""On hostile values, real Spark gives what DuckDB gives, and no row makes it fail."""

import datetime as dt
import itertools
import math
from decimal import Decimal
from fractions import Fraction

import duckdb
import pytest

from hushroom._engines.duckdb.dialect import DUCKDB
from hushroom._engines.spark import quoting, stored
from hushroom._engines.spark.dialect import SPARK
from hushroom._engines.spark.settings import SETTINGS
from hushroom._errors import Refused
from hushroom._plan import functions
from hushroom._plan.aggregates import Aggregate, Computed, Frame, Over, SortKey
from hushroom._plan.expressions import Call, Column, Constant
from hushroom._plan.types import BOOLEAN, DATE, INTEGER, NUMBER, TEXT, TIMESTAMP, decimal
from hushroom._sql.coercion import call

pytestmark = pytest.mark.slow

MONEY, HUGE = decimal(9, 2), decimal(38, 6)
TOP = 2**63 - 1
VALUES = {
    BOOLEAN: [True, False],
    INTEGER: [0, 1, -1, 2, -3, 7, 15, -25, 2024, 2**31, -(2**32) - 1, TOP, -TOP - 1],
    NUMBER: [0.0, 0.1, 49.15, 2.5, -0.5, -3.0, 2.0**29, 2.0**63, 2e23, -1.7e308, 5e-324, 1e-5],
    MONEY: [Decimal(each) for each in ("0", "0.05", "-2.50", "15", "9999999.99", "-9999999.99")],
    HUGE: [Decimal(each) for each in ("0", "-1e-6", "2.5", "9" * 32 + ".999999", "-" + "7" * 32)],
    DATE: [
        dt.date.min, dt.date.max, dt.date(1582, 10, 10), dt.date(2024, 2, 29), dt.date(2021, 1, 3),
    ],
    TIMESTAMP: [
        dt.datetime.min, dt.datetime.max, dt.datetime(1969, 12, 31, 23, 59, 59, 999900),
        dt.datetime(2024, 1, 31, 10), dt.datetime(2024, 2, 29, 10), dt.datetime(2024, 2, 29, 0, 5),
    ],
    TEXT: [
        "", "a", "abcab", "a,b,,c", "%b_", "\\", " \xa0a\t", "İßΣ ﬁᾳΣ", "e\u0301🙂b", "A\nb\n", "(",
    ],
}  # fmt: skip
NEARLY = [
    "1", " -2.5 ", "1.", ".", "1e3", "1_000", "0x1F", "0b11", "1d", "NaN", "Infinity", "1e400", "٣",
    "1e-999999999", "1e999999999", "9223372036854775808", "1.005", "-0", "YES", "f", " true", "",
    "2024-02-29", "2023-02-29", "2024/1/2", "2024", "now", "0000-01-01", "999999999-01-01",
    "2024-01-02T03:04:05.1234569Z", "2024-01-02 3:4", "2024-01-02 23:04:05-02",
    "9999-12-31 24:00:00", "2024-01-02 24:00:00", "2024-01-02 99999999:00", "2024-01-02 24:00:01",
    "2024-01-02 23:59:60", "2024-01-02 x", "31 jAn 69 12 am 5", "Monday  February 1 13:00", None,
]  # fmt: skip
_TYPES = {bool: BOOLEAN, int: INTEGER, float: NUMBER, str: TEXT}


@pytest.fixture(scope="module")
def session(spark):
    fresh = spark.newSession()
    for key, value in SETTINGS.items():
        fresh.conf.set(key, value)
    return fresh


def fn(function, *arguments, option=""):
    given = (Constant(a, _TYPES[type(a)]) if type(a) in _TYPES else a for a in arguments)
    return call(function, *given, option=option)


def grid(*types):
    """Columns of these types, and rows with every combination of their values."""
    columns = [Column(f"c{n}", each) for n, each in enumerate(types)]
    return columns, list(itertools.product(*([*VALUES[each], None] for each in types)))


def alike(ours, theirs):
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-14) and str(ours) != "-0.0"
    return ours == theirs and type(ours) is type(theirs)


def fetch(frame):
    # Python's own conversion of a timestamp goes through the machine's time zone.
    return list(zip(*(each.to_pylist() for each in frame.toArrow().columns), strict=True))


def differences(session, columns, rows, items, spell, tail=""):
    """Where Spark and DuckDB disagree. `spell` writes an item in a dialect."""
    listed = [Column("n", INTEGER), *columns], [(n, *row) for n, row in enumerate(rows)]

    def statement(dialect):
        outputs = ", ".join(f"{spell(dialect, e)} AS o{n}" for n, e in enumerate(items))
        key = "c0" if tail else "n"
        return f"SELECT {key}, {outputs} FROM ({dialect.listing(*listed)}) AS t {tail}"

    frame = session.sql(statement(SPARK))
    types = [getattr(each, "column", each).type for each in items]
    assert [stored_as(each) for each in types] == [name for _, name in frame.dtypes[1:]]
    with duckdb.connect() as connection:
        theirs = {row[0]: row[1:] for row in connection.execute(statement(DUCKDB)).fetchall()}
    ours = {row[0]: row[1:] for row in fetch(frame)}
    assert ours.keys() == theirs.keys()
    return [
        (item, key if tail else rows[key], got, wanted)
        for key in ours
        for item, got, wanted in zip(items, ours[key], theirs[key], strict=True)
        if not alike(got, wanted)
    ]


def stored_as(type_):
    return SPARK.type_name(type_).lower()


def agree(session, columns, rows, expressions):
    assert not differences(session, columns, rows, expressions, lambda d, e: d.render(e))


def casts(value):
    targets = (each for each in (*VALUES, decimal(2, 2)) if functions.can_cast(value.type, each))
    return [Call("cast", (value,), each) for each in targets if each != value.type]


@pytest.mark.parametrize("type_", [INTEGER, NUMBER, MONEY, HUGE], ids=str)
def test_arithmetic(session, type_):
    (a, b), rows = grid(type_, type_)
    binary = ("add", "subtract", "multiply", "divide", "quotient", "remainder", "power", "atan2")
    unary = ("negate", "abs", "sign", "floor", "ceiling", *functions.ON_NUMBERS)
    low, high = (Constant(type(VALUES[type_][0])(each), type_) for each in (-3, 7))
    items = [
        *(fn(name, a, b) for name in binary if functions.result_type(name, (a, b))),
        *(fn(name, a) for name in unary if functions.result_type(name, (a,))),
        *(fn(name, a, digits) for name in ("round", "trunc") for digits in (-18, -1, 0, 1, 18)),
        *(fn(name, a, low, high) for name in ("clamp", "within")),
        *casts(a),
    ]
    agree(session, (a, b), rows, items)


def test_logic(session):
    (a, b, p), rows = grid(TEXT, TEXT, BOOLEAN)
    items = [fn(name, a, b) for name in (*functions.COMPARISONS, "coalesce", "least", "greatest")]
    items += [fn(name, p, fn("less", a, b)) for name in ("and", "or", "less")]
    items += [fn("not", p), fn("is_null", a), fn("in", a, b, "a"), fn("case", p, a, b)]
    agree(session, (a, b, p), rows, [*items, fn("least", a), *casts(p)])


def test_text(session):
    (a, b, i), rows = grid(TEXT, TEXT, INTEGER)
    unary = ("lower", "upper", "reverse", "md5", "sha256", "length", "ascii", "trim", "concat")
    binary = ("trim", "ltrim", "rtrim", "starts_with", "ends_with", "contains", "position")
    binary += ("append", "concat", "like", "ilike")
    items = [
        *(fn(name, a) for name in unary),
        *(fn(name, a, b) for name in binary),
        *(fn(name, a, b, "x🙂") for name in ("replace", "translate", "concat_ws")),
        *(fn(name, a, count, b) for name in ("lpad", "rpad") for count in (0, 4)),
        *(fn(name, a, count) for name in ("left", "right", "substring") for count in (i, 2)),
        *(fn("substring", a, *ends) for ends in ((i, 3), (-2, i), (i, i), (2, 2))),
        *(fn("split_part", a, *rest) for rest in ((b, i), (",", i), (",", -1))),
        fn("repeat", a, 2),
    ]
    agree(session, (a, b, i), rows, items)


def test_patterns(session):
    (a,), rows = grid(TEXT)
    likes = ("a", "a%", "%b", "%,%", "a%b%b", "_", "%_b", "!%%!_", "\\", "%i%")
    regexes = (
        r"b*",
        r"(a)|(,)",
        r"\b",
        r"b$",
        r"(?i:[^a]\W?)",
        r"(?s:.)(.)?",
        r"([[:alpha:]],){1,2}",
    )
    items = [fn(name, a, pattern, "!") for name in ("like", "ilike") for pattern in likes]
    for regex in regexes:
        group = int("(" in regex.replace("(?", ""))
        items += [fn("regex_search", a, regex), fn("regex_extract", a, regex, group)]
        new = rf"<\{group}1$\\>"
        items += [fn("regex_replace", a, regex, new, option=each) for each in ("first", "all")]
    agree(session, (a,), rows, items)


def test_a_chosen_text_cannot_make_a_pattern_overflow_or_hang(session):
    a = Column("a", TEXT)
    items = [
        fn("like", a, "%a" * 400 + "%b"),
        fn("like", a, fn("concat", fn("left", a, 0), "%a" * 400 + "b")),
    ]
    items += [
        fn("regex_search", a, each) for each in ("^[a🙂]*b", "^(?:a|🙂){1,150}b", "^.{0,900}b")
    ]
    listed = SPARK.listing([a], [("a🙂" * 50_000,)])
    sql = f"SELECT {', '.join(map(SPARK.render, items))} FROM ({listed})"
    assert fetch(session.sql(sql)) == [(False,) * len(items)]


@pytest.mark.parametrize(
    "regex",
    [
        "(a|b)*c",
        "(a+)+b",
        "(a|a){30}b",
        ".*.*.*.*.*b",
        "(a?){2}",
        "(|)" * 40 + "$",
        "a?" * 40 + "a" * 40,
    ],
)
def test_a_regular_expression_that_could_overflow_or_hang_is_refused(regex):
    with pytest.raises(Refused, match="Spark cannot run"):
        SPARK.render(fn("regex_search", Column("a", TEXT), regex))


def test_reading_text(session):
    a = Column("a", TEXT)
    forms = ("%Y-%m-%d", "%d %b %y %I %p %f", "%A %B %-d %H:%M", "%Y", "%S.%g")
    agree(
        session, [a], [(e,) for e in NEARLY], [*casts(a), *(fn("parse_time", a, f) for f in forms)]
    )


@pytest.mark.parametrize("type_", [DATE, TIMESTAMP], ids=str)
def test_calendar(session, type_):
    (a, b), rows = grid(type_, type_)
    names = ("extract", "truncate", "difference", "elapsed")
    units = (*functions.DAY_PARTS, *functions.TIME_UNITS, *functions.SUBSECOND_UNITS)
    items = [
        fn(name, *arguments, option=unit)
        for name, arguments, unit in itertools.product(names, [(a,), (a, b)], units)
        if functions.result_type(name, arguments, unit)
    ]
    form = "'|".join(f"%{code}" for code in [*"aAwudbBhmyYGHIpMSfgnzZjUWVcxXT%", "-d", "-j"])
    agree(session, (a, b), rows, [*items, fn("format_time", a, form), *casts(a)])


def test_steps_in_time(session):
    (day, moment, i), rows = grid(DATE, TIMESTAMP, INTEGER)
    items = [fn("shift", moment, i, option=unit) for unit in functions.STEP_UNITS]
    items += [fn("make_date", *parts) for parts in ((i, 2, 29), (2024, i, i), (999_999_999, i, 1))]
    agree(session, (day, moment, i), rows, [*items, fn("add_days", day, i), fn("last_day", day)])


def test_constants_that_overflow_are_null_even_where_few_rows_reach_them(session):
    (p,), rows = grid(BOOLEAN)
    last = Constant(dt.datetime.max, TIMESTAMP)
    items = [
        fn("add", fn("add", TOP, 1), -1), fn("quotient", -TOP - 1, -1), fn("remainder", 1, 0),
        fn("divide", 1.0, 0.0), fn("exp", 1e3), fn("shift", last, TOP, option="year"),
        fn("split_part", "a", ",", 0), Constant(Decimal(10**9), MONEY), Constant(TOP + 1, INTEGER),
    ]  # fmt: skip
    agree(session, [p], rows, [fn("case", p, each, Constant(None, each.type)) for each in items])


def nested(function, value, levels):
    return fn(function, nested(function, value, levels - 1)) if levels else value


def test_nesting_does_not_double_the_work(session):
    (x,), rows = grid(NUMBER)
    assert len(SPARK.render(nested("floor", x, 12))) < 2_000
    agree(session, [x], rows, [nested("floor", x, 12), nested("sqrt", x, 30)])
    with pytest.raises(Refused, match="deeply nested"):
        SPARK.render(nested("sqrt", x, 100))


def test_everyday_expressions_stay_in_generated_code(session):
    table = "(SELECT id AS i, id / 3 AS x, CAST(id AS DECIMAL(9,2)) AS m FROM range(9))"
    i, x, m = Column("i", INTEGER), Column("x", NUMBER), Column("m", MONEY)
    day = fn("add_days", Constant(dt.date(2024, 1, 1), DATE), fn("add", i, i))
    items = [
        fn("multiply", m, fn("subtract", m, m)),
        fn("divide", fn("add", x, x), x),
        fn(
            "extract",
            fn("shift", Call("cast", (day,), TIMESTAMP), i, option="month"),
            option="year",
        ),
        fn("like", Call("cast", (i,), TEXT), "%1%2%"),
    ]
    plan = session.sql(f"EXPLAIN SELECT {', '.join(map(SPARK.render, items))} FROM {table}")
    assert "*(1) Project" in plan.first()[0]


def people():
    """Rows in four groups: with ties and NULLs, with extreme values, all NULL, and one alone."""
    types = (INTEGER, INTEGER, NUMBER, MONEY, HUGE, TEXT, DATE, BOOLEAN)
    columns = [Column(f"c{n}", each) for n, each in enumerate(types)]
    plain = [
        (0, [3, 1, None, 1, 4][n % 5], [0.1, 1e16, -1e16, 0.3, None, 2.5][n % 6],
         Decimal(n % 4) / 4, Decimal(n), ["b", "B", None, "é"][n % 4],
         dt.date(2024, 1, 1 + n % 3), n % 3 != 1)
        for n in range(13)
    ]  # fmt: skip
    extreme = [
        (1, *(VALUES[each][-n % len(VALUES[each])] for each in types[1:])) for n in (1, 2, 3)
    ]
    return columns, [*plain, *extreme, (2, *[None] * 7), (3, *plain[0][1:])]


def aggregates(columns):
    _, i, x, money, huge, s, day, p = columns
    tame = fn("clamp", x, -9.0, 9.0)
    return [
        Aggregate("count", only=p),
        Aggregate("count", (s,), skips=True),
        *(Aggregate("sum", (each,)) for each in (i, x, money, huge)),
        *(Aggregate("sum", (each,), p, skips=True) for each in (i, tame)),
        *(Aggregate("avg", (each,)) for each in (i, money)),
        *(Aggregate(name, (s,), p) for name in ("min", "max")),
        Aggregate("mode", (s,)),
        *(Aggregate(name, (s, day)) for name in ("arg_min", "arg_max")),
        *(Aggregate(name, (x,)) for name in ("var_pop", "var_samp")),
        *(Aggregate(name, (x, tame)) for name in ("covar_pop", "covar_samp", "corr")),
        Aggregate("quantile_disc", (s,), fraction=Fraction(3, 10)),
        *(Aggregate("quantile_cont", (e,), fraction=Fraction(3, 10)) for e in (i, money, day)),
    ]


def test_aggregates(session):
    columns, rows = people()
    order = (SortKey(columns[1], descending=True, nulls_first=True), SortKey(columns[6]))
    ends = [Aggregate(name, (columns[5],), order=order) for name in ("first", "last")]
    items = [Computed("a", each) for each in (*aggregates(columns), *ends)]
    assert not differences(
        session, columns, rows, items, lambda d, c: d.computed(c, True), "GROUP BY 1"
    )


def test_windows(session):
    columns, rows = people()
    group, i, _, _, _, s, day, _ = columns
    two, by = Constant(2, INTEGER), (SortKey(i, descending=True),)
    plain = Over((group,), by)
    frames = [
        plain,
        Over((group,), (), Frame("range", None, None)),
        Over((group,), by, Frame("rows", Fraction(-2), Fraction(1))),
        Over((group,), by, Frame("range", Fraction(-5, 2), Fraction(1))),
        Over((group,), (SortKey(day),), Frame("range", Fraction(86_400), None)),
    ]
    ranks = [Aggregate(name) for name in ("row_number", "rank", "dense_rank", "percent_rank")]
    ranks += [Aggregate("cume_dist"), Aggregate("ntile", (two,))]
    picks = []
    for skips in (False, True):
        default = Constant("none", TEXT)
        ranks += [Aggregate(name, (s, two, default), skips=skips) for name in ("lag", "lead")]
        picks += [Aggregate(name, (s,), skips=skips) for name in ("first_value", "last_value")]
        picks.append(Aggregate("nth_value", (s, two), skips=skips))
    items = [Computed("w", each, plain) for each in (*ranks, *aggregates(columns))]
    items += [Computed("w", each, over) for each in (*picks, Aggregate("count")) for over in frames]
    assert not differences(session, columns, rows, items, lambda d, c: d.computed(c, True, "n"))


def test_names_and_text_stay_as_they_are(session):
    odd = ["'); -- \\' \\u0041 \\% ${env:HOME} :name ? {0} \0\n\"", "🙂\\"]
    columns = [Column(name, TEXT) for name in ("a", "A", "%41;", "`.${x} ß", "`.${x} ẞ")]
    row = tuple(f"{odd[n % 2]}{n}" for n in range(len(columns)))
    items = [*columns, *(Constant(each, TEXT) for each in odd)]
    sql = f"SELECT {', '.join(map(SPARK.render, items))} FROM ({SPARK.listing(columns, [row])})"
    assert fetch(session.sql(sql)) == [(*row, *odd)]
    assert session.sql(f"SELECT 1 AS {quoting.identifier('A`.b')}").columns == ["A`.b"]


@pytest.mark.parametrize("count", [0, 100_000])
def test_a_listing_can_be_empty_or_long(session, count):
    listed = SPARK.listing([Column("n", INTEGER)], [(n,) for n in range(count)])
    assert fetch(session.sql(listed)) == [(n,) for n in range(count)]


def test_stored_values_become_canonical(session):
    cases = [
        ("double('nan')", None, None),
        ("double('-inf')", None, None),
        ("double('-0.0')", TEXT, "0.0"),
        ("float(0.1)", None, 0.1),
        ("7Y", None, 7),
        ("123456789012L", MONEY, None),
        ("1.5BD", None, Decimal("1.5")),
        ("date_from_unix_date(2147483647)", TIMESTAMP, None),
        ("DATE '1582-10-10'", None, dt.date(1582, 10, 10)),
        ("DATE '2024-01-01'", INTEGER, None),
        ("timestamp_micros(-9223372036854775808L)", None, None),
        ("TIMESTAMP '2024-01-01 02:00:00+02:00'", None, dt.datetime(2024, 1, 1)),
        ("TIMESTAMP_NTZ '+10000-01-01'", DATE, None),
        ("string(X'61F0')", None, None),
        ("'A' COLLATE UTF8_LCASE", None, "A"),
        ("'2024-02-29'", DATE, dt.date(2024, 2, 29)),
    ]
    cells = (f"get(array({sql}), int(id)) AS c{n}" for n, (sql, _, _) in enumerate(cases))
    table = session.sql(f"SELECT {', '.join(cells)} FROM range(1)")
    kinds = [each.dataType.simpleString() for each in table.schema]
    types = [to or stored.type_of(kind) for kind, (_, to, _) in zip(kinds, cases, strict=True)]
    read = table.selectExpr(*map(stored.read, table.columns, kinds, types))
    assert [kind for _, kind in read.dtypes] == [stored_as(each) for each in types]
    assert fetch(read) == [tuple(wanted for _, _, wanted in cases)]
    assert [stored.type_of(e) for e in ("varchar(3)", "array<string>", "void")] == [
        TEXT,
        None,
        None,
    ]
