"""The parts of a date, and the periods that it falls in."""

import datetime as dt
from typing import TYPE_CHECKING

from sqlglot import exp

from hushroom._plan.expressions import Constant, Expression
from hushroom._plan.functions import DAY_PARTS, DAY_UNITS, TIME_UNITS
from hushroom._plan.types import DATE, INTEGER, TEXT, TIMESTAMP, decimal
from hushroom._sql.coercion import call, text, whole
from hushroom._sql.functions import casts
from hushroom._sql.functions.calls import arguments, is_implied, name_of, typed
from hushroom._sql.literals import date_unit

if TYPE_CHECKING:
    from hushroom._sql.binder import Binder

_PARTS: dict[type, str] = {
    exp.Year: "year",
    exp.Quarter: "quarter",
    exp.Month: "month",
    exp.Week: "week",
    exp.WeekOfYear: "week",
    exp.Day: "day",
    exp.DayOfMonth: "day",
    exp.DayOfWeek: "dow",
    exp.DayOfWeekIso: "isodow",
    exp.DayOfYear: "doy",
    exp.Hour: "hour",
    exp.Minute: "minute",
    exp.Second: "second",
}
_WEEK_NUMBERS = {"week": "%U", "sunday": "%U", "monday": "%W"}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def moment(binder: "Binder", node: exp.Expr | None) -> Expression:
    """A date or a timestamp. Spark also reads a column of text as one."""

    def read(value: Expression) -> Expression:
        loose = binder.source.dialect == "spark" or isinstance(value, Constant)
        if value.type == TEXT and binder.source.dialect in casts.ZONED and loose:
            return casts.instant(binder, value)
        return binder.types.temporal(value)

    return typed(binder, node, TIMESTAMP) if node is None else binder.bind(node, read)


def bind(binder: "Binder", node: exp.Expr) -> Expression | None:
    source, types, name = binder.source, binder.types, name_of(binder.source, node)
    if type(node) in _PARTS:
        (this,) = source.take(node, "this", ignoring=("zero_based",))
        this = this.this if this and is_implied(source, this) else this
        return part(binder, moment(binder, this), _PARTS[type(node)])
    match node:
        case exp.Anonymous() if name in ("isoyear", "weekday"):
            value = moment(binder, *arguments(node, 1, f"{name}(day)"))
            if name == "isoyear":
                return call("extract", value, option=name)
            return call("subtract", call("extract", value, option="isodow"), whole(1))
        case exp.TimestampTrunc() | exp.DateTrunc() | exp.DatetimeTrunc():
            return _truncate(binder, node)
        case exp.Dayname() | exp.Monthname():
            this, short = source.take(node, "this", "abbreviated")
            code = "%A" if isinstance(node, exp.Dayname) else "%B"
            code = code.lower() if short or source.dialect == "spark" else code
            return call("format_time", moment(binder, this), text(code))
        case exp.LastDay():
            this, unit = source.take(node, "this", "unit")
            day = types.cast(moment(binder, this), DATE)
            period = date_unit(source, unit, ("year", "quarter", "month")) if unit else "month"
            if period == "month":
                return call("last_day", day)
            after = call("shift", call("truncate", day, option=period), whole(1), option=period)
            return call("add_days", types.cast(after, DATE), whole(-1))
        case exp.DateFromParts():
            *given, overflows = source.take(node, "year", "month", "day", "allow_overflow")
            return _make_date(binder, given, bool(overflows))
        case exp.Anonymous() if name == "make_date":
            return _make_date(binder, arguments(node, 3, "make_date(2026, 3, 1)"), False)
        case exp.Anonymous() if name == "now":
            arguments(node, 0, "now()")
            return Constant(_now(), TIMESTAMP)
        case exp.CurrentTimestamp() | exp.CurrentDatetime() | exp.Localtimestamp():
            source.take(node, ignoring=("sysdate",))
            return Constant(_now(), TIMESTAMP)
        case exp.CurrentDate():
            source.take(node)
            return Constant(_now().date(), DATE)
    return None


def _now() -> dt.datetime:
    return dt.datetime.now(dt.UTC).replace(tzinfo=None, microsecond=0)


def part(binder: "Binder", value: Expression, unit: str) -> Expression:
    """One of the plan's parts, numbered as the dialect numbers it."""
    number = call("extract", value, option=unit)
    if unit == "dow" and binder.source.dialect in ("bigquery", "spark"):
        return call("add", number, whole(1))
    return number


def extract(binder: "Binder", value: Expression, unit: exp.Expr) -> Expression:
    source, types, dialect = binder.source, binder.types, binder.source.dialect
    if dialect == "bigquery" and unit.name.lower() == "date":
        return types.cast(value, DATE)
    if dialect == "bigquery" and (isinstance(unit, exp.WeekStart) or unit.name.lower() == "week"):
        if unit.name.lower() not in _WEEK_NUMBERS:
            raise source.unsupported(unit, "numbering such weeks", "use WEEK or WEEK(MONDAY).")
        number = call("format_time", value, text(_WEEK_NUMBERS[unit.name.lower()]))
        return types.cast(number, INTEGER)
    option = date_unit(source, unit, DAY_PARTS + TIME_UNITS)
    if option == "second" and dialect in ("postgres", "spark"):
        digits = call("format_time", types.to(value, TIMESTAMP), text("%S.%f"))
        return types.cast(digits, decimal(8, 6))
    return part(binder, value, option)


def truncated(binder: "Binder", value: Expression, unit: exp.Expr) -> Expression:
    """The start of the period, as a timestamp. BigQuery's weeks start on Sunday unless named."""
    types, word = binder.types, unit.name.lower() if unit else ""
    if binder.source.dialect == "bigquery" and word == "week":
        word = "sunday"
    elif not isinstance(unit, exp.WeekStart) or word not in _WEEKDAYS:
        option = date_unit(binder.source, unit, DAY_UNITS + TIME_UNITS)
        return call("truncate", value, option=option)
    early = -_WEEKDAYS.index(word) % 7
    monday = call(
        "truncate", call("add_days", types.cast(value, DATE), whole(early)), option="week"
    )
    return call("shift", monday, whole(-early), option="day")


def _truncate(binder: "Binder", node: exp.Expr) -> Expression:
    dialect = binder.source.dialect
    this, unit = binder.source.take(node, "this", "unit", ignoring=("input_type_preserved",))
    value = moment(binder, this)
    by_date = isinstance(node, exp.DateTrunc) and dialect in ("bigquery", "spark")
    result = truncated(binder, value, unit)
    keeps_date = value.type == DATE and (by_date or dialect == "snowflake")
    if keeps_date or (by_date and (dialect == "spark" or this.is_string)):
        return binder.types.cast(result, DATE)
    return result


def _make_date(binder: "Binder", given: list[exp.Expr], overflows: bool) -> Expression:
    year, month, day = (typed(binder, each, INTEGER) for each in given)
    if not overflows:
        return call("make_date", year, month, day)
    # In Snowflake, month 13 is January of the next year, and day 0 is the day before the 1st.
    first = binder.types.cast(call("make_date", year, whole(1), whole(1)), TIMESTAMP)
    start = call("shift", first, call("subtract", month, whole(1)), option="month")
    return call("add_days", binder.types.cast(start, DATE), call("subtract", day, whole(1)))
