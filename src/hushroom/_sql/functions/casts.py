"""Type names, and conversions between types as each dialect makes them."""

import re
from typing import TYPE_CHECKING

from sqlglot import exp

from hushroom._plan.expressions import Constant, Expression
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
from hushroom._sql.coercion import Mistyped, as_decimal, call, text, when, whole
from hushroom._sql.source import Source, spelling

if TYPE_CHECKING:
    from hushroom._sql.binder import Binder

# Stands in for PostgreSQL's NUMERIC, which has no fixed size.
UNSIZED = decimal(MAX_PRECISION, 15)
# The dialects whose plain TIMESTAMP reads an offset from UTC, where the others drop it.
ZONED = ("bigquery", "spark")

_TYPES = {
    **dict.fromkeys(("TINYINT", "SMALLINT", "INT", "BIGINT"), INTEGER),
    **dict.fromkeys(("FLOAT", "DOUBLE"), NUMBER),
    **dict.fromkeys(("TEXT", "VARCHAR", "CHAR"), TEXT),
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMPNTZ", "TIMESTAMPTZ", "DATETIME"), TIMESTAMP),
    "BOOLEAN": BOOLEAN,
    "DATE": DATE,
}
_LACKING = {
    "postgres": ("FLOAT", "CHAR"),
    "snowflake": ("CHAR", "TIMESTAMPTZ"),
    "spark": ("FLOAT",),
}
_BARE_DECIMALS = {"postgres": UNSIZED, "bigquery": decimal(38, 9), "spark": decimal(10, 0)}
_NARROW_INTEGERS = {"TINYINT": 8, "SMALLINT": 16, "INT": 32}
_TRUTHS = {
    "postgres": ("t tr tru true y ye yes on 1", "f fa fal fals false n no of off 0"),
    "bigquery": ("true", "false"),
    "snowflake": ("t true y yes on 1", "f false n no off 0"),
    "spark": ("t true y yes 1", "f false n no 0"),
}
_OTHER_DATES = ("%m/%d/%Y", "%d-%b-%Y")
_OFFSET = r":\d\d(?:\.\d+)? ?([+-])(\d\d?):?(\d\d)?\s*$"


def bind_cast(binder: "Binder", node: exp.Cast) -> Expression:
    source = binder.source
    # These flags tell an error from NULL, and here a value that does not convert is always NULL.
    flags = ("safe", "requires_string", "null_on_text_overflow", "probe_date_format")
    this, to = source.take(node, "this", "to", ignoring=flags)
    name, sizes, type_ = _type_named(source, to)
    value = binder.bind(this)
    if source.dialect == "postgres" and name == "DECIMAL" and not sizes:
        type_ = as_decimal(value) if value.type.kind in ("integer", "decimal") else type_
    if name == "TIMESTAMPTZ" and value.type == TEXT:
        return instant(binder, value, not isinstance(node, exp.TryCast))
    result = convert(binder, node, value, type_, not isinstance(node, exp.TryCast))
    if type_ == TEXT and sizes:
        if source.dialect == "postgres":
            return call("left", result, whole(sizes[0]))
        return when(call("at_most", call("length", result), whole(sizes[0])), result)
    if name not in _NARROW_INTEGERS or source.dialect in ("bigquery", "snowflake"):
        return result
    limit = 2 ** (_NARROW_INTEGERS[name] - 1)
    known = result.value if isinstance(result, Constant) else None
    if isinstance(known, int) and -limit <= known < limit:
        return result
    return call("within", result, whole(-limit), whole(limit - 1))


def _type_named(source: Source, node: exp.DataType) -> tuple[str, list[int], Type]:
    name, dialect = getattr(node.this, "name", ""), source.dialect
    written = [each.name for each in node.expressions]
    if all(re.fullmatch("[0-9]{1,9}", each) for each in written):
        sizes = [int(each) for each in written]
        sized = name == "VARCHAR" and len(sizes) == 1 and dialect in ("postgres", "snowflake")
        if name in _TYPES and (sized or not sizes) and name not in _LACKING.get(dialect, ()):
            return name, sizes, _TYPES[name]
        if name == "DECIMAL" and not sizes and dialect in _BARE_DECIMALS:
            return name, sizes, _BARE_DECIMALS[dialect]
        if name == "DECIMAL" and 1 <= len(sizes) <= 2:
            precision, scale = (*sizes, 0)[:2]
            if max(scale, 1) <= precision <= MAX_PRECISION:
                return name, sizes, decimal(precision, scale)
    hint = "the types are INTEGER, DOUBLE, DECIMAL(p,s), VARCHAR, BOOLEAN, DATE and TIMESTAMP."
    raise source.unsupported(node, f"the type {spelling(node)}", hint)


def convert(
    binder: "Binder", node: exp.Expr, value: Expression, to: Type, strict: bool = True
) -> Expression:
    """Cast by the dialect's rules. With `strict`, a literal that does not convert is an error."""
    dialect, types, given = binder.source.dialect, binder.types, value.type
    if dialect == "duckdb" or given == to or value == Constant(None, given):
        return types.cast(value, to, strict)
    if to == TEXT and not _prints_alike(dialect, given):
        hint = "cast a number to an integer first, and give a timestamp a format."
        raise binder.source.unsupported(node, f"writing a {given.kind} as text in {dialect}", hint)
    if given == TEXT and to == TIMESTAMP and dialect == "spark":
        return instant(binder, value, strict)
    if given == TEXT and to == DATE and dialect == "snowflake":
        others = (types.cast(call("parse_time", value, text(form)), to) for form in _OTHER_DATES)
        guessed = call("coalesce", types.cast(value, to, strict=False), *others)
        return _settled(binder, value, guessed, strict)
    if given == TEXT and to == BOOLEAN:
        return _settled(binder, value, _truth(dialect, value), strict)
    if given == TEXT and to == INTEGER and dialect != "snowflake":
        digits = r"\d+|0[xX][0-9a-fA-F]+" if dialect == "bigquery" else r"\d+"
        plain = call("regex_search", value, text(rf"^\s*[+-]?(?:{digits})\s*$"))
        return _settled(binder, value, when(plain, types.cast(value, to, strict=False)), strict)
    if given.numeric and given != INTEGER and to == INTEGER and dialect != "postgres":
        rounded = call("trunc" if dialect == "spark" else "round", value, whole(0))
        return _settled(binder, value, types.cast(rounded, to), strict)
    if given == NUMBER and to.kind == "decimal" and dialect in ("postgres", "spark"):
        return by_digits(binder, value, to)
    return types.cast(value, to, strict)


def by_digits(binder: "Binder", value: Expression, to: Type) -> Expression:
    """A double as the decimal that it prints as, so that 2.675 is not 2.67499…"""
    return binder.types.cast(binder.types.cast(value, TEXT), to, strict=False)


def instant(binder: "Binder", value: Expression, strict: bool = True) -> Expression:
    """Text as a timestamp in UTC, with any offset such as +02:00 taken into account."""
    types = binder.types
    local = types.cast(value, TIMESTAMP, strict)
    if isinstance(value, Constant) and not re.search(_OFFSET, str(value.value)):
        return local
    sign, hours, minutes = (
        call("regex_extract", value, text(_OFFSET), whole(n)) for n in (1, 2, 3)
    )
    for digits, unit in ((hours, "hour"), (minutes, "minute")):
        count = call("coalesce", types.cast(call("append", sign, digits), INTEGER), whole(0))
        local = call("shift", local, call("negate", count), option=unit)
    return types.fold(local)


def _prints_alike(dialect: str, type_: Type) -> bool:
    """Whether the dialect writes every value of this type as DuckDB does."""
    if type_ == TIMESTAMP:
        return dialect in ("postgres", "spark")
    if type_.kind == "decimal" and type_.scale:
        return dialect != "bigquery" and (dialect, type_.scale) != ("postgres", UNSIZED.scale)
    return type_ != NUMBER


def _truth(dialect: str, value: Expression) -> Expression:
    word = call("lower", value if dialect == "bigquery" else call("trim", value))
    yes, no = (call("in", word, *map(text, words.split())) for words in _TRUTHS[dialect])
    return call(
        "case", yes, Constant(True, BOOLEAN), no, Constant(False, BOOLEAN), Constant(None, BOOLEAN)
    )


def _settled(binder: "Binder", value: Expression, result: Expression, strict: bool) -> Expression:
    """A literal stays a literal."""
    if not isinstance(value, Constant):
        return result
    known = binder.types.value_of(result)
    if known is None and strict:
        message = f"{str(value.value)[:60]!r} is not a valid {result.type}"
        raise Mistyped(message, f"write it as {binder.source.dialect} would accept it.")
    return Constant(known, result.type)
