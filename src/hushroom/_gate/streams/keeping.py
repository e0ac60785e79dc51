"""Opens a stream for its whole cost, and then lets each step out once."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from hushroom._engines.interface import Engine
from hushroom._errors import InputError
from hushroom._gate import large
from hushroom._gate.gate import Outcome
from hushroom._gate.hiding import hiding_values
from hushroom._gate.request import Request, reading
from hushroom._gate.streams import steps
from hushroom._gate.streams.allowances import Allowances, sweep
from hushroom._gate.streams.book import Book
from hushroom._gate.streams.terms import Terms
from hushroom._ledger import charging
from hushroom._ledger.ledger import Ledger
from hushroom._ledger.log import Log
from hushroom._ledger.signing import Json
from hushroom._plan.checker import require
from hushroom._plan.expressions import Expression
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.release import Release
from hushroom._plan.types import to_json


def open_stream(
    ledger: Ledger,
    request: Request,
    price: large.Price,
    terms: Terms,
    release: Release,
    about: Json,
) -> Book:
    """Privacy: the one charge covers every step of the horizon, in whichever period it falls."""
    require(terms.rho <= price.rho, "a stream would spend more than it is charged")
    bill, keys = price.bill(request.who), release.public_keys or ()
    with ledger.transaction() as log:
        require_unused(log, about["name"])
        charge, alerts = large.pay(log, request, bill)
        fields = about | {"terms": terms.model_dump(mode="json"), "charges": [charge]}
        opening = log.append(
            "horizon", request.text, dataset=request.dataset, who=request.who, **fields
        )
        book = Book(log.entry(opening), [[*map(to_json, key)] for key in keys], about["recipients"])
        book.save(log, request.who, "opening")
    large.paid(request, bill, charge, alerts)
    return book


def require_unused(log: Log, name: str) -> None:
    """A stream's answers are read under its name, like a publication's."""
    if Book.find(log, name) or name.casefold() in map(str.casefold, log.shelf.names("publication")):
        raise InputError(f"the name {name} is in use", "choose another.", code="exists")


@dataclass(frozen=True)
class Keeper:
    """For one stream, while its turn is held."""

    ledger: Ledger
    book: Book

    def publish(
        self,
        request: Request,
        engine: Engine,
        release: Release,
        day: Expression,
        until: int,
        finish: Callable[[Log, Book], Outcome],
    ) -> Outcome:
        """Privacy: a step's noise is drawn in the transaction that keeps it, and only if no
        other has kept that step. Noise that a crash loses was never seen.
        """
        book, terms, folder = self.book, self.book.terms, self.book.folder(self.ledger.state)
        state = Allowances.load(folder, book.file)
        require(len(state.increments) == len(book.noisy), "a stream's records disagree")
        with self.ledger.transaction() as log:
            charging.tie_files(log, str(request.dataset))
            log.begin_stage(book.opening["charges"][0], f"read to step {until}")

        def read() -> tuple[str, list[list[list[int]]]]:
            steps.advance(engine, release, day, terms, state, until)
            due = range(len(book.noisy), until)
            return state.save(folder), [
                steps.encoded(terms, state.increments[: n + 1]) for n in due
            ]

        with reading(request):
            file, exact = hiding_values(read)
        with self._changing() as log:
            book.noisy, book.file = (
                book.noisy + hiding_values(lambda: steps.noised(terms, exact)),
                file,
            )
            book.closed = until == terms.steps
            outcome = finish(log, book)
            book.answer = outcome.entry["entry"]
            self._save(log, request.who, "publication")
        return outcome

    def address(self, recipients: list[str], who: str, also: Callable[[Log], None]) -> None:
        with self._changing() as log:
            self.book.recipients = recipients
            self._save(log, who, "readdressing")
            also(log)

    def close(self, who: str) -> None:
        with self._changing() as log:
            if not self.book.closed:
                self.book.closed = True
                self._save(log, who, "closing")

    def forget(self, spellings: Collection[str], who: str) -> None:
        """Privacy: the entry is the same whether or not they were in it."""
        folder = self.book.folder(self.ledger.state)
        sweep(folder, self.book.file)
        if self.book.file:
            state = Allowances.load(folder, self.book.file)
            state.forget(spellings)
            file = state.save(folder)
            with self._changing() as log:
                self.book.file = file
                self._save(log, who, "erasure")

    def _save(self, log: Log, who: str, event: str) -> None:
        self.book.file = None if self.book.closed else self.book.file
        self.book.save(log, who, event)

    @contextmanager
    def _changing(self) -> Iterator[Log]:
        """A dropped connection can end a turn early, so the book is checked again."""
        with self.ledger.transaction() as log:
            if Book.find(log, self.book.name) != self.book:
                message = f"the stream {self.book.name} has just been changed by another request"
                raise InputError(message, "try again.", code="request_conflict")
            yield log
        sweep(self.book.folder(self.ledger.state), self.book.file)


@contextmanager
def turn(ledger: Ledger, name: str) -> Iterator[Keeper | None]:
    with ledger.turn(f"stream-{fingerprint(name.casefold())}"):
        with ledger.reading() as log:
            book = Book.find(log, name)
        yield Keeper(ledger, book) if book else None


def sweep_redacted(ledger: Ledger) -> None:
    """Redacting its query ends a stream, and then its private record must go too."""
    folders = list((ledger.state / "streams").glob("*"))
    with ledger.reading() as log:
        kept = {each.folder(ledger.state) for each in Book.every(log)}
    for folder in folders:
        if folder not in kept:
            sweep(folder, None)
