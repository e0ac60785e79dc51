"""Scalar functions agree with DuckDB, and what could fail or grow is refused beforehand."""

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hushroom
from hushroom._plan.expressions import Call, Column, Constant
from hushroom._plan.functions import is_well_typed
from hushroom._plan.patterns import read_regex
from hushroom._plan.types import BOOLEAN, INTEGER, TEXT, TIMESTAMP
from tests.sql.samples import ROWS, evaluate, function_blocks, open_samples, shown

PIECES = [
    *"ab1é🙂()[]^$.*+?|-{},:\\ ",
    *("(?:", "(?i:", "(a)", r"\d", r"\W", r"\b", r"\B", r"\z", r"\]"),
    *("{2}", "{0,30}", "{40,}", "{0}", "{1000}", "[:alpha:]", "[^", "[a-z]", "[a-"),
]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    with open_samples(tmp_path_factory.mktemp("samples")) as workspace:
        yield workspace


@pytest.fixture(scope="module")
def plain():
    with duckdb.connect() as connection:
        yield connection.execute("SET TimeZone = 'UTC'")


@pytest.mark.parametrize("block", function_blocks(), ids=["text", "numbers", "dates"])
def test_agrees_with_plain_duckdb(samples, plain, block):
    rows = plain.execute(f"SELECT {', '.join(block)} FROM ({ROWS}) ORDER BY k").fetchall()
    expected = dict(zip(block, map(shown, zip(*rows, strict=True)), strict=True))
    assert {each: shown(values) for each, values in evaluate(samples, block).items()} == expected


def test_borrowed_functions(samples):
    written = ["nvl(i, 1)", "nvl2(i, 1, 2)", "iff(i > 0, 1, 2)", "(s LIKE ANY ('a%', '%B'))::INT"]
    assert list(evaluate(samples, written).values()) == [
        (7, -3, 0, 1),
        (1, 1, 1, 2),
        (1, 2, 2, 2),
        (1, 0, 1, None),
    ]


@pytest.mark.parametrize(
    "expression",
    [
        "repeat('x', 1000000000)",
        "repeat('', 9223372036854775807)",
        "repeat(repeat(s, 60), 60)",
        "lpad(s, 2000000000, 'x')",
        "replace(s, 'a', s)",
        "replace(" * 7 + "s" + ", 'a', 'aa')" * 7,
        "regexp_replace(" * 7 + "s" + ", '.+', '\\0\\0')" * 7,
        "regexp_replace(s, '', repeat('x', 100), 'g')",
        "concat_ws(repeat(s, 30), 1, 2, 3, 4)",
        "repeat(md5(''), 1000)",
    ],
    ids=lambda expression: expression[:30],
)
def test_text_cannot_grow_without_limit(samples, expression):
    with pytest.raises(hushroom.Refused) as raised:
        evaluate(samples, [expression])
    assert raised.value.code == "too_large"


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("repeat(s, i)", "written out"),
        ("lpad(s, i, 'x')", "written out"),
        ("regexp_matches(s, s)", "written out"),
        ("strptime(s, s)", "written out"),
        ("regexp_matches(s, '(')", "the pattern"),
        ("regexp_full_match(s, 'a)(b')", "the pattern"),
        ("regexp_replace(s, '\\B', '-')", "the pattern"),
        ("regexp_replace(s, 'a', '\\1')", "does not fit"),
        ("regexp_replace(s, 'a', '\\')", "does not fit"),
        ("regexp_extract(s, '(a)', 2)", "does not fit"),
        ("regexp_matches(s, 'a', 'l')", "flags"),
        ("strftime(ts, '%Q')", "date format"),
        ("strptime(s, '%Y %Z')", "date format"),
        ("chr(0)", "no character"),
        ("ts - ts", "interval"),
        ("ts - ts < INTERVAL 1 MONTH", "months"),
        ("ts + INTERVAL '1.5 days 1 hour'", "this interval"),
        ("time_bucket(INTERVAL 0 DAY, ts)", "positive"),
    ],
)
def test_what_could_fail_is_refused(samples, expression, words):
    with pytest.raises((hushroom.InputError, hushroom.Refused), match=words):
        evaluate(samples, [expression])


@pytest.mark.parametrize(
    ("function", "rest", "type_", "option"),
    [
        ("repeat", [Column("i", INTEGER)], TEXT, ""),
        ("repeat", [Constant(10**9, INTEGER)], TEXT, ""),
        ("regex_search", [Column("s", TEXT)], BOOLEAN, ""),
        ("regex_search", [Constant("(", TEXT)], BOOLEAN, ""),
        ("regex_replace", [Constant("a", TEXT), Constant("\\1", TEXT)], TEXT, "all"),
        ("parse_time", [Constant("%Z", TEXT)], TIMESTAMP, ""),
    ],
)
def test_the_checker_does_not_rely_on_the_front_end(function, rest, type_, option):
    assert not is_well_typed(Call(function, (Column("s", TEXT), *rest), type_, option))


@settings(max_examples=settings().max_examples * 10)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_an_accepted_pattern_never_fails_in_duckdb(plain, pattern):
    if regex := read_regex(pattern):
        sql = f"SELECT regexp_replace(s, '{pattern}', '-\\{regex.groups}', 'g') FROM"
        assert plain.execute(f"{sql} (VALUES ('aéb🙂 1'), ('')) AS v(s)").fetchall()
