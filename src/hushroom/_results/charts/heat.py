"""Draws the counts of a grid as a heat map."""

import math
import statistics
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hushroom._ledger.signing import Json
from hushroom._results.charts.figure import Chart, wrapped
from hushroom._results.charts.lettering import label, literal
from hushroom._results.report import Report

_WIDTH, _MAP_WIDTH, _FOOT = 8, 5.8, 0.7
_COUNT = 2


def draw_heat(report: Report, grid: Json, title: str) -> Figure:
    """The report has a row for each cell from the south-west, and then one for the rest."""
    rows: list[Any] = report.rows
    intervals: list[Any] = report.intervals
    counts = np.array([row[_COUNT] for row in rows[:-1]]).reshape(grid["rows"], grid["columns"])
    error = statistics.median((row[_COUNT][1] - row[_COUNT][0]) / 2 for row in intervals)
    west, east, south, north = map(float, (*grid["longitude"], *grid["latitude"]))
    # A degree of longitude is shorter away from the equator.
    shape = (north - south) / (east - west) / math.cos(math.radians((south + north) / 2))
    shape = min(max(shape, 0.25), 2)
    height = _MAP_WIDTH * shape + 1.1 + _FOOT
    figure = Chart(figsize=(_WIDTH, height), layout="constrained")
    figure.get_layout_engine().set(  # type: ignore[union-attr,call-arg]
        rect=(0, _FOOT / height, 1, 1 - _FOOT / height), w_pad=0.12, h_pad=0.08
    )
    axes = figure.add_subplot(box_aspect=shape)
    image = axes.imshow(
        counts,
        "Blues",
        aspect="auto",
        interpolation="nearest",
        vmin=0,
        # Or noise alone would be stretched until it looked like a pattern.
        vmax=max(counts.max(), 3 * error),
        origin="lower",
        extent=(west, east, south, north),
    )
    axes.set(xlabel="longitude", ylabel="latitude")
    axes.ticklabel_format(useOffset=False)
    axes.tick_params(labelsize=9)
    axes.set_title(label([title], 60), loc="left", size=11, weight="bold", **literal())
    bar = figure.colorbar(image, label="count")
    bar.ax.axhline(error, color="#d55e00")
    legend = (
        f"A cell's 95% interval is about ±{error:,.0f}. One empty cell in 40 passes the line on "
        f"the scale by chance. Missing or outside the grid: about {round(rows[-1][_COUNT]):,}."
    )
    footer = wrapped([legend, report.closing], _WIDTH)
    figure.text(0.12 / _WIDTH, 0.1 / height, footer, size=8, va="bottom", color="#555", **literal())
    return figure
