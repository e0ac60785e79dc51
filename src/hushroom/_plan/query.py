"""A compiled query: its releases, and the free SQL that turns them into an answer."""

from collections.abc import Mapping
from dataclasses import dataclass

from hushroom._plan.expressions import Call, Column, Constant, columns_in
from hushroom._plan.nodes import Filter, Noisy, Scan, Select
from hushroom._plan.release import Release
from hushroom._plan.schema import Schema
from hushroom._plan.types import Value
from hushroom._plan.walk import expressions_of, relations_in, tables_in


@dataclass(frozen=True)
class Query:
    """Each release may read those before it. `select` reads them and public tables, for free.

    `labels` has the analyst's words for each measure, and `notes` says where the answer
    means something other than in plain SQL. `partitions` has, for each release, the only
    values that WHERE leaves for the partitioning column; the gate enforces that, and does
    not trust it. `rolled_up` names the releases of grouping sets.
    """

    releases: tuple[Release, ...]
    select: Select
    names: tuple[str, ...]
    labels: Mapping[str, str]
    notes: tuple[str, ...] = ()
    partitions: tuple[tuple[Value, ...], ...] | None = None
    rolled_up: frozenset[str] = frozenset()

    @property
    def tables(self) -> set[str]:
        return tables_in(self.select.input, *(each.input for each in self.releases))

    def columns(self, schema: Schema) -> set[tuple[str, str]]:
        """The (table, column) pairs that the query's expressions use."""
        select = self.select
        relations = relations_in(select.input, *(each.input for each in self.releases))
        values = [*select.outputs, *(key.expression for key in select.order)]
        values += [each for release in self.releases for each in release.expressions]
        values += [each for relation in relations for each in expressions_of(relation)]
        used = {column for each in values for column in columns_in(each)}
        scans = (each for each in relations if isinstance(each, Scan))
        return {
            (s.table, c.name) for s in scans for c in schema[s.table].columns if s.column(c) in used
        }

    @property
    def sole_source(self) -> Noisy | None:
        """The release, where each row of the answer comes from one of its groups alone."""
        relation = self.select.input
        while isinstance(relation, Filter):
            relation = relation.input
        return relation if isinstance(relation, Noisy) else None

    def plain_measures(self) -> tuple[str, ...] | None:
        """The totals that are shown as they are, or None if the answer has any other number."""
        if len(self.releases) != 1 or (source := self.sole_source) is None:
            return None
        (release,) = self.releases
        measures = dict(zip(source.columns[len(release.keys) :], release.measures, strict=True))
        shown = set()
        for output in self.select.outputs:
            match output:
                case Call("cast", (Call("clamp", (total, Constant(0.0), _)),) | (total,)):
                    output = total
            if isinstance(output, Column) and output in measures and measures[output].is_total:
                shown.add(measures[output].name)
            elif measures.keys() & columns_in(output):
                return None
        return tuple(sorted(shown))
