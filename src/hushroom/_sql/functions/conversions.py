"""Turning dates into numbers and text, and back."""

import datetime as dt
from typing import TYPE_CHECKING

from sqlglot import exp

from hushroom._plan.expressions import Constant, Expression
from hushroom._plan.functions import MICROSECONDS
from hushroom._plan.types import DATE, INTEGER, NUMBER, TEXT, TIMESTAMP, decimal
from hushroom._sql import literals
from hushroom._sql.coercion import Mistyped, call, whole
from hushroom._sql.functions import calendar, casts, formats, intervals
from hushroom._sql.functions.calls import (
    arguments,
    count_written,
    format_of,
    is_implied,
    literal_text,
    name_of,
    typed,
)

if TYPE_CHECKING:
    from hushroom._sql.binder import Binder

_EPOCH = Constant(dt.datetime(1970, 1, 1), TIMESTAMP)
_SCALES = {"": "second", "3": "millisecond", "6": "microsecond"}
_SPARK_FORMAT = "yyyy-MM-dd HH:mm:ss"


def bind(binder: "Binder", node: exp.Expr) -> Expression | None:
    source, name = binder.source, name_of(binder.source, node)
    match node:
        case exp.Extract():
            # Times are in UTC, and `calendar.part` numbers the days of the week.
            flags = ("uses_session_timezone", "zero_based_dow", "date_part")
            return _extract(binder, node, *source.take(node, "this", "expression", ignoring=flags))
        case exp.Anonymous() if name in ("date_part", "datepart"):
            return _extract(binder, node, *arguments(node, 2, "date_part('year', day)"))
        case exp.TimeToUnix():
            return _seconds(binder, _since_epoch(binder, *source.take(node, "this")))
        case exp.UnixSeconds():
            return _whole_seconds(binder, calendar.moment(binder, *source.take(node, "this")))
        case exp.UnixToTime():
            return _from_epoch(binder, node)
        case exp.TimeToStr() | exp.ToChar() | exp.UnixToStr():
            return _to_text(binder, node)
        case exp.Anonymous() if name == "try_strptime":
            this, form = arguments(node, 2, "try_strptime(text, '%d/%m/%Y')")
            written = literal_text(binder, form, "a date format")
            return formats.parse(binder, node, typed(binder, this, TEXT), written)
        case exp.Anonymous() if name in ("to_timestamp", "try_to_timestamp"):
            value = binder.bind(*arguments(node, 1, f"{name}(text)"))
            if value.type.numeric:
                return _after_epoch(binder, value, "second")
            return binder.types.cast(value, TIMESTAMP, strict=name == "to_timestamp")
        case exp.Anonymous() if name in ("to_date", "try_to_date", "date"):
            value = binder.bind(*arguments(node, 1, f"{name}(text)"))
            return casts.convert(binder, node, value, DATE)
        case exp.StrToUnix() if node.this:
            return _whole_seconds(binder, _from_text(binder, node))
        case exp.StrToTime() | exp.TsOrDsToDatetime() | exp.Timestamp() if node.this:
            return _from_text(binder, node)
        case exp.StrToDate() | exp.TsOrDsToDate() | exp.Date() if node.this:
            return binder.types.cast(_from_text(binder, node), DATE)
    return None


def _extract(binder: "Binder", node: exp.Expr, unit: exp.Expr, this: exp.Expr | None) -> Expression:
    if this is None:
        raise Mistyped("date_part lacks an argument", "write date_part('year', day).")
    dialect, types, word = binder.source.dialect, binder.types, literals.word_in(unit)
    if word in ("epoch", "epoch_second") and dialect == "snowflake":
        result = _whole_seconds(binder, calendar.moment(binder, this))
    elif word == "epoch":
        result = _seconds(binder, _since_epoch(binder, this))
    else:
        value, is_length = _moment_or_length(binder, this)
        result = (_part_of_length if is_length else calendar.extract)(binder, value, unit)
    if dialect != "postgres":
        return result
    # Neither is an integer in PostgreSQL, so dividing one keeps the fraction.
    if node.args.get("date_part"):
        return types.cast(result, NUMBER)
    return types.cast(result, decimal(9, 0)) if result.type == INTEGER else result


def _moment_or_length(binder: "Binder", node: exp.Expr) -> tuple[Expression, bool]:
    """A date or timestamp with False, or a length of time in microseconds with True."""
    if intervals.is_interval(node):
        return intervals.duration(binder, node), True
    if not intervals.is_subtraction(node):
        return calendar.moment(binder, node), False
    end, start = map(binder.bind, node.unnest().iter_expressions())
    if end.type == DATE and start.type == INTEGER:
        return call("add_days", end, call("negate", start)), False
    ends = (binder.types.to(each, TIMESTAMP) for each in (start, end))
    return call("difference", *ends, option="microsecond"), True


def _part_of_length(binder: "Binder", length: Expression, unit: exp.Expr) -> Expression:
    """A length is written in days, hours and minutes, and this is one of those figures."""
    if binder.source.dialect == "bigquery":
        raise binder.source.unsupported(unit, "a part of an interval", "use TIMESTAMP_DIFF.")
    option = literals.date_unit(binder.source, unit, ("day", "hour", "minute"))
    count = call("quotient", length, whole(MICROSECONDS[option]))
    if option == "day":
        return count
    return call("remainder", count, whole(24 if option == "hour" else 60))


def _since_epoch(binder: "Binder", node: exp.Expr) -> Expression:
    value, is_length = _moment_or_length(binder, node)
    if is_length:
        return value
    return call("difference", _EPOCH, binder.types.to(value, TIMESTAMP), option="microsecond")


def _seconds(binder: "Binder", microseconds: Expression) -> Expression:
    if binder.source.dialect == "postgres":
        return binder.types.arithmetic("multiply", microseconds, literals.number("0.000001"))
    return binder.types.arithmetic("divide", microseconds, whole(MICROSECONDS["second"]))


def _whole_seconds(binder: "Binder", moment: Expression) -> Expression:
    return call("difference", _EPOCH, binder.types.to(moment, TIMESTAMP), option="second")


def _from_epoch(binder: "Binder", node: exp.Expr) -> Expression:
    this, scale = binder.source.take(node, "this", "scale", ignoring=("target_type",))
    unit = _SCALES.get(scale.name if scale else "")
    if unit is None or (scale and not scale.is_int):
        raise binder.source.unsupported(node, "this scale", "give seconds, with no scale.")
    value = binder.bind(this)
    if value.type.temporal and name_of(binder.source, node) == "epoch_ms":
        return call("difference", _EPOCH, binder.types.to(value, TIMESTAMP), option=unit)
    return _after_epoch(binder, binder.types.numeric(value), unit)


def _after_epoch(binder: "Binder", count: Expression, unit: str) -> Expression:
    types = binder.types
    if count.type != INTEGER:
        scaled = types.arithmetic("multiply", count, whole(MICROSECONDS[unit]))
        count, unit = types.cast(scaled, INTEGER), "microsecond"
    return call("shift", _EPOCH, count, option=unit)


def _to_text(binder: "Binder", node: exp.Expr) -> Expression:
    source, dialect = binder.source, binder.source.dialect
    this, form = source.take(node, "this", "format")
    given = count_written(source, node) > 1
    if isinstance(node, exp.UnixToStr):
        moment = _after_epoch(binder, typed(binder, this, INTEGER), "second")
        written = format_of(binder, node, 1) if given else _SPARK_FORMAT
        return formats.write(binder, node, moment, written)
    if dialect == "duckdb" and form is not None and this.is_string and not form.is_string:
        return formats.write(
            binder, node, calendar.moment(binder, form), literal_text(binder, this, "a date format")
        )
    if not given:
        return casts.convert(binder, node, binder.bind(this), TEXT)
    value = calendar.moment(binder, this.this) if is_implied(source, this) else binder.bind(this)
    if value.type.numeric:
        raise source.unsupported(node, "a format for a number", "use round, or cast it to text.")
    written = format_of(binder, node, 0 if dialect == "bigquery" else 1)
    return formats.write(binder, node, binder.types.temporal(value), written)


def _from_text(binder: "Binder", node: exp.Expr) -> Expression:
    """A date or a timestamp. The caller casts it to what the function gives."""
    source, dialect = binder.source, binder.source.dialect
    # A format must have a year, and an error always gives NULL.
    flags = ("default_year", "safe", "target_type", "with_tz")
    this, _ = source.take(node, "this", "format", ignoring=flags)
    value = binder.bind(this)
    to = DATE if isinstance(node, exp.StrToDate | exp.TsOrDsToDate | exp.Date) else TIMESTAMP
    formatted = count_written(source, node) > 1
    if value.type == TEXT and (formatted or isinstance(node, exp.StrToUnix)):
        place = 0 if dialect == "bigquery" else 1
        written = format_of(binder, node, place) if formatted else _SPARK_FORMAT
        return formats.parse(binder, node, value, written)
    if formatted and not value.type.temporal:
        raise Mistyped(f"this needs text, but is given {value.type}", "cast it to text first.")
    if value.type == TEXT and node.args.get("with_tz"):
        return casts.instant(binder, value)
    return casts.convert(binder, node, value, to, strict=not node.args.get("safe"))
