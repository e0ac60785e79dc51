"""Puts an assessment together."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from fractions import Fraction

import numpy as np

from hushroom._engines.session import Session
from hushroom._errors import InputError
from hushroom._risk import adversary, measures
from hushroom._risk.coding import Coded
from hushroom._risk.diversity import diversity
from hushroom._risk.keys import Key
from hushroom._risk.measures import Figures
from hushroom._risk.profiles import Profiles
from hushroom._workspace.assessing import fixing
from hushroom._workspace.assessing.assessment import Assessment
from hushroom._workspace.assessing.choosing import Roles
from hushroom._workspace.assessing.question import Question
from hushroom._workspace.inspection.columns import identifying

MAX_SEGMENTS = 1000
EXACT = "These figures are exact. They are for the steward, and not for release."


def assess(
    session: AbstractContextManager[Session],
    roles: Roles,
    question: Question,
    linked: bool,
    notes: Sequence[str],
) -> Assessment:
    used = [*roles.measured, *roles.kept]
    relations = [
        source.relation([each.column for each in used if each.table == n])
        for n, source in enumerate(roles.sources)
    ]
    with session as opened:
        direct = [
            identifying(opened, source.table.columns, f"SELECT own.* FROM {relation.rows}")
            for source, relation in zip(roles.sources, relations, strict=True)
        ]
        fixer = question.repair and fixing.Fixer(roles, question.repair, direct)
        coded = Coded(opened, relations, used)
        _check_counts(coded, roles, linked)
        profiles = coded.profiles(roles.measured, (0, 1) if linked else (0,))
        _check_people(profiles.people, question.population)
        classes = profiles.knowing(roles.known).classes().dense()
        result = _measure(coded, profiles, classes, roles, question.limit, linked)
        result.notes.extend(
            [*notes, *_on_rows(coded, profiles, roles), *_on_direct(roles, direct[: 1 + linked])]
        )
        if fixer:
            result = replace(result, fix=fixer.run(coded, profiles, question.limit))
            result.notes.extend(fixer.notes)
    if question.population:
        result = _with_population(result, profiles, classes, roles, question.population)
    else:
        result.notes.append(
            "With no --population, the journalist and marketer risks are upper bounds: the "
            "journalist's is at most the prosecutor's."
        )
    return replace(result, notes=[*dict.fromkeys(result.notes), EXACT])


def _check_counts(coded: Coded, roles: Roles, linked: bool) -> None:
    for source, count in list(zip(roles.sources, coded.counts, strict=True))[: 1 + linked]:
        if not count.rows:
            skipped = [each for each in source.notes() if "skipped" in each]
            hint = " ".join(skipped) or "give a table with at least one person."
            raise InputError(f"{source.name} is empty: it has no rows", hint, code="bad_file")
        if not count.people:
            hint = "check that the right column says who each row is about."
            raise InputError(f"no row of {source.name} has a person", hint, code="bad_file")
    if roles.segment and coded.value_count(roles.segment) > MAX_SEGMENTS:
        raise InputError(
            f"{roles.segment.name} has over {MAX_SEGMENTS:,} values, too many for segments",
            "choose a column with fewer, such as a region.",
            code="too_large",
        )


def _check_people(people: int, population: int | None) -> None:
    if not people:
        raise InputError(
            "nobody is in both releases", "check that they name their people in the same way."
        )
    if population and population < people:
        raise InputError(
            f"the population of {population:,} is smaller than the sample of {people:,} people",
            "give the number of people from whom these were drawn, or leave --population out.",
        )


def _measure(
    coded: Coded, profiles: Profiles, classes: Key, roles: Roles, limit: Fraction, linked: bool
) -> Assessment:
    sizes = classes.totals(profiles.weights)
    whole = measures.figures(None, sizes, limit)
    order = adversary.most_telling_first(profiles, roles.known, classes)
    sensitive = [diversity(profiles, classes, each) for each in roles.sensitive]
    releases = [_alone(coded, roles, n, limit) for n in range(2)] if linked else []
    segments = []
    if by := roles.segment:
        segments = measures.segments(profiles, sizes[classes.values], by, coded.values(by), limit)
    counts = coded.counts[: 1 + linked]
    return Assessment(
        source=" and ".join(each.name for each in roles.sources[: 1 + linked]),
        attributes=[each.name for each in roles.known],
        rows=sum(each.rows for each in counts),
        rows_without_person=sum(each.rows - each.owned for each in counts),
        people=whole.people,
        classes=len(sizes),
        uniques=whole.uniques,
        k=whole.k,
        l=min((each.l for each in sensitive), default=None),
        t=max((each.t for each in sensitive), default=None),
        max_risk=whole.max_risk,
        mean_risk=whole.mean_risk,
        at_risk=whole.at_risk,
        limit=float(limit),
        passes=all(each.passes for each in (whole, *releases)),
        prosecutor_risk=whole.max_risk,
        journalist_risk=whole.max_risk,
        marketer_risk=whole.mean_risk,
        class_sizes=measures.size_bands(sizes, limit),
        growth=adversary.growth(profiles, order, limit),
        drivers=adversary.drivers(profiles, order, limit),
        sensitive=sensitive,
        segment=by.name if by else None,
        segments=segments,
        joins=[] if linked else _joins(profiles, roles, limit),
        releases=releases,
        fix=None,
        notes=[],
    )


def _alone(coded: Coded, roles: Roles, table: int, limit: Fraction) -> Figures:
    """One release, with all of its people."""
    known, sizes = (
        [a for a in roles.known if a.table == table],
        np.array([coded.counts[table].people]),
    )
    if known:
        sizes = coded.profiles(known, [table]).knowing(known).sizes()
    return measures.figures(roles.sources[table].name, sizes, limit)


def _joins(profiles: Profiles, roles: Roles, limit: Fraction) -> list[Figures]:
    """The table alone, and then as each other table is joined to it."""
    tables = sorted({0, *(each.table for each in roles.known)})
    return [
        measures.figures(
            roles.sources[n].name,
            profiles.knowing(each for each in roles.known if each.table <= n).sizes(),
            limit,
        )
        for n in (tables if tables[1:] else ())
    ]


def _with_population(
    result: Assessment, profiles: Profiles, classes: Key, roles: Roles, population: int
) -> Assessment:
    # The estimators need SciPy, which takes longer to import than most assessments take to run.
    from hushroom._risk.extrapolation import extrapolate

    found = extrapolate(profiles, roles.known, classes, population)
    return replace(
        result,
        journalist_risk=float(found.match.max()),
        marketer_risk=float(found.match @ classes.totals(profiles.weights)) / result.people,
        population=population,
        population_uniqueness=float(found.uniqueness),
        population_interval=[float(found.low), float(found.high)],
        population_method=found.method,
        population_reason=found.why,
        population_estimates=dict(found.estimates),
    )


def _on_rows(coded: Coded, profiles: Profiles, roles: Roles) -> list[str]:
    notes = [note for source in roles.sources for note in source.notes()]
    for source, count in zip(roles.sources, coded.counts, strict=True):
        if nobody := count.rows - count.owned:
            notes.append(f"Rows of {source.name} that have no person are left out: {nobody:,}.")
    if varying := profiles.varying(roles.known):
        notes.append(
            f"People whose rows disagree on a quasi-identifier: {varying:,}. The adversary is "
            "assumed to know every combination that a person has."
        )
    return notes


def _on_direct(roles: Roles, direct: Sequence[dict[str, str]]) -> list[str]:
    known = {(each.table, each.column) for each in roles.known}
    return [
        f"{column} may identify people directly, going by {why}. "
        "These figures hold only if it is removed."
        for n, found in enumerate(direct)
        for column, why in found.items()
        if (n, column) not in known and column != roles.sources[n].person
    ]
