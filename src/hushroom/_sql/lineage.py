"""What a plan's own shape says about its columns and rows.

Only meaning and accuracy rest on this. The checker decides what is private.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from hushroom._plan.aggregates import PICKS
from hushroom._plan.expressions import TRUE, Call, Column, Constant, Expression, conjuncts
from hushroom._plan.nodes import Exists, Filter, Group, Join, Project, Relation, Scan, Union, Window
from hushroom._plan.schema import ColumnSchema, KeyPath, PersonColumn, Schema, identifiers
from hushroom._plan.types import BOOLEAN

PEOPLE = 0

_RETURN_A_VALUE = {"min", "max", "first", "last", "arg_min", "arg_max", "mode", *PICKS}


@dataclass(frozen=True)
class Identity:
    """Values that name a row's owner (`kind` is PEOPLE), or one kind of key of theirs."""

    kind: int
    nullable: bool = False


def parts_of(relation: Relation, padded: bool = False) -> Iterator[tuple[Relation, bool]]:
    """The relations whose columns reach `relation` as they are, and if a join may pad them."""
    yield relation, padded
    match relation:
        case Filter(source, _) | Window(source, _) | Exists(source, _, _, _):
            yield from parts_of(source, padded)
        case Join(left, right, kind, _):
            yield from parts_of(left, padded or kind == "full")
            yield from parts_of(right, padded or kind != "inner")


def conditions_of(relation: Relation) -> list[Expression]:
    """Conditions that hold for every row."""
    return [
        condition
        for part, padded in parts_of(relation)
        if not padded
        and (isinstance(part, Filter) or (isinstance(part, Join) and part.kind == "inner"))
        for condition in conjuncts(part.condition)
    ]


class Lineage:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._identifiers = identifiers({name: each.ownership for name, each in schema.items()})
        self._identifiers += [
            {(table.name, each.name.lower())}
            for table in schema.values()
            if isinstance(table.ownership, PersonColumn | KeyPath)
            for each in table.columns
            if each.key
        ]
        self._makers: dict[str, Relation] = {}
        self._row_keeping: set[int] = set()

    def record(self, relation: Relation, columns: Iterable[Column]) -> None:
        self._makers |= {each.name: relation for each in columns}

    def keeps_rows(self, join: Join) -> None:
        """Note that each left row of `join` matches once at most, for a given owner."""
        self._row_keeping.add(id(join))

    def maker(self, column: Column) -> Relation | None:
        return self._makers.get(column.name)

    def is_padded(self, relation: Relation, column: Column) -> bool:
        maker = self.maker(column)
        return any(padded and part is maker for part, padded in parts_of(relation))

    def may_be_padded(self, relation: Relation, column: Column) -> bool:
        """Here, or in a subquery that the column comes from."""
        inner = ((rows, each) for rows, each in self.sources(column) if isinstance(each, Column))
        return self.is_padded(relation, column) or any(self.may_be_padded(*each) for each in inner)

    def sources(self, column: Column) -> list[tuple[Relation, Expression]]:
        """For a column that is an expression's value: each such expression, with its rows."""
        match self.maker(column):
            case Project(source, named) | Group(source, named, _):
                return [(source, each.expression) for each in named if each.name == column.name]
            case Union(branches):
                return [
                    (branch.input, each.expression)
                    for branch in branches
                    for each in branch.columns
                    if each.name == column.name
                ]
        return []

    def declared(self, value: Expression) -> ColumnSchema | None:
        """The table's column that `value` is, under whatever name."""
        if not isinstance(value, Column):
            return None
        if isinstance(scan := self.maker(value), Scan):
            return next(c for c in self._schema[scan.table].columns if scan.column(c) == value)
        sources = self.sources(value)
        return self.declared(sources[0][1]) if len(sources) == 1 else None

    def identity(self, relation: Relation, value: Expression) -> Identity | None:
        """Whether rows of `relation` that agree on `value` have the same owner."""
        found = self._identity(relation, value)
        if found and found.nullable and self._never_null(relation, value):
            return Identity(found.kind)
        return found

    def identifies(self, relation: Relation, values: Iterable[Expression]) -> bool:
        """Whether grouping by `values` keeps people apart. NULL would bring them together."""
        return any(
            each and not each.nullable for each in (self.identity(relation, v) for v in values)
        )

    def rows_per_person(self, relation: Relation) -> int | None:
        """The most rows for one person, where that is declared and tight.

        A join to a public table may multiply rows, and the product of two bounds above 1
        is far too loose, so those are left to be learnt.
        """
        match relation:
            case Scan(table, _):
                return self._schema[table].max_rows_per_person
            case Group(source, keys, _) if keys and all(
                self.identity(source, key.expression) == Identity(PEOPLE) for key in keys
            ):
                return 1
            case Join(left, _, _, _) if id(relation) in self._row_keeping:
                return self.rows_per_person(left)
            case Join(left, right, "inner" | "left", _):
                first, second = self.rows_per_person(left), self.rows_per_person(right)
                return first * second if first and second and 1 in (first, second) else None
            case Union(branches):
                most = [self.rows_per_person(each) or 0 for each in branches]
                return sum(most) if all(most) else None
            case Filter() | Project() | Group() | Window():
                return self.rows_per_person(relation.input)
            case Exists():
                return self.rows_per_person(relation.left)
        return None

    def _identity(self, relation: Relation, value: Expression) -> Identity | None:
        match value:
            case Column():
                found = self._column_identity(value)
                return found and Identity(
                    found.kind, found.nullable or self.is_padded(relation, value)
                )
            case Call("coalesce", arguments):
                found = self._common([(relation, each) for each in arguments])
                return found and Identity(found.kind, not self._covers(relation, arguments))
            case Call("case", arguments):
                return self._common([(relation, e) for e in (*arguments[1::2], arguments[-1])])
        return None

    def _column_identity(self, column: Column) -> Identity | None:
        maker = self.maker(column)
        if isinstance(maker, Scan) and (declared := self.declared(column)):
            key = (maker.table, declared.name.lower())
            return next(
                (Identity(n) for n, each in enumerate(self._identifiers) if key in each), None
            )
        if isinstance(maker, Group | Window):
            for each in maker.aggregates if isinstance(maker, Group) else maker.columns:
                if each.name == column.name and each.aggregate.function in _RETURN_A_VALUE:
                    found = self.identity(maker.input, each.aggregate.arguments[0])
                    sure = isinstance(maker, Group) and each.aggregate.expressions[1] == TRUE
                    return found and Identity(found.kind, found.nullable or not sure)
        return self._common(self.sources(column))

    def _common(self, choices: Sequence[tuple[Relation, Expression]]) -> Identity | None:
        present = [(rows, each) for rows, each in choices if each != Constant(None, each.type)]
        found = [self.identity(rows, each) for rows, each in present]
        kinds = {each.kind if each else None for each in found}
        if len(kinds) != 1 or (kind := kinds.pop()) is None:
            return None
        return Identity(kind, len(present) < len(choices) or any(f and f.nullable for f in found))

    def _covers(self, relation: Relation, values: Sequence[Expression]) -> bool:
        """Whether every row has one of the identifiers in `values`, as after a full join."""
        match relation:
            case Filter(source, _) | Window(source, _) | Exists(source, _, _, _):
                return self._covers(source, values)
            case Join(left, right, kind, _):
                sides = self._covers(left, values), self._covers(right, values)
                return all(sides) if kind == "full" else sides[0] or (sides[1] and kind == "inner")
        return any(
            self._covers(relation, each.arguments)
            if isinstance(each, Call) and each.function == "coalesce"
            else isinstance(each, Column)
            and self.maker(each) is relation
            and self.identifies(relation, [each])
            for each in values
        )

    @staticmethod
    def _never_null(relation: Relation, value: Expression) -> bool:
        present = Call("not", (Call("is_null", (value,), BOOLEAN),), BOOLEAN)
        return any(
            each == present
            or (isinstance(each, Call) and each.function == "equal" and value in each.arguments)
            for each in conditions_of(relation)
        )
