"""Makes the relations of one query's plan, and keeps each row's owner with it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import TypeVar

from hushroom._plan.aggregates import Aggregate, Computed, Over, SortKey
from hushroom._plan.checker import Checker, Facts
from hushroom._plan.expressions import TRUE, Column, Expression, all_of, columns_in
from hushroom._plan.nodes import Filter, Group, Join, Named, Project, Relation, Scan, Union, Window
from hushroom._plan.release import Release
from hushroom._plan.schema import Schema
from hushroom._plan.walk import expressions_of, inputs_of
from hushroom._sql.coercion import Coercion, call
from hushroom._sql.lineage import Lineage
from hushroom._sql.source import Source, too_large
from hushroom._sql.views import Views

MAX_TABLES = 64
MAX_STEPS = 1000

_Node = TypeVar("_Node", bound=Relation)


class Misplaced(Exception):
    """An outer query's column is out of reach. The SELECT that uses it reports where."""


class Builder:
    """`unit` is the dataset's word for a person, and `floor` its `min_cohort`.

    An `exact` query is a room's, whose releases get no noise. With `views`, it can name
    only those.
    """

    def __init__(
        self,
        source: Source,
        schema: Schema,
        types: Coercion,
        unit: str,
        floor: int,
        exact: bool = False,
        views: Views | None = None,
    ) -> None:
        self.views = views
        self.source, self.schema, self.types = source, schema, types
        self.unit, self.floor, self.exact = unit, floor, exact
        self.lineage = Lineage(schema)
        self.releases: dict[str, Release] = {}
        # Releases that only decide among a shown group's values, so that no floor applies.
        self.choices: set[str] = set()
        self.rolled_up: set[str] = set()
        self.labels: dict[str, str] = {}
        self.notes: dict[str, None] = {}
        self._checker = Checker(schema)
        self._numbers = count(1)
        self._sizes: dict[int, tuple[int, int]] = {}

    def name(self, kind: str) -> str:
        """A name that nothing else in the plan has."""
        return f"{kind}{next(self._numbers)}"

    @contextmanager
    def within_view(self, rows: Source) -> Iterator[None]:
        """The steward wrote a view's condition, so it reads whole tables."""
        outside, self.source, self.views = (self.source, self.views), rows, None
        try:
            yield
        finally:
            self.source, self.views = outside

    def facts(self, relation: Relation) -> Facts:
        return self._checker.facts(relation)

    def add(self, relation: _Node) -> _Node:
        """Check a new relation, and record where its columns come from."""
        sources = inputs_of(relation)
        present = {c for each in map(self.facts, sources) for c in (*each.columns, *each.hidden)}
        if any(c not in present for e in expressions_of(relation) for c in columns_in(e)):
            raise Misplaced
        # A relation that is used twice counts twice, since an engine may plan it twice.
        sizes = [self._sizes[id(each)] for each in sources]
        steps = 1 + sum(size for size, _ in sizes)
        tables = isinstance(relation, Scan) + sum(size for _, size in sizes)
        if tables > MAX_TABLES:
            raise too_large("uses of tables", MAX_TABLES)
        if steps > MAX_STEPS:
            raise too_large("steps", MAX_STEPS)
        self._sizes[id(relation)] = steps, tables
        self.lineage.record(relation, self.facts(relation).columns - present)
        return relation

    def scan(self, table: str) -> Scan:
        return self.add(Scan(table, self.name("t")))

    def filter(self, relation: Relation, conditions: Iterable[Expression]) -> Relation:
        condition = all_of(conditions)
        return relation if condition == TRUE else self.add(Filter(relation, condition))

    def owned(self, relation: Relation) -> Relation:
        """Follow a key path, against the distinct (key, person) pairs of the parent."""
        path = self.facts(relation).path
        if path is None:
            return relation
        via, (table, name) = path
        scan = self.scan(table)
        pairs, (key,), _ = self.group(scan, [Column(f"{scan.alias}.{name}", via.type)], [])
        joined = self.add(Join(relation, pairs, "inner", call("equal", via, key)))
        self.lineage.keeps_rows(joined)
        return joined

    def project(
        self, relation: Relation, values: Sequence[Expression]
    ) -> tuple[Relation, list[Expression]]:
        """`values` as new columns, in place of all others but the owner."""
        relation = self.owned(relation)
        named = self._with_owner(relation, values)
        project = self.add(Project(relation, tuple(named.values())))
        return project, [named[each].column for each in values]

    def group(
        self, relation: Relation, keys: Sequence[Expression], aggregates: Sequence[Aggregate]
    ) -> tuple[Relation, list[Expression], list[Expression]]:
        """Private rows are grouped by their owner as well. Gives the keys and the aggregates."""
        relation = self.owned(relation)
        named = self._with_owner(relation, keys)
        computed = {each: Computed(self.name("a"), each) for each in dict.fromkeys(aggregates)}
        if not named and not computed:
            computed[Aggregate("count")] = Computed(self.name("a"), Aggregate("count"))
        group = self.add(Group(relation, tuple(named.values()), tuple(computed.values())))
        return group, [named[k].column for k in keys], [computed[a].column for a in aggregates]

    def window(
        self, relation: Relation, functions: Sequence[tuple[Aggregate, Over]]
    ) -> tuple[Relation, list[Expression]]:
        """Private rows are partitioned by their owner as well."""
        relation = self.owned(relation)
        owner = [each for each in [self.facts(relation).owner] if each is not None]
        columns = tuple(
            Computed(self.name("w"), each, replace(over, partition=_merged(over.partition, owner)))
            for each, over in functions
        )
        return self.add(Window(relation, columns)), [each.column for each in columns]

    def number(
        self, relation: Relation, partition: Sequence[Expression], order: Sequence[SortKey]
    ) -> tuple[Relation, Expression]:
        over = Over(tuple(partition), tuple(order))
        relation, (number,) = self.window(relation, [(Aggregate("row_number"), over)])
        return relation, number

    def union(
        self, branches: Sequence[tuple[Relation, Sequence[Expression]]]
    ) -> tuple[Relation, list[Expression]]:
        """All the rows of `branches`, whose values have the same types."""
        width = len(branches[0][1])
        names = [self.name("u") for _ in range(width + 1)]
        inputs = []
        for relation, values in branches:
            owned = self.owned(relation)
            owner = [each for each in [self.facts(owned).owner] if each is not None]
            inputs.append(self.add(Project(owned, tuple(map(Named, names, [*values, *owner])))))
        union = self.add(Union(tuple(inputs)))
        self.lineage.record(union, union.columns)
        return union, [*union.columns[:width]]

    def _with_owner(
        self, relation: Relation, values: Iterable[Expression]
    ) -> dict[Expression, Named]:
        owner = [each for each in [self.facts(relation).owner] if each is not None]
        return {each: Named(self.name("c"), each) for each in _merged(values, owner)}


def _merged(first: Iterable[Expression], second: Iterable[Expression]) -> tuple[Expression, ...]:
    return tuple(dict.fromkeys([*first, *second]))
