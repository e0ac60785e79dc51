"""Draws one column of an answer, with its intervals, on one pair of axes."""

import datetime as dt
import math
import statistics
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from matplotlib import dates, ticker
from matplotlib.axes import Axes

from hushroom._plan.types import Type
from hushroom._results.charts.layout import MAX_LABELS, MAX_SERIES, Layout, place_of
from hushroom._results.charts.lettering import label, literal
from hushroom._results.report import Report
from hushroom._results.spelling import places_for, shown

# Okabe and Ito's colours, which stay distinct under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888")
MARKERS = "osD^vPX*"
_BAR, _INK, _GRID = "#9cc7e4", "#222222", "#e5e5e5"
# Matplotlib's arithmetic overflows near the largest double.
_LARGEST = 1e300
_UNITS = {10**12: "T", 10**9: "B", 10**6: "M"}

_Point = tuple[float, float, float, float]


def draw_single(axes: Axes, report: Report, layout: Layout, measure: int) -> None:
    value, low, high = _ends(report, 0, measure)
    axes.plot([low, high], [0, 0], "|-", color=COLOURS[0], markersize=12)
    axes.plot([value], [0], "o", color=COLOURS[0], markersize=9)
    interval = report.intervals[0][measure]
    places = places_for([interval])
    lines = [(_figure(report.rows[0][measure], places), 0.72, 20)]
    if interval:
        lines.append((f"95% interval: {_range(interval, places)}", 0.5, 9))
    for text, height, size in lines:
        axes.text(0.5, height, text, size=size, ha="center", transform=axes.transAxes, **literal())
    axes.set(ylim=(-0.25, 1), yticks=[])
    axes.margins(x=0.3)
    axes.spines["left"].set_visible(False)
    _scale(axes, "x", report.types[measure], ticks=4)


def draw_categories(axes: Axes, report: Report, layout: Layout, measure: int) -> None:
    """Bars where there is room for them. Dots for series, dates and long lists."""
    places = {category: n for n, category in enumerate(layout.categories)}
    many, count = len(places) > MAX_LABELS, len(layout.series)
    bars = count == 1 and not many and report.types[measure].numeric
    for index, rows in enumerate(layout.series.values()):
        shift = 0 if many else (index - (count - 1) / 2) * 0.7 / count
        at = [places[place_of(report, layout.axis, n)] + shift for n in rows]
        values, lows, highs = zip(*(_ends(report, n, measure) for n in rows), strict=True)
        colour = _INK if bars else COLOURS[index]
        if bars:
            axes.barh(at, [0 if math.isnan(each) else each for each in values], 0.7, color=_BAR)
        else:
            axes.plot(values, at, MARKERS[index], color=colour, markersize=2 if many else 4.5)
        axes.hlines(at, lows, highs, colour, linewidth=1.2, alpha=0.3 if many else 1)
        if not many:
            axes.plot([*lows, *highs], at * 2, "|", color=colour, markersize=6)
        if count == 1 and not many:
            _write_values(axes, report, measure, rows, at)
    named = range(0, len(places), math.ceil(len(places) / 30) if many else 1)
    axes.set_yticks(named, [label(layout.categories[n]) for n in named], **literal())
    margin = max(0.5, len(places) / 100)
    axes.set_ylim(len(places) - 1 + margin, -margin)
    axes.tick_params(axis="y", length=3 if many else 0)
    if count > 1 and not many:
        for n in range(1, len(places), 2):
            axes.axhspan(n - 0.5, n + 0.5, color="#f4f4f4", linewidth=0, zorder=0)
    axes.grid(axis="x", color=_GRID)
    _scale(axes, "x", report.types[measure], ticks=5)


def _write_values(
    axes: Axes, report: Report, measure: int, rows: Sequence[int], at: Sequence[float]
) -> None:
    """The figures stand beside the bars, because a narrow interval is too small to see."""
    places = places_for(row[measure] for row in report.intervals)
    beside: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center", "size": 8}
    for row, height in zip(rows, at, strict=True):
        value, interval = report.rows[row][measure], report.intervals[row][measure]
        text = _figure(value, places)
        text += f"  ({_range(interval, places)})" if interval else ""
        axes.text(1.02, height, text, color="#444444", **beside, **literal())


def draw_lines(axes: Axes, report: Report, layout: Layout, measure: int) -> None:
    (key,) = layout.axis
    steps = sorted({_position(row[key]) for row in report.rows if row[key] is not None})
    named, reach = len(layout.series) <= MAX_SERIES, _reach(steps)
    for index, rows in enumerate(layout.series.values()):
        colour = COLOURS[index if named else 0]
        marker = MARKERS[index] if named and len(steps) <= 60 else ""
        points = [(_position(report.rows[n][key]), *_ends(report, n, measure)) for n in rows]
        runs = _runs(points, reach)
        gap = (math.nan,) * 4
        at, values, lows, highs = zip(gap, *(p for run in runs for p in (*run, gap)), strict=True)
        width, shade = (1.2, 0.35 if len(layout.series) == 1 else 0.2) if named else (0.6, 0.07)
        axes.plot(at, values, color=colour, marker=marker, markersize=3.5, linewidth=width)
        axes.fill_between(at, lows, highs, color=colour, alpha=shade, linewidth=0)
        if alone := [run[0] for run in runs if len(run) == 1]:
            at, values, lows, highs = zip(*alone, strict=True)
            axes.plot(at, values, marker or ".", color=colour, markersize=3.5)
            axes.vlines(at, lows, highs, colour, alpha=0.4, linewidth=2)
    axes.update_datalim([(steps[0], 0), (steps[-1], 0)], updatey=False)
    axes.autoscale_view()
    axes.grid(axis="y", color=_GRID)
    _scale(axes, "x", report.types[key], ticks=8, is_key=True)
    _scale(axes, "y", report.types[measure], ticks=7)


def _reach(steps: Sequence[float]) -> float:
    """How far a line may run between points. Evenly spaced keys show where a group is missing."""
    gaps = [after - before for before, after in pairwise(steps)]
    even = gaps and statistics.median_low(gaps) <= 1.15 * min(gaps)
    return 1.5 * min(gaps) if even else math.inf


def _runs(points: Sequence[_Point], reach: float) -> list[list[_Point]]:
    """A line stops at a NULL or a withheld group, and does not invent a value for it."""
    runs: list[list[_Point]] = [[]]
    for point in points:
        if math.isnan(point[1]) or (runs[-1] and point[0] - runs[-1][-1][0] > reach):
            runs.append([])
        if not math.isnan(point[1]):
            runs[-1].append(point)
    return [run for run in runs if run]


def _ends(report: Report, row: int, measure: int) -> tuple[float, float, float]:
    low, high = report.intervals[row][measure] or (None, None)
    return _position(report.rows[row][measure]), _position(low), _position(high)


def _position(value: Any) -> float:
    if isinstance(value, dt.date):
        return float(dates.date2num(value))
    return math.nan if value is None else max(-_LARGEST, min(float(value), _LARGEST))


def _scale(axes: Axes, name: str, type_: Type, ticks: int, is_key: bool = False) -> None:
    axis = axes.xaxis if name == "x" else axes.yaxis
    if type_.temporal:
        # A margin must not reach outside the calendar.
        low, high = axis.get_view_interval()
        first, last = _position(dt.date.min), _position(dt.date.max)
        axes.set(**{f"{name}lim": (max(low, first), min(high, last))})
        locator: ticker.Locator = dates.AutoDateLocator(minticks=3, maxticks=ticks + 4)
        if type_.kind == "date" and high - low < 5:
            locator = dates.DayLocator()
        axis.set_major_locator(locator)
        axis.set_major_formatter(dates.ConciseDateFormatter(locator))
        return
    low, high = axis.get_view_interval()
    unit = next((each for each in _UNITS if abs(high - low) >= each), 1)
    if name == "x" and max(abs(low), abs(high)) / unit >= 1e6:
        ticks = 2  # More labels of this length would run into each other.
    whole = type_.kind == "integer"
    axis.set_major_locator(ticker.MaxNLocator(ticks, integer=whole, steps=[1, 2, 5, 10]))
    # A key may be a year, which takes no comma.
    axis.set_major_formatter(lambda value, _: f"{value:.12g}" if is_key else _tick(value, unit))


def _tick(value: float, unit: int) -> str:
    if not value or abs(value) >= 1e15:
        return f"{value + 0.0:.12g}"
    return f"{value / unit:,.12g}{_UNITS.get(unit, '')}"


def _figure(value: Any, places: int | None) -> str:
    """A long number is rounded and never cut, since half a number is a wrong number."""
    if isinstance(value, dt.datetime):
        return shown(value.replace(microsecond=0))
    text = shown(value, places)
    return text if len(text) <= 17 else f"{float(value):,.9g}"


def _range(interval: tuple[Any, Any], places: int | None) -> str:
    return " to ".join(_figure(end, places) for end in interval)
