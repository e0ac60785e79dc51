"""Visits a plan's relations. A relation that is used twice is visited once."""

from hushroom._plan.expressions import Expression
from hushroom._plan.nodes import (
    Exists,
    Filter,
    Group,
    Join,
    Noisy,
    Project,
    Relation,
    Scan,
    Union,
    Values,
    Window,
)


def inputs_of(relation: Relation) -> tuple[Relation, ...]:
    match relation:
        case Scan() | Values() | Noisy():
            return ()
        case Join() | Exists():
            return relation.left, relation.right
        case Union():
            return relation.inputs
    return (relation.input,)


def expressions_of(relation: Relation) -> list[Expression]:
    """What the relation itself evaluates, over the columns of its inputs."""
    match relation:
        case Filter() | Join() | Exists():
            return [relation.condition]
        case Project(_, columns):
            return [each.expression for each in columns]
        case Group(_, keys, aggregates):
            return [k.expression for k in keys] + [e for a in aggregates for e in a.expressions]
        case Window(_, computed):
            return [expression for each in computed for expression in each.expressions]
    return []


def relations_in(*roots: Relation) -> list[Relation]:
    """Every relation under `roots`, each after its inputs."""
    found: dict[int, Relation] = {}

    def visit(relation: Relation) -> None:
        if id(relation) not in found:
            for each in inputs_of(relation):
                visit(each)
            found[id(relation)] = relation

    for root in roots:
        visit(root)
    return list(found.values())


def tables_in(*roots: Relation) -> set[str]:
    return {each.table for each in relations_in(*roots) if isinstance(each, Scan)}


def releases_in(*roots: Relation) -> set[str]:
    return {each.release for each in relations_in(*roots) if isinstance(each, Noisy)}
