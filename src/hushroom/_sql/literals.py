"""The meaning of numbers, type names and date units as they are written in SQL."""

import math
import re
from decimal import Decimal

from sqlglot import exp

from hushroom._errors import suggest
from hushroom._plan import types
from hushroom._plan.expressions import Constant
from hushroom._plan.functions import DAY_PARTS, TIME_UNITS
from hushroom._plan.types import Type
from hushroom._sql.coercion import Mistyped
from hushroom._sql.source import Source, spelling

NARROW_INTEGERS = {"TINYINT": 8, "SMALLINT": 16, "INT": 32}

_TYPES = {
    **dict.fromkeys(("TINYINT", "SMALLINT", "INT", "BIGINT"), types.INTEGER),
    **dict.fromkeys(("FLOAT", "DOUBLE"), types.NUMBER),
    **dict.fromkeys(("TEXT", "VARCHAR", "CHAR"), types.TEXT),
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMPNTZ", "DATETIME"), types.TIMESTAMP),
    "BOOLEAN": types.BOOLEAN,
    "DATE": types.DATE,
}
_UNITS = {
    **{unit: unit for unit in DAY_PARTS + TIME_UNITS},
    **{"dayofweek": "dow", "weekday": "dow", "dayofyear": "doy", "dayofmonth": "day"},
    **{"weekofyear": "week", "dayofweekiso": "isodow"},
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


def type_named(source: Source, node: exp.DataType) -> Type:
    name = getattr(node.this, "name", "")
    sizes = [each.name for each in node.expressions]
    if name in _TYPES and not sizes:
        return _TYPES[name]
    if (
        name == "DECIMAL"
        and 1 <= len(sizes) <= 2
        and all(re.fullmatch("[0-9]{1,2}", s) for s in sizes)
    ):
        precision, scale = (*map(int, sizes), 0)[:2]
        if max(scale, 1) <= precision <= types.MAX_PRECISION:
            return types.decimal(precision, scale)
    hint = "the types are INTEGER, DOUBLE, DECIMAL(p,s), VARCHAR, BOOLEAN, DATE and TIMESTAMP."
    raise source.unsupported(node, f"the type {spelling(node)}", hint)


def date_unit(source: Source, node: exp.Expr | None, allowed: tuple[str, ...]) -> str:
    word = node.name.lower() if isinstance(node, exp.Var | exp.Literal) else ""
    unit = _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))
    if unit is None or unit not in allowed:
        what = f"the unit {word}" if word else "a unit that is not written out"
        raise source.unsupported(node, what, suggest(word, allowed, "units here"))
    return unit
