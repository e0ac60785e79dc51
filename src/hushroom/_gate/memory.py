"""Finds what earlier releases already paid for: whole answers, and histograms for bounds.

Privacy: everything is looked up by the plan, the terms, the schema and the data version
that the steward declared. A file's time or hash would show that someone's data changed.
"""

import secrets
from dataclasses import asdict, dataclass, replace
from fractions import Fraction

from hushroom._errors import InputError, Refused
from hushroom._gate.released import Released
from hushroom._gate.request import Request
from hushroom._gate.strategy import Terms
from hushroom._ledger.log import Log
from hushroom._ledger.signing import Json, digest
from hushroom._ledger.storage import damaged
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.nodes import Release
from hushroom._plan.statistics import Histogram
from hushroom._privacy.bounds import Contributors


@dataclass(frozen=True)
class Earlier:
    """A stored release, with the log entry of the answer that it was first given as."""

    released: Released
    entry: Json


class Memory:
    """For one release on given terms. `source` names the account and the tables."""

    def __init__(self, source: str, data_version: int, release: Release, terms: Terms) -> None:
        self._release, self._terms, self._data_version = release, terms, data_version
        asked = replace(terms, epsilon=Fraction(0)) if terms.within else terms
        self._question = fingerprint(source, release, asked)
        self._name = fingerprint(self._question, data_version)
        rows = (release.input, release.keys, release.public_keys, terms.min_cohort)
        self._rows = fingerprint(source, data_version, rows)

    def lock_name(self, request: Request) -> str | None:
        """Requests that could reuse each other's answer take turns, so that only one pays."""
        if request.identifier is not None:
            return f"request-{_request_name(request)[:3]}"
        return None if request.fresh else f"release-{self._name[:3]}"

    def earlier(self, log: Log, request: Request) -> Earlier | None:
        retried = request.identifier is not None and log.shelf.get(
            "request", _request_name(request)
        )
        if retried:
            if retried.body["question"] != self._question:
                hint = "give each request an identifier of its own."
                raise InputError(
                    "this identifier was used for another request", hint, code="request_conflict"
                )
            if found := self._load(log, retried.body["answer"]):
                return found
            # Running again on the old charge would let failures choose among draws of noise.
            raise Refused(
                f"this request was charged at entry {retried.entry}, but has no stored answer",
                "ask under a new identifier, which pays again.",
                code="request_unanswered",
            )
        latest = None if request.fresh else log.shelf.get("release", self._name)
        return self._load(log, latest.entry, self._data_version) if latest else None

    def note_request(self, log: Log, request: Request, entry: int, answer: int | None) -> None:
        if request.identifier is not None:
            body = {"question": self._question, "answer": answer}
            log.shelf.put("request", _request_name(request), entry, body)

    def stored_form(self, released: Released) -> Json:
        """The log holds its hash, which the salt keeps from giving away a redacted query."""
        return released.to_json() | {"question": self._question, "salt": secrets.token_hex(16)}

    def keep(self, log: Log, entry: int, stored: Json) -> None:
        log.shelf.put("release", str(entry), entry, stored)
        log.shelf.put("release", self._name, entry, None)

    def histogram(self, log: Log, histogram: Histogram) -> Contributors | None:
        """A histogram that a query with at least this ε learnt."""
        item = log.shelf.get("histogram", self._histogram_name(histogram))
        needed = 0 if self._terms.within else self._terms.epsilon
        if item is None or Fraction(item.body["epsilon"]) < needed:
            return None
        return Contributors(
            tuple(item.body["edges"]), tuple(item.body["people"]), True, item.body["scale"]
        )

    def keep_histogram(
        self, log: Log, entry: int, histogram: Histogram, people: Contributors, epsilon: Fraction
    ) -> None:
        if people.reliable:
            body = asdict(people) | {"epsilon": str(epsilon)}
            log.shelf.put("histogram", self._histogram_name(histogram), entry, body)

    def _histogram_name(self, histogram: Histogram) -> str:
        return fingerprint(
            self._rows, histogram.measure.kind, histogram.measure.argument, histogram.norm
        )

    def _load(self, log: Log, index: int | None, data_version: int | None = None) -> Earlier | None:
        item = None if index is None else log.shelf.get("release", str(index))
        if item is None:
            return None
        entry = log.entry(item.entry)
        intact = (
            entry.get("release_hash") == digest(item.body)
            and item.body["question"] == self._question
        )
        if not intact or data_version not in (None, entry["data_version"]):
            raise damaged(f"the stored answer of entry {item.entry} has been changed")
        return Earlier(Released.from_json(item.body, self._release), entry)


def _request_name(request: Request) -> str:
    return fingerprint(request.who, request.identifier)
