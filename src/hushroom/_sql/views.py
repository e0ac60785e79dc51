"""What a grant leaves of a table. A query that names the table gets this in its place."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from sqlglot import exp

from hushroom._errors import InputError
from hushroom._sql.source import Source


@dataclass(frozen=True)
class View:
    """`columns` are in lower case, and `rows` selects whole rows. None leaves them all."""

    columns: Collection[str] | None = None
    rows: Source | None = None


# A table that is not listed cannot be named.
Views: TypeAlias = Mapping[str, View]


def rows_where(table: str, condition: str) -> Source:
    """The condition is parsed apart from any query, so no query's names can reach into it."""
    name = exp.to_identifier(table, quoted=True).sql(dialect="duckdb")
    source = Source(f"SELECT * FROM {name} WHERE (\n{condition}\n)")
    parts = {part for part, value in source.query.args.items() if value}
    whole = parts == {"expressions", "from_", "where"}
    if not whole or not isinstance(source.query.args["where"].this, exp.Paren):
        raise InputError("this is not one condition", "write only what would follow WHERE.")
    return source
