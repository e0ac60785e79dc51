"""Derives who each row depends on, and the sensitivity, from a finished plan.

The SQL front end is not trusted: whatever it built, a plan runs only if the rules here
accept it. They use the steward's schema and nothing that the plan claims about itself.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum

from hushroom._errors import Refused
from hushroom._plan.expressions import Call, Column, Constant, Expression, equated_columns
from hushroom._plan.functions import is_well_typed
from hushroom._plan.nodes import Distinct, Filter, Join, Relation, Release, Scan, Select, Values
from hushroom._plan.schema import EachRow, KeyPath, PersonColumn, Public, Schema
from hushroom._plan.statistics import (
    MAX_BOUND,
    MAX_KEPT_KEYS,
    ClippedTotals,
    Histogram,
    KeptKeys,
    Statistic,
)
from hushroom._plan.types import BOOLEAN
from hushroom._privacy.noise import Sensitivity


class Label(Enum):
    PUBLIC = "public"
    """No row depends on anyone."""
    UNRESOLVED = "unresolved"
    """Each row depends on one row of a table whose key path has not been followed yet."""
    OWNED = "owned"
    """The rows with a given owner are a function of that person's data and of public data."""
    RELEASED = "released"
    """The rows depend on people only through noise."""


@dataclass(frozen=True)
class Facts:
    """What the checker has proved about a relation.

    `origins` gives the table and column of each column that is an unchanged cell of one
    of the owner's own rows. `path` is the key path that an unresolved relation awaits.
    """

    label: Label
    columns: frozenset[Column]
    owner: Column | None = None
    origins: Mapping[Column, tuple[str, str]] = field(default_factory=dict)
    path: tuple[Column, tuple[str, str]] | None = None

    @property
    def anonymous(self) -> bool:
        """Whether the owner is a row number, which shifts when another person is removed."""
        return self.owner is not None and self.owner not in self.columns


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise Refused(
            f"the privacy checker rejected the plan: {problem}",
            "try a simpler form of the query, and please report this one.",
            code="not_private",
        )


def check(relation: Relation, schema: Schema) -> Facts:
    """The facts about `relation`, or a refusal if any part of it is not understood."""
    match relation:
        case Scan():
            return _scan(relation, schema)
        case Values(columns, rows):
            _require(all(len(row) == len(columns) for row in rows), "rows of uneven length")
            return Facts(Label.PUBLIC, _unique(columns))
        case Filter(source, condition):
            facts = check(source, schema)
            _condition(condition, facts.columns)
            return facts
        case Distinct():
            return _distinct(relation, check(relation.input, schema))
        case Join():
            return _join(relation, check(relation.left, schema), check(relation.right, schema))
        case Release():
            return _release(relation, check(relation.input, schema))
    raise Refused("the privacy checker does not know this kind of plan", code="not_private")


def check_select(select: Select, schema: Schema) -> Label:
    """Accept `select` only if its rows are public or released, and say which."""
    facts = check(select.input, schema)
    _require(facts.label in (Label.PUBLIC, Label.RELEASED), "it would show private rows")
    for expression in (*select.outputs, *(key.expression for key in select.order)):
        _expression(expression, facts.columns)
    return facts.label


def sensitivity(statistic: Statistic) -> tuple[Sensitivity, ...]:
    """How far one person moves each column of a statistic over an owned relation.

    Privacy: removing a person removes their vector from the sum and changes no other.
    That vector has one 1 in a histogram, at most `limit` 1s among kept keys, and a norm
    of at most the bound among clipped totals.

    >>> sensitivity(KeptKeys(limit=4))
    (Sensitivity(l1=4, l2_squared=4),)
    """
    match statistic:
        case Histogram():
            return (Sensitivity(1, 1),)
        case KeptKeys(limit) if 1 <= limit <= MAX_KEPT_KEYS:
            return (Sensitivity(limit, limit),)
        case ClippedTotals("l1" | "l2" as norm):
            bounds = [bound for _, bound in statistic.items()]
            _require(all(1 <= bound <= MAX_BOUND for bound in bounds), "a bound is out of range")
            return tuple(Sensitivity(b if norm == "l1" else None, b * b) for b in bounds)
    raise Refused("the privacy checker does not know this statistic", code="not_private")


def _scan(scan: Scan, schema: Schema) -> Facts:
    _require(scan.table in schema, "an unknown table")
    table = schema[scan.table]
    by_name = {each.name: scan.column(each) for each in table.columns}
    columns = _unique(by_name.values())
    origins = {column: (table.name, name) for name, column in by_name.items()}
    match table.ownership:
        case Public():
            return Facts(Label.PUBLIC, columns)
        case PersonColumn(name):
            return Facts(Label.OWNED, columns, by_name[name], origins)
        case EachRow():
            return Facts(Label.OWNED, columns, scan.row_number, origins)
        case KeyPath(via, parent, key):
            return Facts(Label.UNRESOLVED, columns, None, origins, (by_name[via], (parent, key)))


def _distinct(node: Distinct, facts: Facts) -> Facts:
    """Privacy: private rows merge only with rows of the same owner, since the owner is kept."""
    for each in node.columns:
        _expression(each.expression, facts.columns)
    columns = _unique(each.column for each in node.columns)
    _require(columns, "no columns")
    if facts.label in (Label.PUBLIC, Label.RELEASED):
        return Facts(facts.label, columns)
    renamed = {each.expression: each.column for each in node.columns}
    _require(facts.owner in renamed, "rows of different people are merged")
    origins = {renamed[old]: origin for old, origin in facts.origins.items() if old in renamed}
    return Facts(Label.OWNED, columns, renamed[facts.owner] if facts.owner else None, origins)


def _join(join: Join, left: Facts, right: Facts) -> Facts:
    """Privacy: each result row, matched or padded, depends on one person's rows at most."""
    _require(join.kind in ("inner", "left"), "an unknown kind of join")
    _require(Label.RELEASED not in (left.label, right.label), "a join of released rows")
    hidden = [side.owner for side in (left, right) if side.owner and side.anonymous]
    _unique([*left.columns, *right.columns, *hidden])
    columns = left.columns | right.columns
    _condition(join.condition, columns)
    equal = equated_columns(join.condition)

    # The side that decides the owner. A left join pads its left rows where the right
    # has no match, so the right side must not depend on anyone but that row's owner.
    rank = [Label.PUBLIC, Label.UNRESOLVED, Label.OWNED].index
    main, other = (left, right) if rank(left.label) >= rank(right.label) else (right, left)
    _require(main is left or join.kind == "inner", "a padded row depends on other people")
    if other.label is Label.OWNED:
        _require((left.owner, right.owner) in equal, "a join does not equate the owners")
    elif other.path is not None:
        # The main row holds a key of its owner's, so the path gives it the matching rows.
        via, parent = other.path
        keys = [column for column, origin in main.origins.items() if origin == parent]
        follows = main.label is Label.OWNED and any((via, key) in equal for key in keys)
        _require(follows, "a join does not follow the key path")
    return replace(main, columns=columns, origins={**left.origins, **right.origins})


def _release(release: Release, facts: Facts) -> Facts:
    _require(facts.label is Label.OWNED, "a release needs rows that each have one owner")
    for key in release.keys:
        _expression(key.expression, facts.columns)
    for measure in release.measures:
        argument = measure.argument
        if argument is not None:
            _expression(argument, facts.columns)
        adds_up = measure.kind == "sum" and argument is not None and argument.type.numeric
        _require(adds_up or measure.kind in ("people", "count"), "an unknown measure")
    _require(sum(each.is_cohort for each in release.measures) <= 1, "people are counted twice")
    paired = [name for pair in release.averages for name in pair]
    plain = {measure.name for measure in release.measures if measure.kind != "people"}
    _require(len(set(paired)) == len(paired) and plain >= set(paired), "a malformed average")
    if release.public_keys is None:
        _require(release.keys, "there are no keys to select")
    else:
        # A key that is listed twice would be measured twice.
        _require(len(set(release.public_keys)) == len(release.public_keys), "a repeated key")
        _require(all(len(k) == len(release.keys) for k in release.public_keys), "a malformed key")
    return Facts(Label.RELEASED, _unique(release.columns))


def _unique(columns: Iterable[Column]) -> frozenset[Column]:
    listed = list(columns)
    _require(len({column.name.lower() for column in listed}) == len(listed), "a repeated name")
    return frozenset(listed)


def _condition(condition: Expression, columns: frozenset[Column]) -> None:
    _expression(condition, columns)
    _require(condition.type == BOOLEAN, "a condition is not boolean")


def _expression(expression: Expression, columns: frozenset[Column]) -> None:
    if isinstance(expression, Call):
        for argument in expression.arguments:
            _expression(argument, columns)
        _require(is_well_typed(expression), "an unknown or mistyped function")
    elif isinstance(expression, Column):
        _require(expression in columns, "an unknown column")
    else:
        _require(isinstance(expression, Constant), "an unknown kind of expression")
