"""Remembers about how many people each table has, where an answer has already shown that.

Privacy: every figure is worked out from noisy values that were paid for.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from hushroom._gate.released import Released
from hushroom._ledger.log import Log
from hushroom._plan.expressions import Call, conjuncts
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.nodes import Exists, Filter, Join, Scan, Union
from hushroom._plan.release import Release
from hushroom._plan.schema import Public, Schema
from hushroom._plan.statistics import Histogram
from hushroom._plan.walk import relations_in, tables_in
from hushroom._privacy.bounds import Contributors


@dataclass(frozen=True)
class Headcount:
    """`table` has about `people` people at most, going by the answer at `entry`."""

    table: str
    people: int
    entry: int


@dataclass(frozen=True)
class Headcounts:
    schema: Schema
    account: str
    data_version: int

    def keep(
        self,
        log: Log,
        entry: int,
        release: Release,
        released: Released,
        learnt: Mapping[Histogram, Contributors],
    ) -> None:
        table, people = self._whole_table(release), _estimate(release, released, learnt)
        if table is not None and people is not None:
            known = self._get(log, table)
            if known is None or people < known.people:
                log.shelf.put("headcount", self._name(table), entry, max(0, round(people)))

    def for_release(self, log: Log, release: Release) -> Headcount | None:
        """The smallest table that everyone in the release must be in."""
        tables = [
            t for t in tables_in(release.input) if not isinstance(self.schema[t].ownership, Public)
        ]
        optional = any(
            isinstance(each, Exists | Union) or (isinstance(each, Join) and each.kind != "inner")
            for each in relations_in(release.input)
        )
        known = [found for each in sorted(tables) if (found := self._get(log, each))]
        if optional and len(tables) > 1:
            return None
        return min(known, key=lambda each: each.people, default=None)

    def _get(self, log: Log, table: str) -> Headcount | None:
        item = log.shelf.get("headcount", self._name(table))
        return Headcount(table, item.body, item.entry) if item else None

    def _name(self, table: str) -> str:
        return fingerprint(self.account, self.data_version, table)

    def _whole_table(self, release: Release) -> str | None:
        """The table, if the release reads all of it, or all that has declared values."""
        rows = release.input
        scan = rows.input if isinstance(rows, Filter) else rows
        if not isinstance(scan, Scan):
            return None
        declared = {scan.column(c): c.values for c in self.schema[scan.table].columns if c.values}
        for test in conjuncts(rows.condition) if isinstance(rows, Filter) else ():
            if not isinstance(test, Call) or test.function != "in":
                return None
            if not any(
                test.arguments[0] == c and len(test.arguments) > len(v) for c, v in declared.items()
            ):
                return None
        return scan.table


def _estimate(
    release: Release, released: Released, learnt: Mapping[Histogram, Contributors]
) -> float | None:
    for histogram, people in learnt.items():
        # Once groups have been withheld, a histogram counts only those in the others.
        everyone = histogram.measure.is_cohort or not release.keys
        if histogram.measure.argument is None and everyone and people.reliable:
            return sum(people.people)
    counts = [e for name, e in released.estimates.items() if name == "cohort"] + [
        released.estimates[each.name]
        for each in release.measures
        if each.argument is None and each.name in released.estimates
    ]
    if release.public_keys is None or not counts:
        return None
    withheld = len(release.public_keys) - len(released.keys)
    return sum(each or 0 for each in counts[0].values) + withheld * released.threshold
