"""Compiles one SELECT, clause by clause."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from sqlglot import exp

from hushroom._errors import InputError
from hushroom._plan.expressions import (
    TRUE,
    Column,
    Constant,
    Expression,
    all_of,
    columns_in,
    conjuncts,
    substitute,
)
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.nodes import Filter, Named, Release, SortKey
from hushroom._plan.query import Query
from hushroom._plan.schema import Schema
from hushroom._plan.types import INTEGER, Value
from hushroom._sql.aggregates import Aggregates
from hushroom._sql.binder import Binder, is_aggregate
from hushroom._sql.cautions import cautions
from hushroom._sql.coercion import Coercion, Evaluate, call
from hushroom._sql.constraints import allowed_values
from hushroom._sql.joins import Joiner, bind_from
from hushroom._sql.keys import KeyLister
from hushroom._sql.scope import PEOPLE, Scope
from hushroom._sql.source import Source, spelling, too_large

MAX_OUTPUTS = 200
MAX_KEYS = 32

_Bind = Callable[[Binder, exp.Expr], Expression]
_CLAUSES = ("expressions", "where", "group", "having", "order", "limit", "offset")


def compile_query(
    source: Source,
    schema: Schema,
    unit: str,
    evaluate: Evaluate,
    partition_by: tuple[str, str] | None = None,
) -> Query:
    """`evaluate` runs plans over public data. `unit` is the dataset's word for a person."""
    return _Compiler(source, schema, unit, Coercion(evaluate)).compile(partition_by)


@dataclass(frozen=True)
class _Output:
    name: str
    node: exp.Expr
    value: Expression
    aggregates: bool


class _Compiler:
    def __init__(self, source: Source, schema: Schema, unit: str, types: Coercion) -> None:
        self._source, self._unit, self._types = source, unit, types
        self._scope = Scope(source, schema)
        self._outputs: list[_Output] = []
        self._aliases: dict[str, Callable[[Binder], Expression]] = {}
        self._keys: dict[Expression, Named] = {}
        self._steps = bind_from(self._binder("a join's condition"))
        self._max_rows = self._declared_rows()
        self._aggregates = Aggregates(self._binder("another aggregate"), self._max_rows)

    def compile(self, partition_by: tuple[str, str] | None) -> Query:
        source = self._source
        items, where, group, having, order, limit, offset = source.take(
            source.select, *_CLAUSES, ignoring=("from_", "joins")
        )
        self._bind_outputs(items or [exp.Star()])
        condition = self._binder("WHERE").condition(where.this) if where else TRUE
        if all(entry.public for entry in self._scope.entries):
            hint = "join them to a private table, or read the public files directly."
            raise source.unsupported(
                source.select.args["from_"], "a query of public tables alone", hint
            )
        if group:
            self._bind_keys(group)
        if not group and not any(map(is_aggregate, source.select.walk())):
            raise self._raw_rows(self._outputs[0].node)

        outputs = tuple(self._grouped(each.value, each.node) for each in self._outputs)
        kept = self._after_noise(having.this, Binder.condition) if having else TRUE
        ordering = self._order(order, outputs) if order else []
        release, notes = self._release(condition)
        read = [condition, *self._keys, *(step.condition for step in self._steps)]
        read += [each.argument for each in release.measures if each.argument is not None]
        return Query(
            release,
            tuple(each.name for each in self._outputs),
            outputs,
            self._aggregates.labels,
            kept,
            # Privacy: the keys settle every tie, so the order of rows says nothing more.
            (*ordering, *(SortKey(key.column) for key in self._keys.values())),
            self._row_count(limit),
            self._row_count(offset) or 0,
            (*cautions(read, self._scope), *notes, *self._aggregates.notes),
            self._partitions(partition_by, condition) if partition_by else None,
        )

    def _binder(self, clause: str) -> Binder:
        return Binder(self._source, self._scope, self._types, clause, self._aliases)

    def _aggregating_binder(self, prefer: set[str]) -> Binder:
        aggregate = self._aggregates.bind
        return Binder(self._source, self._scope, self._types, "", self._aliases, aggregate, prefer)

    def _declared_rows(self) -> int | None:
        """The most rows for one person after the joins, where that is declared and tight.

        A join to a public table may multiply rows, and the product of two bounds above 1
        is far too loose, so those are left to be learnt.
        """
        limits = [entry.table.max_rows_per_person or 0 for entry in self._scope.entries]
        return (math.prod(limits) or None) if sum(each > 1 for each in limits) <= 1 else None

    def _bind_outputs(self, items: list[exp.Expr]) -> None:
        if len(items) > MAX_OUTPUTS:
            raise too_large("columns", MAX_OUTPUTS)
        for item in items:
            node = item.unalias()
            if node.is_star and isinstance(node, exp.Star | exp.Column):
                raise self._raw_rows(node)
            value = self._aggregating_binder(set()).bind(node)
            name = item.alias
            if not name and isinstance(node, exp.Column) and isinstance(value, Column):
                name = self._scope.origin(value)[1].name
            aggregates = any(each.name in self._aggregates.measures for each in columns_in(value))
            output = _Output(name or spelling(node), node, value, aggregates)
            self._outputs.append(output)
            if item.alias:
                self._aliases[item.alias.lower()] = partial(self._use_output, output)

    def _use_output(self, output: _Output, binder: Binder) -> Expression:
        if output.aggregates and binder.aggregate is None:
            message = f"{output.name} is an aggregate, which cannot be in {binder.clause}"
            raise self._source.invalid(output.node, message, "filter on aggregates with HAVING.")
        return output.value

    def _bind_keys(self, group: exp.Group) -> None:
        nodes, everything = self._source.take(group, "expressions", "all")
        binder = self._binder("GROUP BY")
        keys = [(o.node, o.value) for o in self._outputs if everything and not o.aggregates]
        for node in nodes or []:
            if isinstance(node, exp.Rollup | exp.Cube | exp.GroupingSets):
                raise self._source.unsupported(node, "ROLLUP, CUBE or GROUPING SETS")
            for part in node.expressions if isinstance(node, exp.Tuple) else [node]:
                position = self._position(part)
                if position is None:
                    keys.append((part, binder.bind(part)))
                else:
                    keys.append((part, self._use_output(self._outputs[position], binder)))
        for node, value in keys:
            if isinstance(value, Column) and (number := self._scope.identifies(value)) is not None:
                what = "names the" if number == PEOPLE else "belongs to one"
                raise self._source.not_private(
                    node,
                    f"this column {what} {self._unit}, so each group would be one {self._unit}",
                    "group by something that many people share.",
                )
            if not isinstance(value, Constant):
                self._keys[value] = Named(f"key {fingerprint(value)[:16]}", value)
        if len(self._keys) > MAX_KEYS:
            raise too_large("keys in GROUP BY", MAX_KEYS)

    def _position(self, node: exp.Expr) -> int | None:
        """The index of the output that a whole number in GROUP BY or ORDER BY stands for."""
        node = node.unnest()
        if not node.is_int:
            return None
        if not 1 <= node.to_py() <= len(self._outputs):
            hint = f"use a position from 1 to {len(self._outputs)}."
            raise self._source.invalid(node, "there is no column at this position", hint)
        return int(node.to_py()) - 1

    def _with_keys(self, value: Expression) -> tuple[Expression, list[Column]]:
        """`value` over the release's columns, and the table columns that are left in it."""
        value = substitute(value, {each: key.column for each, key in self._keys.items()})
        released = {key.name for key in self._keys.values()} | set(self._aggregates.measures)
        return value, [each for each in columns_in(value) if each.name not in released]

    def _grouped(self, value: Expression, node: exp.Expr) -> Expression:
        value, loose = self._with_keys(value)
        if loose:
            name = self._scope.origin(loose[0])[1].name
            uses = (each for each in node.find_all(exp.Column) if each.name.lower() == name.lower())
            raise self._source.invalid(
                next(uses, node),
                f"{name} is neither grouped nor aggregated",
                "add it to GROUP BY, or put it inside COUNT, SUM or AVG.",
            )
        return value

    def _after_noise(self, node: exp.Expr, bind: _Bind) -> Expression:
        """In HAVING and ORDER BY, a name is an alias unless it makes sense as a column."""
        keys = {self._scope.origin(k)[1].name.lower() for k in self._keys if isinstance(k, Column)}
        names = (each for each in node.walk(prune=is_aggregate) if isinstance(each, exp.Column))
        prefer = {
            each.name.lower() for each in names if not each.table
        } & self._aliases.keys() - keys
        as_columns = self._reading(node, bind, set()) if prefer else None
        if as_columns is None:
            return self._grouped(bind(self._aggregating_binder(prefer), node), node)
        # DuckDB takes the alias in HAVING, where standard SQL takes the column.
        if bind is Binder.condition and self._reading(node, bind, prefer) not in (None, as_columns):
            message = f"{min(prefer)} could be the column or the alias"
            raise self._source.invalid(node, message, "give the alias another name.")
        return as_columns

    def _reading(self, node: exp.Expr, bind: _Bind, prefer: set[str]) -> Expression | None:
        try:
            value, loose = self._with_keys(bind(self._aggregating_binder(prefer), node))
        except InputError:
            return None
        return None if loose else value

    def _order(self, order: exp.Order, outputs: tuple[Expression, ...]) -> list[SortKey]:
        keys = []
        for item in self._source.take(order, "expressions")[0]:
            node, descending, nulls_first = self._source.take(item, "this", "desc", "nulls_first")
            bare = node.unnest()
            name = bare.name.lower() if isinstance(bare, exp.Column) and not bare.table else None
            named = [n for n, each in enumerate(self._outputs) if each.name.lower() == name]
            named.sort(key=lambda n: isinstance(self._outputs[n].node.parent, exp.Alias))
            position = named[-1] if named else self._position(node)
            if isinstance(node, exp.Var) and node.name.upper() == "ALL":
                values = outputs
            elif position is not None:
                values = (outputs[position],)
            else:
                values = (self._after_noise(node, Binder.bind),)
            keys += [
                SortKey(value, bool(descending), bool(nulls_first))
                for value in values
                if not isinstance(value, Constant)
            ]
        return keys

    def _row_count(self, clause: exp.Expr | None) -> int | None:
        if clause is None:
            return None
        part = "count" if isinstance(clause, exp.Fetch) else "expression"
        count, options = self._source.take(clause, part, "limit_options", ignoring=("direction",))
        if options:
            self._source.take(options, ignoring=("rows",))
        value = self._binder("LIMIT").bind(count) if count else Constant(1, INTEGER)
        if value.type == INTEGER and not any(columns_in(value)):
            number = self._types.value_of(value)
            if isinstance(number, int) and 0 <= number < 2**60:
                return number
        raise self._source.invalid(clause, "this is not a number of rows", "write a whole number.")

    def _release(self, where: Expression) -> tuple[Release, list[str]]:
        rows = Joiner(self._source, self._scope, self._unit).build(self._steps, where)
        keys = tuple(sorted(self._keys.values(), key=lambda key: key.name))
        conditions, declared = conjuncts(where), set()
        for key in self._keys:
            if isinstance(key, Column) and (only := self._declared_only(key)) is not None:
                conditions.append(only)
                declared.add(self._scope.origin(key)[1].name)
        lister = KeyLister(self._scope, self._types, conditions + self._inner_conditions())
        public_keys, trusted = lister.list([key.expression for key in keys]) or (None, frozenset())

        limits = [self._max_rows, None if public_keys is None else max(1, len(public_keys))]
        max_groups = min((each for each in limits if each), default=None)
        measures = [
            replace(each, declared=Fraction(1))
            if each.kind == "people" and max_groups == 1
            else each
            for _, each in sorted(self._aggregates.measures.items())
        ]
        condition = all_of(sorted(conditions, key=fingerprint))
        release = Release(
            rows if condition == TRUE else Filter(rows, condition),
            keys,
            tuple(measures),
            tuple(sorted(self._aggregates.averages)),
            public_keys,
            max_groups,
        )
        return release, [
            (
                f"Groups follow from the declared values of {name}. Rows with "
                "other values are left out."
            )
            for name in sorted(declared | trusted)
        ]

    def _inner_conditions(self) -> list[Expression]:
        inner = (step for step in self._steps if step.kind == "inner")
        return [part for step in inner for part in conjuncts(step.condition)]

    def _partitions(self, by: tuple[str, str], where: Expression) -> tuple[Value, ...] | None:
        """Joined rows have one owner, so a condition on any one scan confines them all."""
        conditions = conjuncts(where) + self._inner_conditions()
        for entry in self._scope.entries:
            column = entry.table.column(by[1]) if entry.table.name == by[0] else None
            if column and (
                values := allowed_values(entry.scan.column(column), conditions, self._types)
            ):
                return tuple(sorted(values, key=str))
        return None

    def _declared_only(self, key: Column) -> Expression | None:
        entry, column = self._scope.origin(key)
        if column.values is None:
            return None
        listed = [Constant(value, key.type) for value in column.values if value is not None]
        tests = [call("in", key, *listed)] if listed else []
        if entry.padded or None in column.values:
            tests.append(call("is_null", key))
        return tests[0] if len(tests) == 1 else call("or", *tests)

    def _raw_rows(self, node: exp.Expr) -> Exception:
        return self._source.not_private(
            node,
            f"this would show rows, and each belongs to one {self._unit}",
            "ask for COUNT, SUM or AVG, with GROUP BY for a breakdown.",
        )
