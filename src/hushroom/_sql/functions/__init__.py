"""The functions and operators that a query may use, and the plan's calls that they become.

A plan's function has one meaning, which is DuckDB's. Where another dialect means something
else, the rule here builds that meaning from the plan's functions, or refuses.
"""

from typing import TYPE_CHECKING

from sqlglot import exp

from hushroom._plan.expressions import Expression
from hushroom._sql.functions import (
    calendar,
    conditions,
    conversions,
    intervals,
    matching,
    numbers,
    strings,
)
from hushroom._sql.functions.calls import name_of, unknown

if TYPE_CHECKING:
    from hushroom._sql.binder import Binder

_FAMILIES = (numbers, conditions, strings, matching, calendar, intervals, conversions)


def bind_function(binder: "Binder", node: exp.Expr) -> Expression:
    for family in _FAMILIES:
        result: Expression | None = family.bind(binder, node)
        if result is not None:
            return result
    raise unknown(binder.source, node, name_of(binder.source, node) or node.key)
