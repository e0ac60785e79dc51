"""Writes and reads dates as text, one field at a time.

Privacy: Spark's own parser raises on some text and reads words such as `now`. It is not used.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from hushroom._engines.dialect import cannot
from hushroom._engines.spark.guards import once, using
from hushroom._engines.spark.quoting import fitted, text, whole
from hushroom._engines.spark.regexes import literal
from hushroom._engines.spark.times import PARTS, from_micros, make_date, micros
from hushroom._plan.functions import MICROSECONDS
from hushroom._plan.types import DATE, INTEGER, Type

_PIECES = re.compile(r"%-?.|[^%]+", re.DOTALL)
_MOST_PIECES = 200

_SHORTHANDS = {"c": "%Y-%m-%d %H:%M:%S", "x": "%Y-%m-%d", "X": "%H:%M:%S", "T": "%H:%M:%S"}
_FIXED = {"%": "%", "z": "+00", "Z": ""}
_NAMES = {"a": "EEE", "A": "EEEE", "b": "MMM", "h": "MMM", "B": "MMMM", "p": "a"}
_FRACTION = f"pmod({micros('{0}')}, 1000000L)"
# Each with the number of digits that it is padded to.
_NUMBERS = {
    "Y": (PARTS["year"], 4),
    "G": (PARTS["isoyear"], 4),
    "y": ("year({0}) % 100", 2),
    "m": (PARTS["month"], 2),
    "d": (PARTS["day"], 2),
    "j": (PARTS["doy"], 3),
    "w": (PARTS["dow"], 1),
    "u": (PARTS["isodow"], 1),
    "V": (PARTS["week"], 2),
    "U": ("(dayofyear({0}) + 7 - dayofweek({0})) DIV 7", 2),
    "W": ("(dayofyear({0}) + 6 - weekday({0})) DIV 7", 2),
    "H": (PARTS["hour"], 2),
    "I": (f"({PARTS['hour']} + 11) % 12 + 1", 2),
    "M": (PARTS["minute"], 2),
    "S": (PARTS["second"], 2),
    "g": (f"{_FRACTION} DIV 1000", 3),
    "f": (_FRACTION, 6),
    "n": (f"{_FRACTION} * 1000", 9),
}

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SIXTY = "[0-5][0-9]|[0-9](?![0-9])"
# The field that each directive sets, and the text that it takes.
_READ = {
    "Y": ("year", "[0-9]{1,4}+"),
    "y": ("year", "[0-9]{1,2}+"),
    "m": ("month", "[0-9]{1,2}+"),
    "b": ("month", "|".join(each[:3] for each in _MONTHS.split())),
    "B": ("month", _MONTHS.replace(" ", "|")),
    "d": ("day", "[0-9]{1,2}+"),
    "a": ("weekday", "|".join(each[:3] for each in _WEEKDAYS.split())),
    "A": ("weekday", _WEEKDAYS.replace(" ", "|")),
    "H": ("hour", "[01][0-9]|2[0-3]|[0-9](?![0-9])"),
    "I": ("hour", "0[1-9]|1[0-2]|[1-9](?![0-9])"),
    "p": ("half", "am|pm"),
    "M": ("minute", _SIXTY),
    "S": ("second", _SIXTY),
    "f": ("fraction", "[0-9]{1,6}+"),
    "g": ("fraction", "[0-9]{1,3}+"),
}
# What a cast takes. As in DuckDB, an offset or a zone's name is dropped.
_ISO = (
    r"\s*+([0-9]{1,9}+)([-/ \\])([0-9]{1,2}+)\2([0-9]{1,2}+)"
    rf"(?:[ T]\s*+([0-9]{{1,9}}+):(?:({_SIXTY})(?::(?:({_SIXTY})(?:\.([0-9]*+))?)?)?)?"
    r"(?:Z|[+-][0-9]{2}(?::?[0-9]{2}(?::[0-9]{2})?)?| [A-Za-z0-9_/+:-]++)?\s*+)?"
)


def _pieces(form: str) -> list[str]:
    pieces = _PIECES.findall(form)
    if len(pieces) > _MOST_PIECES:
        raise cannot("Spark", "so long a date format", "use a shorter one.")
    return pieces


def format_time(sql: str, form: str) -> str:
    return using(sql, lambda x: f"CASE WHEN {x} IS NOT NULL THEN {_written(x, form)} END")


def _written(x: str, form: str) -> str:
    return f"concat({', '.join(_piece(x, each) for each in _pieces(form))})"


def _piece(x: str, piece: str) -> str:
    code = piece[-1]
    if piece[0] != "%":
        return text(piece)
    if code in _FIXED:
        return text(_FIXED[code])
    if code in _SHORTHANDS:
        return _written(x, _SHORTHANDS[code])
    if code in _NAMES:
        return f"date_format({x}, '{_NAMES[code]}')"
    number, digits = _NUMBERS[code]
    plain = f"CAST({number.format(x)} AS STRING)"
    return plain if piece[1] == "-" else f"lpad({plain}, {digits}, '0')"


def parse_time(sql: str, form: str) -> str:
    pattern, codes = r"\s*+", []
    for piece in _pieces(form):
        if piece[0] != "%" or piece == "%%":
            words = re.split(r"[ \t-\r]+", piece.replace("%%", "%"))
            pattern += r"\s++".join(map(literal, words))
        else:
            codes.append(piece[-1])
            pattern += f"((?i:{_READ[piece[-1]][1]}))"
    if len({_READ[code][0] for code in codes}) < len(codes) or pattern.count(r"\s") > _MOST_PIECES:
        raise cannot("Spark", "a date format that is so long or repeats a field", "simplify it.")

    def moment(found: str) -> str:
        fields = {code: f"{found}[{n + 1}]" for n, code in enumerate(codes)}
        return f"CASE WHEN {found}[0] = 'y' THEN {_moment(fields)} END"

    return _matched(sql, pattern + r"\s*+", range(1, len(codes) + 1), moment)


def _moment(fields: Mapping[str, str]) -> str:
    number = {code: fitted(cell, INTEGER) for code, cell in fields.items()}
    year, month = number.get("Y", "1900L"), number.get("m", "1L")
    if "y" in fields:
        year = f"(({number['y']} + 31L) % 100L + 1969L)"
    if named := fields.get("b") or fields.get("B"):
        names = ", ".join(text(each[:3]) for each in _MONTHS.split())
        month = f"array_position(array({names}), lower(left({named}, 3)))"
    hour = number.get("H") or number.get("I", "0L")
    if "p" in fields:
        afternoon = f"IF(lower({fields['p']}) = 'pm', 12L, 0L)"
        hour = f"CASE WHEN {hour} <= 12L THEN {hour} % 12L + {afternoon} END"
    fraction = fields.get("f") or fields.get("g", "''")
    clock = _clock(hour, number.get("M", "0L"), number.get("S", "0L"), fraction)
    return from_micros(f"{micros(make_date(year, month, number.get('d', '1L')))} + {clock}")


def _clock(hour: str, minute: str, second: str, fraction: str) -> str:
    """Microseconds since midnight. `fraction` is the text after the point."""
    part = fitted(f"rpad({fraction}, 6, '0')", INTEGER)
    return f"((({hour} * 60L + {minute}) * 60L + {second}) * 1000000L + {part})"


def text_to_time(sql: str, type_: Type) -> str:
    def moment(found: str) -> str:
        day = make_date(*(fitted(f"{found}[{n}]", INTEGER) for n in (1, 2, 3)))
        hour, minute, second = (fitted(f"concat('0', {found}[{n}])", INTEGER) for n in (4, 5, 6))
        clock = _clock(hour, minute, second, f"{found}[7]")
        value = day if type_ == DATE else from_micros(f"{micros(day)} + {clock}")
        return f"CASE WHEN {clock} <= {whole(MICROSECONDS['day'])} THEN {value} END"

    pattern = _ISO + r"\s*+" * (type_ == DATE)
    return _matched(sql, pattern, (1, 3, 4, 5, 6, 7, 8), moment)


def _matched(sql: str, pattern: str, groups: Iterable[int], body: Callable[[str], str]) -> str:
    """`body` gets a list: 'y' if the whole text matches, and then the text of each group."""
    marked = text(rf"\Ay(?:{pattern})\z")
    fields = text(",".join(["y", *(f"${n}" for n in groups)]))
    kept = f"regexp_extract(concat('y', {sql}), {marked}, 0)"
    return once(f"split(regexp_replace({kept}, {marked}, {fields}), ',')", body)
