"""Conversions between a plan's types, by DuckDB's rules. What does not convert is NULL."""

from hushroom._engines.spark.formats import text_to_time
from hushroom._engines.spark.guards import finite, once, using, whole_within
from hushroom._engines.spark.numbers import WIDE, number_to_decimal
from hushroom._engines.spark.quoting import fitted, text, type_name
from hushroom._plan.types import BOOLEAN, INTEGER, NUMBER, TEXT, TIMESTAMP, Type, decimal

_DIGITS = r"[+-]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)"
_DOUBLE = rf"\A\s*+({_DIGITS}(?:[eE][+-]?+[0-9]++)?+)\s*+\z"
# Privacy: Java works a decimal's power of ten out in full, and raises on a huge one.
_DECIMAL = rf"\A\s*+({_DIGITS}(?:[eE][+-]?+0*[0-9]{{1,3}})?)\s*+\z"
_BASES = {16: r"\A\s*+0[xX]0*([0-9a-fA-F]{1,16})\z", 2: r"\A\s*+0[bB]0*([01]{1,63})\z"}


def cast(sql: str, source: Type, target: Type) -> str:
    if source == target:
        return sql
    if source == TEXT:
        return _from_text(sql, target)
    if target == TEXT:
        return _to_text(sql, source)
    if target == BOOLEAN:
        return f"({sql} <> CAST(0 AS {type_name(source)}))"
    if target == NUMBER or target.temporal:
        return f"CAST({sql} AS {type_name(target)})"
    if source == NUMBER and target == INTEGER:
        # Spark lets 2^63 through, as the largest integer. No double is that integer.
        return whole_within(fitted(f"rint({sql})", INTEGER), -(2**63), 2**63 - 2)
    if source == NUMBER:
        return number_to_decimal(sql, target)
    if source == BOOLEAN:
        return fitted(f"CAST({sql} AS BIGINT)", target)
    # Spark rounds on the way to a decimal, and truncates on the way to an integer.
    return fitted(fitted(sql, WIDE) if target == INTEGER else sql, target)


def _from_text(sql: str, target: Type) -> str:
    if target.temporal:
        return text_to_time(sql, target)
    if target == BOOLEAN:
        word = text(r"\A(?i:true|false|yes|no|[tfyn01])\z")
        return fitted(f"regexp_extract({sql}, {word}, 0)", BOOLEAN)
    if target == NUMBER:
        return finite(_numeral(sql, _DOUBLE, NUMBER))
    return using(sql, _integer) if target == INTEGER else _numeral(sql, _DECIMAL, target)


def _numeral(sql: str, pattern: str, type_: Type) -> str:
    """Only text of this pattern reaches Java, which also reads `1d` and other scripts' digits."""
    joined = f"regexp_replace({sql}, '(?<=[0-9])_(?=[0-9])', '')"
    return f"CAST(regexp_extract({joined}, {text(pattern)}, 1) AS {type_name(type_)})"


def _integer(x: str) -> str:
    others = (
        fitted(f"conv(regexp_extract({x}, {text(pattern)}, 1), {base}, 10)", INTEGER)
        for base, pattern in _BASES.items()
    )
    return f"coalesce({fitted(_numeral(x, _DECIMAL, WIDE), INTEGER)}, {', '.join(others)})"


def _to_text(sql: str, source: Type) -> str:
    if source == NUMBER:
        return using(sql, _number_as_text)
    # Unlike CAST, this writes no decimal with an exponent.
    written = fitted(sql, TEXT)
    if source.kind == "decimal" and source.precision == source.scale:
        return f"replace({written}, '0.', '.')"
    return written if source != TIMESTAMP else f"CAST({sql} AS STRING)"


def _number_as_text(x: str) -> str:
    """The fewest digits that read back as the same double. Java 17 sometimes prints more."""
    tries = [f"format_string('%.{places}e', {x})" for places in (0, 14, 15, 16)]
    whens = " ".join(f"WHEN double({each}) = {x} THEN {each}" for each in tries)

    def written(digits: str) -> str:
        plain = fitted(fitted(digits, decimal(38, 21)), TEXT)
        return (
            f"CASE WHEN {x} = 0D OR (abs({x}) >= 1e-4D AND abs({x}) < 1e16D)"
            f" THEN regexp_replace({plain}, '(?<![.])0+$', '')"
            f" ELSE regexp_replace({digits}, '[.]?0*e', 'e') END"
        )

    return once(f"CASE {whens} END", written)
