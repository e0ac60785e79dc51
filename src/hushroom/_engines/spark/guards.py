"""Keeps values inside their types, without making a statement double at each level of nesting.

Spark copies an expression into each place that names its result, when it pushes a filter down.
So the guards that most queries meet name their value once. They also use no lambda, which
would take the whole stage out of generated code.
"""

import hashlib
from collections.abc import Callable, Sequence

from hushroom._engines.spark.quoting import whole

_LONGEST_REPEATED = 300
_LARGEST, _SMALLEST = 2**63 - 1, -(2**63)


def using(sql: str, body: Callable[[str], str]) -> str:
    """Use a value more than once. Repeating long text would double it at every level."""
    if len(sql) <= _LONGEST_REPEATED:
        return f"({body(sql)})"
    return once(sql, body)


def once(sql: str, body: Callable[[str], str]) -> str:
    """Work a value out once, however often it is used."""
    # No column has such a name, and no inner lambda hides it with another value.
    variable = f"`@{hashlib.sha256(sql.encode(errors='replace')).hexdigest()[:16]}`"
    return f"transform(array({sql}), {variable} -> {body(variable)})[0]"


def using_all(values: Sequence[str], body: Callable[..., str]) -> str:
    """`using`, for a body that takes several values."""
    if not values:
        return body()
    return using(values[0], lambda x: using_all(values[1:], lambda *rest: body(x, *rest)))


def finite(sql: str) -> str:
    """NULL in place of NaN and the infinities, and 0 in place of -0.

    A finite number is its own remainder by infinity, and an infinite one's is NaN.
    """
    return f"(nanvl(({sql}) % double('inf'), NULL) + 0D)"


def whole_within(sql: str, low: int, high: int) -> str:
    """An integer, or NULL outside limits that have zero between them.

    The value is moved so far that it overflows if it is past a limit, and is then moved back.
    """
    up, down = whole(_LARGEST - high), whole(_SMALLEST - low)
    return f"(try_add(try_add(({sql}) | 0L, {up}) - {up}, {down}) - {down})"


def within(sql: str, low: str, high: str) -> str:
    return using(sql, lambda x: f"CASE WHEN {x} >= {low} AND {x} <= {high} THEN {x} END")


def limited(sql: str, low: int, high: int) -> str:
    """An integer moved to the nearest limit, as the 32 bits that Spark's functions take.

    NULL becomes `low`.
    """
    return f"CAST(least(greatest({sql}, {whole(low)}), {whole(high)}) AS INT)"
