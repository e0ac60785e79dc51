"""Exact arithmetic on PostgreSQL, whose `numeric` has room for any integer."""

from collections.abc import Sequence

from hushroom._engines.arithmetic import Arithmetic, is_exact, is_wide
from hushroom._engines.postgres.dialect import POSTGRES
from hushroom._plan.types import Type


class _Postgres(Arithmetic):
    def wide(self, integer: str | int) -> str:
        return f"CAST({integer} AS numeric)"

    def quotient(self, dividend: str, divisor: str) -> str:
        return f"CAST(div({dividend}, {divisor}) AS bigint)"

    def wide_quotient(self, dividend: str, divisor: int) -> str:
        return f"div({dividend}, {divisor:d})"

    def nearest(self, number: str) -> str:
        return f"round({number})"

    def shuffle(self, cells: Sequence[str]) -> str:
        return f"hashtextextended(CAST(ROW({', '.join(cells)}) AS text), 0)"

    def total(self, value: str, type_: Type) -> str:
        if is_exact(type_) and not is_wide(type_):
            return f"trunc(sum({value}) * {10**type_.scale:d})"
        return super().total(value, type_)


POSTGRES_ARITHMETIC = _Postgres(POSTGRES)
