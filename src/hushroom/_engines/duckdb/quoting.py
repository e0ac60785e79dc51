"""Names, types and values as DuckDB spells them. Text stays text."""

import json
from collections.abc import Sequence

from hushroom._errors import InternalError
from hushroom._plan.types import TEXT, Type, Value, to_json

_TYPE_NAMES = {
    "boolean": "BOOLEAN",
    "integer": "BIGINT",
    "number": "DOUBLE",
    "text": "VARCHAR",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
}


def name(identifier: str) -> str:
    return _enclose(identifier, '"')


def text(value: str) -> str:
    """
    >>> print(text("O'Neil"))
    'O''Neil'
    """
    return _enclose(value, "'")


def _enclose(content: str, mark: str) -> str:
    if "\x00" in content:
        raise InternalError("a statement cannot hold a NUL character")
    return mark + content.replace(mark, mark * 2) + mark


def type_name(type_: Type) -> str:
    if type_.kind == "decimal":
        return f"DECIMAL({type_.precision:d},{type_.scale:d})"
    return _TYPE_NAMES[type_.kind]


def constant(value: Value, type_: Type) -> str:
    """A value that does not fit its type is NULL, since it may be evaluated on some rows only."""
    if value is None:
        return f"CAST(NULL AS {type_name(type_)})"
    if type_ == TEXT:
        return text(str(value))
    return f"TRY_CAST({text(_spelt(value))} AS {type_name(type_)})"


def _spelt(value: Value) -> str:
    """Privacy: -0.0 equals 0.0, so DuckDB could let one person's stand for everyone else's."""
    return str(to_json(value + 0.0 if isinstance(value, float) else value))


def list_of(values: Sequence[Value], type_: Type) -> str:
    """One JSON text parses far faster than as many literals."""
    items = json.dumps([None if each is None else _spelt(each) for each in values])
    return f"""TRY_CAST(from_json({text(items)}, '["VARCHAR"]') AS {type_name(type_)}[])"""


def column_of(values: Sequence[Value], type_: Type) -> str:
    """A select item with one row for each value."""
    return f"unnest({list_of(values, type_)})"


def paths(files: Sequence[object]) -> str:
    """A list of exactly these files. DuckDB would read `*`, `?` and `[` as a pattern."""
    plain = ("".join(f"[{c}]" if c in "*?[" else c for c in str(file)) for file in files)
    return f"[{', '.join(map(text, plain))}]"
