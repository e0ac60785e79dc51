"""Turns what a file stores into the pinned type. A value that does not fit becomes NULL.

Privacy: each cell is read by its column's pinned rule alone, so no row changes another.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.expressions import in_range
from hushroom._intake import dates, numbers
from hushroom._plan import types
from hushroom._plan.functions import can_cast
from hushroom._plan.types import Type

UNCLEAR = "unclear"
# These mean "no value" in any column. NA may be Namibia, and None a real answer.
MISSING_IN_TEXT = ("?", "NULL", "null", "N/A", "n/a", "#N/A", "\\N", "NaN", "nan")
# These do too where the column is not text, in any case.
_MISSING_OTHERWISE = (
    *("", "?", "null", "n/a", "#n/a", "\\n", "nan", "na", "<na>", "n.a.", "nat", "none", "nil"),
    *("-", "--", "–", "—", ".", "inf", "-inf", "+inf", "infinity", "-infinity"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
_SPACES = " \t\u00a0"
_DRESSED_ID = r"""^(?:="(.*)"|'(\d+)|(-?\d+),00?|(-?\d+)\.0+)$"""
_NARROW_INTEGERS = re.compile(r"U?(TINYINT|SMALLINT|INTEGER)|BIGINT")


@dataclass(frozen=True)
class Reading:
    """How one column's text is read.

    `mark` is the decimal mark, and `order` that of day, month and year. Either may be UNCLEAR.
    `missing` has the steward's marks for no value, or else the usual ones. A `native` file
    stores numbers as such.
    """

    type: Type
    mark: str = "."
    order: str | None = None
    identifier: bool = False
    missing: tuple[str, ...] = MISSING_IN_TEXT
    native: bool = False

    @property
    def needs(self) -> str | None:
        """The setting without which the column cannot be read."""
        if self.type.numeric and self.mark == UNCLEAR:
            return "decimal_mark"
        return "date_order" if self.type.temporal and self.order == UNCLEAR else None

    def is_missing(self, cell: str) -> str:
        """For a trimmed cell."""
        marks = ("", *self.missing, *(("NA", "None", "-") if self.identifier else ()))
        if self.type == types.TEXT:
            return among(cell, marks)
        # Censuses write N for "not applicable".
        others = (*_MISSING_OTHERWISE, *(("n",) if self.type.numeric else ()))
        return f"({among(cell, marks)} OR {among(f'lower({cell})', others)})"

    def cast(self, raw: str) -> str:
        """A quick reading, which is right for the commonest spelling. Text is only trimmed."""
        if self.type == types.TEXT:
            return f"(CASE WHEN {_is_trim(raw)} THEN {raw} ELSE {trimmed(raw)} END)"
        cast = f"TRY_CAST({raw} AS {quoting.type_name(self.type)})"
        return cast if self.type in (types.INTEGER, types.NUMBER) else f"TRY({cast})"

    def value(self, raw: str, strict: bool = False, cast: str | None = None) -> str:
        """With `strict`, also NULL for whatever could call for another type or mark.

        `cast` names a column that holds the result of `cast` already.
        """
        type_ = self.type
        if self.needs:
            return quoting.constant(None, type_)
        cast = cast or self.cast(raw)
        if type_ == types.TEXT:
            return f"nfc_normalize({self._text(cast)})"
        slow = _using(trimmed(raw), "cell", self._typed("cell", strict))
        plain = numbers.is_plain(raw, cast, type_, self.mark)
        if type_.temporal:
            plain = dates.is_plain(raw, cast, type_ == types.TIMESTAMP)
        if not set(self.missing) <= set(MISSING_IN_TEXT):
            plain += f" AND NOT {self.is_missing(raw)}"
        cast += " + 0.0" * (type_ == types.NUMBER)  # There is no negative zero.
        return f"CASE WHEN {plain} THEN {cast} WHEN {raw} IS NOT NULL THEN {slow} END"

    def _text(self, cell: str) -> str:
        longest = max(len(each.encode()) for each in ("None", *self.missing))
        filled = f"strlen({cell}) > {longest} OR NOT {self.is_missing(cell)}"
        if self.identifier:
            marked = f"contains({cell}, '.') OR contains({cell}, ',')"
            plain = f"{cell} >= 'A' OR ({cell} >= '0' AND {cell} < ':' AND NOT ({marked}))"
            bare = _using(cell, "cell", bare_identifier("cell", self.mark))
            return f"CASE WHEN {filled} THEN CASE WHEN {plain} THEN {cell} ELSE {bare} END END"
        return f"CASE WHEN {filled} THEN {cell} END"

    def _typed(self, cell: str, strict: bool) -> str:
        type_ = self.type
        if type_.numeric:
            plain = numbers.plain_number(cell, self.mark, self.native)
            plain = bare_identifier(cell, self.mark) if self.identifier else plain
            value = _using(plain, "plain", numbers.from_plain("plain", type_, zeros=not strict))
            if strict:
                simple = numbers.SIMPLE if self.mark == "." and type_ != types.INTEGER else r"-?\d+"
                usual = (
                    f"regexp_full_match({cell}, '{simple}') AND NOT {numbers.is_code(cell, type_)}"
                )
                value = f"CASE WHEN {usual} THEN {value} END"
        elif type_.temporal:
            value = dates.moment(cell, self.order)
            if not strict:
                value = f"coalesce({value}, {dates.from_number(cell)})"
            elif type_ == types.DATE:
                value = f"CASE WHEN NOT contains({cell}, ':') THEN {value} END"
            value = f"CAST({value} AS {quoting.type_name(type_)})"
        else:
            words = "true|false" if strict else r"\w+"
            value = (
                f"CASE WHEN regexp_full_match({cell}, '(?i){words}') THEN "
                f"TRY_CAST({cell} AS BOOLEAN) END"
            )
        return f"CASE WHEN NOT {self.is_missing(cell)} THEN {in_range(value, type_)} END"


def unclear(table: str, column: str, reading: Reading) -> tuple[str, str]:
    """Why a column cannot be read, and the setting that decides it. Neither quotes a cell."""
    where = f"under the table {table} in hushroom.yaml."
    if reading.needs == "date_order":
        return (
            f"{column} has dates like 03/04/2026, which may have the day or the month first",
            f'the steward sets "date_order: dmy" or "date_order: mdy" {where}',
        )
    return (
        f"{column} has numbers like 1,234 or 1.234, whose mark may be for decimals or thousands",
        f'the steward sets decimal_mark to "." or "," {where}',
    )


def bare_identifier(cell: str, mark: str) -> str:
    """17850.0, 17,850, and a spreadsheet's ="17850" and '17850, are all 17850.

    So is 17.850, where the decimal `mark` is a comma.
    """
    grouped = r"[1-9]\d{0,2}(,\d{3})+(\.0+)?"
    whole = (
        f"WHEN regexp_full_match({cell}, '{grouped}') THEN "
        f"replace(split_part({cell}, '.', 1), ',', '')"
    )
    if mark == ",":
        dotted = r"[1-9]\d{0,2}(\.\d{3})+(,0+)?"
        whole += (
            f" WHEN regexp_full_match({cell}, '{dotted}') THEN "
            f"replace(split_part({cell}, ',', 1), '.', '')"
        )
    bare = rf"regexp_replace({cell}, {quoting.text(_DRESSED_ID)}, '\1\2\3\4')"
    return f"CASE {whole} ELSE nullif({bare}, '') END"


def _using(value: str, name: str, body: str) -> str:
    return f"list_transform([{value}], lambda {name}: {body})[1]"


def among(cell: str, texts: Iterable[str]) -> str:
    """DuckDB would turn a long IN into a join, and work it out for every row."""
    return f"list_contains([{', '.join(map(quoting.text, texts))}], {cell})"


def _is_trim(raw: str) -> str:
    """A quick test that most cells with nothing to trim pass."""
    ends = " OR ".join(f"suffix({raw}, {quoting.text(each)})" for each in _SPACES)
    return f"({raw} >= '!' AND {raw} < chr(128) AND NOT ({ends}))"


def trimmed(raw: str) -> str:
    """Naming the characters to trim is far slower, and is needed only for a tab."""
    slowly = f"trim({raw}, {quoting.text(_SPACES)})"
    return f"(CASE WHEN contains({raw}, chr(9)) THEN {slowly} ELSE trim({raw}) END)"


def type_of_stored(stored: str) -> Type:
    """The plan's type for a Parquet column. Whatever has no counterpart is read as text."""
    if _NARROW_INTEGERS.fullmatch(stored):
        return types.INTEGER
    if sized := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", stored):
        return types.decimal(int(sized[1]), int(sized[2]))
    if re.fullmatch(r"TIMESTAMP((TZ)?_[A-Z]+| WITH TIME ZONE)?", stored):
        return types.TIMESTAMP
    simple = {"FLOAT": types.NUMBER, "DOUBLE": types.NUMBER, "UBIGINT": types.decimal(20, 0)}
    return (simple | {"BOOLEAN": types.BOOLEAN, "DATE": types.DATE}).get(stored, types.TEXT)


def from_stored(column: str, stored: str, reading: Reading) -> str:
    """SQL for a Parquet column as the reading's type."""
    type_, identifier = reading.type, reading.identifier
    source, target = type_of_stored(stored), quoting.type_name(type_)
    if stored == target and not (identifier and type_ == types.TEXT):
        return in_range(column, type_)
    if stored == "FLOAT":
        # By way of its shortest spelling, so that 0.1 stays 0.1.
        column = f"CAST(CAST({column} AS VARCHAR) AS DOUBLE)"
    elif source != types.TEXT:
        column = f"TRY(TRY_CAST({column} AS {quoting.type_name(source)}))"
    column = in_range(column, source)
    if source == type_ != types.TEXT:
        return column
    as_text = f"TRY(CAST({column} AS VARCHAR))"
    if type_ == types.TEXT and (not identifier or source == types.INTEGER):
        return as_text
    if source == types.NUMBER and type_ in (types.TEXT, types.INTEGER):
        whole = f"CAST(TRY_CAST({column} AS HUGEINT) AS VARCHAR)"
        as_text = f"CASE WHEN {column} = trunc({column}) THEN {whole} ELSE {as_text} END"
        if type_ == types.TEXT:
            return as_text
    if not can_cast(source, type_) and (source, type_) != (types.INTEGER, types.DATE):
        return quoting.constant(None, type_)
    own = reading if source == types.TEXT else Reading(type_, identifier=identifier)
    return _using(as_text, "stored", own.value("stored"))
