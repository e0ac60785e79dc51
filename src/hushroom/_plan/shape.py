"""A plan without the literals that only choose rows."""

from hushroom._plan.expressions import Call, Column, Constant
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.nodes import Filter, Relation, Select
from hushroom._plan.release import Release
from hushroom._plan.schema import Schema
from hushroom._plan.walk import inputs_of, relations_in, tables_in

_COMPARISONS = ("equal", "unequal", "less", "at_most", "greater", "at_least", "in")
_INPUTS = ("input", "inputs", "left", "right")


def outline(plan: Release | Select, schema: Schema) -> tuple[str, str]:
    """The same for plans that an engine is bound to accept or refuse alike."""
    tables = [schema.get(each) for each in sorted(tables_in(plan.input))]
    if isinstance(plan, Select):
        rest = fingerprint(plan.outputs, plan.order, plan.limit, plan.offset, tables)
    else:
        rest = fingerprint(plan.keys, plan.measures, tables)
    return shape_of(plan.input), rest


def shape_of(root: Relation) -> str:
    """The same name for plans that differ only in what WHERE compares a plain column with.

    Such a literal cannot decide whether an engine accepts the plan. Any other might, as a
    pattern or a format does, or text with a character that a statement cannot hold.
    """
    relations = relations_in(root)
    places = {id(each): n for n, each in enumerate(relations)}
    parts: list[object] = []
    for relation in relations:
        own = {k: v for k, v in vars(relation).items() if k not in _INPUTS}
        if isinstance(relation, Filter):
            own["condition"] = _blanked(relation.condition)
        parts.append((type(relation).__name__, [places[id(e)] for e in inputs_of(relation)], own))
    return fingerprint(parts)


def _blanked(condition: object) -> object:
    match condition:
        case Call("and" | "or" | "not" as name, arguments):
            return name, [_blanked(each) for each in arguments]
        case Call(name, (Column() as column, *rest)) if name in _COMPARISONS:
            return name, column, [_blanked(each) for each in rest]
        case Constant(str(text)) if not text.isprintable():
            return condition
        case Constant(value, type_) if value is not None and type_.kind != "boolean":
            return type_
    return condition
