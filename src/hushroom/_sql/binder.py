"""Turns sqlglot's expressions into typed ones. A form with no rule here is refused."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeAlias

from sqlglot import exp

from hushroom._plan.expressions import Call, Column, Constant, Expression
from hushroom._plan.functions import DAY_UNITS, TIME_UNITS, escapes_safely
from hushroom._plan.types import BOOLEAN, DATE, INTEGER, TEXT, TIMESTAMP
from hushroom._sql import literals
from hushroom._sql.coercion import Coercion, Mistyped, call
from hushroom._sql.functions import bind_function
from hushroom._sql.scope import Scope
from hushroom._sql.source import Source, spelling

Aggregate: TypeAlias = Callable[[exp.Expr], Expression]

NULL = Constant(None, TEXT)

_COMPARISONS: dict[type, str] = {
    exp.EQ: "equal",
    exp.NEQ: "unequal",
    exp.LT: "less",
    exp.LTE: "at_most",
    exp.GT: "greater",
    exp.GTE: "at_least",
    exp.NullSafeEQ: "same",
    exp.NullSafeNEQ: "same",
}
_ARITHMETIC: dict[type, str] = {
    exp.Add: "add",
    exp.Sub: "subtract",
    exp.Mul: "multiply",
    exp.Div: "divide",
    exp.IntDiv: "quotient",
    exp.Mod: "remainder",
}
_NAMES: dict[type, str] = {
    exp.Window: "a window function",
    exp.Subquery: "a subquery",
    exp.Exists: "a subquery",
    exp.Placeholder: "a parameter",
    exp.Interval: "an interval that is not added to a date",
    exp.Star: "* in this place",
}


def is_aggregate(node: exp.Expr) -> bool:
    mean = isinstance(node, exp.Anonymous) and node.name.lower() == "mean"
    return mean or isinstance(node, exp.AggFunc | exp.Filter | exp.WithinGroup)


class Binder:
    """Binds expressions in one clause.

    A bare name is a column if there is one, and else one of `aliases`; for the names in
    `prefer`, the alias comes first. Without `aggregate`, the clause may have no aggregate.
    """

    def __init__(
        self,
        source: Source,
        scope: Scope,
        types: Coercion,
        clause: str,
        aliases: Mapping[str, Callable[["Binder"], Expression]],
        aggregate: Aggregate | None = None,
        prefer: Collection[str] = (),
    ) -> None:
        self.source, self.scope, self.types = source, scope, types
        self.clause, self.aggregate = clause, aggregate
        self._aliases, self._prefer = aliases, prefer

    def condition(self, node: exp.Expr) -> Expression:
        return self.bind(node, lambda value: self.types.to(value, BOOLEAN))

    def bind(
        self, node: exp.Expr, then: Callable[[Expression], Expression] = lambda value: value
    ) -> Expression:
        try:
            return then(self._bind(node))
        except Mistyped as error:
            raise self.source.invalid(node, str(error), error.hint) from None

    def compare(self, function: str, left: Expression, right: Expression) -> Call:
        return call(function, *self.types.unify([left, right], comparing=True))

    def case(self, pairs: list[tuple[Expression, Expression]], default: Expression) -> Call:
        *results, default = self.types.unify([*(result for _, result in pairs), default])
        branches = (part for pair, r in zip(pairs, results, strict=True) for part in (pair[0], r))
        return call("case", *branches, default)

    def _bind(self, node: exp.Expr) -> Expression:
        take = self.source.take
        if type(node) in _COMPARISONS:
            return self._comparison(node)
        if type(node) in _ARITHMETIC:
            return self._arithmetic(node)
        if is_aggregate(node):
            if self.aggregate is None:
                hint = "aggregates go in SELECT, HAVING and ORDER BY, and do not nest."
                raise self.source.invalid(node, f"an aggregate cannot be in {self.clause}", hint)
            return self.aggregate(node)
        match node:
            case exp.Column() if isinstance(node.this, exp.Identifier):
                return self._name(node)
            case exp.Paren():
                return self.bind(*take(node, "this"))
            case exp.Null():
                return NULL
            case exp.Boolean():
                return Constant(bool(node.this), BOOLEAN)
            case exp.Literal() | exp.RawString():
                return literals.number(node.this) if node.is_number else Constant(node.this, TEXT)
            case exp.Neg() if isinstance(node.this, exp.Literal) and node.this.is_number:
                return literals.number(f"-{node.this.this}")
            case exp.Neg():
                return call("negate", self.bind(node.this, self.types.numeric))
            case exp.Not():
                return call("not", self.condition(*take(node, "this")))
            case exp.And() | exp.Or():
                return call(node.key, *map(self.condition, node.flatten(unnest=False)))
            case exp.Is():
                return self._is(node)
            case exp.In():
                value, items = take(node, "this", "expressions")
                if not items:
                    raise Mistyped("IN needs at least one value", "list the values in brackets.")
                bound = [self.bind(each) for each in (value, *items)]
                return call("in", *self.types.unify(bound, comparing=True))
            case exp.Between():
                value, low, high = map(self.bind, take(node, "this", "low", "high"))
                ends = self.compare("at_least", value, low), self.compare("at_most", value, high)
                return call("and", *ends)
            case exp.Like() | exp.ILike():
                return self._like(node, [])
            case exp.Escape() if isinstance(node.this, exp.Like | exp.ILike):
                return self._like(node.this, [node.expression])
            case exp.Case():
                return self._case(node)
            case exp.Cast():
                return self._cast(node)
            case exp.DPipe():
                parts = map(self.bind, take(node, "this", "expression", ignoring=("safe",)))
                return call("append", *(self.types.cast(each, TEXT) for each in parts))
        if isinstance(node, exp.Func) and type(node) not in _NAMES:
            return bind_function(self, node)
        raise self.source.unsupported(node, _NAMES.get(type(node)) or spelling(node)[:60])

    def _name(self, node: exp.Column) -> Expression:
        alias = None if node.table else self._aliases.get(node.name.lower())
        column: Column | None = None
        if not (alias and node.name.lower() in self._prefer):
            column = self.scope.find(node)
        if column is not None:
            return column
        if alias is None:
            raise self.scope.unknown(node, self._aliases)
        return alias(self)

    def _comparison(self, node: exp.Expr) -> Expression:
        left, right = self.source.take(node, "this", "expression")
        for side in (left, right):
            # DuckDB and sqlglot group a = b IS NULL, and chains like it, differently.
            if type(side) in _COMPARISONS or isinstance(side, exp.Is | exp.Not):
                hint = "add brackets to say which comes first."
                raise self.source.invalid(node, "these comparisons can be read in two ways", hint)
        result = self.compare(_COMPARISONS[type(node)], self.bind(left), self.bind(right))
        return call("not", result) if isinstance(node, exp.NullSafeNEQ) else result

    def _cast(self, node: exp.Cast) -> Expression:
        value, to = self.source.take(node, "this", "to", ignoring=("safe",))
        type_ = literals.type_named(self.source, to)
        result = self.types.cast(self.bind(value), type_, not isinstance(node, exp.TryCast))
        bits = literals.NARROW_INTEGERS.get(to.this.name)
        if bits is None:
            return result
        held = range(-(2 ** (bits - 1)), 2 ** (bits - 1))
        if isinstance(result, Constant) and isinstance(result.value, int) and result.value in held:
            return result
        return call("within", result, Constant(held[0], INTEGER), Constant(held[-1], INTEGER))

    def _is(self, node: exp.Is) -> Expression:
        value, test, negate = self.source.take(node, "this", "expression", "negate")
        if isinstance(test, exp.Null):
            result = call("is_null", self.bind(value))
        elif isinstance(test, exp.Boolean):
            result = call("same", self.condition(value), self.bind(test))
        else:
            raise self.source.unsupported(node, "this form of IS")
        return call("not", result) if negate else result

    def _like(self, node: exp.Expr, escape: list[exp.Expr]) -> Expression:
        value, pattern, negate = self.source.take(node, "this", "expression", "negate")
        parts = [self.types.to(self.bind(each), TEXT) for each in (value, pattern, *escape)]
        if escape and not escapes_safely(*parts[1:]):
            raise Mistyped(
                "ESCAPE needs a punctuation mark, and a literal pattern that does not end in it",
                "write LIKE '100!%' ESCAPE '!', for example.",
            )
        result = call(node.key, *parts)
        return call("not", result) if negate else result

    def _case(self, node: exp.Case) -> Expression:
        subject, branches, default = self.source.take(node, "this", "ifs", "default")
        tested = self.bind(subject) if subject else None
        pairs = []
        for branch in branches:
            when, then = self.source.take(branch, "this", "true")
            holds = (
                self.compare("equal", tested, self.bind(when)) if tested else self.condition(when)
            )
            pairs.append((holds, self.bind(then)))
        return self.case(pairs, self.bind(default) if default else NULL)

    def _arithmetic(self, node: exp.Expr) -> Expression:
        function = _ARITHMETIC[type(node)]
        first, second = self.source.take(node, "this", "expression")
        if function == "add" and isinstance(first.unnest(), exp.Interval):
            first, second = second, first
        left = self.bind(first)
        if function in ("add", "subtract") and isinstance(second.unnest(), exp.Interval):
            return self._shift(left, second.unnest(), backward=function == "subtract")
        right = self.bind(second)
        if function == "add" and right.type == DATE:
            left, right = right, left
        if left.type == DATE and function in ("add", "subtract") and right.type == INTEGER:
            return call("add_days", left, right if function == "add" else call("negate", right))
        if function == "subtract" and left.type.temporal:
            if TIMESTAMP in (left.type, right.type):
                raise self.source.unsupported(node, "subtracting timestamps", "use date_diff.")
            return call("difference", self.types.to(right, DATE), left, option="day")
        return self.types.arithmetic(function, left, right)

    def _shift(self, moment: Expression, interval: exp.Expr, backward: bool) -> Expression:
        count, unit = self.source.take(interval, "this", "unit")
        if unit is None or count is None:
            raise self.source.unsupported(interval, "this interval", "write INTERVAL 3 MONTH.")
        steps = literals.number(count.this) if isinstance(count, exp.Literal) else self.bind(count)
        if steps.type != INTEGER:
            raise Mistyped("an interval needs a whole number", "use a smaller unit.")
        return call(
            "shift",
            self.types.to(moment, TIMESTAMP),
            call("negate", steps) if backward else steps,
            option=literals.date_unit(self.source, unit, DAY_UNITS + TIME_UNITS),
        )
