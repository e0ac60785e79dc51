"""Exact arithmetic on Spark, whose decimals have 38 digits."""

from collections.abc import Sequence

from hushroom._engines.arithmetic import Arithmetic, is_wide
from hushroom._engines.spark.dialect import SPARK
from hushroom._plan.types import INTEGER, Type


class _Spark(Arithmetic):
    row_number = "monotonically_increasing_id()"

    def wide(self, integer: str | int) -> str:
        return f"CAST({integer} AS DECIMAL(38,0))"

    def quotient(self, dividend: str, divisor: str) -> str:
        return f"({dividend} div {divisor})"

    def wide_quotient(self, dividend: str, divisor: int) -> str:
        """`div` stops at 64 bits, and `/` leaves room for 32 digits before the point."""
        return self.wide(f"(({dividend}) - ({dividend}) % {divisor:d}) / {divisor:d}")

    def nearest(self, number: str) -> str:
        return f"rint({number})"

    def shuffle(self, cells: Sequence[str]) -> str:
        return f"xxhash64({', '.join(cells)})"

    def size(self, integer: str) -> str:
        """`abs` rounds a decimal to 34 digits."""
        return f"CASE WHEN {integer} < 0 THEN 0 - {integer} ELSE {integer} END"

    def total(self, value: str, type_: Type) -> str:
        """A sum has ten more digits than its terms, and 2³⁶ rows need eleven."""
        if is_wide(type_):
            return super().total(value, type_)
        digits = 20 if type_ == INTEGER else type_.precision + 1
        terms = f"CAST({value} AS DECIMAL({digits:d},{type_.scale:d}))"
        return self.wide(f"sum({terms}) * {10**type_.scale:d}")


SPARK_ARITHMETIC = _Spark(SPARK)
