"""Points out where a query treats a text column as something else.

A column of dates or amounts in an unusual form is read as text. The query then runs, and
without a word would give a confident answer to another question.
"""

from collections.abc import Iterable, Iterator

from hushroom._plan.expressions import Call, Expression
from hushroom._plan.types import TEXT
from hushroom._sql.lineage import Lineage

_ORDERINGS = ("less", "at_most", "greater", "at_least")


def cautions(expressions: Iterable[Expression], lineage: Lineage) -> list[str]:
    return list(dict.fromkeys(note for each in expressions for note in _cautions(each, lineage)))


def _cautions(expression: Expression, lineage: Lineage) -> Iterator[str]:
    if not isinstance(expression, Call):
        return
    for argument in expression.arguments:
        yield from _cautions(argument, lineage)
        if argument.type == TEXT and (column := lineage.declared(argument)):
            name = column.name
            if expression.function in _ORDERINGS:
                yield (
                    f"{name} is text, so it is compared letter by letter, not as a date or number."
                )
            if expression.function == "cast":
                yield f"{name} is text. A value that does not convert counts as NULL."
