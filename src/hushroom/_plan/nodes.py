"""The relations of a plan. All are frozen, and none holds a name that the analyst chose."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from hushroom._plan.aggregates import Computed, SortKey
from hushroom._plan.expressions import CELL_LENGTH, Column, Expression, length_of
from hushroom._plan.schema import ColumnSchema
from hushroom._plan.types import BOOLEAN, INTEGER, Row


@dataclass(frozen=True)
class Named:
    """An expression that becomes a column."""

    name: str
    expression: Expression

    @property
    def column(self) -> Column:
        length = max(CELL_LENGTH, length_of(self.expression))
        return Column(self.name, self.expression.type, length)


@dataclass(frozen=True)
class Scan:
    """The rows of a table. Those whose person column is NULL are left out."""

    table: str
    alias: str

    def column(self, column: ColumnSchema) -> Column:
        return Column(f"{self.alias}.{column.name}", column.type)

    @property
    def row_number(self) -> Column:
        """The owner, in a table where each row is one person. No expression may read it."""
        return Column(f"{self.alias} row", INTEGER)


@dataclass(frozen=True)
class Values:
    """Rows that are written out in the plan, and so are public."""

    columns: tuple[Column, ...]
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Noisy:
    """The rows that the gate has already given for the release of this name."""

    release: str
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class Filter:
    input: "Relation"
    condition: Expression


@dataclass(frozen=True)
class Project:
    """`columns` in place of the input's own."""

    input: "Relation"
    columns: tuple[Named, ...]


@dataclass(frozen=True)
class Group:
    """One row for each distinct value of `keys`, with exact aggregates."""

    input: "Relation"
    keys: tuple[Named, ...]
    aggregates: tuple[Computed, ...] = ()


@dataclass(frozen=True)
class Window:
    """The input's rows, with more columns."""

    input: "Relation"
    columns: tuple[Computed, ...]


@dataclass(frozen=True)
class Join:
    left: "Relation"
    right: "Relation"
    kind: Literal["inner", "left", "full"]
    condition: Expression


@dataclass(frozen=True)
class Exists:
    """The left rows, each with a `mark` that says whether any right row meets `condition`."""

    left: "Relation"
    right: "Relation"
    condition: Expression
    name: str

    @property
    def mark(self) -> Column:
        return Column(self.name, BOOLEAN)


@dataclass(frozen=True)
class Union:
    """All the rows of `inputs`, which have the same names and types in the same order."""

    inputs: tuple[Project, ...]

    @property
    def columns(self) -> tuple[Column, ...]:
        alike = zip(*(branch.columns for branch in self.inputs), strict=True)
        return tuple(max((n.column for n in each), key=lambda c: c.length) for each in alike)


Relation: TypeAlias = (
    Scan | Values | Noisy | Filter | Project | Group | Window | Join | Exists | Union
)


@dataclass(frozen=True)
class Select:
    """Rows to hand back. Only a public or released relation may be selected from."""

    input: Relation
    outputs: tuple[Expression, ...]
    order: tuple[SortKey, ...] = ()
    limit: int | None = None
    offset: int = 0
