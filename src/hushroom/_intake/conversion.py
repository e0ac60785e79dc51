"""Turns what a file stores into the pinned type. A value that does not fit becomes NULL."""

import re

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.expressions import in_range
from hushroom._plan import types
from hushroom._plan.functions import can_cast
from hushroom._plan.types import Type

# These mean "no value" in any column but text, where NA may be Namibia.
MISSING = (
    "('', '?', 'na', 'n/a', '#n/a', 'null', 'none', 'nan', 'inf', '-inf', 'infinity', '-infinity')"
)

_DAY = r"\d{4}[-/]\d\d?[-/]\d\d?"
_MOMENT = _DAY + r"([ T]\d\d?:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)?)?"
_FLOAT = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_NARROW_INTEGERS = re.compile(r"U?(TINYINT|SMALLINT|INTEGER)|BIGINT")


def type_of_stored(stored: str) -> Type:
    """The plan's type for a Parquet column. Whatever has no counterpart is read as text."""
    if _NARROW_INTEGERS.fullmatch(stored):
        return types.INTEGER
    if sized := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", stored):
        return types.decimal(int(sized[1]), int(sized[2]))
    if re.fullmatch(r"TIMESTAMP(_[A-Z]+| WITH TIME ZONE)?", stored):
        return types.TIMESTAMP
    simple = {"FLOAT": types.NUMBER, "DOUBLE": types.NUMBER, "UBIGINT": types.decimal(20, 0)}
    return (simple | {"BOOLEAN": types.BOOLEAN, "DATE": types.DATE}).get(stored, types.TEXT)


def from_stored(column: str, stored: str, type_: Type, identifier: bool) -> str:
    """SQL for a Parquet column as `type_`."""
    source, target = type_of_stored(stored), quoting.type_name(type_)
    if stored == target and not (identifier and type_ == types.TEXT):
        return in_range(column, type_)
    if stored == "FLOAT":
        # By way of its shortest spelling, so that 0.1 stays 0.1.
        column = f"CAST(CAST({column} AS VARCHAR) AS DOUBLE)"
    elif source != types.TEXT:
        column = f"TRY(TRY_CAST({column} AS {quoting.type_name(source)}))"
    column = in_range(column, source)
    if source == type_ != types.TEXT:
        return column
    as_text = f"TRY(CAST({column} AS VARCHAR))"
    if type_ == types.TEXT and not identifier:
        return as_text
    if source == types.NUMBER and type_ in (types.TEXT, types.INTEGER):
        whole = f"CAST(TRY_CAST({column} AS HUGEINT) AS VARCHAR)"
        as_text = f"CASE WHEN {column} = trunc({column}) THEN {whole} ELSE {as_text} END"
    return from_text(as_text, type_, identifier) if can_cast(source, type_) else f"NULL::{target}"


def from_text(column: str, type_: Type, identifier: bool) -> str:
    """SQL for a text column as `type_`. An identifier such as 17850.0 becomes 17850."""
    value, target = f"trim({column})", quoting.type_name(type_)
    if type_ == types.TEXT:
        plain = rf"regexp_replace({value}, '^(\d+)\.0+$', '\1')" if identifier else value
        return f"nullif({plain}, '')"
    if type_.temporal:
        # A time with an offset is moved to UTC. Any other is taken as it stands.
        moment = f"CAST(TRY_CAST({value} AS TIMESTAMPTZ) AS TIMESTAMP)"
        converted = f"TRY(CAST({moment} AS {target}))"
    else:
        converted = f"TRY(TRY_CAST({value} AS {target}))"
    pattern = {"integer": r"[+-]?\d+(\.0*)?", "boolean": r"\w+"}.get(
        type_.kind, _MOMENT if type_.temporal else _FLOAT
    )
    return in_range(
        f"CASE WHEN regexp_full_match({value}, '{pattern}') THEN {converted} END", type_
    )


def detect_types(column: str, identifier: bool) -> tuple[list[Type], str]:
    """Candidate types, and an aggregate that lists whether each fits every value.

    Leading zeros, a plus sign and more digits than a type holds all mark a code, not a number.
    """
    whole = r"-?(0|[1-9]\d{0,17})"
    patterns = {
        types.INTEGER: whole + (r"(\.0+)?" if identifier else ""),
        types.NUMBER: r"-?((0|[1-9]\d{0,14})|(0|[1-9]\d*)?\.\d+|\d(\.\d+)?[eE][+-]\d+)",
        types.BOOLEAN: "(?i)true|false",
        types.DATE: _DAY,
        types.TIMESTAMP: _MOMENT,
    }
    candidates = [types.INTEGER] if identifier else list(patterns)
    fits = (f"bool_and(regexp_full_match(value, '{patterns[each]}'))" for each in candidates)
    values = f"SELECT DISTINCT trim({column}) AS value FROM raw"
    return (
        candidates,
        f"SELECT {', '.join(fits)} FROM ({values}) WHERE lower(value) NOT IN {MISSING}",
    )
