"""CSV and JSON, for pipes and for files."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hushroom._cli.options import Format
from hushroom._cli.terminal import say
from hushroom._results import saving
from hushroom._results.spelling import spelt as spelt

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def json_text(value: Any) -> str:
    return json.dumps(value, allow_nan=False) + "\n"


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


def show_csv(text: str) -> None:
    """A file or a pipe gets the exact cells, in UTF-8. A terminal gets them made harmless."""
    if sys.stdout.isatty():
        say(text.removesuffix("\n"))
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()


def printed(
    format_: Format, value: Mapping[str, Any], records: Sequence[Mapping[str, Any]] | None = None
) -> bool:
    """Print `value` as JSON, or `records` as CSV. False if a table is wanted instead."""
    if format_ is Format.JSON:
        sys.stdout.write(json_text(value))
    elif format_ is Format.CSV:
        show_csv(records_as_csv([value] if records is None else records))
    return format_ is not Format.TABLE


def format_of(output: Path) -> Format:
    """Check that `output` can be written, and say whether it is CSV or JSON."""
    return Format(saving.kind_of(output, ("csv", "json")))


def save(content: str | bytes, output: Path | None) -> None:
    """Write `output` whole or not at all. If there is none, text goes to standard output."""
    if output is None:
        sys.stdout.write(content if isinstance(content, str) else content.decode())
        return
    saving.write(content.encode() if isinstance(content, str) else content, output)
    say(f"Wrote {output}.", aside=True)
