"""Checks the small languages that live inside text: regular expressions and date formats.

Privacy: an engine may reject a bad pattern only once a row reaches it, and whether an error
occurs is visible. So a plan holds only literal patterns, from a subset that is always valid.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from string import punctuation

MAX_PATTERN_SIZE = 2_000
_MAX_REPEATS = 1_000
_MAX_NESTING = 20

_ESCAPED = rf"\\[{re.escape(punctuation)} tnrf]"
_MEMBER = rf"{_ESCAPED}|[^\\\[\]-]"
_NAMED = r"\\[dDsSwW]|\[:(?:alnum|alpha|digit|lower|punct|space|upper|xdigit):\]"
# A dash stands for itself only at either end.
_CLASS_ITEM = re.compile(
    rf"{_NAMED}|({_MEMBER})(?:-({_MEMBER}))?|(?:(?<=^\[)|(?<=^\[\^))-|-(?=\]$)"
)
# Privacy: \B is left out. It can match between the bytes of one character, and DuckDB then
# fails on the broken text, even inside TRY.
_TOKEN = re.compile(
    r"(?P<open>\((?:\?i?s?:)?)|(?P<close>\))|(?P<bar>\|)|(?P<anchor>[$^]|\\[Azb])"
    r"|(?P<repeat>(?:[*+?]|\{(?P<low>0|[1-9][0-9]{0,3})(?:,(?P<high>0|[1-9][0-9]{0,3})?)?\})\??)"
    rf"|(?P<set>\[\^?+(?:\[:[a-z]+:\]|\\.|[^\\\[\]])++\])"
    rf"|(?P<one>{_ESCAPED}|\\[dDsSwW]|[^\\\[{{])"
)
_CONTROLS = {r"\t": "\t", r"\n": "\n", r"\r": "\r", r"\f": "\f"}

_OUTPUT_FORMAT = re.compile(r"(?:[^%]|%-[dmyHIMSj]|%[aAwudbBhmyYGHIpMSfgnzZjUWVcxXT%])+")
_INPUT_FORMAT = re.compile(r"(?:[^%]|%-[dmyHIMS]|%[aAdbBmyYHIpMSfg%])+")


@dataclass(frozen=True)
class Regex:
    """What is known of a valid pattern. `tokens` are its parts, each with its kind."""

    groups: int
    matches_empty: bool
    tokens: tuple[tuple[str, str], ...]


@dataclass
class _Group:
    """An open bracket: a (size, can be empty) for each item of each alternative so far."""

    branches: list[list[tuple[int, bool]]]

    def closed(self) -> tuple[int, bool]:
        size = sum(size for branch in self.branches for size, _ in branch) + len(self.branches)
        return size, any(all(empty for _, empty in branch) for branch in self.branches)


@lru_cache(maxsize=256)
def read_regex(pattern: str) -> Regex | None:
    """None unless `pattern` is in the subset, and small enough once its repeats are written out.

    >>> read_regex(r"(\\d+)-[a-z]*").groups, read_regex("(a"), read_regex("(a{100}){100}")
    (1, None, None)
    """
    stack, place = [_Group([[]])], 0
    tokens: list[tuple[str, str]] = []
    while place < len(pattern):
        token = _TOKEN.match(pattern, place) if len(pattern) <= MAX_PATTERN_SIZE else None
        if not token or not _add(token, tokens[-1][0] if tokens else "", stack):
            return None
        tokens.append((str(token.lastgroup), token[0]))
        place = token.end()
    size, empty = stack[0].closed()
    if len(stack) > 1 or size > MAX_PATTERN_SIZE:
        return None
    return Regex(tokens.count(("open", "(")), empty, tuple(tokens))


def _add(token: re.Match[str], previous: str, stack: list[_Group]) -> bool:
    items = stack[-1].branches[-1]
    match token.lastgroup:
        case "open" if len(stack) <= _MAX_NESTING:
            stack.append(_Group([[]]))
        case "close" if len(stack) > 1:
            closed = stack.pop().closed()
            stack[-1].branches[-1].append(closed)
        case "bar":
            stack[-1].branches.append([])
        case "repeat" if previous in ("one", "set", "close"):
            low = int(token["low"] or token[0][0] == "+")
            high = int(token["high"] or low)
            size, empty = items.pop()
            items.append((size * max(high, 1), empty or low == 0))
            return low <= high and (high <= 1 or size * high <= _MAX_REPEATS)
        case "set":
            items.append((1 + len(token[0]) // 8, False))
            return _is_class(token[0])
        case "one" | "anchor":
            items.append((1, token.lastgroup == "anchor"))
        case _:
            return False
    return True


def _is_class(text: str) -> bool:
    """Whether each item between the square brackets is known, and each range runs upward."""
    place = 2 if text[1] == "^" else 1
    while place < len(text) - 1:
        if not (item := _CLASS_ITEM.match(text, place)):
            return False
        ends = [_CONTROLS.get(end, end[-1]) for end in item.groups() if end]
        if ends != sorted(ends):
            return False
        place = item.end()
    return text[1] != ":"


def is_replacement(text: str, regex: Regex) -> bool:
    r"""Whether each backslash is doubled, or names a group that `regex` has, as in \1."""
    return bool(re.fullmatch(rf"(?:[^\\]|\\[\\0-{min(regex.groups, 9)}])*", text))


def is_output_format(text: str) -> bool:
    return bool(_OUTPUT_FORMAT.fullmatch(text))


def is_input_format(text: str) -> bool:
    return bool(_INPUT_FORMAT.fullmatch(text))
