"""Spark's spelling of a plan."""

from hushroom._engines.dialect import Dialect
from hushroom._engines.spark import quoting
from hushroom._engines.spark.aggregates import render_computed
from hushroom._engines.spark.expressions import render


class _Spark:
    fence = "spark_partition_id() >= 0"
    name = staticmethod(quoting.name)
    type_name = staticmethod(quoting.type_name)
    constant = staticmethod(quoting.constant)
    listing = staticmethod(quoting.listing)
    render = staticmethod(render)
    computed = staticmethod(render_computed)

    def marked(self, left: str, found: str, mark: str) -> str:
        return f"SELECT *, {found} AS {mark} FROM {left}"


SPARK: Dialect = _Spark()
