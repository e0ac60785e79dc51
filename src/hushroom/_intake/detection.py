"""Finds each new column's type, decimal mark and order of dates. They are then pinned."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Connection
from hushroom._intake import dates, numbers
from hushroom._intake.conversion import UNCLEAR, Reading, bare_identifier, trimmed
from hushroom._plan.types import BOOLEAN, DATE, INTEGER, NUMBER, TEXT, TIMESTAMP, Type

_CODE_NAMES = re.compile(r"(?i)(^|[ _])(zip|post ?_?code|postal|plz|(tele)?phone|mobile)")
_ID_NAMES = re.compile(r"(?i:(^|[ _])id|key)$|[a-z](ID|Id)$")
_OFTEN = 0.3
_MARKS = {".": "point", ",": "comma"}
_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class Unknown:
    """A column that has not been seen before, with what the steward has declared about it."""

    name: str
    reading: Reading
    type: Type | None = None
    mark: str | None = None
    order: str | None = None


@dataclass(frozen=True)
class Detected:
    """`nearly` is the type that a text column would have, but for a few values.

    With `telling`, what was seen decides the column, unless a strict reading finds a misfit.
    """

    reading: Reading
    nearly: Type | None = None
    telling: bool = field(default=True, compare=False)


_Counts = Mapping[str, int]


def detect(
    connection: Connection, rows: str, columns: Mapping[str, Unknown], delimiter: str
) -> dict[str, Detected]:
    """`columns` is keyed by the names in `rows`."""
    counts = _count(connection, rows, columns)
    evidence = {_own_mark(each) for each in counts.values() if _fitting(each) == each["filled"]}
    evidence -= {None, UNCLEAR}
    # A comma cannot have been meant as the decimal mark of a file that commas divide.
    usual = evidence.pop() if len(evidence) == 1 else "." if delimiter == "," else None
    found = {name: _decide(columns[name], counts[name], usual, delimiter) for name in columns}
    return {
        name: replace(each, telling=_is_telling(each.reading, counts[name]))
        for name, each in found.items()
    }


def continued(before: Detected, now: Detected) -> Detected:
    """A column of a later file, which keeps its earlier type where that holds its values."""
    old, new = before.reading.type, now.reading.type
    empty = new == TEXT and not now.telling
    seen = now.nearly or new
    holds = (
        seen == old
        or (seen == INTEGER and old.numeric)
        or (seen, old.kind) in ((DATE, "timestamp"), (NUMBER, "decimal"))
        or (old == TEXT and before.nearly is None)
    )
    return Detected(replace(now.reading, type=old)) if holds or empty else now


def _is_telling(reading: Reading, counts: _Counts) -> bool:
    if reading.type.numeric:
        with_point = reading.mark == "." and reading.type != INTEGER
        return counts["simple"] == counts["filled"] > 0 and (with_point or not counts["has point"])
    return counts["filled"] > 0 and not reading.needs


def _count(connection: Connection, rows: str, columns: Mapping[str, Unknown]) -> dict[str, _Counts]:
    missing = {each for column in columns.values() for each in column.reading.missing}
    blank = Reading(NUMBER, missing=tuple(sorted(missing))).is_missing("cell")
    native = any(each.reading.native for each in columns.values())
    tests = {"filled": "true", "code": numbers.is_code("cell", INTEGER)}
    tests["long"] = numbers.is_code("cell", NUMBER)
    tests["boolean"] = "lower(cell) IN ('true', 'false')"
    for mark, name in _MARKS.items():
        tests[name] = f"isfinite(TRY_CAST({name} AS DOUBLE))"
        tests[f"whole {name}"] = rf"regexp_full_match({name}, '[-+]?\d+')"
        tests[f"zeros {name}"] = rf"regexp_full_match({name}, '[-+]?\d+(\.0*)?')"
        bare = bare_identifier("cell", mark)
        tests[f"identifier {name}"] = f"regexp_full_match({bare}, '0|-?[1-9][0-9]{{0,17}}')"
    tests["simple"] = f"regexp_full_match(cell, '{numbers.SIMPLE}')"
    tests["marks agree"] = "point = comma"
    tests["has point"] = "contains(cell, '.')"
    tests |= {order: f"{order} IS NOT NULL" for order in _ORDERS}
    tests |= {"plain date": "any_order IS NOT NULL"}
    tests |= {"time": "contains(cell, ':')", "dotted": r"regexp_matches(cell, '^\d\d?\.')"}
    sums = ", ".join(f"coalesce(sum(n) FILTER (WHERE {each}), 0)" for each in tests.values())
    signs = f"count(DISTINCT nullif(regexp_extract(cell, {quoting.text(numbers.CURRENCY)}), ''))"
    readings = [
        f"{numbers.plain_number('cell', mark, native)} AS {name}" for mark, name in _MARKS.items()
    ]
    cells = (
        f"SELECT unnest({list(columns)}) AS name, "
        f"unnest([{', '.join(columns)}]) AS raw FROM ({rows})"
    )
    connection.execute(
        f"CREATE OR REPLACE TEMP TABLE cells AS SELECT name, {trimmed('raw')} AS cell,"
        f" count(*) AS n FROM ({cells}) GROUP BY name, raw"
    )
    # Reading dates takes long to plan, and many tables have none.
    dated = f"FROM cells WHERE regexp_full_match(cell, {quoting.text(dates.PATTERN)}) LIMIT 1"
    any_date = connection.execute(dated).fetchall()
    for order in (*_ORDERS, None):
        moment = dates.moment("cell", order) if any_date else "NULL"
        readings.append(f"{moment} AS {order or 'any_order'}")
    found = connection.execute(
        f"SELECT name, {sums}, {signs}"
        f" FROM (SELECT *, {', '.join(readings)} FROM cells WHERE NOT {blank}) GROUP BY name"
    ).fetchall()
    connection.execute("DROP TABLE cells")
    names = [*tests, "currencies"]
    counted = {row[0]: dict(zip(names, row[1:], strict=True)) for row in found}
    return {name: counted.get(name, dict.fromkeys(names, 0)) for name in columns}


def _fitting(counts: _Counts) -> int:
    return max(counts["point"], counts["comma"])


def _own_mark(counts: _Counts) -> str | None:
    """None where it makes no difference."""
    if counts["point"] != counts["comma"]:
        return "." if counts["point"] > counts["comma"] else ","
    return None if counts["marks agree"] == counts["point"] else UNCLEAR


def _mark(column: Unknown, counts: _Counts, usual: str | None, delimiter: str) -> str:
    own = _own_mark(counts)
    if column.reading.identifier:
        return column.mark or ("," if delimiter == ";" else ".")
    if column.mark or own in _MARKS:
        return column.mark or str(own)
    if own is None:
        return usual or ("," if delimiter == ";" else ".")
    return usual or ("." if counts["has point"] and delimiter != ";" else UNCLEAR)


def _order(counts: _Counts) -> str | None:
    best = max(counts[each] for each in _ORDERS)
    if best == counts["plain date"]:
        return None
    if counts["dmy"] == counts["mdy"] == best:
        # Nobody who puts the month first writes dates with dots.
        clear = counts["dotted"] >= best - counts["plain date"]
        return "dmy" if clear else UNCLEAR
    return next(each for each in _ORDERS if counts[each] == best)


def _decide(column: Unknown, counts: _Counts, usual: str | None, delimiter: str) -> Detected:
    mark, order = _mark(column, counts, usual, delimiter), column.order or _order(counts)
    reading = replace(column.reading, mark=mark, order=order)
    if column.type is not None:
        return Detected(replace(reading, type=column.type))
    name, filled = _MARKS.get(mark, "point"), counts["filled"]
    keyed = _ID_NAMES.search(column.name)
    whole = counts[f"{'zeros' if keyed else 'whole'} {name}"] * (mark != UNCLEAR)
    numeric = counts["currencies"] <= 1 and not _CODE_NAMES.search(column.name)
    fits = {
        INTEGER: whole * (numeric and not counts["code"]),
        NUMBER: counts[name] * (numeric and not counts["long"]),
        BOOLEAN: counts["boolean"],
        TIMESTAMP if counts["time"] else DATE: counts[order if order in _ORDERS else "dmy"],
    }
    if reading.identifier:
        fits = {INTEGER: counts[f"identifier {name}"] * numeric}
    best = max(fits, key=fits.__getitem__)
    if filled and fits[best] == filled:
        return Detected(replace(reading, type=best))
    nearly = best if filled and fits[best] >= _OFTEN * filled else None
    return Detected(replace(reading, type=TEXT), nearly)
