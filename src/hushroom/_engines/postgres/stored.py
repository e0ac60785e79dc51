"""Reads a table's columns as canonical values of the plan's types.

A stored type is the text of `format_type`, with a domain resolved and "enum" for any enum.
"""

import re

from hushroom._engines.postgres import casts, quoting
from hushroom._engines.postgres.guards import in_range
from hushroom._plan.functions import can_cast
from hushroom._plan.types import (
    BOOLEAN,
    DATE,
    INTEGER,
    MAX_PRECISION,
    NUMBER,
    TEXT,
    TIMESTAMP,
    Type,
    decimal,
)

_ZONED = "timestamp with time zone"
# `money` is left out, since where its decimal point goes depends on the server's locale.
_TYPES = {
    "boolean": BOOLEAN,
    **dict.fromkeys(("smallint", "integer", "bigint"), INTEGER),
    **dict.fromkeys(("real", "double precision"), NUMBER),
    **dict.fromkeys(("text", "character varying", "character", "bpchar", '"char"'), TEXT),
    **dict.fromkeys(("name", "citext", "uuid", "enum", "time without time zone"), TEXT),
    "date": DATE,
    **dict.fromkeys(("timestamp without time zone", _ZONED), TIMESTAMP),
}
_NUMERIC = re.compile(r"numeric\((\d+),(-?\d+)\)")
_USUAL_SCALE = 9


def type_of(stored: str) -> Type | None:
    """None for a type that has no meaning in a plan.

    >>> print(type_of("numeric(15,2)"), type_of("character varying(9)"), type_of("integer[]"))
    decimal(15,2) text None
    """
    if stored == "numeric":
        return decimal(MAX_PRECISION, _USUAL_SCALE)
    if (digits := _digits(stored)) is None:
        return _TYPES.get(_bare(stored))
    whole, scale = digits
    # A type that is too wide gives up decimal places first.
    scale = min(scale, max(MAX_PRECISION - whole, _USUAL_SCALE))
    return decimal(whole + scale, scale)


def _digits(stored: str) -> tuple[int, int] | None:
    """How many a `numeric` has before and after its point. Either can be declared negative."""
    if not (found := _NUMERIC.fullmatch(stored)):
        return None
    precision, scale = map(int, found.groups())
    return max(precision - scale, 0), max(scale, 0)


def _bare(stored: str) -> str:
    """Without a length or a precision, or the schema that an extension was put in."""
    return "citext" if stored.endswith(".citext") else re.sub(r"\(\d+\)", "", stored)


def read(cell: str, stored: str, type_: Type) -> str:
    """Privacy: this is total, and NULL where the stored value is not one of `type_`."""
    natural = type_of(stored)
    if natural is None or not can_cast(natural, type_):
        raise quoting.refusal(
            f"a column of type {stored} as {type_}", "convert it in a view, or leave it out."
        )
    if natural.kind == "decimal" and _digits(stored) != _digits(quoting.type_name(natural)):
        # Going straight to the declared type rounds only once.
        natural = type_ if type_.numeric else natural
        value = casts.from_numeric(cell, natural)
    else:
        value = _canonical(cell, _bare(stored), natural)
    return quoting.collated(casts.convert(value, natural, type_), type_)


def _canonical(cell: str, stored: str, natural: Type) -> str:
    if natural.kind == "decimal":
        # A declared precision keeps infinities out, but not NaN.
        return f"nullif({cell}, 'NaN')"
    if stored == _ZONED:
        return in_range(f"({cell} AT TIME ZONE 'UTC')", natural)
    if stored not in ("boolean", "bigint", "text", "date", "double precision"):
        cell = f"{cell}::{quoting.type_name(natural)}"
    return in_range(cell, natural) if natural == NUMBER or natural.temporal else cell
