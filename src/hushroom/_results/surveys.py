"""A survey's figures as rows, intervals and notes."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from hushroom._gate.surveys import Figure
from hushroom._plan.types import NUMBER, TEXT, Row, Type
from hushroom._results.content import Content
from hushroom._results.spelling import counted
from hushroom._survey.reports import REASONS
from hushroom._survey.store import Tally
from hushroom.local import _Terms

_NEGATIVE = "A count can be negative, since raising it to zero would bias every sum of counts."


def content_of(terms: _Terms, tally: Tally, figures: Sequence[Figure | None]) -> Content:
    names: dict[str, Type] = {}
    keys: list[Row] = [()]
    if terms.kind == "range":
        measures, cells = ["count", "sum", "mean"], [figures]
        notes = [
            "Numbers were clipped to the range {} to {}, and missing ones are left out.".format(
                *terms.fields["range"]
            )
        ]
        notes += ["Too few devices had a number for a mean."] * (figures[-1] is None)
    else:
        measures = ["count", "share"]
        cells = [(each, each and each.over(tally.reports)) for each in figures]
        names, keys, rest = _keys(terms)
        notes = [f"The NULL row has the devices {rest}."]
        notes += [_NEGATIVE] * any(each and each.value < 0 for each in figures)
    if tally.rejected:
        notes.append(f"Left out: {rejections(tally.rejected)}.")
    return Content(
        [*names, *measures],
        (*names.values(), *(NUMBER for _ in measures)),
        [(*key, *(f and f.value for f in row)) for key, row in zip(keys, cells, strict=True)],
        [(*(None for _ in names), *(f and (f.low, f.high) for f in row)) for row in cells],
        notes,
    )


def rejections(rejected: Mapping[str, int]) -> str:
    """
    >>> rejections({"other_terms": 2, "not_json": 1})
    '3 rejected reports (not JSON: 1; made for other terms: 2)'
    """
    reasons = (f"{words}: {rejected[n]:,}" for n, words in REASONS.items() if n in rejected)
    return f"{counted(sum(rejected.values()), 'rejected report')} ({'; '.join(reasons)})"


def _keys(terms: _Terms) -> tuple[dict[str, Type], list[Row], str]:
    if terms.kind == "values":
        listed: list[Row] = [(each,) for each in (*terms.fields["values"], None)]
        return {"value": TEXT}, listed, "whose value is missing or not listed"
    across = _centres(terms.longitude, terms.columns)
    squares: list[Row] = [(y, x) for y in _centres(terms.latitude, terms.rows) for x in across]
    names = {"latitude": NUMBER, "longitude": NUMBER}
    return names, [*squares, (None, None)], "whose place is missing or outside the grid"


def _centres(ends: tuple[Fraction, Fraction], count: int) -> list[float]:
    low, high = ends
    return [float(round(low + (high - low) * (2 * n + 1) / (2 * count), 9)) for n in range(count)]
