"""Turns each aggregate into measures, and an expression over their noisy totals."""

from fractions import Fraction
from typing import Literal

from sqlglot import exp

from hushroom._plan.expressions import Call, Column, Constant, Expression
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.nodes import Measure
from hushroom._plan.statistics import MAX_VALUE
from hushroom._plan.types import BOOLEAN, INTEGER, NUMBER, Value, decimal
from hushroom._sql.binder import NULL, Binder, is_aggregate
from hushroom._sql.coercion import Mistyped, call
from hushroom._sql.ranges import clamp_columns, value_range
from hushroom._sql.scope import PEOPLE
from hushroom._sql.source import spelling, too_large

MAX_MEASURES = 100

_Kind = Literal["people", "count", "sum"]
_SUPPORTED = "the aggregates are COUNT, COUNT(DISTINCT the person column), SUM and AVG."


class Aggregates:
    """Collects the measures of one query. An aggregate that is used twice is paid for once.

    `max_rows` is the most rows that one person is declared to have after the joins.
    """

    def __init__(self, rows: Binder, max_rows: int | None) -> None:
        self.measures: dict[str, Measure] = {}
        self.averages: set[tuple[str, str]] = set()
        self.labels: dict[str, str] = {}
        self.notes: dict[str, None] = {}
        self._rows, self._source, self._max_rows = rows, rows.source, max_rows

    def bind(self, node: exp.Expr) -> Expression:
        written, only = node, None
        if isinstance(node, exp.Filter):
            node, where = self._source.take(node, "this", "expression")
            only = self._rows.condition(where.this)
        if isinstance(node, exp.Count):
            (argument,) = self._source.take(node, "this", ignoring=("big_int",))
            total = self._count(argument, only, spelling(written))
            return self._rows.types.cast(call("greatest", total, Constant(0.0, NUMBER)), INTEGER)
        if isinstance(node, exp.Sum | exp.Avg):
            (argument,) = self._source.take(node, "this")
        elif isinstance(node, exp.Anonymous) and is_aggregate(node) and len(node.expressions) == 1:
            argument = node.expressions[0]
        else:
            raise self._source.unsupported(node, spelling(node)[:60], _SUPPORTED)
        if isinstance(argument, exp.Distinct):
            raise self._source.unsupported(node, spelling(node)[:60], _SUPPORTED)

        value = self._filtered(self._addend(argument), only)
        inside = f"({spelling(argument)})" + (" with its filter" if only else "")
        total = self._measure("sum", value, f"sum{inside}")
        if not isinstance(node, exp.Sum):
            # Clamping keeps NULL as it is, so AVG(x) and COUNT(x) can share a count.
            clamped = isinstance(value, Call) and value.function == "clamp"
            counted = value.arguments[0] if isinstance(value, Call) and clamped else value
            return self._average(value, total, self._measure("count", counted, f"count{inside}"))
        exact = value.type.kind == "decimal"
        return self._rows.types.cast(total, decimal(38, value.type.scale) if exact else value.type)

    def _count(self, argument: exp.Expr | None, only: Expression | None, label: str) -> Column:
        kind: _Kind = "count"
        value: Expression = Constant(True, BOOLEAN)
        if isinstance(argument, exp.Distinct):
            (counted,) = self._source.take(argument, "expressions")
            kind, value = "people", self._rows.bind(counted[0]) if len(counted) == 1 else NULL
            if not self._is_person(value):
                raise self._source.unsupported(
                    argument, "counting distinct values of this", _SUPPORTED
                )
        elif isinstance(argument, exp.Star):
            self._source.take(argument)
        elif argument is not None:
            value = self._rows.bind(argument)
        if only is None and self._never_null(value):
            return self._measure("people" if self._max_rows == 1 else kind, None, label)
        return self._measure(kind, self._filtered(value, only), label)

    def _average(self, value: Expression, total: Column, count: Column) -> Expression:
        """NULL where the noisy count rounds to nothing, as SQL gives for no values."""
        self.averages.add((total.name, count.name))
        ratio = call("divide", total, count)
        if (ends := value_range(value)) and max(map(abs, ends)) <= MAX_VALUE:
            ratio = call("clamp", ratio, *(Constant(float(end), NUMBER) for end in ends))
        return call(
            "case", call("at_least", count, Constant(0.5, NUMBER)), ratio, Constant(None, NUMBER)
        )

    def _addend(self, node: exp.Expr) -> Expression:
        value = self._rows.bind(node)
        if value.type.temporal:
            hint = "use a number, such as date_diff('day', DATE '2026-01-01', the column)."
            raise self._source.unsupported(node, "adding up or averaging dates", hint)
        if value.type == BOOLEAN:
            value = self._rows.types.cast(value, INTEGER)
        try:
            return clamp_columns(self._rows.types.numeric(value), self._range_of)
        except Mistyped as error:
            raise self._source.invalid(node, str(error), error.hint) from None

    def _measure(self, kind: _Kind, argument: Expression | None, label: str) -> Column:
        """Named after its content, so that the plan is the same however the query is written."""
        name = f"{kind} {fingerprint(argument)[:16]}"
        size: Fraction | None = Fraction(1) if kind == "count" else None
        if kind == "sum" and argument and (ends := value_range(argument)):
            size = max(map(abs, ends))
        declared = size * self._max_rows if size is not None and self._max_rows else None
        self.measures.setdefault(name, Measure(name, kind, argument, declared))
        self.labels.setdefault(name, label)
        if len(self.measures) > MAX_MEASURES:
            raise too_large("sums and counts", MAX_MEASURES)
        return self.measures[name].column

    def _filtered(self, value: Expression, only: Expression | None) -> Expression:
        return value if only is None else call("case", only, value, Constant(None, value.type))

    def _is_person(self, value: Expression) -> bool:
        """Whether the value is the row's owner wherever it is not NULL."""
        if isinstance(value, Call) and value.function == "case":
            results = (*value.arguments[1::2], value.arguments[-1])
            return all(
                each == Constant(None, each.type) or self._is_person(each) for each in results
            )
        return isinstance(value, Column) and self._rows.scope.identifies(value) == PEOPLE

    def _never_null(self, value: Expression) -> bool:
        if isinstance(value, Column) and self._is_person(value):
            return not self._rows.scope.origin(value)[0].padded
        return isinstance(value, Constant) and value.value is not None

    def _range_of(self, column: Column) -> tuple[Value, Value] | None:
        declared = self._rows.scope.origin(column)[1]
        if declared.range:
            low, high = declared.range
            note = f"In sums and averages, {declared.name} is held to its range, {low} to {high}."
            self.notes[note] = None
        return declared.range
