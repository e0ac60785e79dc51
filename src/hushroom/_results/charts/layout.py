"""Decides what a chart shows: which columns are drawn, along what, and in which series."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from hushroom._plan.types import Row
from hushroom._results.report import Report
from hushroom._results.spelling import counted, shown

MAX_PANELS = 12
MAX_SERIES = 8
MAX_LINES = 200
MAX_LABELS = 50


@dataclass(frozen=True)
class Layout:
    """Columns and rows are given by their place in the answer.

    `axis` has the keys that say where a row is drawn, and `series` the rows of each colour.
    `remarks` tell the reader whatever the chart leaves out or rearranges.
    """

    kind: Literal["nothing", "single", "categories", "lines"]
    measures: list[int] = field(default_factory=list)
    axis: list[int] = field(default_factory=list)
    series_keys: list[int] = field(default_factory=list)
    series: dict[Row, list[int]] = field(default_factory=dict)
    categories: list[Row] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def lay_out(report: Report) -> Layout:
    measures = report.noisy or _exact_measures(report)
    if not report.rows or not measures:
        return Layout("nothing")
    keys, remarks = _keys(report, measures), []
    if len(measures) > MAX_PANELS:
        remarks.append(f"Only the first {MAX_PANELS} of {len(measures)} columns are drawn.")
        measures = measures[:MAX_PANELS]
    if not keys and len(report.rows) == 1:
        return Layout("single", measures, remarks=remarks)
    for key in _ordered_keys(report, keys):
        others = [each for each in keys if each != key]
        if len(_grouped(report, others)) <= MAX_LINES and _identify(report, keys):
            return _lines(report, measures, key, others, remarks)
    return _categories(report, measures, keys, remarks)


def place_of(report: Report, axis: Sequence[int], row: int) -> Row:
    """A row's category. Rows that no key tells apart are known by their number."""
    return tuple(report.rows[row][n] if n >= 0 else row + 1 for n in axis)


def _exact_measures(report: Report) -> list[int]:
    """With no noise to mark them out, the numbers that are not needed to tell rows apart."""
    numbers = [n for n, each in enumerate(report.types) if each.numeric]
    keys = [n for n in range(len(report.columns)) if n not in numbers]
    while numbers[1:] and not _identify(report, keys):
        keys.append(numbers.pop(0))
    return numbers


def _keys(report: Report, measures: Sequence[int]) -> list[int]:
    """The first of the other columns, and each later one that splits the rows further."""
    keys = list[int]()
    for n, type_ in enumerate(report.types):
        if n in measures or (type_.numeric and all(row[n] is None for row in report.rows)):
            continue
        if not keys or len(_grouped(report, [*keys, n])) > len(_grouped(report, keys)):
            keys.append(n)
    return keys


def _ordered_keys(report: Report, keys: Sequence[int]) -> list[int]:
    """Keys that a line can follow, best first. Numbers count only if the answer is in order."""
    found = []
    for key in keys:
        type_, size = report.types[key], len({row[key] for row in report.rows} - {None})
        if type_.temporal and size > 1:
            found.append((0, -size, key))
        elif type_.numeric and size > 2:
            runs = _grouped(report, [each for each in keys if each != key]).values()
            if all(_in_order([report.rows[n][key] for n in run]) for run in runs):
                found.append((1, -size, key))
    return [key for *_, key in sorted(found)]


def _in_order(values: Sequence[Any]) -> bool:
    known = [each for each in values if each is not None]
    return sorted(known) in (known, known[::-1])


def _lines(
    report: Report, measures: list[int], key: int, others: list[int], remarks: list[str]
) -> Layout:
    rows: Sequence[Any] = report.rows
    series = {
        name: sorted(placed, key=lambda n: rows[n][key])
        for name, members in _grouped(report, others).items()
        if (placed := [n for n in members if rows[n][key] is not None])
    }
    if missing := sum(row[key] is None for row in rows):
        name = shown(report.columns[key])
        remarks.append(f"Not drawn: {counted(missing, 'row')} where {name} is NULL.")
    if len(series) > MAX_SERIES:
        names = " and ".join(shown(report.columns[n]) for n in others)
        remarks.append(f"One line for each {names}: {len(series)} are too many to name.")
    return Layout("lines", measures, [key], others, series, remarks=remarks)


def _categories(report: Report, measures: list[int], keys: list[int], remarks: list[str]) -> Layout:
    axis, others = keys, list[int]()
    if not _identify(report, keys):
        axis = [-1, *keys]
    elif len(keys) > 1:
        for key in reversed(keys):
            if 1 < len(_grouped(report, [key])) <= MAX_SERIES:
                axis, others = [each for each in keys if each != key], [key]
                break
    order = list(range(len(report.rows)))
    if len({place_of(report, axis, n) for n in order}) > MAX_LABELS:
        values: list[Any] = [row[measures[0]] for row in report.rows]
        order.sort(key=lambda n: (values[n] is not None, values[n]), reverse=True)
        name = shown(report.columns[measures[0]])
        remarks.append(f"All {len(order):,} rows are drawn, by {name}. Only some are named.")
    categories = list(dict.fromkeys(place_of(report, axis, n) for n in order))
    series = _grouped(report, others)
    return Layout("categories", measures, axis, others, series, categories, remarks)


def _grouped(report: Report, keys: Sequence[int]) -> dict[Row, list[int]]:
    groups: dict[Row, list[int]] = {}
    for n, row in enumerate(report.rows):
        groups.setdefault(tuple(row[key] for key in keys), []).append(n)
    return groups


def _identify(report: Report, keys: Sequence[int]) -> bool:
    return len(_grouped(report, keys)) == len(report.rows)
