"""The exact integer arithmetic that bounding needs of an engine.

A wide integer holds at least ±2¹²⁶. Every method takes and gives SQL.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from hushroom._engines.dialect import Dialect
from hushroom._plan.statistics import MAX_VALUE, Grid
from hushroom._plan.types import INTEGER, NUMBER, Type, decimal

_SPLIT = 2**48
# A logarithm in base e is off by less than this, and a power of two must stay in its own bin.
_LOG_ERROR = 5e-14


def is_wide(type_: Type) -> bool:
    """Whether a value on its grid can need more than 64 bits."""
    return type_ != INTEGER and not (is_exact(type_) and type_.precision + type_.scale <= 17)


def is_exact(type_: Type) -> bool:
    """Whether it is a decimal whose every place is on its grid."""
    return type_.kind == "decimal" and type_.scale == Grid.for_type(type_).digits


class Arithmetic(ABC):
    """`row_number` is an integer that no two rows share. It only stays the same once it is kept."""

    row_number = "row_number() OVER ()"

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    @abstractmethod
    def wide(self, integer: str | int) -> str: ...

    @abstractmethod
    def quotient(self, dividend: str, divisor: str) -> str:
        """Of wide integers, toward zero. The result must fit 64 bits."""

    @abstractmethod
    def wide_quotient(self, dividend: str, divisor: int) -> str:
        """Toward zero. The result is wide."""

    @abstractmethod
    def nearest(self, number: str) -> str:
        """A double's nearest whole number, the even one at a tie, as a double."""

    @abstractmethod
    def shuffle(self, cells: Sequence[str]) -> str:
        """A hash of these values and nothing else."""

    def number(self, value: str | float) -> str:
        if not isinstance(value, str):
            return self.dialect.constant(float(value), NUMBER)
        return f"CAST({value} AS {self.dialect.type_name(NUMBER)})"

    def size(self, integer: str) -> str:
        return f"abs({integer})"

    def log2(self, number: str) -> str:
        return f"(ln({number}) / ln({self.number(2)}) - {self.number(_LOG_ERROR)})"

    def ceiling(self, number: str) -> str:
        """Of a double from 0 to 2¹⁰⁰, as a wide integer. From 2⁵² up, every double is whole."""
        return (
            f"CASE WHEN {number} < {self.number(2**52)}"
            f" THEN {self.wide(self._narrow(f'ceil(least({number}, {self.number(2**52)}))'))}"
            f" ELSE {self._exactly(number)} END"
        )

    def on_grid(self, value: str, type_: Type) -> str:
        """One row's value as a whole number of grid units, saturating. NULL adds nothing."""
        per_unit = 10 ** Grid.for_type(type_).digits
        if type_ == INTEGER:
            return value
        if not is_wide(type_):
            return self._narrow(f"{value} * {per_unit}")
        if is_exact(type_):
            roomy, enough = (self.dialect.type_name(decimal(n, type_.scale)) for n in (38, 28))
            held = _clamped(self._decimal(value, roomy), f"CAST({MAX_VALUE} AS {roomy})")
            return self.wide(f"CAST({held} AS {enough}) * {per_unit}")
        held = _clamped(self.number(value), self.number(MAX_VALUE))
        return self._exactly(self.nearest(f"{held} * {per_unit}"))

    def total(self, value: str, type_: Type) -> str:
        """The sum of a group's values on their grid, as a wide integer."""
        return f"sum({self.on_grid(value, type_)})"

    def _narrow(self, whole: str) -> str:
        return f"CAST({whole} AS {self.dialect.type_name(INTEGER)})"

    def _decimal(self, value: str, type_name: str) -> str:
        return f"CAST({value} AS {type_name})"

    def _exactly(self, whole: str) -> str:
        """A cast from a double to a decimal keeps only the digits that the engine would print."""
        split = self.number(_SPLIT)
        high = self.nearest(f"{whole} / {split}")
        low = self._narrow(f"{whole} - {high} * {split}")
        return f"({self.wide(self._narrow(high))} * {_SPLIT} + {low})"


def _clamped(value: str, limit: str) -> str:
    return f"least(greatest(coalesce({value}, 0), -{limit}), {limit})"
