"""Takes one query from its text to an explanation or an answer."""

from dataclasses import dataclass

from hushroom._gate.gate import Gate
from hushroom._gate.strategy import Strategy, Terms
from hushroom._ledger.ledger import Ledger
from hushroom._plan.nodes import tables_in
from hushroom._plan.query import Query
from hushroom._privacy.mechanisms import basic_cost
from hushroom._results import forecast, rows
from hushroom._results.notes import notes_on
from hushroom._sql.compiler import compile_query
from hushroom._sql.source import Source
from hushroom._workspace.answer import Answer, Charge
from hushroom._workspace.budget import budget_of
from hushroom._workspace.explanation import Explanation
from hushroom._workspace.guard import guarded
from hushroom._workspace.tables import Tables


@dataclass(frozen=True)
class Prepared:
    """A query that has passed every check but the budget's. Nothing has been spent."""

    tables: Tables
    gate: Gate
    query: Query
    terms: Terms
    strategy: Strategy

    @classmethod
    def of(
        cls, source: Source, tables: Tables, ledger: Ledger, terms: Terms, fresh: bool
    ) -> "Prepared":
        dataset = tables.dataset
        query = compile_query(source, tables.schema, dataset.settings.unit, tables.engine.select)
        gate = Gate(dataset, tables.schema, tables.engine, ledger)
        strategy = gate.prepare(query.release, terms, fresh)
        rows.rehearse(query, tables.engine)
        return cls(tables, gate, query, terms, strategy)

    @property
    def _charge(self) -> Charge:
        epsilon, delta = basic_cost(self.strategy.mechanisms)
        return Charge(float(epsilon), float(delta))

    def explain(self) -> Explanation:
        dataset, strategy, charge = self.tables.dataset, self.strategy, self._charge
        budget = budget_of(dataset, self.gate.ledger)
        refusal = self.gate.ledger.refusal(
            dataset.name, dataset.settings.policy, strategy.mechanisms
        )
        cost = f"Cost: ε = {charge.epsilon:g}, δ = {charge.delta:.3g}."
        listed = strategy.release.public_keys
        return Explanation(
            charge,
            budget,
            refusal is None,
            " or ".join(option.family for option in strategy.options),
            None if listed is None else len(listed),
            forecast.threshold(strategy),
            forecast.parts(self.query, strategy),
            [
                cost + (f" It would be refused: {refusal.message}." if refusal else ""),
                *forecast.in_words(self.query, strategy, dataset.settings.unit),
            ],
            self.tables.engine.describe(strategy.release, forecast.statistics(strategy)),
        )

    def answer(self, analyst: str) -> Answer:
        dataset, query = self.tables.dataset, self.query
        with guarded(before_charge=True):
            self.tables.require(tables_in(query.release))
        released, entry = self.gate.release(self.strategy, self.terms, analyst)
        found, intervals = rows.finish(query, released, self.tables.engine)
        return Answer(
            list(query.names),
            found,
            intervals,
            self._charge,
            budget_of(dataset, self.gate.ledger),
            False,
            str(entry),
            notes_on(query, released, dataset.settings.unit, self.terms.min_cohort),
            tuple(each.type for each in query.outputs),
        )
