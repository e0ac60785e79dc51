"""Builds FROM, so that every row that comes out of it has exactly one owner."""

from dataclasses import dataclass, field
from typing import Literal

from sqlglot import exp

from hushroom._plan.checker import Facts, Label, check
from hushroom._plan.expressions import Column, Expression, all_of, conjuncts, equated_columns
from hushroom._plan.nodes import Distinct, Join, Named, Relation, Scan
from hushroom._plan.schema import EachRow
from hushroom._sql.binder import Binder
from hushroom._sql.coercion import Mistyped, call
from hushroom._sql.scope import Entry, Scope, table_nodes
from hushroom._sql.source import Source

_Kind = Literal["inner", "left"]


@dataclass(frozen=True)
class Step:
    """One JOIN, as the analyst wrote it."""

    node: exp.Join
    entry: Entry
    kind: _Kind
    condition: Expression


def bind_from(binder: Binder) -> list[Step]:
    """Fill the binder's scope. Each ON sees only the tables up to its own."""
    source, scope = binder.source, binder.scope
    scope.add(table_nodes(source)[0], padded=False)
    steps = []
    for node in source.select.args.get("joins") or []:
        table, on, using = source.take(node, "this", "on", "using", ignoring=("side", "kind"))
        written = f"{node.side} {node.kind}".strip()
        if written not in ("", "INNER", "CROSS", "LEFT", "LEFT OUTER"):
            raise source.unsupported(node, f"{written} JOIN", "use JOIN or LEFT JOIN.")
        if written not in ("", "CROSS") and not on and not using:
            raise source.invalid(node, "this join has no condition", "add ON or USING.")
        entry = scope.add(table, padded=node.side == "LEFT")
        parts = [binder.condition(on)] if on else []
        for name in using or []:
            try:
                parts.append(binder.compare("equal", *scope.merge(name)))
            except Mistyped as error:
                raise source.invalid(name, str(error), error.hint) from None
        steps.append(Step(node, entry, "left" if entry.padded else "inner", all_of(parts)))
    return steps


@dataclass
class Joiner:
    source: Source
    scope: Scope
    unit: str
    _paths: int = field(default=0, init=False)

    def build(self, steps: list[Step], where: Expression) -> Relation:
        relation: Relation = self.scope.entries[0].scan
        for step in steps:
            relation = self._join(relation, step, where)
        return self._resolve(relation)

    def _facts(self, relation: Relation) -> Facts:
        return check(relation, self.scope.schema)

    def _join(self, left: Relation, step: Step, where: Expression) -> Relation:
        right: Relation = step.entry.scan
        if (
            self._facts(left).label is Label.PUBLIC
            and not step.entry.public
            and step.kind == "left"
        ):
            raise self.source.not_private(
                step.node,
                f"which public rows find no match here depends on every {self.unit}",
                f"use an inner join, or start FROM with {step.entry.table.name}. "
                "Groups from a public table appear even when they are empty.",
            )
        if step.entry.public or self._facts(left).label is Label.PUBLIC:
            return Join(left, right, step.kind, step.condition)

        # An equality in WHERE holds for an inner join's rows too, as in FROM a, b WHERE …
        known = all_of([step.condition, where]) if step.kind == "inner" else step.condition
        links = self._links(known, self._facts(left), self._facts(right))
        if not links:
            raise self._pairs_people(step)
        parts = conjuncts(step.condition) + [call("equal", *link) for link in links]

        # Joining a table to the parent on its key path finds its owner at no extra cost.
        if step.kind == "inner" and self._follows(left, right, links):
            return Join(left, self._resolve(right), step.kind, all_of(parts))
        left = self._resolve(left)
        if not self._follows(right, left, links):
            right = self._resolve(right)
            mine, theirs = self._facts(left).owner, self._facts(right).owner
            if mine and theirs and (mine, theirs) not in links:
                parts.append(call("equal", mine, theirs))
        return Join(left, right, step.kind, all_of(parts))

    def _links(self, known: Expression, left: Facts, right: Facts) -> list[tuple[Column, Column]]:
        """The equalities between the sides which imply that both rows have the same owner."""
        identifies = self.scope.identifies
        pairs = sorted(equated_columns(known), key=lambda pair: (pair[0].name, pair[1].name))
        return [
            (a, b)
            for a, b in pairs
            if a in left.columns and b in right.columns
            if identifies(a) is not None and identifies(a) == identifies(b)
        ]

    def _follows(
        self, child: Relation, parent: Relation, links: list[tuple[Column, Column]]
    ) -> bool:
        path, origins = self._facts(child).path, self._facts(parent).origins
        both_ways = links + [(b, a) for a, b in links]
        return any(path == (a, origins.get(b)) for a, b in both_ways)

    def _resolve(self, relation: Relation) -> Relation:
        """Follow a key path, against the distinct (key, person) pairs of the parent."""
        path = self._facts(relation).path
        if path is None:
            return relation
        via, (table, name) = path
        self._paths += 1
        scan = Scan(table, f"path{self._paths}")
        parent = self._resolve(scan)
        key, owner = Column(f"{scan.alias}.{name}", via.type), self._facts(parent).owner
        kept = {key: Named(f"{scan.alias} key", key)}
        if owner is not None:
            kept.setdefault(owner, Named(f"{scan.alias} person", owner))
        pairs = Distinct(parent, tuple(kept.values()))
        return Join(relation, pairs, "inner", call("equal", via, kept[key].column))

    def _pairs_people(self, step: Step) -> Exception:
        scope = self.scope
        earlier = scope.entries[: scope.entries.index(step.entry)]
        options = sorted(
            (number, f"{scope.spell(a)} = {scope.spell(b)}")
            for b in scope.columns_of([step.entry])
            if (number := scope.identifies(b)) is not None
            for a in scope.columns_of(earlier)
            if scope.identifies(a) == number
        )
        if options:
            hint = f'add "{"AND" if step.node.args.get("on") else "ON"} {options[0][1]}".'
        elif any(isinstance(each.table.ownership, EachRow) for each in (*earlier, step.entry)):
            hint = 'a table can be joined to another private one only if it has a "person" column.'
        else:
            hint = "join the table that links them first, along the key path."
        message = f"this join can pair rows of more than one {self.unit}"
        return self.source.not_private(step.node.args.get("on") or step.node, message, hint)
