"""Spells out the workspace file. It holds names and types, and nothing from any row."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hushroom._intake.conversion import Reading
from hushroom._plan.schema import EachRow, KeyPath, Ownership, PersonColumn, Public
from hushroom._plan.types import INTEGER, TEXT
from hushroom._workspace.starting.guesses import is_quasi_identifier

_TOP = """\
# Everything in this file is public knowledge: never copy values or ranges into it from the data.
# A column can also declare its public groups or limits, as in {values: [a, b]} or {range: [0, 9]}.
version: 1
datasets:
"""
_POLICY = """\
    # standard is ε = 4 a year, and shows only groups of 1,000 people. There are also low and high.
    policy: standard
"""


@dataclass
class Draft:
    """One table. `settings` says where and how to read it. Its owner may not be known."""

    name: str
    settings: dict[str, object]
    ownership: Ownership | None = None
    readings: dict[str, Reading] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)


def _scalar(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_scalar, value))}]"
    if isinstance(value, str) and re.fullmatch(r"[^\W\d][\w./-]*", value):
        return (
            f'"{value}"'
            if value.lower() in ("null", "true", "false", "yes", "no", "on", "off")
            else value
        )
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def workspace_text(
    dataset: str, unit: str, where: Mapping[str, str], tables: Sequence[Draft]
) -> str:
    """`where` has the settings of any engine other than DuckDB."""
    settings = (f"    {key}: {_scalar(value)}" for key, value in {"unit": unit, **where}.items())
    lines = [f"  {_scalar(dataset)}:", *settings, "    tables:"]
    for table in tables:
        own = [f"{_scalar(table.name)}:", *(f"  {each}" for each in _table(table, not where))]
        if table.ownership is None:
            why = f"Nothing says whose rows {table.name} holds. To use it, uncomment this:"
            own = [f"# {each}" for each in (why, *own)]
        lines += [f"      {each}" for each in own]
    return _TOP + "\n".join(lines) + "\n" + _POLICY


def _table(table: Draft, typed: bool) -> Iterator[str]:
    """Unless it is `typed`, a column's type is left to its database."""
    yield from (f"{key}: {_scalar(value)}" for key, value in table.settings.items())
    match table.ownership:
        case PersonColumn(column):
            yield f"person: {_scalar(column)}"
        case KeyPath(via, parent, key):
            yield f"person: {{via: {_scalar(via)}, references: {_scalar(f'{parent}.{key}')}}}"
        case EachRow():
            yield "one_row_per_person: true"
        case Public():
            yield "public: true"
        case None:
            yield "public: true   # if the rows are about nobody; or else person: COLUMN"
            return
    needed = {each.needs for each in table.readings.values()}
    if "date_order" in needed:
        yield "# date_order: dmy   # or mdy. Set it before dates like 03/04/2026 can be used."
    if "decimal_mark" in needed:
        yield '# decimal_mark: ","   # or ".". Set it before numbers like 1,234 can be used.'
    yield "columns:"
    for name, reading in table.readings.items():
        if name == "<<" or (reading.identifier and reading.type not in (INTEGER, TEXT)):
            continue
        private = not isinstance(table.ownership, Public) and not reading.identifier
        said = [f"type: {_scalar(str(reading.type))}"] * typed + ["key: true"] * (
            name in table.keys
        )
        said += ["quasi_identifier: true"] * (private and is_quasi_identifier(name))
        yield f"  {_scalar(name)}: {{{', '.join(said)}}}" + f"   # {reading.type}" * (not typed)
