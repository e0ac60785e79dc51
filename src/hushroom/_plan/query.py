"""A compiled query: one release, and the free arithmetic that turns it into an answer."""

from collections.abc import Mapping
from dataclasses import dataclass

from hushroom._plan.expressions import TRUE, Expression
from hushroom._plan.nodes import Release, SortKey


@dataclass(frozen=True)
class Query:
    """Everything but `release` reads the release's columns alone, and costs nothing.

    `labels` has the analyst's words for each measure, and `notes` says where a
    declaration changes what the query means.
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
