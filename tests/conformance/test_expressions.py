"""On hostile rows and on the fixtures' samples, an expression gives DuckDB's value on every
engine, or is refused before any row is read."""

from dataclasses import replace

import pytest

import hushroom
from hushroom._plan.expressions import columns_in
from hushroom._plan.nodes import Named
from hushroom._plan.statistics import KeptKeys
from hushroom._sql.compiler import compile_query
from hushroom._sql.source import Source
from tests.conformance.sites import both
from tests.engines.hostile import NEARLY, TOGETHER, VALUES, write_hostile
from tests.sql.samples import dialect_cases, function_blocks, open_samples, shown

pytestmark = pytest.mark.slow

_AT_ONCE = 25
REFUSED = {
    "postgres": {
        *("reverse(s)", "length(reverse(regexp_replace(z, '\\b', '-', 'g')))"),
        *("regexp_replace(s, '\\b', '-', 'g')", "regexp_replace(s, 'a*', '-', 'g')"),
        *("regexp_replace(s, '(x)|', '\\1\\\\', 'g')", "regexp_extract(s, 'a|ab', 0)"),
        *("regexp_extract(s, '(x)?(.)', 1)", "z::TIMESTAMPTZ", "year(s)"),
    },
    "spark": {"z SIMILAR TO '(.*)*'"},
}


def release_of(tables, dialect, value):
    """It is grouped by `value` alone, which is made to depend on the row."""
    sql = f"SELECT COUNT(*) FROM t GROUP BY CASE WHEN pid > 0 THEN ({value}) END"
    query = compile_query(Source(sql, dialect), tables.schema, "person", tables.engine.select)
    return query.releases[0]


def values_of(tables, releases):
    """For each release's key, every person's value."""
    keys = [each.keys[0].expression for each in releases]
    person = next(columns_in(keys[0]))
    named = tuple(Named(f"value {n}", each) for n, each in enumerate([person, *keys]))
    with tables.engine.contributions(
        replace(releases[0], keys=named, public_keys=None), {}
    ) as data:
        rows = sorted(data.compute(KeptKeys(1)), key=lambda row: row[0])
    return [[shown([value]) for value in each] for each in zip(*rows, strict=True)][1:]


def disagreements(pair, dialect, expressions):
    """What the other engine refuses, and where it gives other values."""
    refused, wrong, accepted = set(), {}, {}
    for each in expressions:
        release = release_of(pair[0], dialect, each)
        try:
            pair[1].engine.describe(release)
            accepted[each] = release
        except hushroom.Refused:
            refused.add(each)
    for start in range(0, len(accepted), _AT_ONCE):
        batch = list(accepted)[start : start + _AT_ONCE]
        found = (values_of(tables, [accepted[each] for each in batch]) for tables in pair)
        for each, ours, theirs in zip(batch, *found, strict=True):
            if unequal := {(a, b) for a, b in zip(ours, theirs, strict=True) if a != b}:
                wrong[each] = sorted(unequal)[:3]
    return refused, wrong


@pytest.fixture(scope="session")
def hostile_pair(engine, request, tmp_path_factory):
    # PostgreSQL's text cannot hold a NUL, and only DuckDB takes the word epoch for a date.
    nul, nearly = "chr(1)" if engine == "postgres" else "chr(0)", NEARLY[1:]
    return both(engine, request, write_hostile(tmp_path_factory.mktemp("hostile"), nul, nearly))


@pytest.fixture(scope="session")
def sample_pair(engine, request, tmp_path_factory):
    open_samples(data := tmp_path_factory.mktemp("samples")).close()
    return both(engine, request, data)


def require_agreement(engine, pair, dialect, expressions):
    refused, wrong = disagreements(pair, dialect, expressions)
    assert (wrong, refused) == ({}, REFUSED[engine].intersection(expressions))


@pytest.mark.parametrize(
    ("dialect", "values"), [("duckdb", VALUES), *TOGETHER], ids=lambda value: value[0][:20]
)
def test_on_hostile_rows(engine, hostile_pair, dialect, values):
    require_agreement(engine, hostile_pair, dialect, values)


@pytest.mark.parametrize("block", function_blocks(), ids=["text", "numbers", "dates"])
def test_functions(engine, sample_pair, block):
    require_agreement(engine, sample_pair, "duckdb", block)


@pytest.mark.parametrize("dialect", dialect_cases())
def test_other_dialects(engine, sample_pair, dialect):
    require_agreement(engine, sample_pair, dialect, list(dialect_cases()[dialect]))
