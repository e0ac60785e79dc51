"""Rows as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hushroom._results.spelling import spelt

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
        return "" if value is None else spelt(value)

    lines = []
    for row in (header, *rows):
        # With this line end, the writer quotes a lone carriage return too.
        csv.writer(line := io.StringIO(), lineterminator="\r\n").writerow(map(cell, row))
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def records_as_csv(records: Sequence[Mapping[str, Any]]) -> str:
    header = list(dict.fromkeys(name for record in records for name in record))
    return csv_text(header, ([record.get(name) for name in header] for record in records))
