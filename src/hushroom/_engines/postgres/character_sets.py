"""The characters that one item of a regular expression matches, spelt out for PostgreSQL.

A set is an integer with a bit for each code point. A negative one has all but a few.
"""

import re
import string
from collections import defaultdict
from functools import cache, lru_cache

from hushroom._engines.postgres.letters import mapping

_NAMED = {
    r"\d": string.digits,
    r"\s": " \t\n\f\r",
    r"\w": string.ascii_letters + string.digits + "_",
    "[:alnum:]": string.ascii_letters + string.digits,
    "[:alpha:]": string.ascii_letters,
    "[:digit:]": string.digits,
    "[:lower:]": string.ascii_lowercase,
    "[:punct:]": string.punctuation,
    "[:space:]": string.whitespace,
    "[:upper:]": string.ascii_uppercase,
    "[:xdigit:]": string.hexdigits,
}
_CONTROLS = {r"\t": "\t", r"\n": "\n", r"\r": "\r", r"\f": "\f"}
_ITEM = re.compile(r"(\[:\w+:\]|\\[dDsSwW])|(\\.|-|[^-])(?:(?<!^-)-(\\.|.))?", re.DOTALL)


@lru_cache(maxsize=1024)
def read(token: str, flags: str) -> int:
    """`token` is a character, an escape or a class in brackets, from a valid pattern."""
    if token == ".":
        return -1 if "s" in flags else ~_of("\n")
    negated = token.startswith("[^")
    found = 0
    for named, low, high in _ITEM.findall(token[1 + negated : -1] if token[0] == "[" else token):
        if named:
            members = _of(_NAMED[named.lower()])
        else:
            first, last = (ord(_CONTROLS.get(end, end[-1])) for end in (low, high or low))
            members = (2 << last) - (1 << first)
        members = _in_any_case(members) if "i" in flags else members
        found |= ~members if named.isupper() else members
    return ~found if negated else found


def _of(characters: str) -> int:
    return sum(1 << ord(each) for each in set(characters))


@cache
def _families() -> list[int]:
    """The sets of letters that differ only in case. The Turkish i's are in none."""
    lower, upper = mapping("lower"), mapping("upper")
    families: dict[str, str] = defaultdict(str)
    for letter in {*lower, *upper} - {"İ", "ı"}:
        capital = upper.get(letter, letter)
        families[lower.get(capital, capital)] += letter
    return [_of(each) for each in families.values()]


def _in_any_case(members: int) -> int:
    for family in _families():
        if members & family:
            members |= family
    return members


def spell(members: int) -> str:
    r"""
    >>> print(spell(read(r"[^\d_]", "")), spell(read("x", "i")))
    [^0-9\u005f] [Xx]
    """
    if members in (0, -1):
        return "." if members else r"[^\d\D]"
    bits = format(~members if members < 0 else members, "b")[::-1]
    runs = (dict.fromkeys((run.start(), run.end() - 1)) for run in re.finditer("1+", bits))
    inside = "".join("-".join(map(_character, ends)) for ends in runs)
    return (
        inside if members > 0 and members.bit_count() == 1 else f"[{'^' * (members < 0)}{inside}]"
    )


def _character(code: int) -> str:
    if code < 128 and chr(code).isalnum():
        return chr(code)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
