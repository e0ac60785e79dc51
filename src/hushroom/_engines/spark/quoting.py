"""Names, types and values as Spark spells them. Text stays text."""

import datetime as dt
import json
import math
import re
from collections.abc import Sequence

from hushroom._plan.expressions import Column
from hushroom._plan.types import TEXT, Row, Type, Value, to_json

_TYPE_NAMES = {
    "boolean": "BOOLEAN",
    "integer": "BIGINT",
    "number": "DOUBLE",
    "text": "STRING",
    "date": "DATE",
    "timestamp": "TIMESTAMP_NTZ",
}


def identifier(name: str) -> str:
    """A name in the steward's catalog, exactly as given."""
    return "`" + name.replace("`", "``") + "`"


def name(identifier: str) -> str:
    """A name of Hushroom's own. Spark ignores case, so capitals are spelt by their codes.

    >>> print(name("table Sales"))
    `table %53;ales`
    """
    return "`" + re.sub("[^a-z0-9_ ]", lambda found: f"%{ord(found[0]):x};", identifier) + "`"


def text(value: str) -> str:
    r"""A literal. `${` is broken up, so that it names no variable whatever the settings.

    >>> print(text("O'Neil \\ ${x}"))
    'O\'Neil \\ \u0024{x}'
    """
    escaped = value.replace("\\", "\\\\").replace("'", "\\'")
    return "'" + re.sub(r"[\x00-\x1f]|\$(?=\{)", lambda c: f"\\u{ord(c[0]):04x}", escaped) + "'"


def type_name(type_: Type) -> str:
    if type_.kind == "decimal":
        return f"DECIMAL({type_.precision:d},{type_.scale:d})"
    return _TYPE_NAMES[type_.kind]


def fitted(sql: str, type_: Type) -> str:
    """Spark's own conversion, or NULL where that fails."""
    return f"try_cast({sql} AS {type_name(type_)})"


def whole(value: int) -> str:
    return f"({value:d}L)" if value < 0 else f"{value:d}L"


def double(value: float) -> str:
    return f"({value!r}D)" if value < 0 else f"{value + 0.0!r}D"


def constant(value: Value, type_: Type) -> str:
    """A value that does not fit its type is NULL, since it may be evaluated on some rows only."""
    spelt = _spelt(value)
    match type_.kind, value:
        case _ if spelt is None:
            return f"CAST(NULL AS {type_name(type_)})"
        case "text", _:
            return text(str(value))
        case "boolean", bool():
            return "TRUE" if value else "FALSE"
        case "integer", int(number) if -(2**63) <= number < 2**63:
            return whole(number)
        case "number", float(real):
            return double(real)
        case "date", dt.date() if not isinstance(value, dt.datetime):
            return f"DATE '{value.isoformat()}'"
    return fitted(text(str(spelt)), type_)


def _spelt(value: Value) -> str | None:
    """Privacy: -0.0 equals 0.0, so Spark could let one person's stand for everyone else's."""
    if isinstance(value, float):
        return repr(value + 0.0) if math.isfinite(value) else None
    return None if value is None else str(to_json(value))


def listing(columns: Sequence[Column], rows: Sequence[Row]) -> str:
    """One JSON text parses far faster than as many literals."""
    cells = [[_spelt(value) for value in row] for row in rows]
    document = text(json.dumps(cells, ensure_ascii=False, separators=(",", ":")))
    parsed = f"from_json({document}, 'ARRAY<ARRAY<STRING>>', map('mode', 'FAILFAST'))"
    items = ", ".join(
        f"{f'cells[{n}]' if each.type == TEXT else fitted(f'cells[{n}]', each.type)}"
        f" AS {name(each.name)}"
        for n, each in enumerate(columns)
    )
    return f"SELECT {items} FROM (SELECT explode({parsed}) AS cells) AS listed"
