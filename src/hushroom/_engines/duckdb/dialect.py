"""DuckDB's spelling of a plan."""

from collections.abc import Sequence

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.aggregates import render_computed
from hushroom._engines.duckdb.expressions import render
from hushroom._plan.expressions import Column
from hushroom._plan.types import Row


class _DuckDB:
    fence = "true"
    name = staticmethod(quoting.name)
    type_name = staticmethod(quoting.type_name)
    constant = staticmethod(quoting.constant)
    render = staticmethod(render)
    computed = staticmethod(render_computed)

    def listing(self, columns: Sequence[Column], rows: Sequence[Row]) -> str:
        items = (
            f"{quoting.column_of([row[n] for row in rows], each.type)} AS {self.name(each.name)}"
            for n, each in enumerate(columns)
        )
        return f"SELECT {', '.join(items)}"

    def marked(self, left: str, found: str, mark: str) -> str:
        return f"SELECT *, {found} AS {mark} FROM {left}"


DUCKDB = _DuckDB()
