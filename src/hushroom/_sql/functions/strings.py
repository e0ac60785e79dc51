"""Functions of text, apart from those that match a pattern."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlglot import exp

from hushroom._plan.expressions import Constant, Expression
from hushroom._plan.types import BOOLEAN, INTEGER, TEXT
from hushroom._sql import literals
from hushroom._sql.coercion import Mistyped, call, no_less_than, text, when, whole
from hushroom._sql.functions import casts
from hushroom._sql.functions.calls import literal_integer, name_of, typed

if TYPE_CHECKING:
    from hushroom._sql.binder import Binder

# The plan's function, then sqlglot's name for each argument. All of them are text.
_ON_TEXT: dict[type, tuple[str, ...]] = {
    exp.Lower: ("lower", "this"),
    exp.Upper: ("upper", "this"),
    exp.Length: ("length", "this"),
    exp.Reverse: ("reverse", "this"),
    exp.MD5: ("md5", "this"),
    exp.StartsWith: ("starts_with", "this", "expression"),
    exp.EndsWith: ("ends_with", "this", "expression"),
    exp.Contains: ("contains", "this", "expression"),
    exp.StrPosition: ("position", "this", "substr"),
    exp.Translate: ("translate", "this", "from_", "to"),
}
_TRIMS = {None: "trim", "BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}
_WHITE_SPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)


def bind(binder: "Binder", node: exp.Expr) -> Expression | None:
    take, dialect = binder.source.take, binder.source.dialect
    if type(node) in _ON_TEXT:
        function, *names = _ON_TEXT[type(node)]
        # These flags concern bytes and a starting position, which are both refused.
        given = take(node, *names, ignoring=("binary", "clamp_position"))
        return call(function, *(typed(binder, each, TEXT) for each in given))
    match node:
        case exp.Concat():
            return _concat(binder, node)
        case exp.Substring():
            return _substring(binder, node)
        case exp.SplitPart():
            return _split_part(binder, node)
        case exp.Pad():
            return _pad(binder, node)
        case exp.Trim():
            this, marks, side = take(node, "this", "expression", "position")
            parts = [typed(binder, each, TEXT) for each in (this, marks) if each]
            if not marks and dialect != "duckdb":
                parts.append(text(_WHITE_SPACE if dialect == "bigquery" else " "))
            return call(_TRIMS[side], *parts)
        case exp.Left() | exp.Right():
            flag = ("negative_length_returns_empty",)
            this, count = take(node, "this", "expression", ignoring=flag)
            size = typed(binder, count, INTEGER)
            size = size if dialect in ("duckdb", "postgres") else _length(dialect, size)
            return call(node.key, typed(binder, this, TEXT), size)
        case exp.Replace():
            this, old, new = take(node, "this", "expression", "replacement")
            new = new or (exp.Literal.string("") if dialect == "spark" else None)
            return call("replace", *(typed(binder, each, TEXT) for each in (this, old, new)))
        case exp.Repeat():
            this, times = take(node, "this", "times")
            count = literal_integer(binder, times, "the number of repeats")
            return call("repeat", typed(binder, this, TEXT), whole(max(count, 0)))
        case exp.Ascii():
            code = call("ascii", typed(binder, take(node, "this")[0], TEXT))
            narrow = dialect in ("bigquery", "snowflake")
            return call("within", code, whole(0), whole(127)) if narrow else code
        case exp.Chr() if len(node.expressions) == 1:
            point = literal_integer(binder, take(node, "expressions")[0][0], "chr's number")
            if not 0 < point <= (255 if dialect == "spark" else sys.maxunicode):
                raise Mistyped(f"there is no character {point}", "write it in quotes instead.")
            return literals.string(chr(point))
        case exp.SHA2() if name_of(binder.source, node) == "sha256":
            return call("sha256", typed(binder, take(node, "this", "length")[0], TEXT))
    return None


def append(parts: Sequence[Expression]) -> Expression:
    """Join texts, giving NULL if any is NULL. Halving keeps the expression shallow."""
    if len(parts) == 1:
        return parts[0]
    middle = len(parts) // 2
    return call("append", append(parts[:middle]), append(parts[middle:]))


def _concat(binder: "Binder", node: exp.Expr) -> Expression:
    dialect = binder.source.dialect
    # "safe" allows values that are not text, and "flatten" concerns arrays.
    given, skips_nulls = binder.source.take(
        node, "expressions", "coalesce", ignoring=("safe", "flatten")
    )
    parts = []
    for value in map(binder.bind, given):
        part = casts.convert(binder, node, value, TEXT)
        initial = dialect == "postgres" and value.type == BOOLEAN
        parts.append(call("left", part, whole(1)) if initial else part)
    if not isinstance(node, exp.ConcatWs):
        return call("concat", *parts) if skips_nulls or not parts else append(parts)
    if len(parts) < 2:
        raise Mistyped("concat_ws lacks an argument", "write concat_ws('-', a, b).")
    joined = call("concat_ws", *parts)
    if skips_nulls:
        return joined
    return when(call("and", *(call("not", call("is_null", each)) for each in parts)), joined)


def _length(dialect: str, size: Expression) -> Expression:
    """A negative length is an error in some dialects, and gives empty text in the others."""
    return no_less_than(size, 0, None if dialect in ("postgres", "bigquery") else 0)


def _substring(binder: "Binder", node: exp.Expr) -> Expression:
    source, dialect = binder.source, binder.source.dialect
    this, first, count = source.take(node, "this", "start", "length", ignoring=("zero_start",))
    value = typed(binder, this, TEXT)
    start = binder.bind(first) if first else typed(binder, first, INTEGER)
    if dialect == "postgres" and start.type == TEXT:
        raise source.unsupported(node, "substring with a pattern", "use regexp_replace.")
    start = binder.types.to(start, INTEGER)
    sizes = [typed(binder, count, INTEGER)] if count else []
    if dialect == "duckdb":
        return call("substring", value, start, *sizes)
    sizes = [_length(dialect, each) for each in sizes]
    known = start.value if isinstance(start, Constant) else None
    if isinstance(known, int) and known > 0:
        return call("substring", value, start, *sizes)
    if dialect != "postgres":
        start = _from_the_front(value, start)
    # Positions before the first hold nothing, but may use up some of the length.
    inside = no_less_than(start, 1, 1)
    if dialect in ("postgres", "spark"):
        lost = call("subtract", inside, start)
        sizes = [no_less_than(call("subtract", each, lost), 0, 0) for each in sizes]
    result = call("substring", value, inside, *sizes)
    # Snowflake does not say what a position before the first gives.
    return when(call("greater", start, whole(0)), result) if dialect == "snowflake" else result


def _from_the_front(value: Expression, start: Expression) -> Expression:
    """Position 0 is the first, and -1 is the last."""
    from_end = call("add", call("add", call("length", value), start), whole(1))
    return when(call("less", start, whole(0)), from_end, no_less_than(start, 1, 1))


def _split_part(binder: "Binder", node: exp.Expr) -> Expression:
    dialect = binder.source.dialect
    flags = ("part_index_zero_as_one", "empty_delimiter_returns_whole")
    this, delimiter, part = binder.source.take(
        node, "this", "delimiter", "part_index", ignoring=flags
    )
    value, mark = typed(binder, this, TEXT), typed(binder, delimiter, TEXT)
    index = typed(binder, part, INTEGER)
    if dialect == "duckdb":
        return call("split_part", value, mark, index)
    if not isinstance(index, Constant) or index.value == 0:
        for_zero = Constant(1 if dialect == "snowflake" else None, INTEGER)
        index = when(call("equal", index, whole(0)), for_zero, index)
    result = call("split_part", value, mark, index)
    if isinstance(mark, Constant) and mark.value:
        return result
    unsplit = when(call("equal", call("abs", index), whole(1)), value, text(""))
    given = call("not", call("is_null", result))
    return when(call("and", call("equal", mark, text("")), given), unsplit, result)


def _pad(binder: "Binder", node: exp.Expr) -> Expression:
    dialect = binder.source.dialect
    this, count, fill, is_left = binder.source.take(
        node, "this", "expression", "fill_pattern", "is_left"
    )
    value, size = (
        typed(binder, this, TEXT),
        whole(max(literal_integer(binder, count, "a width"), 0)),
    )
    filler = typed(binder, fill, TEXT) if fill else text(" ")
    padded = call("lpad" if is_left else "rpad", value, size, filler)
    if dialect in ("duckdb", "bigquery") or (isinstance(filler, Constant) and filler.value):
        return padded
    return when(call("equal", filler, text("")), call("left", value, size), padded)
