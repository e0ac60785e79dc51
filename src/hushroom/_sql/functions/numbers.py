"""Functions of numbers."""

import math
from typing import TYPE_CHECKING

from sqlglot import exp

from hushroom._plan.expressions import Constant, Expression
from hushroom._plan.functions import ON_NUMBERS
from hushroom._plan.types import INTEGER, NUMBER
from hushroom._sql.coercion import Mistyped, as_decimal, call, when, whole
from hushroom._sql.functions import casts
from hushroom._sql.functions.calls import arguments, literal_integer, typed

if TYPE_CHECKING:
    from hushroom._sql.binder import Binder


def bind(binder: "Binder", node: exp.Expr) -> Expression | None:
    take, types = binder.source.take, binder.types
    if node.key in ON_NUMBERS:
        return call(node.key, typed(binder, take(node, "this")[0], NUMBER))
    match node:
        case exp.Pi():
            return Constant(math.pi, NUMBER)
        case exp.Pow() | exp.Atan2() | exp.SafeDivide():
            function = {"pow": "power", "safedivide": "divide"}.get(node.key, node.key)
            pair = take(node, "this", "expression")
            return call(function, *(typed(binder, each, NUMBER) for each in pair))
        case exp.Abs() | exp.Sign():
            result = call(node.key, binder.bind(take(node, "this")[0], types.numeric))
            fractional = node.key == "sign" and binder.source.dialect == "postgres"
            return types.cast(result, NUMBER) if fractional else result
        case exp.Floor() | exp.Ceil():
            value = binder.bind(take(node, "this")[0], types.numeric)
            value = types.cast(value, NUMBER) if value.type == INTEGER else value
            result = call("floor" if isinstance(node, exp.Floor) else "ceiling", value)
            integral = binder.source.dialect == "spark" and value.type == NUMBER
            return types.cast(result, INTEGER) if integral else result
        case exp.Round() | exp.Trunc():
            return _round(binder, node)
        case exp.Log():
            return _log(binder, *take(node, "this", "expression"))
        case exp.Anonymous() if node.name.lower() == "pmod":
            value, size = map(binder.bind, arguments(node, 2, "pmod(a, 7)"))
            rest = types.arithmetic("remainder", value, size)
            wrapped = types.arithmetic("remainder", types.arithmetic("add", rest, size), size)
            return binder.case([(binder.compare("less", rest, whole(0)), wrapped)], rest)
    return None


def _round(binder: "Binder", node: exp.Expr) -> Expression:
    types, dialect = binder.types, binder.source.dialect
    # Both flags concern digits that are not whole, which are refused.
    flags = ("casts_non_integer_decimals", "fractions_supported")
    this, decimals = binder.source.take(node, "this", "decimals", ignoring=flags)
    digits = literal_integer(binder, decimals, "the number of digits") if decimals else 0
    if abs(digits) > 18:
        raise Mistyped(f"{node.key} cannot keep {digits} digits", "use a number from -18 to 18.")
    value = binder.bind(this, types.numeric)
    if dialect == "postgres" and value.type == INTEGER:
        value = types.cast(value, as_decimal(value) if decimals else NUMBER)
    result = call(node.key, value, whole(digits))
    if node.key == "round" and value.type == NUMBER:
        if dialect == "postgres" and not decimals:
            return _half_to_even(value, result)
        if dialect == "spark" and 0 < digits < casts.UNSIZED.scale:
            exact = call("round", casts.by_digits(binder, value, casts.UNSIZED), whole(digits))
            return call("coalesce", types.cast(exact, NUMBER), result)
    return result


def _half_to_even(value: Expression, rounded: Expression) -> Expression:
    half, two = Constant(0.5, NUMBER), Constant(2.0, NUMBER)
    tied = call("equal", call("abs", call("subtract", value, rounded)), half)
    even = call("multiply", call("round", call("multiply", value, half), whole(0)), two)
    return when(tied, even, rounded)


def _log(binder: "Binder", first: exp.Expr, second: exp.Expr | None) -> Expression:
    """sqlglot has already put the base first, and made `ln` of a dialect's natural `log`."""
    value = typed(binder, second or first, NUMBER)
    base = typed(binder, first, NUMBER) if second else Constant(10.0, NUMBER)
    if base == Constant(2.0, NUMBER):
        return call("log2", value)
    common = call("log10", value)
    return common if base == Constant(10.0, NUMBER) else call("divide", common, call("log10", base))
