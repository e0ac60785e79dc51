"""Regular expressions, rewritten so that PostgreSQL finds what DuckDB does.

The two agree on whether there is a match. But of several matches at one place, DuckDB takes
the first that backtracking would find, and PostgreSQL the longest. So text is extracted or
replaced only by patterns for which those are the same.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from hushroom._engines.postgres import character_sets, quoting
from hushroom._engines.postgres.guards import using
from hushroom._plan.expressions import Call, Constant
from hushroom._plan.patterns import read_regex

_ANCHORS = {"^": "^", r"\A": "^", "$": "$", r"\z": "$", r"\b": r"\y"}
_REPEATS = {"*": "0,", "+": "1,", "?": "0,1"}
_MOST_REPEATS = 255
_MOST_EMPTY_REPEATS = 16


@dataclass(frozen=True)
class _Item:
    """A set of characters, an anchor or a group, from `low` to `high` times."""

    members: int = 0
    anchor: str = ""
    branches: tuple[tuple["_Item", ...], ...] = ()
    captures: bool = False
    low: int = 1
    high: int | None = 1
    lazy: bool = False

    def parts(self) -> Iterator["_Item"]:
        yield self
        for branch in self.branches:
            for item in branch:
                yield from item.parts()


def render(call: Call, value: str) -> str:
    pattern, *rest = (each.value for each in call.arguments[1:] if isinstance(each, Constant))
    if (regex := read_regex(str(pattern))) is None:
        raise ValueError("the pattern has not been checked")
    whole = _Item(branches=_branches(iter(regex.tokens), ""))
    searching = call.function == "regex_search"
    if not (searching or _has_one_reading(whole)):
        raise quoting.refusal(
            "a regular expression that could match in several ways at one place",
            "start each alternative and optional group with a character of its own, and do not "
            "mix greedy with lazy repeats or repeat a numbered group.",
        )
    spelt = quoting.text(_spell(whole, capturing=not searching))
    # Privacy: a pattern is compiled when a row first reaches it, and may then prove too complex.
    # The planner works this condition out, so that it would fail before any row is read.
    spelt = (
        f"CASE WHEN ({quoting.collated(quoting.text(''))} ~ {spelt}) IS NOT NULL THEN {spelt} END"
    )
    if searching:
        return f"({value} ~ {spelt})"
    if call.function == "regex_extract":
        found = f"{spelt}, 1, 1, '', {int(str(rest[0])):d}"
        return using(lambda x: f"coalesce(regexp_substr({x}, {found}), left({x}, 0))", value)
    return _replaced(value, spelt, str(rest[0]), call.option == "all", regex.matches_empty)


def _replaced(value: str, pattern: str, new: str, everywhere: bool, matches_empty: bool) -> str:
    if everywhere and matches_empty and new:
        # Only PostgreSQL finds an empty match right after another match.
        what = "a replacement of every match of a pattern that can match empty text"
        raise quoting.refusal(what, "write + in place of *.")
    new = re.sub(r"\\.", lambda found: r"\&" if found[0] == r"\0" else found[0], new)
    return f"regexp_replace({value}, {pattern}, {quoting.text(new)}, '{'g' * everywhere}')"


def _branches(tokens: Iterator[tuple[str, str]], flags: str) -> tuple[tuple[_Item, ...], ...]:
    branches: list[list[_Item]] = [[]]
    for kind, token in tokens:
        match kind:
            case "close":
                break
            case "bar":
                branches.append([])
            case "open":
                inside = _branches(tokens, flags + token[2:-1])
                branches[-1].append(_Item(branches=inside, captures=token == "("))
            case "repeat":
                branches[-1].append(_repeated(branches[-1].pop(), token))
            case "anchor":
                branches[-1].append(_Item(anchor=_ANCHORS[token]))
            case _:
                branches[-1].append(_Item(character_sets.read(token, flags)))
    return tuple(map(tuple, branches))


def _repeated(item: _Item, token: str) -> _Item:
    ends = _REPEATS.get(token[0], token.strip("{}?")).split(",")
    low, high = int(ends[0]), int(ends[-1]) if ends[-1] else None
    if max(low, high or 0) > _MOST_REPEATS:
        what = f"a regular expression that repeats a part over {_MOST_REPEATS} times"
        raise quoting.refusal(what, "write the part twice.")
    anchored = high != 1 and any(each.anchor for each in item.parts())
    if _start((item,))[1] and (anchored or max(low, high or 0) > _MOST_EMPTY_REPEATS):
        # PostgreSQL can take minutes to compile these.
        what = "a regular expression that repeats a group which can match empty text"
        raise quoting.refusal(what, "make the group match at least one character.")
    return replace(item, low=low, high=high, lazy=token[1:].endswith("?") and low != high)


def _spell(item: _Item, capturing: bool) -> str:
    if item.branches:
        inside = "|".join("".join(_spell(i, capturing) for i in each) for each in item.branches)
        spelt = f"({inside})" if item.captures and capturing else f"(?:{inside})"
    else:
        spelt = item.anchor or character_sets.spell(item.members)
    if item.low == item.high:
        return spelt if item.low == 1 else f"{spelt}{{{item.low}}}"
    return f"{spelt}{{{item.low},{item.high or ''}}}{'?' * item.lazy}"


def _has_one_reading(whole: _Item) -> bool:
    parts = list(whole.parts())
    repeated = (each for each in parts if each.high != 1)
    if any(inner.captures for each in repeated for inner in each.parts()):
        return False
    lazy = {each.lazy for each in parts if each.low != each.high}
    if True in lazy:
        # In PostgreSQL, alternatives make a pattern greedy.
        return len(lazy) == 1 and _is_flat(whole) and all(len(p.branches) < 2 for p in parts)
    return _is_flat(whole) or _is_decided(whole, 0)


def _is_flat(item: _Item) -> bool:
    """Whether only single characters are repeated, and all alternatives are equally long.

    Of any two matches, taking the later end of each part then gives a third. So the match
    whose parts are greedy in turn is also the longest, and likewise for lazy and shortest.
    """
    if not item.branches:
        return True
    if len(item.branches) == 1 and item.low == item.high == 1:
        return all(map(_is_flat, item.branches[0]))
    return _width(item) is not None and not any(each.captures for each in list(item.parts())[1:])


def _width(item: _Item) -> int | None:
    """How many characters every match has, if they all have as many."""
    if item.low != item.high:
        return None
    if not item.branches:
        return 0 if item.anchor else item.low
    widths = [[_width(each) for each in branch] for branch in item.branches]
    totals = {sum(filter(None, each)) for each in widths}
    fixed = len(totals) == 1 and not any(None in each for each in widths)
    return totals.pop() * item.low if fixed else None


def _start(items: tuple[_Item, ...]) -> tuple[int, bool]:
    """The characters that a match can start with, and whether it can be empty."""
    found = 0
    for item in items:
        starts = [_start(each) for each in item.branches]
        found |= reduce(or_, (members for members, _ in starts), item.members)
        if item.low and not item.anchor and not any(empty for _, empty in starts):
            return found, False
    return found, True


def _is_decided(item: _Item, after: int) -> bool:
    """Whether the next character settles every choice, given those that can come `after`."""
    starts = [_start(each) for each in item.branches]
    first = item.members
    for members, empty in starts:
        if first & members or (empty and (len(starts) > 1 or (item.low, item.high) != (1, 1))):
            return False
        first |= members
    if item.low != item.high and first & after:
        return False
    for branch in item.branches:
        following = after if item.high == 1 else after | first
        for each in reversed(branch):
            if not _is_decided(each, following):
                return False
            members, empty = _start((each,))
            following = members | following if empty else members
    return True
