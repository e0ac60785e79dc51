"""Writes moments as text, and reads them from it.

Privacy: PostgreSQL's own readers raise an error on bad text. So a regular expression takes
the text apart, and the moment is built from fields that have been checked.
"""

import re
from itertools import groupby

from hushroom._engines.postgres import quoting
from hushroom._engines.postgres.guards import below, between, in_range, using
from hushroom._engines.postgres.times import make_date
from hushroom._plan.types import DATE, TIMESTAMP, Type

SPACE = r"[ \t-\r]"

_PIECE = re.compile(r"%-?.|[^%]", re.DOTALL)
_TEMPLATES = {
    **{"a": "Dy", "A": "FMDay", "u": "ID", "d": "DD", "j": "DDD", "V": "IW"},
    **{"b": "Mon", "h": "Mon", "B": "FMMonth", "m": "MM", "y": "YY", "Y": "YYYY", "G": "IYYY"},
    **{"H": "HH24", "I": "HH12", "p": "AM", "M": "MI", "S": "SS"},
    **{"f": "US", "g": "MS", "n": 'US"000"', "z": '"+00"', "Z": '""', "%": '"%"'},
    **{"c": "YYYY-MM-DD HH24:MI:SS", "x": "YYYY-MM-DD", "X": "HH24:MI:SS", "T": "HH24:MI:SS"},
}
_WEEK = "to_char(floor((date_part('doy', {0}) + 6 - {1}) / 7), 'FM00')"
_COMPUTED = {
    "%w": "date_part('dow', {0})::text",
    "%U": _WEEK.format("{0}", "date_part('dow', {0})"),
    "%W": _WEEK.format("{0}", "(date_part('isodow', {0}) - 1)"),
}

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WORDS = {
    "B": _MONTH_NAMES,
    "b": tuple(each[:3] for each in _MONTH_NAMES),
    "A": _DAY_NAMES,
    "a": tuple(each[:3] for each in _DAY_NAMES),
    "p": ("am", "pm"),
}
_WIDTHS = {"Y": 4, "f": 6, "g": 3}
_SAME_FIELD = str.maketrans("yBbIgA", "YmmHfa")
_LONGEST_FORMAT = 200

_ZONE = r"(?:Z|[+-][0-9]{2}(?::?[0-9]{2}){0,2}| [A-Za-z0-9_/+:-]+)"
_CLOCK = r"0*([0-9]{1,2}):(?:([0-9]{1,2})(?::(?:([0-9]{1,2})(?:\.([0-9]*))?)?)?)?"
_DAY = "|".join(rf"{mark}[0-9]{{1,2}}{mark}" for mark in ("-", "/", " ", r"\\"))
_USUAL_MOMENT = "^[0-9]{4}(-[0-9]{2}){2}([ T][0-9]{2}(:[0-9]{2}){2}([.][0-9]+)?)?$"
_MOMENT = (
    rf"^{SPACE}*0*([0-9]{{1,4}})(?={_DAY}).([0-9]{{1,2}}).([0-9]{{1,2}})"
    rf"(?:[ T]{SPACE}*{_CLOCK}{_ZONE}?)?{SPACE}*$"
)


def write(moment: str, form: str) -> str:
    def written(value: str) -> str:
        parts: list[str] = []
        for computed, pieces in groupby(_PIECE.findall(form), _COMPUTED.__contains__):
            if computed:
                parts += (_COMPUTED[each].format(value) for each in pieces)
            else:
                parts.append(f"to_char({value}, {quoting.text(''.join(map(_template, pieces)))})")
        return " || ".join(parts)

    return using(written, f"{moment}::timestamp")


def _template(piece: str) -> str:
    """The empty quotes keep two fields from being read as a third."""
    if piece[0] != "%":
        return '"' + "\\" * (piece in '"\\') + piece + '"'
    return "FM" * ("-" in piece) + _TEMPLATES[piece[-1]] + '""'


def read_iso(value: str, type_: Type) -> str:
    """A cast of text. As in DuckDB, a time zone after the time is passed over."""

    def built(found: str) -> str:
        year, month, day = (f"({found})[{n}]::int" for n in (1, 2, 3))
        hour, minute, second = (f"coalesce(({found})[{n}]::int, 0)" for n in (4, 5, 6))
        clock = _clock(hour, minute, second, _fraction(f"coalesce(({found})[7], '')"))
        clock = below(clock, "INTERVAL '24:00:00.000001'")
        if type_ == DATE:
            return f"CASE WHEN {clock} IS NOT NULL THEN {make_date(year, month, day)} END"
        return in_range(f"({make_date(year, month, day)} + {clock})", TIMESTAMP)

    return using(built, using(_iso_fields, value), always=True)


def _iso_fields(value: str) -> str:
    """Capturing groups is slow, so the usual spelling is split instead."""
    return (
        f"CASE WHEN {value} ~ '{_USUAL_MOMENT}'"
        f" THEN string_to_array(translate({value}, ' T:.', '----'), '-')"
        f" ELSE {_fields(value, _MOMENT)} END"
    )


def _fields(value: str, pattern: str) -> str:
    return f"regexp_match({value}, {quoting.text(pattern)})"


def _fraction(digits: str) -> str:
    return f"rpad({digits}, 6, '0')::int"


def _clock(hour: str, minute: str, second: str, microsecond: str) -> str:
    seconds = f"({hour} * 3600 + {below(minute, 60)} * 60 + {below(second, 60)})"
    return f"(({seconds} * 1000000::bigint + {microsecond}) * INTERVAL '1 microsecond')"


def read(value: str, form: str) -> str:
    pieces = _PIECE.findall(re.sub(f"{SPACE}+", " ", form))
    letters = [each[-1] for each in pieces if each[0] == "%" and each != "%%"]
    if len(set("".join(letters).translate(_SAME_FIELD))) < len(letters):
        raise quoting.refusal("a date format that gives one field twice", "give each field once.")
    if len(pieces) > _LONGEST_FORMAT:
        raise quoting.refusal("so long a date format", "cut the date out of the text first.")
    pattern = f"^({SPACE}*)(?!{SPACE}){''.join(map(_pattern, pieces))}{SPACE}*$"

    def built(found: str) -> str:
        fields = {letter: f"({found})[{n}]" for n, letter in enumerate(letters, 2)}
        return f"CASE WHEN {found} IS NOT NULL THEN {_moment(fields)} END"

    return using(built, _fields(value, pattern), always=True)


def _pattern(piece: str) -> str:
    letter = piece[-1]
    if piece == " ":
        return f"{SPACE}+"
    if piece[0] != "%" or letter == "%":
        return f"\\U{ord(letter):08x}"
    if letter in _WORDS:
        words = ("".join(f"[{c}{c.upper()}]" for c in word) for word in _WORDS[letter])
        return f"({'|'.join(words)})"
    # A field takes all the digits that it can, and never hands one on to the next.
    width = _WIDTHS.get(letter, 2)
    return f"([0-9]{{{width}}}|[0-9]{{1,{width - 1}}}(?![0-9]))"


def _moment(fields: dict[str, str]) -> str:
    def number(letter: str, absent: str) -> str:
        return f"{fields[letter]}::int" if letter in fields else absent

    year = f"(({fields['y']}::int + 31) % 100 + 1969)" if "y" in fields else number("Y", "1900")
    month = number("m", "1")
    if named := fields.get("b") or fields.get("B"):
        month = f"array_position('{{{','.join(_WORDS['b'])}}}'::text[], lower(left({named}, 3)))"
    hour = between(number("I", ""), 0, 13) if "I" in fields else below(number("H", "0"), 24)
    if "p" in fields:
        hour = f"({below(hour, 13)} % 12 + 12 * (lower({fields['p']}) = 'pm')::int)"
    fraction = _fraction(fields.get("f") or fields.get("g") or "''")
    clock = _clock(hour, number("M", "0"), number("S", "0"), fraction)
    return f"{make_date(year, month, number('d', '1'))} + {clock}"
