"""Reads a column of a Spark table as one of the plan's types."""

import re

from hushroom._engines.spark import quoting
from hushroom._engines.spark.casts import cast
from hushroom._engines.spark.guards import finite, within
from hushroom._plan.functions import can_cast
from hushroom._plan.types import BOOLEAN, DATE, INTEGER, NUMBER, TEXT, TIMESTAMP, Type, decimal

_TYPES = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), INTEGER),
    **dict.fromkeys(("float", "double"), NUMBER),
    **dict.fromkeys(("timestamp", "timestamp_ntz"), TIMESTAMP),
    "boolean": BOOLEAN,
    "date": DATE,
}
_TEXT = re.compile(r"(?:string|(?:var)?char\(\d+\))(?: collate [\w.]+)?")
_DECIMAL = re.compile(r"decimal\((\d+),(\d+)\)")


def type_of(stored: str) -> Type | None:
    """The type for a column's `simpleString()`, or None if its values mean nothing here.

    >>> str(type_of("decimal(9,2)")), str(type_of("string collate UTF8_LCASE")), type_of("binary")
    ('decimal(9,2)', 'text', None)
    """
    if sizes := _DECIMAL.fullmatch(stored):
        return decimal(int(sizes[1]), int(sizes[2]))
    return TEXT if _TEXT.fullmatch(stored) else _TYPES.get(stored)


def read(cell: str, stored: str, type_: Type) -> str:
    """The column `cell` as a value of `type_`, or NULL where it does not fit.

    Privacy: every other expression is total only on values that have come through here.
    """
    source = type_of(stored)
    if source is None or not can_cast(source, type_):
        return quoting.constant(None, type_)
    return cast(_canonical(cell, stored, source), source, type_)


def _canonical(cell: str, stored: str, source: Type) -> str:
    match stored:
        case "tinyint" | "smallint" | "int":
            return f"CAST({cell} AS BIGINT)"
        case "double":
            return finite(cell)
        case "float":
            # By way of its shortest spelling, so that 0.1 stays 0.1.
            return finite(f"CAST(CAST({cell} AS STRING) AS DOUBLE)")
        case "date":
            return within(cell, "DATE '0001-01-01'", "DATE '9999-12-31'")
        case "timestamp" | "timestamp_ntz":
            ends = (f"{stored.upper()} '{e}'" for e in ("0001-01-01", "9999-12-31 23:59:59.999999"))
            return quoting.fitted(within(cell, *ends), TIMESTAMP)
    if source != TEXT:
        return cell
    # Spark stores any bytes as text, and its functions can read past the end of broken ones.
    plain = cell if stored == "string" else f"CAST({cell} AS STRING)"
    valid = f"try_validate_utf8({plain})"
    return f"rtrim({valid})" if stored.startswith("char(") else valid
