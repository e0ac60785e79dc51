"""Confines a release to the people of some partitions, so that only those are charged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hushroom._plan.checker import Checker
from hushroom._plan.expressions import Call, Constant
from hushroom._plan.nodes import Filter, Join, Scan
from hushroom._plan.release import Release
from hushroom._plan.schema import Schema
from hushroom._plan.types import BOOLEAN, Value, to_json


@dataclass(frozen=True)
class Partitioning:
    """`pins` is a table with one row for each person: who they are, and their partition.

    `name` changes whenever people could be pinned differently.
    """

    name: str
    table: str
    column: str
    pins: str


@dataclass(frozen=True)
class Confinement:
    partitioning: str
    partitions: tuple[str, ...]


def confine(
    releases: Sequence[Release],
    schema: Schema,
    partitioning: Partitioning,
    values: Sequence[Sequence[Value]],
) -> tuple[tuple[Release, ...], Confinement]:
    """Confine each release to its own `values`. The charge goes to all of them."""
    confined = (_confine(r, schema, partitioning, v) for r, v in zip(releases, values, strict=True))
    names = tuple(sorted({str(to_json(value)) for each in values for value in each}))
    return tuple(confined), Confinement(partitioning.name, names)


def _confine(
    release: Release, schema: Schema, partitioning: Partitioning, values: Sequence[Value]
) -> Release:
    """Privacy: every row is joined to its owner's pin, whatever the query itself says.

    So a person who is pinned elsewhere, or not yet at all, adds nothing, and loses nothing.
    """
    scan = Scan(partitioning.pins, "pin")
    person, partition = (scan.column(each) for each in schema[partitioning.pins].columns)
    listed = tuple(Constant(value, partition.type) for value in values)
    pinned = Filter(scan, Call("in", (partition, *listed), BOOLEAN))
    owner = Checker(schema).release(release).owner or Constant(None, person.type)
    rows = Join(release.input, pinned, "inner", Call("equal", (owner, person), BOOLEAN))
    return replace(release, input=rows)
