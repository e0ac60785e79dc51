"""A survey's estimate, and the forms that it can take."""

import os
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from hushroom._plan.types import Type
from hushroom._results import saving
from hushroom._results.content import plain
from hushroom._results.report import Record, Report
from hushroom._results.spelling import counted
from hushroom._results.tabular import Tabular

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Estimate(Tabular):
    """What a survey's `reports` say. `rejected` counts those that were left out, by reason.

    `intervals` has the shape of `rows`, with a 95% (low, high) for each estimate. `receipt`
    proves that it is in the log, as entry number `entry`.
    """

    columns: list[str]
    rows: list[tuple[Any, ...]]
    intervals: list[tuple[tuple[float, float] | None, ...]]
    reports: int
    rejected: dict[str, int]
    terms: dict[str, Any] = field(repr=False)
    receipt: str = field(repr=False)
    notes: list[str]
    entry: int
    computed_at: str
    _types: tuple[Type, ...] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The estimate as JSON values."""
        return {name: plain(value) for name, value in vars(self).items() if name[0] != "_"}

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw it on a new matplotlib figure: a grid as a heat map, and the rest with intervals.

        With `path`, also save it as .png, .svg or .pdf. It needs no display.
        """
        saving.require_charts()
        from hushroom._results.charts.figure import draw, save
        from hushroom._results.charts.heat import draw_heat

        report = self._report()
        if "grid" in self.terms:
            return save(draw_heat(report, self.terms["grid"], self.terms["survey"]), path)
        # A share would be the count's panel over again.
        return save(draw(_without_last(report) if "values" in self.terms else report), path)

    def _report(self) -> Report:
        line = (
            f"From {counted(self.reports, 'report')}, each randomised on its device at ε = "
            f"{self.terms['epsilon']}. Nothing was charged. Log entry {self.entry}."
        )
        record = Record(line, 0, 0, self.entry, self.computed_at, self.receipt, False)
        return Report(self.columns, self._types, self.rows, [*self.intervals], self.notes, record)


def _without_last(report: Report) -> Report:
    return replace(
        report,
        columns=report.columns[:-1],
        types=report.types[:-1],
        rows=[each[:-1] for each in report.rows],
        intervals=[each[:-1] for each in report.intervals],
    )
