"""authorise ▸ check ▸ charge ▸ compute ▸ noise ▸ record, in that order, for every release."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from typing import Protocol, TypeVar

from hushroom._engines.interface import Engine
from hushroom._errors import Error, InternalError, Refused
from hushroom._gate import accuracy
from hushroom._gate.memory import Earlier, Memory
from hushroom._gate.partitions import Confinement
from hushroom._gate.released import Released
from hushroom._gate.request import Request
from hushroom._gate.stages import Stages
from hushroom._gate.strategy import Recall, Strategy, Terms, choose_strategy
from hushroom._ledger import charging
from hushroom._ledger.ledger import Ledger
from hushroom._ledger.signing import Json, digest
from hushroom._ledger.standing import Bill, Standing
from hushroom._plan.checker import check
from hushroom._plan.nodes import Release
from hushroom._plan.schema import Schema
from hushroom._plan.statistics import Histogram
from hushroom._privacy.bounds import Contributors
from hushroom._privacy.mechanisms import Mechanism, basic_cost


class Content(Protocol):
    """An answer as it will be shown, computed from released values alone."""

    def hash(self) -> str: ...

    def to_json(self) -> Json: ...


_Result = TypeVar("_Result")
_Content = TypeVar("_Content", bound=Content)


@dataclass(frozen=True)
class Outcome:
    """An answer's log entry and receipt. `first` is the entry that paid for its values."""

    entry: Json
    first: Json
    receipt: str
    standing: Standing


@dataclass(frozen=True)
class Forecast:
    """What a request would do. With `preliminary`, the strategy only learns bounds."""

    strategy: Strategy
    preliminary: bool
    earlier: Earlier | None
    refusal: Error | None


class Gate:
    """One request for one release. `source` names the account and tables that it reads."""

    def __init__(
        self,
        ledger: Ledger,
        standing: Standing,
        schema: Schema,
        engine: Engine,
        source: str,
        request: Request,
        release: Release,
        terms: Terms,
        confinement: Confinement | None,
    ) -> None:
        check(release, schema)
        self._ledger, self._standing, self._engine = ledger, standing, engine
        self._request, self._release, self._terms = request, release, terms
        self._confinement = confinement
        self._memory = Memory(source, standing.account.data_version, release, terms)
        self._learnt: dict[Histogram, Contributors] = {}
        self._paid: list[Mechanism] = []

    def forecast(self) -> Forecast:
        """From public facts and released values alone. Nothing is charged."""
        with self._ledger.transaction() as log:
            earlier = self._memory.earlier(log, self._request)
        preliminary = self._preliminary()
        strategy = preliminary or self._strategy()
        self._engine.rehearse(strategy.release)
        if not earlier and (over_cap := self._standing.over_cap(self._bill(strategy))):
            raise over_cap
        refusal = None if earlier else self._standing.refusal(self._bill(strategy))
        return Forecast(strategy, preliminary is not None, earlier, refusal)

    def answer(
        self, before_charge: Callable[[], None], finish: Callable[[Released], _Content]
    ) -> tuple[_Content, Outcome]:
        """Privacy: nothing leaves before its charge, and then its entry, is on disk."""
        lock = self._memory.lock_name(self._request)
        with self._ledger.lock(lock) if lock else nullcontext():
            with self._ledger.transaction() as log:
                earlier = self._memory.earlier(log, self._request)
            if earlier:
                content = finish(earlier.released)
                return content, self._record(content, earlier.released, earlier)
            before_charge()
            self._engine.rehearse(self._release)
            if preliminary := self._preliminary():
                self._run(preliminary, Stages.learn)
                if not all(each.reliable for each in self._learnt.values()):
                    raise Refused(
                        "there are too few people to learn the bounds that the interval depends on",
                        "give an ε, or have the steward declare max_rows_per_person and ranges.",
                        code="bounds_unknown",
                    )
            released = self._run(self._strategy(), Stages.run)
            content = finish(released)
            return content, self._record(content, released, None)

    def _recall(self) -> Recall:
        @cache
        def recall(histogram: Histogram) -> Contributors | None:
            # A planned run must cost what was reserved for it.
            if histogram in self._learnt or self._request.fresh or self._request.planned:
                return self._learnt.get(histogram)
            with self._ledger.transaction() as log:
                return self._memory.histogram(log, histogram)

        return recall

    def _preliminary(self) -> Strategy | None:
        within = self._terms.within
        if within is None:
            return None
        return accuracy.bounds_to_learn(self._release, self._terms, within, self._recall())

    def _strategy(self) -> Strategy:
        terms, recall = self._terms, self._recall()
        if terms.within:
            cap = self._standing.query_cap(self._request.who)[0]
            terms = accuracy.cheapest(self._release, terms, terms.within, recall, cap)
        return choose_strategy(self._release, terms, recall)

    def _bill(self, strategy: Strategy) -> Bill:
        confined = self._confinement
        return Bill(
            self._request.who,
            strategy.mechanisms,
            confined.partitions if confined else None,
            confined.partitioning if confined else None,
            self._request.planned,
        )

    def _run(self, strategy: Strategy, work: Callable[[Stages], _Result]) -> _Result:
        """Privacy: the whole charge is durable before a row is read, and is never refunded."""
        request, dataset = self._request, self._standing.dataset
        with self._ledger.transaction() as log:
            entry = charging.charge(log, dataset, self._bill(strategy), request.text)
            self._memory.note_request(log, request, entry, answer=None)
            alerts = charging.raise_alerts(log, dataset)
        request.charges.append(entry)
        request.alerts += alerts
        self._paid += strategy.mechanisms
        request.paid = float(basic_cost(self._paid)[0])

        try:
            with self._engine.contributions(strategy.release) as data:
                stages = Stages(strategy, data, partial(self._begin_stage, entry))
                result = work(stages)
        except Error as error:
            failure: Error = type(error)(error.message, error.hint, code=error.code)
        except OSError as error:
            hint = "check the disk's free space and the workspace's permissions."
            failure = InternalError(
                f"a file could not be used: {error.strerror}", hint, code="io_failed"
            )
        except Exception as error:
            failure = InternalError(
                f"the release failed ({type(error).__name__})", "please report this."
            )
        else:
            self._keep(entry, stages.learnt, basic_cost(strategy.mechanisms)[0])
            return result
        # Raised out here, so that no traceback holds on to exact values.
        raise failure

    def _begin_stage(self, charge: int, stage: str) -> None:
        with self._ledger.transaction() as log:
            log.db.execute("INSERT INTO stages VALUES (?, ?)", (charge, stage))

    def _keep(self, entry: int, learnt: dict[Histogram, Contributors], epsilon: Fraction) -> None:
        self._learnt |= learnt
        if learnt:
            with self._ledger.transaction() as log:
                for histogram, people in learnt.items():
                    self._memory.keep_histogram(log, entry, histogram, people, epsilon)

    def _record(self, content: Content, released: Released, earlier: Earlier | None) -> Outcome:
        request, dataset = self._request, self._standing.dataset
        epsilon, delta = basic_cost(self._paid)
        stored, hash_ = self._memory.stored_form(released), content.hash()
        with self._ledger.transaction() as log:
            index = log.append(
                "answer",
                request.text,
                dataset=dataset,
                who=request.who,
                charge={"epsilon": float(epsilon), "delta": float(delta)},
                charges=request.charges,
                replay_of=earlier.entry["entry"] if earlier else None,
                data_version=(
                    earlier.entry["data_version"]
                    if earlier
                    else self._standing.account.data_version
                ),
                answer_hash=hash_,
                release_hash=None if earlier else digest(stored),
                computed_at=earlier.entry["time"] if earlier else log.now.isoformat(),
            )
            if earlier is None:
                self._memory.keep(log, index, stored)
            first = earlier.entry if earlier else log.entry(index)
            self._memory.note_request(log, request, index, answer=first["entry"])
            log.shelf.put("answer", str(index), index, content.to_json())
            standing = Standing.of(log.state, dataset, log.now)
            return Outcome(log.entry(index), first, log.receipt(index), standing)
