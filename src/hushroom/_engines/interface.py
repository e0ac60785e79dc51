"""What the gate needs from an engine."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from hushroom._plan.nodes import Release, Select
from hushroom._plan.statistics import Statistic
from hushroom._plan.types import Row


class Contributions(Protocol):
    """One snapshot of a release's totals by (person, group), held inside the engine."""

    def compute(self, statistic: Statistic) -> dict[Row, tuple[int, ...]]:
        """The exact statistic, by group or by `(bin,)`. What has no entry is zero."""

    def restrict(self, keys: Sequence[Row]) -> None:
        """Drop every other group, so that it no longer counts toward anyone's norm."""


class Engine(Protocol):
    def select(self, select: Select) -> list[Row]:
        """Rows of public data. Any other plan is refused."""

    def rehearse(self, release: Release) -> None:
        """Refuse, without reading a row, a release that the engine could not run."""

    def describe(self, release: Release, statistics: Sequence[Statistic]) -> list[str]:
        """The statements that would run."""

    def contributions(self, release: Release) -> AbstractContextManager[Contributions]:
        """Read the private data. Only the gate calls this, and only after the charge."""
