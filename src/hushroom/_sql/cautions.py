"""Points out where a query treats a text column as something else.

A column of dates or amounts in an unusual form is read as text. The query then runs, and
without a word would give a confident answer to another question.
"""

from collections.abc import Iterable, Iterator

from hushroom._plan.expressions import Call, Column, Expression
from hushroom._plan.types import TEXT
from hushroom._sql.scope import Scope

_ORDERINGS = ("less", "at_most", "greater", "at_least")


def cautions(expressions: Iterable[Expression], scope: Scope) -> list[str]:
    return list(dict.fromkeys(note for each in expressions for note in _cautions(each, scope)))


def _cautions(expression: Expression, scope: Scope) -> Iterator[str]:
    if not isinstance(expression, Call):
        return
    for argument in expression.arguments:
        yield from _cautions(argument, scope)
        if isinstance(argument, Column) and argument.type == TEXT:
            name = scope.origin(argument)[1].name
            if expression.function in _ORDERINGS:
                yield (
                    f"{name} is text, so it is compared letter by letter, not as a date or number."
                )
            if expression.function == "cast":
                yield f"{name} is text. A value that does not convert, such as £12, counts as NULL."
