"""Turns a stream's SQL into the one total that it adds up, and the day of each row."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from hushroom._errors import InputError, Refused, suggest
from hushroom._plan.checker import Checker
from hushroom._plan.expressions import Call, Column, Expression
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.nodes import Named, Noisy, Scan
from hushroom._plan.query import Query
from hushroom._plan.release import Measure, Release
from hushroom._plan.types import DATE, Type
from hushroom._plan.walk import relations_in
from hushroom._sql.source import Source
from hushroom._workspace.querying import Compiled
from hushroom._workspace.tables import Tables

_EXAMPLE = "write SELECT COUNT(*) or SELECT SUM(x), perhaps with WHERE, joins and GROUP BY."


@dataclass(frozen=True)
class Total:
    """`places` has, for each column of the query, its place among the keys, or None."""

    query: Query
    day: Expression
    places: tuple[int | None, ...]
    shape: str

    @property
    def release(self) -> Release:
        return self.query.releases[0]

    @property
    def measure(self) -> Measure:
        return self.release.measures[0]

    @property
    def types(self) -> tuple[Type, ...]:
        return tuple(each.type for each in self.query.select.outputs)


def compile_total(source: Source, time: str, tables: Tables) -> Total:
    query = Compiled.of(source, tables, confined=False).query
    places = _places(query)
    (release,), schema = query.releases, tables.schema
    facts = Checker(schema).release(release)
    if release.public_keys is None:
        hint = 'group by a column whose "values" are declared. --time gives the dates.'
        raise Refused("a stream's groups must be public", hint, code="unsupported")
    if facts.hidden:
        raise Refused(
            "a stream must know each person again at the next step, and these rows name nobody",
            'give the table a "person" column.',
            code="unsupported",
        )
    cell = _time_column(release, facts.columns, time, tables)
    dated = replace(release, keys=(*release.keys, Named("day", cell)))
    tables.require_clear(replace(query, releases=(dated,)))
    kinds = [each.type for each in query.select.outputs]
    shape = fingerprint(_who_is_who(tables, query.tables), kinds, places)
    return Total(query, cell if cell.type == DATE else Call("cast", (cell,), DATE), places, shape)


def _who_is_who(tables: Tables, read: Collection[str]) -> object:
    """Privacy: an allowance is kept by identifier, so no setting may change a row's identifier."""
    settings, linked = tables.dataset.settings, set().union(*tables.dataset.identifiers())
    described: list[object] = [tables.standing.governed.account, settings.engine]
    for name in sorted(read):
        table = tables.schema[name]
        readings = tables.stores[name].readings(table).items()
        own = [(r.type, r.mark, r.native) for each, r in readings if (name, each.lower()) in linked]
        described += [name, table.ownership, settings.tables[name].shape, own]
    return described


def _places(query: Query) -> tuple[int | None, ...]:
    select = query.select
    plain = isinstance(select.input, Noisy) and select.limit is None and not select.offset
    if not (plain and query.plain_measures() and len(query.releases[0].measures) == 1):
        raise Refused(
            "a stream is of one COUNT or SUM, shown as it is", _EXAMPLE, code="unsupported"
        )
    (release,) = query.releases
    keys = (
        list(select.input.columns[: len(release.keys)]) if isinstance(select.input, Noisy) else []
    )
    places = tuple(keys.index(each) if each in keys else None for each in select.outputs)
    if places.count(None) != 1 or len(set(places)) <= len(keys):
        message = "a stream shows its total once, beside each of its keys and nothing else"
        raise Refused(message, _EXAMPLE, code="unsupported")
    return places


def _time_column(release: Release, present: frozenset[Column], name: str, tables: Tables) -> Column:
    found = [
        (f"{scan.table}.{each.name}", each.name, scan.column(each))
        for scan in relations_in(release.input)
        if isinstance(scan, Scan)
        for each in tables.schema[scan.table].columns
        if each.type.temporal and scan.column(each) in present
    ]
    named = [each for each in found if name.lower() in (each[0].lower(), each[1].lower())]
    if len(named) == 1:
        return named[0][2]
    if named:
        hint = "write TABLE.COLUMN, and read that table only once."
        raise InputError(f"the query reads several columns {name}", hint, code="unknown_column")
    hint = "join or read the table that has it, outside any subquery."
    hint = suggest(name, [each[1] for each in found], "choices") if found else hint
    message = f"the query's rows have no date or timestamp column {name}"
    raise InputError(message, hint, code="unknown_column")
