"""The public description of a dataset's tables: names, types and who owns each row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from hushroom._plan.types import Type, Value


@dataclass(frozen=True)
class Public:
    """The rows are about nobody, or anyone may see them."""


@dataclass(frozen=True)
class PersonColumn:
    """Each row belongs to the person named in `column`."""

    column: str


@dataclass(frozen=True)
class KeyPath:
    """Each row belongs to whoever owns a row of `table` whose `column` equals its `via`."""

    via: str
    table: str
    column: str


@dataclass(frozen=True)
class EachRow:
    """Each row is one person, who cannot be matched to any other table."""


Ownership: TypeAlias = Public | PersonColumn | KeyPath | EachRow


@dataclass(frozen=True)
class ColumnSchema:
    name: str
    type: Type
    values: tuple[Value, ...] | None = None
    range: tuple[Value, Value] | None = None
    # Whether the steward says that each value belongs to one person. Privacy never rests on it.
    key: bool = False


@dataclass(frozen=True)
class TableSchema:
    name: str
    ownership: Ownership
    columns: tuple[ColumnSchema, ...]
    max_rows_per_person: int | None = None

    def column(self, name: str) -> ColumnSchema | None:
        """The column of that name, in any case."""
        return next((each for each in self.columns if each.name.lower() == name.lower()), None)


Schema: TypeAlias = Mapping[str, TableSchema]


def identifiers(ownership: Mapping[str, Ownership]) -> list[set[tuple[str, str]]]:
    """Sets of (table, lower-case column) that hold the same people, or the same keys.

    The first set is the people's. Rows that agree on columns of one set have the same owner.
    """
    sets = [{(t, o.column.lower()) for t, o in ownership.items() if isinstance(o, PersonColumn)}]
    for table, path in ownership.items():
        if isinstance(path, KeyPath):
            link = {(table, path.via.lower()), (path.table, path.column.lower())}
            touching = [each for each in sets if each & link] or [link]
            touching[0].update(link, *touching)
            sets = [each for each in sets if each is touching[0] or not each & link]
            if touching[0] is link:
                sets.append(link)
    return sets
