"""A compiled query: one release, and the free arithmetic that turns it into an answer."""

from collections.abc import Mapping
from dataclasses import dataclass

from hushroom._plan.expressions import TRUE, Call, Column, Constant, Expression, columns_in
from hushroom._plan.nodes import Release, SortKey
from hushroom._plan.types import Value


@dataclass(frozen=True)
class Query:
    """Everything but `release` reads the release's columns alone, and costs nothing.

    `labels` has the analyst's words for each measure, and `notes` says where a
    declaration changes what the query means. `partitions` has the only values that WHERE
    leaves for the partitioning column; the gate enforces that, and does not trust it.
    """

    release: Release
    names: tuple[str, ...]
    outputs: tuple[Expression, ...]
    labels: Mapping[str, str]
    having: Expression = TRUE
    order: tuple[SortKey, ...] = ()
    limit: int | None = None
    offset: int = 0
    notes: tuple[str, ...] = ()
    partitions: tuple[Value, ...] | None = None

    def plain_measures(self) -> tuple[str, ...] | None:
        """The measures that are shown as they are, or None if an output does arithmetic on one."""
        measures = {each.column for each in self.release.measures}
        shown = set()
        for output in self.outputs:
            match output:
                case Call("cast", (Call("greatest", (total, Constant(0.0))),)) | Call(
                    "cast", (total,)
                ):
                    output = total
            if isinstance(output, Column) and output in measures:
                shown.add(output.name)
            elif measures.intersection(columns_in(output)):
                return None
        return tuple(sorted(shown))
