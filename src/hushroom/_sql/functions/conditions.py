"""Functions that choose one of their arguments."""

from typing import TYPE_CHECKING

from sqlglot import exp

from hushroom._plan.expressions import Constant, Expression
from hushroom._sql.coercion import Mistyped, call, when
from hushroom._sql.functions.calls import arguments, name_of

if TYPE_CHECKING:
    from hushroom._sql.binder import Binder


def bind(binder: "Binder", node: exp.Expr) -> Expression | None:
    take, name = binder.source.take, name_of(binder.source, node)
    match node:
        case exp.Coalesce() | exp.Least() | exp.Greatest():
            first, rest = take(node, "this", "expressions", ignoring=("ignore_nulls", "is_nvl"))
            values = binder.types.unify([binder.bind(each) for each in (first, *(rest or []))])
            result = call(node.key, *values)
            if node.args.get("ignore_nulls") is not False:
                return result
            return when(call("and", *(call("not", call("is_null", v)) for v in values)), result)
        case exp.If():
            return _if(binder, *take(node, "this", "true", "false"))
        case exp.Anonymous() if name == "iff":
            return _if(binder, *arguments(node, 3, "iff(a > 0, 'yes', 'no')"))
        case exp.Anonymous() if name in ("isnull", "isnotnull"):
            missing = call("is_null", binder.bind(*arguments(node, 1, f"{name}(a)")))
            return missing if name == "isnull" else call("not", missing)
        case exp.Nvl2():
            test, yes, no = take(node, "this", "true", "false")
            pair = (call("is_null", binder.bind(test)), binder.bind(no or exp.Null()))
            return binder.case([pair], binder.bind(yes))
        case exp.Nullif():
            value, other = map(binder.bind, take(node, "this", "expression"))
            pair = (binder.compare("equal", value, other), Constant(None, value.type))
            return binder.case([pair], value)
        case exp.EqualNull():
            return binder.compare("same", *map(binder.bind, take(node, "this", "expression")))
        case exp.DecodeCase() if binder.source.dialect in ("snowflake", "spark"):
            return _decode(binder, [binder.bind(each) for each in take(node, "expressions")[0]])
    return None


def _if(binder: "Binder", test: exp.Expr, yes: exp.Expr, no: exp.Expr | None) -> Expression:
    return binder.case([(binder.condition(test), binder.bind(yes))], binder.bind(no or exp.Null()))


def _decode(binder: "Binder", values: list[Expression]) -> Expression:
    """Like CASE, except that NULL matches NULL."""
    if len(values) < 3:
        raise Mistyped("decode lacks an argument", "write decode(a, 1, 'one', 'other').")
    subject, *rest = values
    default = rest.pop() if len(rest) % 2 else binder.bind(exp.Null())
    tests = (binder.compare("same", subject, each) for each in rest[::2])
    return binder.case(list(zip(tests, rest[1::2], strict=True)), default)
