"""Each dialect gets its own engine's answer, or a refusal."""

import pytest

import hushroom
from tests.sql.samples import dialect_cases, evaluate, open_samples, shown

REFUSED = [
    ("postgres", "SUM(i) / COUNT(*)", "numeric"),
    ("postgres", "f::text", "as text"),
    ("postgres", "f::real", "the type"),
    ("postgres", "s::char", "the type"),
    ("postgres", "s LIKE s", "from a column"),
    ("postgres", "s LIKE 'a\\'", "does not end in it"),
    ("postgres", "s ~ '\\bword'", "in a pattern"),
    ("postgres", "regexp_replace(s, 'a|ab', '')", "choice of matches"),
    ("postgres", "substring(s FROM '2')", "with a pattern"),
    ("postgres", "to_char(ts, 'DDth')", "date format"),
    ("postgres", "to_char(i, '999')", "for a number"),
    ("postgres", "to_date(s, 'YY-MM-DD')", "date format"),
    ("postgres", "date_trunc('day', ts, 'Asia/Tokyo')", "not supported"),
    ("postgres", "strftime(ts, '%Y')", "dialect duckdb"),
    ("bigquery", "DATE(ts, 'Asia/Tokyo')", "not supported"),
    ("bigquery", "DATE_DIFF(ts, ts, DAY)", "TIMESTAMP_DIFF"),
    ("bigquery", "CAST(ts AS STRING)", "as text"),
    ("bigquery", "MD5(s)", "function md5"),
    ("bigquery", "CONTAINS_SUBSTR(s, 'a')", "function contains_substr"),
    ("bigquery", "FLOOR()", "lacks an argument"),
    ("bigquery", "day - day", "interval"),
    ("bigquery", "s = '\\x00'", "not a character"),
    ("snowflake", "REGEXP_SUBSTR(s, 'a', 1, 2)", "occurrence"),
    ("snowflake", "ROUND(d, 1, 'HALF_TO_EVEN')", "not supported"),
    ("spark", "timestampdiff(MONTH, day, ts)", "complete months"),
    ("spark", "regexp_replace(s, 'a*', '-')", "match nothing"),
    ("spark", "date_format(ts, 'YYYY')", "date format"),
    ("spark", "i ^ 2", "not supported"),
]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    with open_samples(tmp_path_factory.mktemp("samples")) as workspace:
        yield workspace


@pytest.mark.parametrize("dialect", dialect_cases())
def test_gives_the_engines_answer(samples, dialect):
    expected = dialect_cases()[dialect]
    values = evaluate(samples, list(expected), dialect)
    assert {each: shown(values[each]) for each in expected} == expected


@pytest.mark.parametrize(("dialect", "expression", "words"), REFUSED)
def test_what_would_differ_is_refused(samples, dialect, expression, words):
    with pytest.raises((hushroom.InputError, hushroom.Refused)) as raised:
        evaluate(samples, [expression], dialect)
    assert words in f"{raised.value.message} {raised.value.hint}"


def test_a_format_or_pattern_can_be_a_parameter(samples):
    written = ["to_char(day, $form)", "s LIKE '%' || $part || '%'"]
    values = evaluate(samples, written, "postgres", parameters={"form": "YYYY", "part": "\\_"})
    assert [values[each][2] for each in written] == ["2021", True]


def test_bigquery_quotes_a_dataset_with_its_table(samples):
    assert samples.explain("SELECT COUNT(*) FROM `shop.t`", dialect="bigquery")


@pytest.mark.parametrize(
    ("dialect", "key"),
    [
        ("postgres", "to_char(ts, 'YYYY-MM')"),
        ("postgres", "extract(dow FROM ts)"),
        ("bigquery", "TIMESTAMP_TRUNC(ts, WEEK)"),
        ("spark", "trunc(ts, 'MM')"),
        ("duckdb", "time_bucket(INTERVAL 2 WEEK, ts)"),
    ],
)
def test_periods_in_a_range_are_public_groups(samples, dialect, key):
    sql = f"SELECT {key}, COUNT(*) FROM t WHERE ts >= '2024-01-01' AND ts < '2024-07-01' GROUP BY 1"
    assert samples.explain(sql, dialect=dialect, noise="laplace").charge.delta == 0
