"""PostgreSQL's spelling of a plan, for version 15 and later.

It needs a database and a connection in UTF-8, and the settings in `settings`.
"""

from collections.abc import Sequence

from hushroom._engines.dialect import Dialect
from hushroom._engines.postgres import quoting
from hushroom._engines.postgres.aggregates import render_computed
from hushroom._engines.postgres.expressions import render
from hushroom._plan.expressions import Column
from hushroom._plan.types import Row


class _PostgreSQL:
    fence = "clock_timestamp() IS NOT NULL"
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
        """Only in WHERE does EXISTS become a join. As a column, it may run once for each row."""
        return (
            f"SELECT *, true AS {mark} FROM {left} WHERE {found}"
            f" UNION ALL SELECT *, false AS {mark} FROM {left} WHERE NOT {found}"
        )


POSTGRES: Dialect = _PostgreSQL()
