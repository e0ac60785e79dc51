"""The meaning of numbers, text and date units as they are written in SQL."""

import math
import re
from decimal import Decimal

from sqlglot import exp

from hushroom._errors import suggest
from hushroom._plan import types
from hushroom._plan.expressions import Constant
from hushroom._plan.functions import DAY_PARTS, STEP_UNITS
from hushroom._sql.coercion import Mistyped
from hushroom._sql.source import Source

_UNITS = {
    **{unit: unit for unit in DAY_PARTS + STEP_UNITS},
    **{"dayofweek": "dow", "weekday": "dow", "dayofyear": "doy", "dayofmonth": "day"},
    **dict.fromkeys(("weekofyear", "isoweek", "weekiso"), "week"),
    **dict.fromkeys(("dayofweekiso", "dayofweek_iso", "dow_iso"), "isodow"),
    **dict.fromkeys(("yearofweek", "yearofweekiso"), "isoyear"),
    **dict.fromkeys(("yr", "yy", "yyyy"), "year"),
    **{"mon": "month", "mm": "month", "d": "day", "dd": "day", "h": "hour", "hr": "hour"},
    **{"min": "minute", "sec": "second", "ms": "millisecond"},
}


def number(text: str) -> Constant:
    """Whole numbers are integers, and those with a point are exact decimals.

    >>> str(number("-12.50").type), str(number("1e3").type)
    ('decimal(4,2)', 'number')
    """
    written = re.fullmatch(r"-?(\d+)(\.(\d*))?([eE][+-]?\d+)?", text, re.ASCII)
    if not written or not math.isfinite(float(text)):
        raise Mistyped(f"{text[:60]} is not a number that can be used", "write a finite number.")
    places = len(written[3] or "")
    digits = len(written[1]) + places
    if written[4] or digits > types.MAX_PRECISION:
        return Constant(float(text) + 0.0, types.NUMBER)
    if not written[2] and -(2**63) <= int(text) < 2**63:
        return Constant(int(text), types.INTEGER)
    return Constant(Decimal(text), types.decimal(digits, places))


def string(value: str) -> Constant:
    """An escape can spell what the text of a query cannot hold."""
    if re.search("[\0\ud800-\udfff]", value):
        raise Mistyped("this escape is not a character of text", "remove it.")
    return Constant(value, types.TEXT)


def word_in(node: exp.Expr | None) -> str:
    """A unit as it is written, in lower case. Empty if `node` is not a plain word."""
    return node.name.lower() if isinstance(node, exp.Var | exp.Literal) else ""


def date_unit(source: Source, node: exp.Expr | None, allowed: tuple[str, ...]) -> str:
    return unit_named(source, node, word_in(node), allowed)


def unit_named(source: Source, node: exp.Expr | None, word: str, allowed: tuple[str, ...]) -> str:
    unit = _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))
    if unit is None or unit not in allowed:
        what = f"the unit {word[:60]}" if word else "a unit that is not written out"
        raise source.unsupported(node, what, suggest(word, allowed, "units here"))
    return unit
