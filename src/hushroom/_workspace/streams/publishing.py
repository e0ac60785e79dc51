"""Publishes the steps of a stream that have ended."""

import datetime as dt
from dataclasses import replace

from hushroom._catalog.catalog import Dataset
from hushroom._errors import Refused
from hushroom._gate import large
from hushroom._gate.gate import Outcome
from hushroom._gate.request import Request
from hushroom._gate.streams.book import Book
from hushroom._gate.streams.keeping import Keeper
from hushroom._ledger.log import Log
from hushroom._ledger.standing import Standing
from hushroom._plan import types
from hushroom._plan.release import Release
from hushroom._results.content import Content
from hushroom._sql.source import Source
from hushroom._workspace import publishing
from hushroom._workspace.answer import Answer, answer_of
from hushroom._workspace.context import Context
from hushroom._workspace.streams import totals
from hushroom._workspace.streams.compiling import Total, compile_total
from hushroom._workspace.tables import Tables

_REOPEN = "put that back, or close the stream and open another."


def publish(
    context: Context, request: Request, keeper: Keeper, dataset: Dataset, through: dt.date | None
) -> Answer | None:
    """None if no step is due."""
    book, standing = keeper.book, context.standing(dataset)
    done, until = len(book.noisy), _steps_due(book, standing.now.date(), through)
    if until <= done:
        return None
    if not standing.policy.epsilon:
        raise Refused("the policy's ε is 0, which stops every release", "have it raised again.")
    with context.ledger.reading() as log:
        request.text = text = log.text(book.opening["entry"]) or ""
    floor = _floor(book, standing)
    tables, shown = Tables(context, dataset, standing), list[Content]()
    with tables.engine.snapshot():
        total = compile_total(Source(text), book.opening["column"], tables)
        release = _as_opened(book, total)
        tables.require(total.query.tables)

        def finish(log: Log, book: Book) -> Outcome:
            shown.append(
                content := totals.extended(book, total, done, floor, dataset.settings.unit)
            )
            return _record(log, request, book, content, until - done)

        outcome = keeper.publish(request, tables.engine, release, total.day, until, finish)
    return answer_of(shown[0], outcome, replayed=False)


def _steps_due(book: Book, today: dt.date, through: dt.date | None) -> int:
    terms, until = book.terms, len(book.noisy)
    while not book.closed and until < terms.steps and terms.due_on(until) <= today:
        if through and terms.last_day(until) > through:
            break
        until += 1
    return until


def _floor(book: Book, standing: Standing) -> int:
    """A floor that has risen since the opening applies to the groups that are still withheld."""
    opened, now = book.terms.min_cohort, standing.policy.min_cohort
    if now and not opened:
        raise Refused(
            f"the policy now has a cohort floor, and {book.name} counts no people", _REOPEN
        )
    return max(opened, now)


def _as_opened(book: Book, total: Total) -> Release:
    """The groups stay those that were listed then."""
    if total.shape != book.terms.shape:
        what = "its tables' people, types or ways of reading have changed"
        raise Refused(f"{book.name} cannot go on, since {what}", _REOPEN)
    kinds = [each.expression.type for each in total.release.keys]
    keys = tuple(tuple(map(types.from_json, key, kinds)) for key in book.keys)
    if not set(keys) <= set(total.release.public_keys or ()):
        raise Refused(f"{book.name} cannot go on, since some of its groups are gone", _REOPEN)
    return replace(total.release, public_keys=keys)


def _record(log: Log, request: Request, book: Book, content: Content, steps: int) -> Outcome:
    added = len(content.rows) - len(book.shown["rows"] if book.shown else ())
    book.shown = content.to_json()
    groups = {"shown": added, "withheld": steps * book.terms.groups - added, "selected": False}
    outcome = large.record(log, request, content, {"stream": book.name, "groups": groups})
    index = outcome.entry["entry"]
    log.shelf.put("extent", str(index), index, {"rows": len(content.rows), "notes": content.notes})
    publishing.give(log, request, book.name, index, book.recipients)
    return outcome
