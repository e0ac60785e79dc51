"""The named functions that a query may use, and the plan's calls that they become."""

import datetime as dt
from typing import TYPE_CHECKING

from sqlglot import exp

from hushroom._plan.expressions import Constant, Expression
from hushroom._plan.functions import DAY_PARTS, DAY_UNITS, TIME_UNITS
from hushroom._plan.types import DATE, INTEGER, NUMBER, TEXT, TIMESTAMP, Type
from hushroom._sql.coercion import Mistyped, call
from hushroom._sql.literals import date_unit

if TYPE_CHECKING:
    from hushroom._sql.binder import Binder

# The plan's function, then sqlglot's name and our type for each argument.
_FIXED: dict[type, tuple[str, dict[str, Type]]] = {
    exp.Sqrt: ("sqrt", {"this": NUMBER}),
    exp.Exp: ("exp", {"this": NUMBER}),
    exp.Ln: ("ln", {"this": NUMBER}),
    exp.Pow: ("power", {"this": NUMBER, "expression": NUMBER}),
    exp.Lower: ("lower", {"this": TEXT}),
    exp.Upper: ("upper", {"this": TEXT}),
    exp.Length: ("length", {"this": TEXT}),
    exp.Left: ("left", {"this": TEXT, "expression": INTEGER}),
    exp.Right: ("right", {"this": TEXT, "expression": INTEGER}),
    exp.StartsWith: ("starts_with", {"this": TEXT, "expression": TEXT}),
    exp.EndsWith: ("ends_with", {"this": TEXT, "expression": TEXT}),
    exp.Contains: ("contains", {"this": TEXT, "expression": TEXT}),
    exp.Substring: ("substring", {"this": TEXT, "start": INTEGER, "length": INTEGER}),
    exp.SplitPart: ("split_part", {"this": TEXT, "delimiter": TEXT, "part_index": INTEGER}),
}
_DATE_PARTS: dict[type, str] = {
    exp.Year: "year",
    exp.Quarter: "quarter",
    exp.Month: "month",
    exp.Week: "week",
    exp.WeekOfYear: "week",
    exp.Day: "day",
    exp.DayOfMonth: "day",
    exp.DayOfWeek: "dow",
    exp.DayOfWeekIso: "isodow",
    exp.DayOfYear: "doy",
    exp.Hour: "hour",
    exp.Minute: "minute",
    exp.Second: "second",
}
_TRIMS = {None: "trim", "BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}


def bind_function(binder: "Binder", node: exp.Expr) -> Expression:
    if type(node) in _FIXED:
        function, parameters = _FIXED[type(node)]
        given = binder.source.take(node, *parameters)
        while given[-1] is None:
            given.pop()
        if None in given:
            raise Mistyped(f"{function} lacks an argument", "give its arguments in order.")
        pairs = zip(given, parameters.values(), strict=False)
        return call(function, *(binder.types.to(binder.bind(each), to) for each, to in pairs))
    for family in (_numeric, _conditional, _textual, _temporal):
        if (result := family(binder, node)) is not None:
            return result
    name = node.name if isinstance(node, exp.Anonymous) else node.key
    raise binder.source.unsupported(node, f"the function {name.lower()}")


def _numeric(binder: "Binder", node: exp.Expr) -> Expression | None:
    take, types = binder.source.take, binder.types
    match node:
        case exp.Abs() | exp.Sign():
            return call(node.key, binder.bind(take(node, "this")[0], types.numeric))
        case exp.Floor() | exp.Ceil():
            value = binder.bind(take(node, "this")[0], types.numeric)
            value = types.cast(value, NUMBER) if value.type == INTEGER else value
            return call("floor" if isinstance(node, exp.Floor) else "ceiling", value)
        case exp.Round():
            this, decimals = take(node, "this", "decimals")
            digits = binder.bind(decimals) if decimals else Constant(0, INTEGER)
            if not (isinstance(digits, Constant) and digits.value in range(-18, 19)):
                raise Mistyped("round needs its digits written out", "use a number from -18 to 18.")
            return call("round", binder.bind(this, types.numeric), digits)
        case exp.Log():
            first, second = take(node, "this", "expression")
            value = types.to(binder.bind(second or first), NUMBER)
            base = types.to(binder.bind(first), NUMBER) if second else Constant(10.0, NUMBER)
            if base == Constant(2.0, NUMBER):
                return call("log2", value)
            common = call("log10", value)
            return (
                common
                if base == Constant(10.0, NUMBER)
                else call("divide", common, call("log10", base))
            )
    return None


def _conditional(binder: "Binder", node: exp.Expr) -> Expression | None:
    take = binder.source.take
    match node:
        case exp.Coalesce() | exp.Least() | exp.Greatest():
            first, rest = take(node, "this", "expressions", ignoring=("ignore_nulls", "is_nvl"))
            values = [binder.bind(each) for each in (first, *(rest or []))]
            return call(node.key, *binder.types.unify(values))
        case exp.If():
            test, yes, no = take(node, "this", "true", "false")
            pair = (binder.condition(test), binder.bind(yes))
            return binder.case([pair], binder.bind(no or exp.Null()))
        case exp.Nullif():
            value, other = map(binder.bind, take(node, "this", "expression"))
            pair = (binder.compare("equal", value, other), Constant(None, value.type))
            return binder.case([pair], value)
    return None


def _textual(binder: "Binder", node: exp.Expr) -> Expression | None:
    take, types = binder.source.take, binder.types
    match node:
        case exp.Concat() if not isinstance(node, exp.ConcatWs):
            (parts,) = take(node, "expressions", ignoring=("safe", "coalesce"))
            return call("concat", *(types.cast(binder.bind(each), TEXT) for each in parts))
        case exp.Trim():
            *parts, side = take(node, "this", "expression", "position")
            return call(
                _TRIMS[side], *(types.to(binder.bind(each), TEXT) for each in parts if each)
            )
    return None


def _temporal(binder: "Binder", node: exp.Expr) -> Expression | None:
    source, types = binder.source, binder.types

    def moment(part: exp.Expr) -> Expression:
        return binder.bind(part, types.temporal)

    if type(node) in _DATE_PARTS:
        (this,) = source.take(node, "this", ignoring=("zero_based",))
        return call("extract", moment(this), option=_DATE_PARTS[type(node)])
    match node:
        case exp.Extract():
            part, this = source.take(node, "this", "expression")
        case exp.Anonymous() if node.name.lower() in ("date_part", "datepart"):
            if len(node.expressions) != 2:
                raise Mistyped("date_part takes two arguments", "write date_part('year', day).")
            part, this = node.expressions
        case exp.TimestampTrunc() | exp.DateTrunc():
            this, unit = source.take(node, "this", "unit", ignoring=("input_type_preserved",))
            option = date_unit(source, unit, DAY_UNITS + TIME_UNITS)
            return call("truncate", moment(this), option=option)
        case exp.DateDiff():
            *ends, unit = source.take(
                node, "expression", "this", "unit", ignoring=("date_part_boundary",)
            )
            option = date_unit(source, unit, DAY_UNITS + TIME_UNITS)
            return call("difference", *types.unify([moment(each) for each in ends]), option=option)
        case exp.TimeToStr():
            this, pattern = map(binder.bind, source.take(node, "this", "format"))
            if pattern.type.temporal:
                this, pattern = pattern, this
            if not isinstance(pattern, Constant):
                raise Mistyped("strftime needs its format written out", "write it in quotes.")
            return call("format_time", types.temporal(this), pattern)
        case exp.Dayname() | exp.Monthname():
            pattern = Constant("%A" if isinstance(node, exp.Dayname) else "%B", TEXT)
            return call("format_time", moment(*source.take(node, "this")), pattern)
        case exp.Date() if node.this:
            return types.cast(binder.bind(*source.take(node, "this")), DATE)
        case exp.CurrentDate() | exp.CurrentTimestamp():
            source.take(node)
            now = dt.datetime.now(dt.UTC).replace(tzinfo=None, microsecond=0)
            today = isinstance(node, exp.CurrentDate)
            return Constant(now.date(), DATE) if today else Constant(now, TIMESTAMP)
        case _:
            return None
    return call("extract", moment(this), option=date_unit(source, part, DAY_PARTS + TIME_UNITS))
