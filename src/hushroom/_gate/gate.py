"""check ▸ charge ▸ compute ▸ noise ▸ record, in that order, for every release."""

from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import partial

from hushroom._catalog.catalog import Dataset
from hushroom._engines.interface import Engine
from hushroom._errors import Error, InternalError, Refused
from hushroom._gate.released import Released
from hushroom._gate.stages import Stages
from hushroom._gate.strategy import Strategy, Terms, choose_strategy
from hushroom._ledger.ledger import Ledger
from hushroom._plan.checker import check
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.nodes import Release
from hushroom._plan.schema import Schema
from hushroom._plan.statistics import Histogram
from hushroom._privacy.bounds import Contributors


@dataclass(frozen=True)
class Gate:
    dataset: Dataset
    schema: Schema
    engine: Engine
    ledger: Ledger

    def prepare(self, release: Release, terms: Terms, fresh: bool) -> Strategy:
        """Refuse whatever can be refused from public facts. Nothing private is read."""
        check(release, self.schema)
        cap = self.dataset.settings.policy.max_query_epsilon
        if terms.epsilon > Fraction(cap):
            raise Refused(
                f"ε = {float(terms.epsilon):g} is above the policy's cap of {cap:g} for one query",
                "ask with a smaller ε, or ask the steward about max_query_epsilon.",
                code="over_query_cap",
            )
        recall = partial(self._recall, release, terms)
        strategy = choose_strategy(release, terms, (lambda _: None) if fresh else recall)
        self.engine.rehearse(strategy.release)
        return strategy

    def release(self, strategy: Strategy, terms: Terms, analyst: str) -> tuple[Released, int]:
        """Privacy: the whole charge is on disk before a row is read, and is never refunded."""
        policy = self.dataset.settings.policy
        entry = self.ledger.charge(self.dataset.name, policy, strategy.mechanisms, analyst)
        try:
            with self.engine.contributions(strategy.release) as data:
                stages = Stages(strategy, data, partial(self.ledger.begin_stage, entry))
                released = stages.run()
            for histogram, people in stages.learnt.items():
                if people.reliable:
                    name = self._name(strategy.release, terms, histogram)
                    self.ledger.remember(name, terms.epsilon, asdict(people))
            return released, entry
        except Error as error:
            failure: Error = type(error)(error.message, error.hint, code=error.code)
        except Exception as error:
            failure = InternalError(
                f"the release failed ({type(error).__name__})", "please report this."
            )
        # Raised out here, so that no traceback holds on to exact values.
        failure.hint = f"{failure.hint} The charge stands.".strip()
        raise failure

    def _recall(self, release: Release, terms: Terms, histogram: Histogram) -> Contributors | None:
        stored = self.ledger.recall(self._name(release, terms, histogram), terms.epsilon)
        if stored is None:
            return None
        return Contributors(tuple(stored["edges"]), tuple(stored["people"]), stored["reliable"])

    def _name(self, release: Release, terms: Terms, histogram: Histogram) -> str:
        measure = (histogram.measure.kind, histogram.measure.argument, histogram.norm)
        paths = [each.path for each in self.dataset.settings.tables.values()]
        rows = (release.input, release.keys, release.public_keys, terms.min_cohort)
        return fingerprint(self.dataset.name, paths, self.schema, rows, measure)
