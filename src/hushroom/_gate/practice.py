"""Runs a query's releases over made-up rows, with real noise and no charge."""

from collections.abc import Callable, Sequence

from hushroom._engines.duckdb.database import Database
from hushroom._engines.duckdb.engine import DuckDBEngine
from hushroom._engines.duckdb.invented import Inventor
from hushroom._gate.released import Released
from hushroom._gate.shares import share_out
from hushroom._gate.stages import Stages
from hushroom._gate.strategy import Terms, choose_strategy
from hushroom._plan.checker import Checker
from hushroom._plan.release import Release
from hushroom._plan.schema import Schema
from hushroom._plan.types import Row


def people_in_practice(min_cohort: int) -> int:
    """Enough for a few dozen groups to clear the floor."""
    return min(max(30 * min_cohort, 10_000), 100_000)


def practise(
    database: Database,
    schema: Schema,
    public_rows: Callable[[str], str],
    lends: Callable[[str, str], bool],
    releases: Sequence[Release],
    terms: Terms,
) -> list[Released]:
    """Privacy: this builds its own engine, which asks `public_rows` for public tables only."""
    Checker(schema).releases(releases)
    inventor = Inventor(schema, people_in_practice(terms.min_cohort), public_rows, lends)
    engine = DuckDBEngine(database, schema, lambda table, _: inventor.rows(table))
    results: list[Released] = []
    noisy: dict[str, list[Row]] = {}
    for release, share in zip(releases, share_out(releases, terms), strict=True):
        strategy = choose_strategy(release, share, lambda _: None)
        engine.rehearse(strategy.release)
        with engine.contributions(strategy.release, noisy) as data:
            results.append(Stages(strategy, data, lambda _: None).run())
        noisy[release.name] = results[-1].rows(release)
    return results
