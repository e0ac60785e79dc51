"""The arithmetic operators, on numbers and on dates."""

from typing import TYPE_CHECKING

from sqlglot import exp

from hushroom._plan.expressions import Constant, Expression
from hushroom._plan.types import DATE, INTEGER, NUMBER, TEXT, TIMESTAMP
from hushroom._sql.coercion import call, whole
from hushroom._sql.functions import casts, intervals

if TYPE_CHECKING:
    from hushroom._sql.binder import Binder

OPERATORS: dict[type, str] = {
    exp.Add: "add",
    exp.Sub: "subtract",
    exp.Mul: "multiply",
    exp.Div: "divide",
    exp.IntDiv: "quotient",
    exp.Mod: "remainder",
}


def bind(binder: "Binder", node: exp.Expr) -> Expression:
    function, source = OPERATORS[type(node)], binder.source
    # "safe" says that dividing by zero gives NULL, as it always does here.
    first, second = source.take(node, "this", "expression", ignoring=("typed", "safe"))
    if function == "add" and intervals.is_interval(first):
        first, second = second, first
    if function in ("add", "subtract") and intervals.is_interval(second):
        return intervals.plus(binder, first, second, backward=function == "subtract")
    left, right = binder.bind(first), binder.bind(second)
    if function == "add" and right.type == DATE:
        left, right = right, left
    if left.type == DATE and function in ("add", "subtract") and right.type == INTEGER:
        return call("add_days", left, right if function == "add" else call("negate", right))
    if function == "subtract" and left.type.temporal:
        if TIMESTAMP in (left.type, right.type) or source.dialect in ("bigquery", "spark"):
            hint = "compare it with an INTERVAL, put it inside epoch(), or use date_diff."
            raise source.unsupported(node, "an interval between timestamps in this place", hint)
        return call("difference", binder.types.to(right, DATE), left, option="day")
    if function == "divide" and source.dialect == "postgres":
        return _postgres_division(binder, node, left, right)
    if function == "quotient" and source.dialect != "duckdb":
        return _whole_quotient(binder, left, right)
    return binder.types.arithmetic(function, left, right)


def _postgres_division(
    binder: "Binder", node: exp.Expr, left: Expression, right: Expression
) -> Expression:
    """Integers divide to an integer, and NUMERIC to NUMERIC, whose halves round upward."""
    kinds = {each.type.kind for each in (left, right) if each.type != TEXT}
    if kinds == {"integer"}:
        if any(map(_is_total, node.iter_expressions())):
            raise binder.source.unsupported(
                node,
                "dividing a SUM of integers by an integer in postgres",
                "PostgreSQL drops the fraction for some column types only. "
                "Write SUM(x)::numeric / n to keep it, or div(SUM(x), n) to drop it.",
            )
        return binder.types.arithmetic("quotient", left, right)
    ratio = binder.types.arithmetic("divide", left, right)
    return ratio if "number" in kinds else casts.by_digits(binder, ratio, casts.UNSIZED)


def _is_total(node: exp.Expr) -> bool:
    """Whether `node` takes its type from a SUM."""
    settled = (exp.Cast, exp.Count, exp.Predicate)
    return any(isinstance(e, exp.Sum) for e in node.walk(prune=lambda e: isinstance(e, settled)))


def _whole_quotient(binder: "Binder", left: Expression, right: Expression) -> Expression:
    """DIV drops the fraction whatever the types. Taking off the remainder keeps that exact."""
    types = binder.types
    if all(each.type == INTEGER or each == Constant(None, TEXT) for each in (left, right)):
        return types.arithmetic("quotient", left, right)
    even = types.arithmetic("subtract", left, types.arithmetic("remainder", left, right))
    ratio = types.to(types.arithmetic("divide", even, right), NUMBER)
    return types.cast(call("round", ratio, whole(0)), INTEGER)
