"""The means of keeping a value away from an operation that would fail on it.

PostgreSQL has no TRY, so every failure has to be foreseen. Its planner also works out whatever
is constant, even in a branch of CASE that no row takes. So either an operand is made NULL
first, or a CASE has a condition that is constant whenever the risky part is.

Throughout this package, SQL that is passed or returned is safe to put beside any operator.
"""

from collections.abc import Callable

from hushroom._engines.postgres import quoting
from hushroom._plan.types import Type

_LONGEST_REPEATED = 300
# No text has as many characters as this, and twice it still fits in 32 bits.
FAR = 2**30 - 1

_OUTSIDE = {
    "number": ("'-Infinity'", "'Infinity'"),
    "date": ("DATE '0001-12-31 BC'", "DATE '10000-01-01'"),
    "timestamp": ("TIMESTAMP '0001-12-31 23:59:59.999999 BC'", "TIMESTAMP '10000-01-01'"),
}


def above(sql: str, limit: object) -> str:
    """The value if it is over `limit`, or NULL. It is written once, and so worked out once."""
    return f"nullif(greatest({sql}, {limit}), {limit})"


def below(sql: str, limit: object) -> str:
    """The value if it is under `limit`, or NULL. NaN is over every limit."""
    return f"nullif(least({sql}, {limit}), {limit})"


def between(sql: str, low: object, high: object) -> str:
    """The value if it is strictly between the limits, or NULL."""
    return below(above(sql, low), high)


def in_range(sql: str, type_: Type) -> str:
    """NULL in place of a value that the plan's type does not have, and 0 in place of -0.

    An integer or a decimal comes as a `numeric` that has the type's scale.
    """
    if type_.kind in ("integer", "decimal"):
        kept = between(sql, *quoting.limits(type_))
        return f"{kept}::bigint" if type_.kind == "integer" else kept
    kept = between(sql, *_OUTSIDE[type_.kind])
    return kept if type_.temporal else f"({kept} + 0)"


def using(body: Callable[..., str], *values: str, always: bool = False) -> str:
    """Use values more than once. Repeating long text would double it at every level.

    OFFSET stops the planner from doing the same. A name follows from its value, so that an
    inner one never hides an outer one, and `quoting.name` never gives such a name.
    `always` is for a value that is short to write but slow to work out.
    """
    long = [each for each in values if always or len(each) > _LONGEST_REPEATED]
    names = {each: f'"~{quoting.digest(each)[:24]}"' for each in long}
    result = body(*(names.get(each, each) for each in values))
    if not names:
        return f"({result})"
    bound = ", ".join(f"{value} AS {name}" for value, name in names.items())
    return f"(SELECT {result} FROM (SELECT {bound} OFFSET 0) AS bound)"


def clamped(sql: str, low: object, high: object) -> str:
    """least and greatest skip NULL, so alone they would turn it into a limit."""
    return using(
        lambda x: f"CASE WHEN {x} IS NOT NULL THEN least(greatest({x}, {low}), {high}) END", sql
    )
