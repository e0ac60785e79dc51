"""What declared ranges say about the size of an expression."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from hushroom._plan.expressions import Call, Column, Constant, Expression
from hushroom._plan.types import BOOLEAN, NUMBER, Value
from hushroom._sql.coercion import call

Range: TypeAlias = tuple[Fraction, Fraction]


def clamp_columns(
    expression: Expression, range_of: Callable[[Column], tuple[Value, Value] | None]
) -> Expression:
    """Hold each column that feeds the value to its range. Conditions see the real cells."""
    if not expression.type.numeric:
        return expression
    if isinstance(expression, Column) and (ends := range_of(expression)):
        return call("clamp", expression, *(Constant(end, expression.type) for end in ends))
    if isinstance(expression, Call):
        clamped = tuple(clamp_columns(each, range_of) for each in expression.arguments)
        return replace(expression, arguments=clamped)
    return expression


def value_range(expression: Expression) -> Range | None:
    """The lowest and highest value, where that follows from clamps and literals."""
    if expression.type == BOOLEAN:
        return Fraction(0), Fraction(1)
    if isinstance(expression, Constant) and isinstance(expression.value, int | float | Decimal):
        exact = Fraction(str(expression.value))
        return exact, exact
    if not isinstance(expression, Call) or not expression.type.numeric:
        return None
    arguments = expression.arguments
    if expression.function == "case":
        arguments = (*arguments[1::2], arguments[-1])
    elif expression.function == "clamp":
        arguments = arguments[1:]
    present = [each for each in arguments if each != Constant(None, each.type)]
    ranges = [found for each in present if (found := value_range(each))]
    if not ranges or len(ranges) < len(present):
        return None
    if expression.function in ("case", "clamp", "coalesce", "least", "greatest"):
        return min(low for low, _ in ranges), max(high for _, high in ranges)
    return _combine(expression, ranges) if len(ranges) == len(arguments) else None


def _combine(expression: Call, ranges: list[Range]) -> Range | None:
    (low, high), (other_low, other_high) = ranges[0], ranges[-1]
    match expression.function:
        case "cast" if expression.type == NUMBER or _is_exact(expression):
            return low, high
        case "within":
            return low, high
        case "negate":
            return -high, -low
        case "abs":
            return Fraction(0), max(abs(low), abs(high))
        case "add":
            return low + other_low, high + other_high
        case "subtract":
            return low - other_high, high - other_low
        case "multiply":
            corners = [a * b for a in ranges[0] for b in ranges[1]]
            return min(corners), max(corners)
        case "divide" if other_low > 0 or other_high < 0:
            corners = [a / b for a in ranges[0] for b in ranges[1]]
            return min(corners), max(corners)
    return None


def _is_exact(cast: Call) -> bool:
    source = cast.arguments[0].type
    return source != NUMBER and source.scale <= cast.type.scale
