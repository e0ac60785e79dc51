"""Casts that give NULL where a value does not convert."""

from hushroom._engines.postgres import floats, formats, quoting
from hushroom._engines.postgres.guards import between, in_range, using
from hushroom._plan.types import BOOLEAN, INTEGER, NUMBER, TEXT, Type

_DIGITS = "[0-9]+(?:_[0-9]+)*"
# Privacy: with these limits on its length and exponent, a numeral always fits in a `numeric`.
_LONGEST_NUMERAL = 4000
_NUMERAL = (
    rf"^{formats.SPACE}*[+-]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})"
    rf"(?:[eE][+-]?0*[0-9]{{1,4}})?{formats.SPACE}*$"
)
_TRUTHS = {"true": ("t", "true", "y", "yes", "1"), "false": ("f", "false", "n", "no", "0")}


def convert(value: str, source: Type, target: Type) -> str:
    """`value` is canonical, and so is the result, but for the collation of text."""
    if source == target:
        return value
    if target == TEXT:
        return _to_text(value, source)
    if source == TEXT:
        return _from_text(value, target)
    if target == BOOLEAN:
        return f"({value} <> 0)"
    if source == BOOLEAN:
        return convert(f"{value}::int::bigint", INTEGER, target)
    if target.temporal or target == NUMBER or _has_room(source, target):
        same = source.kind == target.kind and source.scale == target.scale
        return value if same else f"{value}::{quoting.type_name(target)}"
    if source == NUMBER:
        return _from_number(value, target)
    return in_range(f"round({value}::numeric, {target.scale:d})", target)


def _has_room(source: Type, target: Type) -> bool:
    if source == NUMBER:
        return False
    needed, room = quoting.limits(source)[1], quoting.limits(target)[1]
    # Rounding can carry into one more digit.
    return needed < room or (needed == room and source.scale <= target.scale)


def from_numeric(value: str, target: Type) -> str:
    """Any `numeric`, which may be NaN, infinite or enormous, as a numeric type of the plan."""
    if target == NUMBER:
        return using(floats.from_numeric, value)
    return in_range(f"round({between(value, '-1e39', '1e39')}, {target.scale:d})", target)


def _from_number(value: str, target: Type) -> str:
    if target == INTEGER:
        return f"{between(value, -(2.0**63) - 2048, 2.0**63)}::bigint"
    scaled = f"({between(value, *quoting.limits(target))} * 1e{target.scale:d})"
    whole = using(floats.whole_as_numeric, using(floats.nearest, scaled))
    return in_range(f"({whole} * 1e-{target.scale:d})", target)


def _to_text(value: str, source: Type) -> str:
    if source == NUMBER:
        return using(_number_as_text, value)
    if source.kind == "decimal" and source.precision == source.scale:
        return f"replace({value}::text, '0.', '.')"
    return f"{value}::text"


def _number_as_text(value: str) -> str:
    """PostgreSQL writes no ".0", and starts to use an exponent one digit sooner."""
    return (
        f"CASE WHEN abs({value}) >= 1e16 OR abs({value}) < 1e-4 AND {value} <> 0"
        f" THEN {value}::text ELSE ({floats.as_numeric(value)} + 0.0)::text END"
    )


def _from_text(value: str, target: Type) -> str:
    value = quoting.collated(value)
    if target.temporal:
        return formats.read_iso(value, target)
    if target == BOOLEAN:
        whens = (f"WHEN '{word}' THEN {truth}" for truth in _TRUTHS for word in _TRUTHS[truth])
        return f"(CASE lower({value}) {' '.join(whens)} END)"
    return from_numeric(using(_numeral, value), target)


def _numeral(value: str) -> str:
    valid = f"octet_length({value}) <= {_LONGEST_NUMERAL} AND {value} ~ {quoting.text(_NUMERAL)}"
    return f"(CASE WHEN {valid} THEN replace({value}, '_', '') END)::numeric"
