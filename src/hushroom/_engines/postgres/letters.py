"""Upper and lower case by Unicode's one-to-one mappings, as in DuckDB.

No collation that knows them is sure to exist on a server, and ICU's map one letter to several.
So text outside ASCII goes through a table that is part of the statement.
"""

from functools import cache

from hushroom._engines.postgres import quoting
from hushroom._engines.postgres.guards import using

_PAST_LAST_CASED = 0x1F000
_ODD = {"lower": {"İ": "i"}, "upper": {"ß": "ẞ"}}


@cache
def mapping(function: str) -> dict[str, str]:
    """The characters that `lower` or `upper` changes."""
    found = {}
    for letter in map(chr, range(_PAST_LAST_CASED)):
        changed = letter.lower() if function == "lower" else letter.upper()
        if len(changed) > 1:
            changed = _ODD[function].get(letter, letter.title())
        if len(changed) == 1 and changed != letter:
            found[letter] = changed
    return found


def in_case(function: str, value: str) -> str:
    # The table is searched from its start, so the commonest characters are listed, changed or not.
    table = {each: each for each in map(chr, range(32, 256))} | mapping(function)
    return using(
        lambda x: (
            f"CASE WHEN octet_length({x}) = length({x}) THEN {function}({x})"
            f" ELSE {_translated(x, table)} END"
        ),
        value,
    )


def lowered_for(value: str, pattern: str) -> tuple[str, str]:
    """Both in lower case, except for letters that cannot match the pattern in either case."""
    lower = mapping("lower")
    pattern = "".join(lower.get(each, each) for each in pattern)
    table = {old: new for old, new in lower.items() if new in pattern and not old.isascii()}
    value = f"lower({value})"
    return _translated(value, table) if table else value, quoting.text(pattern)


def _translated(value: str, table: dict[str, str]) -> str:
    old, new = (quoting.text("".join(side)) for side in (table, table.values()))
    return f"translate({value}, {old}, {new})"
