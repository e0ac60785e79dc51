"""What can be done with a stream, by the steward here or through the server."""

import datetime as dt
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from hushroom._access.users import Grant, User
from hushroom._catalog.catalog import Dataset
from hushroom._errors import InputError, Refused, suggest
from hushroom._gate.request import Request
from hushroom._gate.streams import keeping
from hushroom._gate.streams.book import Book
from hushroom._ledger.log import Log
from hushroom._ledger.signing import Json
from hushroom._workspace import publishing as answers
from hushroom._workspace.answer import Answer
from hushroom._workspace.context import Context
from hushroom._workspace.requests import logged
from hushroom._workspace.streams import opening, publishing, totals


def open_(context: Context, request: Request, name: str, proposal: opening.Proposal) -> Json:
    with logged(context, request):
        book = opening.open_stream(context, request, name, proposal)
        with context.ledger.reading() as log:
            return _described(log, book)


def publish(
    context: Context,
    request: Request,
    name: str,
    through: dt.date | str | None,
    to: Sequence[str] | None,
) -> Answer:
    """With no step due, it is the latest answer again."""
    with logged(context, request), _keeper(context, request, name) as keeper:
        last = None if through is None else opening.day_of("through", through)
        book, dataset = keeper.book, context.catalog().dataset(request.dataset)
        if to is not None and (names := answers.recipients_in(to)) != book.recipients:
            keeper.address(names, request.who, partial(_give_latest, request, book))
        if answer := publishing.publish(context, request, keeper, dataset, last):
            return answer
        terms, step = book.terms, len(book.noisy)
        why = f"Its next step ends on {terms.last_day(step)}, and is due on {terms.due_on(step)}."
        why = "It is closed." if book.closed else why
        if book.answer is None:
            raise Refused(f"{book.name} has no step to publish", why, code="not_due")
    answer = answers.read(context, book.answer, request.who, request.user)
    return replace(answer, notes=[f"{book.name} has no new step. {why}", *answer.notes])


def _give_latest(request: Request, book: Book, log: Log) -> None:
    if book.answer is not None:
        answers.give(log, request, book.name, book.answer, book.recipients)


def close(context: Context, request: Request, name: str) -> Json:
    with logged(context, request), _keeper(context, request, name) as keeper:
        keeper.close(request.who)
        with context.ledger.reading() as log:
            return _described(log, keeper.book)


def listing(context: Context, user: User | None = None) -> list[Json]:
    with context.ledger.reading() as log:
        found = [_described(log, each) for each in Book.every(log)]
    return [each for each in found if user is None or user.grant(each["dataset"])]


def forget(context: Context, dataset: Dataset, spellings: Collection[str], who: str) -> None:
    """Another server's record keeps them until that stream ends."""
    account = context.standing(dataset).governed.account
    with context.ledger.reading() as log:
        datasets = log.state.datasets
        names = [
            b.name for b in Book.every(log) if datasets[b.opening["dataset"]].account == account
        ]
    for name in names:
        with suppress(Refused), keeping.turn(context.ledger, name) as keeper:
            if keeper:
                keeper.forget(spellings, who)
    keeping.sweep_redacted(context.ledger)


@contextmanager
def _keeper(context: Context, request: Request, name: str) -> Iterator[keeping.Keeper]:
    user = request.user
    with keeping.turn(context.ledger, name) as keeper:
        if keeper:
            with context.ledger.reading() as log:
                called = answers.now_called(
                    log, keeper.book.opening["dataset"], context.catalog().datasets
                )
            if user is None or user.grant(called) == Grant():
                request.dataset = called
                yield keeper
                return
    hint = suggest(name, [each["name"] for each in listing(context, user)], "streams")
    raise InputError(f"there is no stream {name[:200]}", hint, code="unknown_stream")


def _described(log: Log, book: Book) -> Json:
    terms, done, opened = book.terms, len(book.noisy), book.opening
    charge = log.entry(opened["charges"][0])
    return {
        "name": book.name,
        "dataset": opened["dataset"],
        "sql": log.text(opened["entry"]),
        "time": opened["column"],
        **terms.model_dump(mode="json", include={"start", "every", "steps", "wait", "groups"}),
        "end": terms.last_day(terms.steps - 1).isoformat(),
        "allowance": float(terms.allowance),
        "charge": {"epsilon": charge["epsilon"], "delta": charge["delta"]},
        "within": float(totals.half_widths(terms)[-1]),
        "to": book.recipients,
        "published": done,
        "next_due": None if book.closed else terms.due_on(done).isoformat(),
        "entry": opened["entry"],
    }
