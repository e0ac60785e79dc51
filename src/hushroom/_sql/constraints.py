"""Reads off WHERE the few values that an expression can still have."""

import datetime as dt
from collections.abc import Sequence

from hushroom._plan.expressions import Call, Expression, columns_in
from hushroom._plan.types import DATE, INTEGER, TIMESTAMP, Value
from hushroom._sql.coercion import Coercion

# Past these, most listed groups would be empty, and selecting the real ones serves better.
_MOST_DAYS = 40_000
_MOST_INTEGERS = 1_000

_MIRRORED = {
    "equal": "equal",
    "less": "greater",
    "at_most": "at_least",
    "greater": "less",
    "at_least": "at_most",
}


def allowed_values(
    expression: Expression, conditions: Sequence[Expression], types: Coercion
) -> list[Value] | None:
    """Every value that `expression` can have where `conditions` hold, or None if not few."""
    # A range on a timestamp bounds its date, and so does one on a date read as a timestamp.
    subjects = {expression}
    if expression.type == DATE:
        subjects.add(Call("cast", (expression,), TIMESTAMP))
        if isinstance(expression, Call) and expression.function == "cast":
            subjects |= {each for each in expression.arguments if each.type == TIMESTAMP}

    lows, highs = list[int](), list[int]()
    for function, subject, others in _comparisons(conditions, subjects):
        values = [types.value_of(each) for each in others]
        if function in ("equal", "in") and subject == expression:
            return [each for each in dict.fromkeys(values) if each is not None]
        if function != "in" and (place := _ordinal(values[0])) is not None:
            if function not in ("less", "at_most"):
                lows.append(place)
            if function not in ("greater", "at_least"):
                at_midnight = isinstance(values[0], dt.datetime) and values[0].time() == dt.time()
                highs.append(place - (function == "less" and at_midnight))

    most = {DATE: _MOST_DAYS, INTEGER: _MOST_INTEGERS}.get(expression.type)
    if most is None or not lows or not highs or min(highs) - max(lows) > most:
        return None
    places = range(max(lows), min(highs) + 1)
    return [dt.date.fromordinal(each) if expression.type == DATE else each for each in places]


def _comparisons(
    conditions: Sequence[Expression], subjects: set[Expression]
) -> list[tuple[str, Expression, tuple[Expression, ...]]]:
    """Each comparison of a subject with constants, written with the subject first."""
    found = []
    for condition in conditions:
        if isinstance(condition, Call) and condition.function in ("in", *_MIRRORED):
            function, arguments = condition.function, condition.arguments
            if function != "in" and arguments[0] not in subjects:
                function, arguments = _MIRRORED[function], arguments[::-1]
            constant = not any(column for each in arguments[1:] for column in columns_in(each))
            if arguments[0] in subjects and constant:
                found.append((function, arguments[0], arguments[1:]))
    return found


def _ordinal(value: Value) -> int | None:
    if isinstance(value, dt.date):
        return value.toordinal()
    return value if isinstance(value, int) else None
