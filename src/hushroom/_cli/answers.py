"""Writes an answer as a table, CSV or JSON."""

import math
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hushroom._cli import files
from hushroom._cli.options import Format
from hushroom._cli.terminal import say, show_json, show_table

if TYPE_CHECKING:
    from hushroom import Answer


class Delivery:
    """Where an answer goes. Making one checks, before any charge, that it can get there."""

    def __init__(self, format_: Format, output: Path | None, with_intervals: bool) -> None:
        self._format, self._output, self._with_intervals = format_, output, with_intervals
        self._saved_as = files.format_of(output) if output else None

    def __call__(self, answer: "Answer") -> None:
        if self._saved_as:
            hint = f'the answer is stored, and "hushroom answer {answer.entry}" reads it for free.'
            files.save(_as_text(answer, self._saved_as, self._with_intervals), self._output, hint)
        if self._format is Format.JSON:
            show_json(answer.to_dict())
            return
        if self._format is Format.CSV and not self._output:
            files.show_csv(_as_text(answer, self._format, self._with_intervals))
        elif not self._output:
            show_answer(answer)
        show_notes(answer)


def _noisy_columns(answer: "Answer") -> list[bool]:
    return [any(row[n] for row in answer.intervals) for n in range(len(answer.columns))]


def _as_text(answer: "Answer", format_: Format, with_intervals: bool) -> str:
    if format_ is Format.JSON:
        return files.json_text(answer.to_dict())
    extra = [n for n, noisy in enumerate(_noisy_columns(answer)) if noisy and with_intervals]
    header = answer.columns + [
        f"{answer.columns[n]}_{end}" for n in extra for end in ("low", "high")
    ]
    rows = (
        [*row, *(end for n in extra for end in intervals[n] or (None, None))]
        for row, intervals in zip(answer.rows, answer.intervals, strict=True)
    )
    return files.csv_text(header, rows)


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
        return (
            files.spelt(value).removesuffix("T00:00:00")
            if hasattr(value, "hour")
            else files.spelt(value)
        )
    if isinstance(value, Decimal):
        places = min(places, -int(value.as_tuple().exponent))
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{places}f}"


def show_notes(answer: "Answer", *, aside: bool = True) -> None:
    for note in answer.notes:
        say(f"note: {note}", "dim", aside=aside)
    charge, budget = answer.charge, answer.budget
    delta = f", δ = {charge.delta:.3g}" if charge.delta else ""
    left = f"ε = {budget.remaining:.4g} of {budget.epsilon:g} remains"
    say(f"Charged ε = {charge.epsilon:.4g}{delta}; {left}. Log entry {answer.entry}.", aside=aside)
