"""Finds where a subquery's withheld groups would pass for data that is not there."""

from collections.abc import Sequence

from hushroom._gate.released import Released
from hushroom._plan.nodes import Exists, Group, Join, Relation
from hushroom._plan.query import Query
from hushroom._plan.release import Release
from hushroom._plan.walk import relations_in, releases_in


def relied_on(query: Query) -> list[Release]:
    """The grouped releases whose missing rows change other values, and are not just missing."""
    sensitive: list[Relation] = []
    for each in relations_in(query.select.input):
        if isinstance(each, Group):
            sensitive.append(each.input)
        elif isinstance(each, Exists) or (isinstance(each, Join) and each.kind != "inner"):
            sensitive.append(each.right)
    # A rollup shows the groups that it adds up, and has a note of its own.
    direct, inner = (
        releases_in(*sensitive) - query.rolled_up,
        releases_in(*(each.input for each in query.releases)),
    )
    return [
        r for r in query.releases if r.keys and (r.name in inner or (r.final and r.name in direct))
    ]


def came_to_nothing(query: Query, released: Sequence[Released]) -> bool:
    """Whether such a release has no group, although people are known to have rows in it."""
    relied = {each.name for each in relied_on(query)}
    return any(
        release.name in relied
        and release.public_keys is None
        and not each.keys
        and any(e.bound.source != "declared" and e.bound.reliable for e in each.estimates.values())
        for release, each in zip(query.releases, released, strict=True)
    )


def on_gaps(query: Query, unit: str, released: Sequence[Released] | None = None) -> list[str]:
    """Before there is anything `released`, this is about what could happen."""
    shown = {r.name: len(e.keys) for r, e in zip(query.releases, released or (), strict=False)}
    notes = []
    for release in relied_on(query):
        if release.public_keys is None:
            notes.append(
                "Warning: a subquery groups across people, so it has only the groups that many "
                "share, and the result leaves the others out. If each group belongs to one "
                f"{unit}, as an order does, add the person column to its keys, or have the "
                'steward declare the column "key: true".'
            )
        elif release.final and shown.get(release.name) != len(release.public_keys):
            notes.append(
                "Warning: a subquery lacks the groups that are withheld or look empty. So no "
                'match there means "few or none", and the result leaves them out.'
            )
    if released is not None and came_to_nothing(query, released):
        notes.insert(0, "The answer is withheld, since a subquery has no group that may be used.")
    return list(dict.fromkeys(notes))
