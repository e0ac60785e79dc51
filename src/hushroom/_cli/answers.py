"""Writes an answer as a table, CSV or JSON."""

import csv
import io
import json
import math
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hushroom._cli.options import Format
from hushroom._cli.terminal import say, show_table
from hushroom._errors import InputError

if TYPE_CHECKING:
    from hushroom import Answer

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
        return "" if value is None else _exact(value)

    lines = []
    for row in (header, *rows):
        # With this line end, the writer quotes a lone carriage return too.
        csv.writer(line := io.StringIO(), lineterminator="\r\n").writerow(map(cell, row))
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def _exact(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return format(value, "f")
    return str(value.isoformat() if hasattr(value, "isoformat") else value)


def _noisy_columns(answer: "Answer") -> list[bool]:
    return [any(row[n] for row in answer.intervals) for n in range(len(answer.columns))]


def as_text(answer: "Answer", format_: Format, with_intervals: bool) -> str:
    if format_ is Format.JSON:
        return json.dumps(answer.to_dict(), allow_nan=False) + "\n"
    extra = [n for n, noisy in enumerate(_noisy_columns(answer)) if noisy and with_intervals]
    header = answer.columns + [
        f"{answer.columns[n]}_{end}" for n in extra for end in ("low", "high")
    ]
    rows = (
        [*row, *(end for n in extra for end in intervals[n] or (None, None))]
        for row, intervals in zip(answer.rows, answer.intervals, strict=True)
    )
    return csv_text(header, rows)


def show_answer(answer: "Answer") -> None:
    """A table, with each noisy column followed by its interval."""
    header, columns, right, dim = list[str](), list[list[str]](), list[bool](), list[bool]()
    for n, noisy in enumerate(_noisy_columns(answer)):
        values, intervals = [row[n] for row in answer.rows], [row[n] for row in answer.intervals]
        places = _places(intervals) if noisy else None
        header.append(answer.columns[n])
        columns.append([_shown(value, places) for value in values])
        right.append(noisy)
        dim.append(False)
        if noisy:
            header.append("95% interval")
            columns.append(
                [" to ".join(_shown(e, places) for e in each or ()) for each in intervals]
            )
            right.append(True)
            dim.append(True)
    show_table(header, zip(*columns, strict=True), right, dim)


def _places(intervals: Sequence[tuple[Any, Any] | None]) -> int:
    """Enough decimal places to show the narrowest interval. More would only show noise."""
    width = min(float(high - low) for low, high in filter(None, intervals))
    return max(0, min(9, 1 - math.floor(math.log10(width)))) if width else 6


def _shown(value: Any, places: int | None) -> str:
    if value is None:
        return "NULL"
    if places is None:
        return _exact(value).removesuffix("T00:00:00") if hasattr(value, "hour") else _exact(value)
    if isinstance(value, Decimal):
        places = min(places, -int(value.as_tuple().exponent))
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{places}f}"


def show_notes(answer: "Answer", *, aside: bool = True) -> None:
    for note in answer.notes:
        say(f"note: {note}", "dim", aside=aside)
    charge, budget = answer.charge, answer.budget
    delta = f", δ = {charge.delta:.3g}" if charge.delta else ""
    left = f"ε = {budget.remaining:.4g} of {budget.epsilon:g} remains"
    say(f"Charged ε = {charge.epsilon:.4g}{delta}; {left}.", aside=aside)


def output_format(output: Path) -> Format:
    """Check before the charge that the answer can be saved, and say in which format."""
    by_suffix = {".csv": Format.CSV, ".json": Format.JSON}.get(output.suffix.lower())
    if by_suffix is None:
        raise InputError(
            f"cannot tell the format of {output.name}", "end its name with .csv or .json."
        )
    try:
        existed = output.exists()
        output.open("a").close()
        if not existed:
            output.unlink()
    except OSError as error:
        raise InputError(
            f"cannot write {output}: {error.strerror}", "choose another place."
        ) from None
    return by_suffix


def save(text: str, output: Path) -> None:
    try:
        output.write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        sys.stderr.write(text)
        hint = "the answer is paid for, so it is printed above."
        raise InputError(f"cannot write {output}: {error.strerror}", hint) from None
    say(f"Wrote {output}.", aside=True)


def show_csv(text: str) -> None:
    """A file or a pipe gets the exact cells, in UTF-8. A terminal gets them made harmless."""
    if sys.stdout.isatty():
        say(text.removesuffix("\n"))
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
