"""A workspace whose rows can be replaced, and a count of what became of the queries."""

from collections import Counter

import pyarrow.parquet as pq
from hypothesis import settings

import hushroom
from hushroom._workspace.context import Context
from hushroom._workspace.tables import Tables
from tests.generated.data import SETTINGS, arrow, data_set
from tests.support import write_settings

REFUSALS = (hushroom.InputError, hushroom.Refused)


class Site:
    def __init__(self, folder, **policy):
        self._files = {name: folder / f"{n}.parquet" for n, name in enumerate(SETTINGS)}
        tables = {name: {"path": self._files[name].name, **SETTINGS[name]} for name in SETTINGS}
        self._context = Context(write_settings(folder, tables, policy))
        self.load(data_set())
        self.workspace = hushroom.open(folder)

    def load(self, data):
        for name, rows in data.items():
            pq.write_table(arrow(name, rows), self._files[name])

    def tables(self):
        """The schema and the engine, with no gate in front of them."""
        dataset = self._context.catalog().dataset(None)
        return Tables(self._context, dataset, self._context.standing(dataset))

    def close(self):
        self.workspace.close()
        self._context.database.close()


def share_of_examples(divisor):
    """An example here is a data set and several queries, so it gets a part of the profile's."""
    return settings(max_examples=settings().max_examples // divisor)


class Tally:
    """The outcome of each query, as a check names it."""

    def __init__(self):
        self._outcomes, self._shrinking = {}, False

    def run(self, check, queries):
        """Hypothesis repeats much of each example. Until one fails, only new queries are run."""
        for query in queries:
            if self._shrinking or query not in self._outcomes:
                try:
                    self._outcomes[query] = check(query)
                except Exception:
                    self._shrinking = True
                    raise

    def require_mostly(self, outcome):
        """A property that refused queries satisfy must not pass on those alone."""
        counts = Counter(self._outcomes.values())
        print(f"{counts.total()} queries: {dict(counts.most_common())}")
        assert counts[outcome] > 0.6 * counts.total(), counts
