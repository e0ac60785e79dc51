"""Finds the delimiter and the header among a file's first rows.

Privacy: names of columns are public, so a person's row must never be taken for the header.
Where names are known already, they alone decide which line that is.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hushroom._intake import dates
from hushroom._intake.records import words_of

WHITESPACE = " "
DELIMITERS = ("\t", ";", "|", ",", WHITESPACE)

_DATA = re.compile(r"[-+(]?\W?[\d.,' ]*\d\W{0,2}|\S+@\S+\.\w+|(?i:true|false)")
_YEAR = re.compile(r"(19|20)\d\d")
_MOST_TITLES = 50


@dataclass(frozen=True)
class Line:
    """One record, and the numbers of its first and last line."""

    cells: Sequence[str]
    first: int
    last: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def shares(self, names: Collection[str]) -> int:
        return len({cell.lower() for cell in self.cells}.intersection(names))


def tidy(cell: str) -> str:
    return " ".join(cell.replace("\ufeff", "").split())


def split(lines: Sequence[str], delimiter: str, start: int = 0) -> list[Line]:
    """The records from line `start` on, without the empty ones."""
    found, number = [], start
    while number < len(lines):
        cells, used = words_of(lines[number]), 1
        if delimiter != WHITESPACE:
            cells, used = _record(lines[number : number + 20], delimiter)
        found.append(Line([tidy(each) for each in cells], number + 1, number + used))
        number += used
    return [each for each in found if each.filled]


def _record(lines: Sequence[str], delimiter: str) -> tuple[list[str], int]:
    try:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        cells = next(reader)
        if reader.line_num == 1 or "".join(lines[: reader.line_num]).count('"') % 2 == 0:
            return cells, reader.line_num
    except csv.Error:
        pass
    return lines[0].split(delimiter), 1


def usual_width(rows: Sequence[Line]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. Later rows settle a tie."""
    widths = Counter(len(each.cells) for each in reversed(rows))
    several = [each for each in widths.most_common() if each[0] > 1]
    return several[0] if several and 4 * several[0][1] > widths[1] else (1, widths[1])


def choose_delimiter(lines: Sequence[str], start: int, names: Collection[str], csv_: bool) -> str:
    """The one that shows the most known `names`, and then that divides the most rows evenly."""

    def merit(delimiter: str) -> tuple[int, bool, int]:
        rows = split(lines, delimiter, start)
        width, count = usual_width(rows)
        whole = [each for each in rows[:_MOST_TITLES] if 2 * len(each.cells) > width or not count]
        shown = max((each.shares(names) for each in whole), default=0)
        if delimiter == WHITESPACE:
            # Words in a title or a cell are no columns, so every row must agree.
            even = width > 1 and count >= max(1, len(rows) - 3) and (shown or not csv_)
            return shown if even else -1, False, count
        return shown, width > 1, count if width > 1 else 0

    return max(DELIMITERS, key=merit)


def known_header(rows: Sequence[Line], names: Collection[str]) -> Line | None:
    """The first row with the most of `names`. Among equals, a title's padding loses."""
    width = usual_width(rows)[0]
    best = max(
        rows[:_MOST_TITLES],
        key=lambda each: (each.shares(names), 2 * each.filled > width and not _is_label(each)),
    )
    return best if best.shares(names) else None


def first_full_row(rows: Sequence[Line]) -> tuple[Line, bool]:
    """The row below any titles, and whether it is a header and not data."""
    width = usual_width(rows)[0]
    used = max((each.filled for each in rows if len(each.cells) == width), default=1)
    full = [
        each
        for each in rows[:_MOST_TITLES]
        if len(each.cells) >= used and not _is_label(each)
        if 2 * (each.filled + (not each.cells[0])) > used
    ] or list(rows[:1])
    for each in full[:5]:
        body = [row for row in rows if row.first > each.last and len(row.cells) == width]
        if (each is full[0] or each.filled > full[0].filled) and _names_columns(each, body):
            return each, True
    return next((each for each in rows if len(each.cells) == width), full[0]), False


def _is_label(row: Line) -> bool:
    """Such as "Exported:, 1 March", or a comment."""
    first = row.cells[0]
    return first.endswith(":") or first.lower().startswith("sep=") or first.startswith("# ")


def _is_data(cell: str) -> bool:
    return bool(_DATA.fullmatch(cell) or re.fullmatch(dates.PATTERN.replace(r"\x{202f}", ""), cell))


def _names_columns(row: Line, body: Sequence[Line]) -> bool:
    """A name is unlike the cells below it, and is not among them."""
    unlike, alike = 0, 0.0
    for n, cell in enumerate(row.cells):
        below = [each.cells[n] for each in body if each.cells[n:] and each.cells[n]]
        if not cell:
            continue
        if _is_data(cell):
            # A year can name a column, unless years stand below it too.
            years = sum(bool(_YEAR.fullmatch(each)) for each in below)
            alike += not _YEAR.fullmatch(cell) or 2 * years > len(below)
        elif below and 2 * sum(map(_is_data, below)) > len(below):
            unlike += len(cell) > 1 and cell.upper() not in ("NA", "N/A", "NULL", "NAN")
        else:
            # This is weaker evidence, since a file can repeat its header.
            alike += 0.5 * (below.count(cell) > 1 or (cell in below and len(body) < 20))
    return unlike > alike or not alike
