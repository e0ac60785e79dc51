"""Translates each dialect's date formats to the plan's, which are strftime's."""

import re
from itertools import groupby
from typing import TYPE_CHECKING

from sqlglot import exp

from hushroom._errors import Refused
from hushroom._plan.expressions import Expression
from hushroom._plan.patterns import is_input_format, is_output_format
from hushroom._plan.types import TEXT
from hushroom._sql.coercion import call, text, whole
from hushroom._sql.functions.strings import append

if TYPE_CHECKING:
    from hushroom._sql.binder import Binder


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in pairs.split())


# NUL, which no format can hold, marks a code that strftime lacks and `_computed` builds.
_NUMERIC = "YYYY=%Y YY=%y MM=%m DD=%d HH24=%H HH12=%I MI=%M SS=%S"
_POSTGRES = _table(
    f"{_NUMERIC} HH=%I MS=%g US=%f DDD=%j IYYY=%G IW=%V ID=%u Q=\0Q "
    "FMMM=%-m FMDD=%-d FMHH24=%-H FMHH12=%-I"
)
_CODES = {
    "postgres": _POSTGRES
    | {word.lower(): code for word, code in _POSTGRES.items()}
    | _table("Mon=%b Dy=%a FMMonth=%B FMDay=%A AM=%p PM=%p")
    | _table("MON=\0%b DY=\0%a Month=\0%B Day=\0%A"),
    "snowflake": _table(f"{_NUMERIC} HH=%H MON=%b MMMM=%B DY=%a AM=%p PM=%p FF3=%g FF6=%f"),
    "spark": _table(
        "yyyy=%Y yy=%y MM=%m M=%-m MMM=%b MMMM=%B dd=%d d=%-d HH=%H H=%-H hh=%I h=%-I mm=%M "
        "m=%-M ss=%S s=%-S SSS=%g SSSSSS=%f a=%p E=%a EE=%a EEE=%a EEEE=%A DDD=%j D=%-j Q=\0Q"
    ),
    "bigquery": {f"%{letter}": f"%{letter}" for letter in "YymdHIMSpaAbBjuwGVUW%"}
    | _table("%F=%Y-%m-%d %T=%H:%M:%S %R=%H:%M %D=%m/%d/%y %h=%b %E4Y=%Y %Q=\0Q"),
}
# The first group of each is quoted text, and the second is text that stands for itself.
_WORDS = {
    "postgres": r'"([^"\\]*)"|([^A-Za-z"\\])|SSSS|ssss|{codes}|.',
    "snowflake": r'"([^"]*)"|([^A-Za-z"])|{codes}|.',
    "spark": r"'([^']+)'|([^A-Za-z'\[\]#{}])|([A-Za-z])\3*|.",
    "bigquery": r"()([^%])|%E4Y|%.?",
}
_FIELDS = {"%Y": r"\d{4}", "%b": "[A-Za-z]{3}", "%B": "[A-Za-z]+", "%p": "[AaPp][Mm]"}
_FIELDS |= dict.fromkeys(("%m", "%d", "%H", "%I", "%M", "%S"), r"\d{1,2}")


def _refusal(binder: "Binder", node: exp.Expr, written: str) -> Refused:
    dialect = binder.source.dialect
    hint = f"docs/{'functions' if dialect == 'duckdb' else 'dialects'}.md lists the codes."
    return binder.source.unsupported(node, f"the date format {written[:60]!r} here", hint)


def _translate(binder: "Binder", node: exp.Expr, written: str) -> list[str]:
    """Each code of the format, and each run of plain text with its % doubled."""
    dialect = binder.source.dialect
    if dialect == "duckdb":
        return [written]
    codes = _CODES[dialect]
    words = _WORDS[dialect].replace("{codes}", "|".join(sorted(codes, key=len, reverse=True)))
    parts = []
    for found in re.finditer(words, written, re.DOTALL | re.IGNORECASE * (dialect == "snowflake")):
        word = found[0].upper() if dialect == "snowflake" else found[0]
        if plain := found[1] or found[2]:
            parts.append(plain.replace("%", "%%"))
        elif word in codes:
            parts.append(codes[word])
        else:
            raise _refusal(binder, node, written)
    return parts


def write(binder: "Binder", node: exp.Expr, moment: Expression, written: str) -> Expression:
    pieces: list[Expression] = []
    for computed, run in groupby(_translate(binder, node, written), key=_is_computed):
        if computed:
            pieces += [_computed(binder, moment, code) for code in run]
        elif is_output_format(form := "".join(run)):
            pieces.append(call("format_time", moment, text(form)))
        else:
            raise _refusal(binder, node, written)
    if not pieces:
        raise _refusal(binder, node, written)
    return append(pieces)


def _is_computed(part: str) -> bool:
    return part.startswith("\0")


def _computed(binder: "Binder", moment: Expression, code: str) -> Expression:
    """The quarter, a short name in capitals, or a long name padded to nine letters."""
    if code == "\0Q":
        return binder.types.cast(call("extract", moment, option="quarter"), TEXT)
    name = call("format_time", moment, text(code[1:]))
    return call("upper", name) if code.islower() else call("rpad", name, whole(9), text(" "))


def parse(binder: "Binder", node: exp.Expr, value: Expression, written: str) -> Expression:
    dialect = binder.source.dialect
    parts = _translate(binder, node, written)
    if dialect == "postgres":
        parts = [{"\0%b": "%b", "\0%B": "%B"}.get(part, part) for part in parts]
    form = "".join(parts)
    # Engines differ on a missing year, on the century of a short one, and on short fractions.
    codes = set(re.findall("%.", form))
    differs = dialect != "duckdb" and ("%Y" not in codes or codes & {"%y", "%g", "%f"})
    if differs or "\0" in form or not is_input_format(form):
        raise _refusal(binder, node, written)
    if dialect == "postgres":
        value, form = _fields_in(binder, node, value, parts, written)
    return binder.types.fold(call("parse_time", value, text(form)))


def _fields_in(
    binder: "Binder", node: exp.Expr, value: Expression, parts: list[str], written: str
) -> tuple[Expression, str]:
    """PostgreSQL takes any punctuation between fields, and ignores what follows the last."""
    codes = [part for part in parts if re.fullmatch("%[^%]+", part)]
    if len(codes) > 9 or len(parts) > 40 or not set(codes) <= _FIELDS.keys():
        raise _refusal(binder, node, written)
    pattern = "".join(f"({_FIELDS[part]})" if part in codes else _gap(part) for part in parts)
    fields = text(" ".join(f"\\{n + 1}" for n in range(len(codes))))
    tidy = call("regex_replace", value, text(rf"^\s*{pattern}(?s:.*)"), fields, option="first")
    return tidy, " ".join(codes)


def _gap(plain: str) -> str:
    """Quoted letters skip as many characters, and punctuation stands for any punctuation."""
    return "." * min(len(plain), 20) if plain[0].isalnum() else r"\s*[^0-9A-Za-z]?\s*"
