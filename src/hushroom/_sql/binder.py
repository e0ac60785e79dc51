"""Turns sqlglot's expressions into typed ones. A form with no rule here is refused."""

from collections.abc import Callable

from sqlglot import exp

from hushroom._plan.expressions import Call, Constant, Expression
from hushroom._plan.types import BOOLEAN, TEXT, TIMESTAMP
from hushroom._sql import literals
from hushroom._sql.coercion import Coercion, Mistyped, call
from hushroom._sql.functions import arithmetic, bind_function, casts, intervals, matching, strings
from hushroom._sql.functions.calls import check_call
from hushroom._sql.scope import Scope
from hushroom._sql.source import Source, spelling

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
_NAMES: dict[type, str] = {
    exp.Placeholder: "a parameter",
    exp.Interval: "an interval in this place",
    exp.Star: "* in this place",
}


class Binder:
    """Binds expressions of one row. `ClauseBinder` adds aliases and whatever reads other rows."""

    def __init__(self, source: Source, scope: Scope, types: Coercion) -> None:
        self.source, self.scope, self.types = source, scope, types

    def condition(self, node: exp.Expr) -> Expression:
        return self.bind(node, lambda value: self.types.to(value, BOOLEAN))

    def bind(
        self, node: exp.Expr, then: Callable[[Expression], Expression] = lambda value: value
    ) -> Expression:
        if not isinstance(node, exp.Expr):
            # sqlglot leaves a gap for some missing arguments. The enclosing call reports it.
            raise Mistyped("this function lacks an argument", "give its arguments in order.")
        try:
            return then(self._bind(node))
        except Mistyped as error:
            raise self.source.invalid(node, str(error), error.hint) from None

    def compare(self, function: str, left: Expression, right: Expression) -> Call:
        return call(function, *self._comparable([left, right]))

    def compare_with_list(self, value: exp.Expr, items: list[exp.Expr]) -> Call:
        if not items:
            raise Mistyped("IN needs at least one value", "list the values in brackets.")
        return call("in", *self._comparable([self.bind(each) for each in (value, *items)]))

    def case(self, pairs: list[tuple[Expression, Expression]], default: Expression) -> Call:
        *results, default = self.types.unify([*(result for _, result in pairs), default])
        branches = (part for pair, r in zip(pairs, results, strict=True) for part in (pair[0], r))
        return call("case", *branches, default)

    def _bind(self, node: exp.Expr) -> Expression:
        take = self.source.take
        if type(node) in _COMPARISONS:
            return self._comparison(node)
        check_call(self.source, node)
        if type(node) in arithmetic.OPERATORS:
            return arithmetic.bind(self, node)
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
                return (literals.number if node.is_number else literals.string)(node.this)
            case exp.ByteString() if self.source.dialect in ("duckdb", "postgres"):
                return literals.string(node.this)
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
                return self.compare_with_list(*take(node, "this", "expressions"))
            case exp.Between():
                value, low, high = self._operands(*take(node, "this", "low", "high"))
                ends = self.compare("at_least", value, low), self.compare("at_most", value, high)
                return call("and", *ends)
            case exp.Like() | exp.ILike():
                return matching.like(self, node, None)
            case exp.Escape() if isinstance(node.this, exp.Like | exp.ILike):
                return matching.like(self, node.this, node.expression)
            case exp.SimilarTo() if self.source.dialect == "postgres":
                return matching.similar_to(self, node)
            case exp.SafeFunc():
                # BigQuery's SAFE. prefix gives NULL for an error, as every function here does.
                return self.bind(*take(node, "this"))
            case exp.Case():
                return self._case(node)
            case exp.Cast():
                return casts.bind_cast(self, node)
            case exp.DPipe():
                parts = map(self.bind, take(node, "this", "expression", ignoring=("safe",)))
                return strings.append([casts.convert(self, node, each, TEXT) for each in parts])
        if isinstance(node, exp.Func) and type(node) not in _NAMES:
            return bind_function(self, node)
        raise self.source.unsupported(node, _NAMES.get(type(node)) or spelling(node)[:60])

    def _name(self, node: exp.Column) -> Expression:
        if (value := self.scope.find(node)) is None:
            raise self.scope.unknown(node, ())
        return value

    def _comparison(self, node: exp.Expr) -> Expression:
        left, right = self.source.take(node, "this", "expression")
        for side in (left, right):
            # DuckDB and sqlglot group a = b IS NULL, and chains like it, differently.
            if type(side) in _COMPARISONS or isinstance(side, exp.Is | exp.Not):
                hint = "add brackets to say which comes first."
                raise self.source.invalid(node, "these comparisons can be read in two ways", hint)
        result = self.compare(_COMPARISONS[type(node)], *self._operands(left, right))
        return call("not", result) if isinstance(node, exp.NullSafeNEQ) else result

    def _operands(self, *nodes: exp.Expr) -> list[Expression]:
        """Beside an interval, each side of a comparison is a length of time."""
        if any(map(intervals.is_interval, nodes)):
            return [intervals.duration(self, each) for each in nodes]
        return [self.bind(each) for each in nodes]

    def _comparable(self, values: list[Expression]) -> list[Expression]:
        if self.source.dialect in casts.ZONED and any(each.type == TIMESTAMP for each in values):
            values = [casts.instant(self, each) if each.type == TEXT else each for each in values]
        return self.types.unify(values, comparing=True)

    def _is(self, node: exp.Is) -> Expression:
        value, test, negate = self.source.take(node, "this", "expression", "negate")
        if isinstance(test, exp.Null):
            result = call("is_null", self.bind(value))
        elif isinstance(test, exp.Boolean):
            result = call("same", self.condition(value), self.bind(test))
        else:
            raise self.source.unsupported(node, "this form of IS")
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
