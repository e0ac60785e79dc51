"""Says which rules and bounds shaped an answer. Only released values are used."""

from hushroom._gate.released import Bound, Released
from hushroom._plan.nodes import Measure
from hushroom._plan.query import Query
from hushroom._plan.statistics import MAX_VALUE, Grid


def amount(number: float) -> str:
    """A number to three significant digits, or to the nearest whole one.

    >>> amount(1234.5), amount(0.012345), amount(4.0)
    ('1,234', '0.0123', '4')
    """
    return f"{number:,.0f}" if 100 <= abs(number) < 1e18 else f"{number:.3g}"


def notes_on(query: Query, released: Released, unit: str, min_cohort: int) -> list[str]:
    notes = [*_on_groups(query, released, unit, min_cohort), *query.notes]
    if not released.keys:
        return notes
    for measure in query.release.measures:
        notes += _on_bound(query, measure, released, unit)
    return notes


def _on_groups(query: Query, released: Released, unit: str, min_cohort: int) -> list[str]:
    listed, shown = query.release.public_keys, len(released.keys)
    needs = f"a noisy count of at least {released.threshold:,} people"
    wider = "Try broader groups" + (" or a larger ε." if released.threshold > min_cohort else ".")
    if listed is None:
        why = "the cohort floor"
        if released.threshold > min_cohort:
            why = f"the threshold that hides any one {unit}'s keys"
        rule = f"Groups are not public here, so each needs {needs} ({why})."
        if not shown:
            return [f"{rule} None has that, so all are withheld. {wider}"]
        return [f"{rule} Any others are withheld, and how many is private too."]
    if not query.release.keys:
        return [] if shown else [f"The answer is withheld: it needs {needs} (the cohort floor)."]
    notes = []
    if shown < len(listed):
        withheld = f"{len(listed) - shown:,} of {len(listed):,} groups withheld"
        notes.append(f"{withheld}: each needs {needs} (the cohort floor).")
    if not min_cohort:
        notes.append("Every group that public facts allow is listed, so some may be only noise.")
    return notes


def _on_bound(query: Query, measure: Measure, released: Released, unit: str) -> list[str]:
    label, bound = query.labels[measure.name], released.estimates[measure.name].bound
    if measure.kind == "people" and bound.source == "declared" and bound.value == 1:
        if not query.release.keys or query.release.max_groups != 1:
            return []
        return [f"{label}: each {unit} counts once in all."]
    if measure.kind == "people":
        limit = f"counts in at most {amount(bound.value)} group{'' if bound.value == 1 else 's'}"
    else:
        limit = f"adds at most {amount(bound.value)}"
        if query.release.keys:
            limit += " over all groups"
    if released.family == "gaussian" and query.release.keys and not measure.is_cohort:
        limit += " (as a root sum of squares)"
    shared = any(measure.name in pair for pair in query.release.averages)
    note = f"{label}: each {unit} {limit}, {_origin(bound)}."
    if shared and measure.kind == "count":
        note += " The average scales its sum and this count alike."
    notes = [note]
    if (
        measure.kind == "sum"
        and Grid.of(measure).refinement == 1
        and (bound.value < 1e-4 or not bound.reliable)
    ):
        notes.append(f"{label}: each value is rounded to 9 decimal places. Scale smaller ones up.")
    if measure.kind == "sum" and bound.value > MAX_VALUE / 2:
        notes.append(f"{label}: values beyond ±{MAX_VALUE:.0e} are cut to that. Scale them down.")
    if bound.reliable:
        return notes
    return [
        *notes,
        f"{label}: too few people have a value to learn that bound at this ε, so the result "
        "may be far from the truth, even outside its interval. Use a larger ε, or have the "
        "steward declare max_rows_per_person and a range.",
    ]


def _origin(bound: Bound) -> str:
    if bound.source == "declared":
        return "as declared; anyone above is scaled down"
    learnt = "learnt privately" if bound.source == "learnt" else "learnt by an earlier query"
    low, high = (float(f"{max(0, bound.above + d):.2g}") for d in (-bound.doubt, bound.doubt))
    if high < 0.5:
        return f"a bound {learnt}; nobody is above it"
    size = f"{low:,.0f}" if round(low) == round(high) else f"{low:,.0f} to {high:,.0f}"
    return f"a bound {learnt}; roughly {size} are above it and scaled down"
