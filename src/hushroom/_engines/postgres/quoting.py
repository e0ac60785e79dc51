"""Names, types and values as PostgreSQL spells them. Text stays text."""

import hashlib
import math
import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

from hushroom._engines.dialect import cannot
from hushroom._errors import Refused
from hushroom._plan.types import MAX_PRECISION, TEXT, Type, Value, to_json

_TYPE_NAMES = {
    "boolean": "boolean",
    "integer": "bigint",
    "number": "float8",
    "text": "text",
    "date": "date",
    "timestamp": "timestamp",
}
_LONGEST_NAME = 63
_UNSPEAKABLE = re.compile("[\x00\ud800-\udfff]")
_ROUNDING = Context(prec=2 * MAX_PRECISION + 1, rounding=ROUND_HALF_UP)


def refusal(what: str, instead: str = "") -> Refused:
    return cannot("PostgreSQL", what, instead)


def identifier(name: str) -> str:
    """A name in the user's database, exactly as given."""
    return _quoted(name)


def _quoted(name: str) -> str:
    return '"' + _speakable(name).replace('"', '""') + '"'


def name(identifier: str) -> str:
    """A name of Hushroom's own. PostgreSQL cuts names short, so a long one ends in a digest.

    So does any name with a tilde, which could otherwise pose as a shortened one.
    """
    encoded = _speakable(identifier).encode()
    if 0 < len(encoded) <= _LONGEST_NAME and "~" not in identifier:
        return _quoted(identifier)
    return _quoted(f"{encoded[:30].decode(errors='ignore')}~{digest(identifier)[:32]}")


def digest(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()


def text(value: str) -> str:
    r"""A literal that means the same whatever `standard_conforming_strings` is.

    >>> print(text("O'Neil"), text("a\\b"))
    'O''Neil' E'a\\b'
    """
    quoted = "'" + _speakable(value).replace("'", "''") + "'"
    return "E" + quoted.replace("\\", "\\\\") if "\\" in value else quoted


def _speakable(content: str) -> str:
    if _UNSPEAKABLE.search(content):
        raise refusal("text with a NUL character or half a surrogate pair", "leave it out.")
    return content


def type_name(type_: Type) -> str:
    if type_.kind == "decimal":
        return f"numeric({type_.precision:d},{type_.scale:d})"
    return _TYPE_NAMES[type_.kind]


def collated(sql: str, type_: Type = TEXT) -> str:
    """Text that compares by code point, whatever the database's or the column's collation."""
    return f'({sql} COLLATE "C")' if type_ == TEXT else sql


def constant(value: Value, type_: Type) -> str:
    """A value that does not fit its type is NULL."""
    spelt = _spelt(value, type_)
    return collated(f"{'NULL' if spelt is None else text(spelt)}::{type_name(type_)}", type_)


def column_of(values: Sequence[Value], type_: Type) -> str:
    """A select item with one row for each value. One array parses faster than many literals."""
    items = ",".join(_element(_spelt(each, type_)) for each in values)
    return f"unnest({collated(text('{' + items + '}') + f'::{type_name(type_)}[]', type_)})"


def _element(spelt: str | None) -> str:
    if spelt is None:
        return "NULL"
    return '"' + spelt.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _spelt(value: Value, type_: Type) -> str | None:
    if value is None:
        return None
    if not type_.numeric or not isinstance(value, int | float | Decimal):
        return str(to_json(value))
    if type_.kind == "number":
        # Privacy: -0.0 equals 0.0, so one person's could stand for everyone else's.
        number = float(Decimal(value)) + 0.0
        return repr(number) if math.isfinite(number) else None
    exact = Decimal(repr(value) if isinstance(value, float) else value)
    if not exact.is_finite() or exact.copy_abs() >= 10**MAX_PRECISION:
        return None
    exact = exact.quantize(Decimal(f"1e-{type_.scale}"), context=_ROUNDING)
    below, above = limits(type_)
    return format(exact, "f") if below < exact < above else None


def limits(type_: Type) -> tuple[int, int]:
    """The nearest whole numbers that an integer or decimal type does not have."""
    if type_.kind == "integer":
        return -(2**63) - 1, 2**63
    above: int = 10 ** (type_.precision - type_.scale)
    return -above, above
