"""The functions that a plan may call, with their types. Anything else is refused.

Privacy: every function here depends on its arguments alone, and an engine must give
NULL where it would otherwise raise an error or give NaN or an infinity. Text cannot
grow past a limit, so that no expression can exhaust memory on a chosen person's rows.
"""

from collections.abc import Sequence
from string import punctuation

from hushroom._plan.expressions import Call, Constant, Expression
from hushroom._plan.types import (
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    TEXT,
    TIMESTAMP,
    Type,
    decimal,
)

MAX_TEXT_LENGTH = 16_384

COMPARISONS = ("equal", "unequal", "less", "at_most", "greater", "at_least", "same")
DAY_UNITS = ("year", "quarter", "month", "week", "day")
TIME_UNITS = ("hour", "minute", "second")
DAY_PARTS = (*DAY_UNITS, "dow", "isodow", "doy", "isoyear")

_OPTIONS = {
    "extract": DAY_PARTS + TIME_UNITS,
    "truncate": DAY_UNITS + TIME_UNITS,
    "shift": DAY_UNITS + TIME_UNITS,
    "difference": DAY_UNITS + TIME_UNITS,
}

_SIGNATURES: dict[str, list[tuple[tuple[Type, ...], Type]]] = {
    "not": [((BOOLEAN,), BOOLEAN)],
    "divide": [((NUMBER, NUMBER), NUMBER)],
    "quotient": [((INTEGER, INTEGER), INTEGER)],
    "power": [((NUMBER, NUMBER), NUMBER)],
    **{name: [((NUMBER,), NUMBER)] for name in ("sqrt", "exp", "ln", "log10", "log2")},
    **{name: [((TEXT,), TEXT)] for name in ("lower", "upper")},
    **{name: [((TEXT,), TEXT), ((TEXT, TEXT), TEXT)] for name in ("trim", "ltrim", "rtrim")},
    **{name: [((TEXT, INTEGER), TEXT)] for name in ("left", "right")},
    **{name: [((TEXT, TEXT), BOOLEAN)] for name in ("starts_with", "ends_with", "contains")},
    **{name: [((TEXT,) * 2, BOOLEAN), ((TEXT,) * 3, BOOLEAN)] for name in ("like", "ilike")},
    "length": [((TEXT,), INTEGER)],
    "append": [((TEXT, TEXT), TEXT)],
    "substring": [((TEXT, INTEGER), TEXT), ((TEXT, INTEGER, INTEGER), TEXT)],
    "split_part": [((TEXT, TEXT, INTEGER), TEXT)],
    "extract": [((DATE,), INTEGER), ((TIMESTAMP,), INTEGER)],
    "truncate": [((DATE,), TIMESTAMP), ((TIMESTAMP,), TIMESTAMP)],
    "format_time": [((DATE, TEXT), TEXT), ((TIMESTAMP, TEXT), TEXT)],
    "add_days": [((DATE, INTEGER), DATE)],
    "shift": [((TIMESTAMP, INTEGER), TIMESTAMP)],
    "difference": [((DATE, DATE), INTEGER), ((TIMESTAMP, TIMESTAMP), INTEGER)],
}


def can_cast(source: Type, target: Type) -> bool:
    """Dates convert to other dates, numbers and booleans to each other, and all to text."""
    return TEXT in (source, target) or source.temporal == target.temporal


def result_type(function: str, arguments: Sequence[Expression], option: str = "") -> Type | None:
    """The type of a call other than a cast, or None if there is no such call."""
    types = tuple(argument.type for argument in arguments)
    if not types or option not in _OPTIONS.get(function, ("",)):
        return None
    if function == "format_time" and not isinstance(arguments[-1], Constant):
        return None
    if function in ("like", "ilike") and len(arguments) == 3 and not escapes_safely(*arguments[1:]):
        return None
    if function in _SIGNATURES:
        return next((result for takes, result in _SIGNATURES[function] if takes == types), None)
    if function == "case":
        conditions, results = types[:-1:2], (*types[1::2], types[-1])
        valid = len(types) % 2 and set(conditions) == {BOOLEAN} and len(set(results)) == 1
        return results[0] if valid else None
    if function == "round":
        return _rounded(arguments)
    if function == "multiply" and len(types) == 2 and {t.kind for t in types} == {"decimal"}:
        scale = types[0].scale + types[1].scale
        return decimal(types[0].precision + types[1].precision, scale) if scale <= 18 else None
    return _on_one_type(function, types[0], len(types)) if len(set(types)) == 1 else None


def escapes_safely(pattern: Expression, escape: Expression) -> bool:
    """Privacy: a pattern that ends in its escape raises on some rows only, even inside TRY."""
    match pattern, escape:
        case Constant(str(text)), Constant(str(mark)) if len(mark) == 1 and mark in punctuation:
            return (len(text) - len(text.rstrip(mark))) % 2 == 0
    return False


def _on_one_type(function: str, type_: Type, count: int) -> Type | None:
    """The type of a call whose `count` arguments all have `type_`."""
    match function, count:
        case ("is_null", 1) | ("in", _) if count > 1 or function == "is_null":
            return BOOLEAN
        case (name, 2) if name in COMPARISONS:
            return BOOLEAN
        case ("and" | "or", _) if type_ == BOOLEAN:
            return BOOLEAN
        case ("coalesce" | "least" | "greatest", _):
            return type_
        case ("concat", _) if type_ == TEXT:
            return TEXT
        case ("add" | "subtract", 2) if type_.kind == "decimal":
            return decimal(type_.precision + 1, type_.scale)
        case ("floor" | "ceiling", 1) if type_.kind == "decimal":
            return decimal(type_.precision, 0)
        case ("floor" | "ceiling", 1) if type_ == NUMBER:
            return NUMBER
        case ("sign", 1) if type_.numeric:
            return INTEGER
        case ("add" | "subtract" | "multiply" | "remainder", 2) if type_.numeric:
            return type_
        case ("negate" | "abs", 1) | ("clamp" | "within", 3) if type_.numeric:
            return type_
    return None


def _rounded(arguments: Sequence[Expression]) -> Type | None:
    match arguments:
        case [value, Constant(int(digits), Type("integer"))] if abs(digits) <= 18:
            if value.type.kind == "decimal":
                return decimal(value.type.precision, min(value.type.scale, max(digits, 0)))
            return value.type if value.type.numeric else None
    return None


def is_well_typed(call: Call) -> bool:
    """Whether `call` is a known function with the type that it claims."""
    if call.length > MAX_TEXT_LENGTH:
        return False
    if call.function == "cast":
        single = len(call.arguments) == 1 and not call.option
        return single and can_cast(call.arguments[0].type, call.type)
    return result_type(call.function, call.arguments, call.option) == call.type
