"""SQL that reads a number as people write it: grouped, signed, in brackets or with a currency."""

import re

from hushroom._engines.duckdb import quoting
from hushroom._plan.types import INTEGER, NUMBER, Type

CURRENCY = r"(?:US|AU|CA|NZ|R)?\$|[£€¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|kr\.?|zł"
SIMPLE = r"-?\d+(\.\d+)?([eE][-+]\d+)?"
_EITHER = r"-?[1-9]\d{0,2}\.\d{3}"
_SPACE = "[ \u00a0\u202f]"
_SIGN = "[-+−–]"
# A leading zero, a phone number's plus sign, or a letter E that is no exponent.
_CODE = r"0\d.*|\+\d[\d ]{6,}|\d+[eE]\d+"


def stored_number(number: object) -> str:
    """A number that a file stores as one, spelt so that its point cannot be for thousands.

    >>> stored_number(1.234), stored_number(1.23)
    ('1.2340', '1.23')
    """
    return f"{number}0" if re.fullmatch(_EITHER, str(number)) else str(number)


def _pattern(mark: str) -> str:
    point, other = (r"\.", ",") if mark == "." else (",", r"\.")
    grouped = (
        rf"[1-9]\d{{0,2}}(?:(?:{other}\d{{2,3}})*{other}\d{{3}}|(?:(?:{_SPACE}|['’])\d{{3}})+)"
    )
    digits = rf"(?:(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+)"
    before, after = rf"(?:(?:{CURRENCY}){_SPACE}?)", rf"(?:{_SPACE}?(?:{CURRENCY}|%))"
    return (
        rf"{_SIGN}?{before}?{digits}{after}?|{before}{_SIGN}{digits}|{before}?{digits}-{after}?"
        rf"|{before}?\({before}?{digits}{after}?\){after}?"
    )


def plain_number(cell: str, mark: str, native: bool = False) -> str:
    """A trimmed cell as digits with a decimal point, or NULL if it is not a number.

    In a `native` format, which stores numbers as such, those that `stored_number` wrote keep
    their decimal point whatever the mark.
    """
    if native and mark == ",":
        stored = (
            f"regexp_full_match({cell}, '{SIMPLE}') AND NOT regexp_full_match({cell}, '{_EITHER}')"
        )
        return f"CASE WHEN {stored} THEN {cell} ELSE {plain_number(cell, mark)} END"
    point = r"\." if mark == "." else ","
    plain = quoting.text(rf"[-+]?(?:\d+{point}?\d*|{point}\d+)(?:[eE][-+]?\d+)?")
    digits = f"regexp_replace(replace({cell}, 'kr.', ''), '[^0-9{mark}]', '', 'g')"
    return (
        f"CASE WHEN regexp_full_match({cell}, {plain}) THEN replace({cell}, ',', '.')"
        f" WHEN regexp_full_match({cell}, {quoting.text(_pattern(mark))})"
        f" THEN CASE WHEN regexp_matches({cell}, '[-−–(]') THEN '-' ELSE '' END"
        f" || replace({digits}, ',', '.')"
        f" || CASE WHEN contains({cell}, '%') THEN 'e-2' ELSE '' END END"
    )


def is_code(cell: str, type_: Type) -> str:
    """Whether a trimmed cell would lose something as this type: a zero, a sign or digits."""
    longest = 18 if type_ == INTEGER else 15
    return f"regexp_full_match({cell}, {quoting.text(rf'{_CODE}|-?[0-9]{{{longest + 1},}}')})"


def from_plain(plain: str, type_: Type, zeros: bool) -> str:
    """With `zeros`, an integer may end in .0."""
    converted = f"TRY(TRY_CAST({plain} AS {quoting.type_name(type_)}))"
    if type_ != INTEGER:
        return converted
    whole = r"[-+]?\d+" + (r"(\.0*)?" if zeros else "")
    return f"CASE WHEN regexp_full_match({plain}, '{whole}') THEN {converted} END"


def is_plain(cell: str, cast: str, type_: Type, mark: str) -> str:
    """Whether DuckDB's own `cast` of a cell is right, told without a regular expression."""
    if type_ == INTEGER:
        return f"strlen({cell}) < 19 AND CAST({cast} AS VARCHAR) = {cell}"
    if type_ != NUMBER or mark != ".":
        return "false"
    starts = f"{cell} >= '-' AND {cell} < ':' AND ({cell} < '00' OR {cell} >= '1')"
    return f"isfinite({cast}) AND {starts} AND strlen({cell}) < 16"
