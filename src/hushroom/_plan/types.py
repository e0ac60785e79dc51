"""The types of values in a plan. They mean the same on every engine."""

import datetime as dt
import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeAlias

Value: TypeAlias = bool | int | Decimal | float | str | dt.date | dt.datetime | None
Row: TypeAlias = tuple[Value, ...]
Kind: TypeAlias = Literal["boolean", "integer", "decimal", "number", "text", "date", "timestamp"]

MAX_PRECISION = 38


@dataclass(frozen=True)
class Type:
    """`integer` has 64 bits, `number` is a finite double, and dates run from year 1 to 9999."""

    kind: Kind
    precision: int = 0
    scale: int = 0

    @property
    def numeric(self) -> bool:
        return self.kind in ("integer", "decimal", "number")

    @property
    def temporal(self) -> bool:
        return self.kind in ("date", "timestamp")

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})" if self.kind == "decimal" else self.kind


BOOLEAN = Type("boolean")
INTEGER = Type("integer")
NUMBER = Type("number")
TEXT = Type("text")
DATE = Type("date")
TIMESTAMP = Type("timestamp")


def decimal(precision: int, scale: int) -> Type:
    """A decimal type, as wide as asked for or as wide as decimals go."""
    return Type("decimal", min(max(precision, scale, 1), MAX_PRECISION), scale)


_CLASSES = {
    "boolean": bool,
    "integer": int,
    "decimal": Decimal,
    "number": float,
    "text": str,
    "date": dt.date,
    "timestamp": dt.datetime,
}


def fits(value: object, type_: Type) -> bool:
    """Whether `value` is one of the type's own, so that no engine has to interpret it.

    >>> fits(1, INTEGER), fits("01", INTEGER), fits(True, INTEGER), fits(float("inf"), NUMBER)
    (True, False, False, False)
    """
    if value is None or type(value) is not _CLASSES.get(type_.kind):
        return value is None
    if isinstance(value, float | Decimal):
        return math.isfinite(value)
    return not isinstance(value, dt.datetime) or value.tzinfo is None


def to_json(value: Value) -> bool | int | float | str | None:
    """A form that JSON holds without loss. `from_json` needs the type to undo it."""
    if isinstance(value, dt.date):
        return value.isoformat()
    return format(value, "f") if isinstance(value, Decimal) else value


def from_json(stored: bool | int | float | str | None, type_: Type) -> Value:
    """The inverse of `to_json`."""
    if not isinstance(stored, str) or type_ == TEXT:
        return stored
    if type_.kind == "decimal":
        return Decimal(stored)
    return dt.date.fromisoformat(stored) if type_ == DATE else dt.datetime.fromisoformat(stored)
