"""The relations of a plan. All are frozen, and none holds a name that the analyst chose."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

from hushroom._plan.expressions import Column, Expression
from hushroom._plan.schema import ColumnSchema
from hushroom._plan.types import INTEGER, NUMBER, Row


@dataclass(frozen=True)
class Named:
    """An expression that becomes a column."""

    name: str
    expression: Expression

    @property
    def column(self) -> Column:
        return Column(self.name, self.expression.type)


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
class Filter:
    input: "Relation"
    condition: Expression


@dataclass(frozen=True)
class Distinct:
    """The distinct rows of `columns`."""

    input: "Relation"
    columns: tuple[Named, ...]


@dataclass(frozen=True)
class Join:
    left: "Relation"
    right: "Relation"
    kind: Literal["inner", "left"]
    condition: Expression


@dataclass(frozen=True)
class Measure:
    """One number for each person and group.

    `count` counts rows, or those where `argument` is not NULL; `people` is 1 if there is
    such a row; `sum` adds `argument` up. `declared` is a bound on one person's total that
    follows from the workspace file. It is enforced by clipping, so a wrong one cannot leak.
    """

    name: str
    kind: Literal["people", "count", "sum"]
    argument: Expression | None = None
    declared: Fraction | None = None

    @property
    def column(self) -> Column:
        return Column(self.name, NUMBER)

    @property
    def is_cohort(self) -> bool:
        """Whether this counts all the people in a group, as the floor and selection need."""
        return self.kind == "people" and self.argument is None


@dataclass(frozen=True)
class Release:
    """Noisy totals of `measures` for each group: the only node that crosses people.

    `public_keys` lists the groups, or is None where they must be selected privately.
    Each pair in `averages` names a sum and a count that are scaled by the same weight.
    `max_groups` is the most groups that a person is declared to be in.
    """

    input: "Relation"
    keys: tuple[Named, ...]
    measures: tuple[Measure, ...]
    averages: tuple[tuple[str, str], ...] = ()
    public_keys: tuple[Row, ...] | None = None
    max_groups: int | None = None

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*(key.column for key in self.keys), *(each.column for each in self.measures))


Relation: TypeAlias = Scan | Values | Filter | Distinct | Join | Release


@dataclass(frozen=True)
class SortKey:
    expression: Expression
    descending: bool = False
    nulls_first: bool = False


@dataclass(frozen=True)
class Select:
    """Rows to hand back. Only a public or released relation may be selected from."""

    input: Relation
    outputs: tuple[Expression, ...]
    order: tuple[SortKey, ...] = ()
    limit: int | None = None
    offset: int = 0


def tables_in(relation: Relation) -> set[str]:
    """The names of the tables that `relation` reads."""
    match relation:
        case Scan():
            return {relation.table}
        case Values():
            return set()
        case Join():
            return tables_in(relation.left) | tables_in(relation.right)
    return tables_in(relation.input)
