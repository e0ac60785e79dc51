"""Confines a release to the people of some partitions, so that only those are charged."""

from dataclasses import dataclass, replace

from hushroom._plan.checker import check
from hushroom._plan.expressions import Call, Constant
from hushroom._plan.nodes import Filter, Join, Release, Scan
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
    release: Release, schema: Schema, partitioning: Partitioning, values: tuple[Value, ...]
) -> tuple[Release, Confinement]:
    """Privacy: every row is joined to its owner's pin, whatever the query itself says.

    So a person who is pinned elsewhere, or not yet at all, adds nothing, and loses nothing.
    """
    scan = Scan(partitioning.pins, "pin")
    person, partition = (scan.column(each) for each in schema[partitioning.pins].columns)
    listed = tuple(Constant(value, partition.type) for value in values)
    pinned = Filter(scan, Call("in", (partition, *listed), BOOLEAN))
    owner = check(release.input, schema).owner or Constant(None, person.type)
    rows = Join(release.input, pinned, "inner", Call("equal", (owner, person), BOOLEAN))
    names = tuple(sorted({str(to_json(value)) for value in values}))
    return replace(release, input=rows), Confinement(partitioning.name, names)
