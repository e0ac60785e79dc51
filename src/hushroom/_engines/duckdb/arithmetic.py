"""Exact arithmetic on DuckDB, which has integers of 128 bits."""

from collections.abc import Sequence

from hushroom._engines.arithmetic import Arithmetic
from hushroom._engines.duckdb.dialect import DUCKDB


class _DuckDB(Arithmetic):
    def wide(self, integer: str | int) -> str:
        return f"CAST({integer} AS HUGEINT)"

    def quotient(self, dividend: str, divisor: str) -> str:
        return f"CAST({dividend} // {divisor} AS BIGINT)"

    def wide_quotient(self, dividend: str, divisor: int) -> str:
        return f"(({dividend}) // {divisor:d})"

    def nearest(self, number: str) -> str:
        return number  # The cast that follows does it.

    def shuffle(self, cells: Sequence[str]) -> str:
        *others, last = cells
        return f"hash(hash({', '.join(others)}), {last})" if others else f"hash({last})"

    def log2(self, number: str) -> str:
        return f"log2({number})"

    def ceiling(self, number: str) -> str:
        return self.wide(f"ceil({number})")

    def _narrow(self, whole: str) -> str:
        # A Parquet file can hold more digits than it declares.
        return f"TRY(CAST({whole} AS BIGINT))"

    def _exactly(self, whole: str) -> str:
        return self.wide(whole)

    def _decimal(self, value: str, type_name: str) -> str:
        return f"TRY_CAST({value} AS {type_name})"


DUCKDB_ARITHMETIC = _DuckDB(DUCKDB)
