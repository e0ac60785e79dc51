"""Joins relations so that every row that comes out has exactly one owner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from hushroom._plan.aggregates import Aggregate, Computed
from hushroom._plan.checker import Label
from hushroom._plan.expressions import Column, Expression, all_of, columns_in, conjuncts, equalities
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.nodes import Exists, Filter, Group, Join, Relation, Scan, Select, Values
from hushroom._sql.builder import Builder
from hushroom._sql.coercion import call
from hushroom._sql.lineage import parts_of
from hushroom._sql.scope import Scope
from hushroom._sql.source import too_large

Kind = Literal["inner", "left", "full", "exists"]
Link = tuple[Expression, Expression]

MAX_COMBINATIONS = 10**9


@dataclass(frozen=True)
class Joiner:
    """`scope` and each `node` serve only to explain a refusal."""

    builder: Builder
    scope: Scope

    def join(
        self,
        node: exp.Expr,
        left: Relation,
        right: Relation,
        kind: Kind,
        conditions: Sequence[Expression],
        known: Sequence[Expression] = (),
    ) -> Relation:
        """`known` has more conditions that the rows of an inner join will have to meet."""
        builder, parts = self.builder, list(conditions)
        mine, theirs = builder.facts(left).personal, builder.facts(right).personal
        if mine and theirs:
            links = self.links(left, right, [*conditions, *known])
            if not links:
                raise self._pairs_people(node, left, right)
            left, right = self._resolve(left, right, kind, links)
            owners = (builder.facts(left).owner, builder.facts(right).owner)
            parts += [call("equal", *link) for link in links]
            parts += [call("equal", owners[0], owners[1])] if owners[0] and owners[1] else []
        elif (theirs and kind != "inner") or (mine and kind == "full"):
            raise self._depends_on_everyone(node)
        if kind == "exists":
            return builder.add(Exists(left, right, all_of(parts), builder.name("m")))
        return builder.add(Join(left, right, kind, all_of(parts)))

    def links(self, left: Relation, right: Relation, known: Sequence[Expression]) -> list[Link]:
        """The equalities between the sides which imply that both rows have the same owner."""
        identity, facts = self.builder.lineage.identity, self.builder.facts
        return [
            (a, b)
            for a, b in sorted(equalities(all_of(known)), key=fingerprint)
            if facts(left).columns.issuperset(columns_in(a))
            if facts(right).columns.issuperset(columns_in(b))
            if (first := identity(left, a)) and (second := identity(right, b))
            if first.kind == second.kind
        ]

    def limit_product(self, relation: Relation, where: Sequence[Expression]) -> None:
        """Refuse public tables that nothing joins, where their rows multiply beyond reason."""
        facts, parts = self.builder.facts, [part for part, _ in parts_of(relation)]
        conditions = [each.condition for each in parts if isinstance(each, Join | Filter)]
        uses = [set(columns_in(each)) for each in conjuncts(all_of([*where, *conditions]))]
        loose = [
            part
            for part in parts
            if isinstance(part, Scan | Values) and facts(part).label is Label.PUBLIC
            if not any(used & facts(part).columns and used - facts(part).columns for used in uses)
        ]
        if len(loose) > 1 and math.prod(map(self._size, loose)) > MAX_COMBINATIONS:
            raise too_large("combinations of rows in a cross join", MAX_COMBINATIONS)

    def _size(self, relation: Relation) -> int:
        count = Computed("rows", Aggregate("count"))
        select = Select(Group(relation, (), (count,)), (count.column,))
        return int(str(self.builder.types.evaluate(select)[0][0]))

    def _resolve(
        self, left: Relation, right: Relation, kind: Kind, links: list[Link]
    ) -> tuple[Relation, Relation]:
        """Joining a table to the parent on its key path finds its owner at no extra cost."""
        owned = self.builder.owned
        if kind == "inner" and self._follows(left, right, links):
            return left, owned(right)
        left = owned(left)
        return left, right if kind != "full" and self._follows(right, left, links) else owned(right)

    def _follows(self, child: Relation, parent: Relation, links: list[Link]) -> bool:
        path, origins = self.builder.facts(child).path, self.builder.facts(parent).origins
        both_ways = links + [(b, a) for a, b in links]
        return any(isinstance(b, Column) and path == (a, origins.get(b)) for a, b in both_ways)

    def _pairs_people(self, node: exp.Expr, left: Relation, right: Relation) -> Exception:
        builder, spelt = self.builder, self.scope.spellings()
        first, second = (
            [
                (found.kind, name)
                for value, name in spelt.items()
                if builder.facts(side).columns.issuperset(columns_in(value))
                if (found := builder.lineage.identity(side, value))
            ]
            for side in (left, right)
        )
        options = sorted((kind, f"{a} = {b}") for kind, a in first for k, b in second if kind == k)
        joining = isinstance(node, exp.Join)
        if options:
            word = "ON" if joining and not node.args.get("on") else "AND"
            hint = f'add "{word} {options[0][1]}".'
        elif builder.facts(left).hidden or builder.facts(right).hidden:
            hint = 'a table can be joined to another private one only if it has a "person" column.'
        elif joining:
            hint = "join on the person, or join the table that links them along the key path."
        else:
            hint = "match on the person in its WHERE, or make it an aggregate across people."
        what = "join" if joining else "subquery"
        message = f"this {what} can pair rows of more than one {builder.unit}"
        return builder.source.not_private(node.args.get("on") or node, message, hint)

    def _depends_on_everyone(self, node: exp.Expr) -> Exception:
        return self.builder.source.not_private(
            node,
            f"which public rows find a match here depends on every {self.builder.unit}",
            "use an inner join. Or match against a subquery that counts with GROUP BY, where "
            'no match means "few or none".',
        )
