"""Puts a chart together: a panel for each noisy column, a legend, and what it cost."""

import io
import math
import os
import textwrap
from pathlib import Path

from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D

from hushroom._results import saving
from hushroom._results.charts import panels
from hushroom._results.charts.layout import MAX_LABELS, MAX_SERIES, Layout, lay_out
from hushroom._results.charts.lettering import label, literal
from hushroom._results.report import PRACTICE, Report
from hushroom._results.spelling import printable

_DRAW = {
    "single": panels.draw_single,
    "categories": panels.draw_categories,
    "lines": panels.draw_lines,
}
_LETTERS_PER_INCH = 14
_LINE_INCHES = 0.16


class Chart(Figure):
    """A figure that a notebook shows even though pyplot has never heard of it."""

    def _repr_png_(self) -> bytes:
        return as_image(self, "png", dpi=100)


def as_image(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    figure.savefig(file := io.BytesIO(), format=kind, dpi=dpi)
    return file.getvalue()


def save(figure: Figure, path: str | os.PathLike[str] | None) -> Figure:
    """The same figure, saved if there is a `path`."""
    if path is not None:
        file = Path(path).expanduser()
        saving.write(as_image(figure, saving.kind_of(file, saving.CHARTS)), file)
    return figure


def draw(report: Report) -> Figure:
    layout = lay_out(report)
    across = 1 if layout.kind == "lines" or len(layout.measures) < 2 else 2
    down = max(1, math.ceil(len(layout.measures) / across))
    width, height = _size(report, layout, across, down)
    footer = wrapped(_footer(report, layout), width)
    foot = _LINE_INCHES * (footer.count("\n") + 2)
    top = 0.1 if report.record else 0.4
    height += foot + top
    figure = Chart(figsize=(width, height), layout="constrained")
    figure.get_layout_engine().set(  # type: ignore[union-attr,call-arg]
        rect=(0, foot / height, 1, 1 - (foot + top) / height), w_pad=0.12, h_pad=0.08
    )
    figure.text(0.12 / width, 0.1 / height, footer, size=8, va="bottom", color="#555", **literal())
    if report.record is None:
        warning = {"color": "#c62828", "weight": "bold", "size": 10, "ha": "center"}
        figure.text(0.5, 1 - 0.28 / height, PRACTICE, warning)
    if layout.kind == "nothing":
        _draw_nothing(figure, report, width)
    else:
        _draw_panels(figure, report, layout, across, down)
    return figure


def _size(report: Report, layout: Layout, across: int, down: int) -> tuple[float, float]:
    legend = 1.5 if layout.series_keys else 0
    if layout.kind == "nothing":
        return 8, 1 + 0.2 * wrapped(_reasons(report), 7).count("\n")
    if layout.kind == "single":
        return 8.5, 2 * down
    if layout.kind == "lines":
        return 8 + legend, 1.4 + 2.5 * down
    names = 0.09 * max(len(label(each)) for each in layout.categories)
    count = len(layout.categories)
    each = 0.2 + 0.11 * len(layout.series)
    height = 7 if count > MAX_LABELS else min(1 + max(count, 2) * each, 20)
    return 2.2 + 5 * across + names + legend, height * down


def _draw_panels(
    figure: FigureBase, report: Report, layout: Layout, across: int, down: int
) -> None:
    keys = label(("row" if n < 0 else report.columns[n] for n in layout.axis), 40)
    for index, measure in enumerate(layout.measures):
        axes = figure.add_subplot(down, across, index + 1)
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
        _DRAW[layout.kind](axes, report, layout, measure)
        name = label([report.columns[measure]], 40)
        axes.set_title(name, loc="left", size=11, weight="bold", **literal())
        if layout.kind == "lines" and index == len(layout.measures) - 1:
            axes.set_xlabel(keys, **literal())
        elif layout.kind == "categories" and index % across:
            axes.tick_params(labelleft=False)
        elif layout.kind == "categories":
            axes.set_ylabel(keys, **literal())
        if index == across - 1 and layout.series_keys and len(layout.series) <= MAX_SERIES:
            legend = axes.legend(
                _swatches(layout),
                [label(each, 24) for each in layout.series],
                title=label((report.columns[n] for n in layout.series_keys), 24),
                loc="upper left",
                bbox_to_anchor=(1.01, 1),
                alignment="left",
                frameon=False,
                fontsize=9,
            )
            for text in (legend.get_title(), *legend.get_texts()):
                text.set(**literal())


def _swatches(layout: Layout) -> list[Line2D]:
    return [
        Line2D([], [], color=panels.COLOURS[n], marker=panels.MARKERS[n], markersize=5)
        for n in range(len(layout.series))
    ]


def _draw_nothing(figure: FigureBase, report: Report, width: float) -> None:
    axes = figure.add_subplot()
    axes.set_axis_off()
    title = "The answer has no numbers to draw" if report.rows else "The answer has no rows"
    axes.set_title(title, loc="left", weight="bold")
    axes.text(0, 1, wrapped(_reasons(report), width - 1), size=9, va="top", **literal())


def _reasons(report: Report) -> list[str]:
    return [label([note], 400) for note in report.notes[:8]]


def _footer(report: Report, layout: Layout) -> list[str]:
    lines = []
    if layout.kind != "nothing":
        marks = "Bands" if layout.kind == "lines" else "Whiskers"
        legend = f"{marks} are 95% intervals for the noise."
        lines.append(legend if report.noisy else "These values have no intervals.")
        lines += layout.remarks
        if layout.kind != "single" and any(
            row[n] is None for row in report.rows for n in layout.measures
        ):
            lines.append("A NULL value has no mark.")
        lines = [" ".join(filter(None, lines))]
        # A chart travels without the answer's notes, and what is missing misleads the most.
        lacking = (each for each in report.notes if "withheld" in each or "an allowance" in each)
        lines += [label([note], 300) for note in lacking][:2]
    if record := report.record:
        stored = f"Stored answer of {record.computed_at[:10]}, paid for then. " * record.replayed
        lines.append(stored + record.line)
    return lines


def wrapped(paragraphs: list[str], inches: float) -> str:
    letters = int(inches * _LETTERS_PER_INCH)
    return "\n".join(textwrap.fill(printable(each), letters) for each in paragraphs if each)
