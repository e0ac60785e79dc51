"""Expressions. Each reads one row, gives the same value every time, and cannot fail."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from hushroom._plan.patterns import read_regex
from hushroom._plan.types import BOOLEAN, TEXT, Type, Value

CELL_LENGTH = 256


@dataclass(frozen=True)
class Column:
    """A column of the input relation. Its name is unique in the whole plan.

    `length` is about how long its text can get, so that growth is tracked through subqueries.
    """

    name: str
    type: Type
    length: int = CELL_LENGTH


@dataclass(frozen=True)
class Constant:
    value: Value
    type: Type


@dataclass(frozen=True)
class Call:
    """One of the functions in `functions`. `option` is a word from that function's own list."""

    function: str
    arguments: tuple["Expression", ...]
    type: Type
    option: str = ""

    @cached_property
    def size(self) -> int:
        """The number of nodes, counting a shared one each time and a long literal as several."""
        return 1 + sum(
            each.size if isinstance(each, Call) else 1 + _literal_length(each) // 20
            for each in self.arguments
        )

    @cached_property
    def length(self) -> int:
        """About how long a text result can get, if a cell has `CELL_LENGTH` characters."""
        return _text_length(self) if self.type == TEXT else 64

    @cached_property
    def depth(self) -> int:
        return 1 + max((each.depth for each in self.arguments if isinstance(each, Call)), default=0)


Expression: TypeAlias = Column | Constant | Call

TRUE = Constant(True, BOOLEAN)


def length_of(expression: Expression) -> int:
    return _literal_length(expression) if isinstance(expression, Constant) else expression.length


def _text_length(call: Call) -> int:
    """Privacy: each function whose result can be longer than all its arguments needs a case."""
    lengths = [length_of(each) for each in call.arguments]
    match call.function, call.arguments:
        case "append" | "concat", _:
            return sum(lengths)
        case "concat_ws", (_, *parts):
            return sum(lengths[1:]) + lengths[0] * len(parts[1:])
        case "repeat", (_, Constant(int(count))):
            # Repeating empty text still takes time.
            return max(lengths[0], 1) * max(count, 0)
        case "lpad" | "rpad", (_, Constant(int(count)), _):
            return max(count, 0)
        case "replace", (_, old, _):
            shortest = max(lengths[1], 1) if isinstance(old, Constant) else 1
            # As a ratio, since a real cell can hold a search that is longer than a usual one.
            return max(lengths[0], -(-lengths[0] * lengths[2] // shortest))
        case "regex_replace", (_, Constant(str(pattern)), Constant(str(new))):
            if call.option == "first":
                return lengths[0] * (1 + new.count("\\")) + len(new)
            regex = read_regex(pattern)
            places = lengths[0] if regex and not regex.matches_empty else 2 * lengths[0] + 1
            return places * max(len(new), 1)
        case "regex_extract" | "translate", (_, _, _):
            return lengths[0]
        case "format_time", (_, _):
            return 16 * lengths[-1]
        case "md5" | "sha256" | "cast", _:
            return max([64, *lengths])
    return max(lengths, default=0)


def _literal_length(expression: Expression) -> int:
    return len(str(expression.value)) if isinstance(expression, Constant) else 0


def columns_in(expression: Expression) -> Iterator[Column]:
    """Every use of a column, from left to right."""
    if isinstance(expression, Column):
        yield expression
    elif isinstance(expression, Call):
        for argument in expression.arguments:
            yield from columns_in(argument)


def substitute(expression: Expression, new: Mapping[Expression, Expression]) -> Expression:
    """Replace the largest parts of `expression` that `new` has an entry for."""
    if isinstance(expression, Constant):
        return expression
    if expression in new:
        return new[expression]
    if isinstance(expression, Column):
        return expression
    return replace(expression, arguments=tuple(substitute(a, new) for a in expression.arguments))


def conjuncts(condition: Expression) -> list[Expression]:
    """The conditions that must all be true for `condition` to be."""
    if isinstance(condition, Call) and condition.function == "and":
        return [part for argument in condition.arguments for part in conjuncts(argument)]
    return [] if condition == TRUE else [condition]


def all_of(conditions: Iterable[Expression]) -> Expression:
    """The inverse of `conjuncts`."""
    parts = tuple(dict.fromkeys(conditions))
    if len(parts) > 1:
        return Call("and", parts, BOOLEAN)
    return parts[0] if parts else TRUE


def equalities(condition: Expression) -> set[tuple[Expression, Expression]]:
    """The pairs, in both orders, that are equal wherever `condition` is true."""
    pairs = set()
    for part in conjuncts(condition):
        if isinstance(part, Call) and part.function == "equal":
            left, right = part.arguments
            pairs |= {(left, right), (right, left)}
    return pairs
