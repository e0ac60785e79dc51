"""The way out for a survey's estimate. The devices added its noise, so nothing is charged."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from hushroom._errors import InputError
from hushroom._gate.gate import Content
from hushroom._ledger.ledger import Ledger
from hushroom._ledger.signing import Json
from hushroom._survey import estimators, totals
from hushroom._survey.estimators import Figure as Figure
from hushroom._survey.store import Tally
from hushroom.local import _Terms

_Content = TypeVar("_Content", bound=Content)


def release(
    ledger: Ledger,
    terms: _Terms,
    tally: Tally,
    who: str,
    finish: Callable[[Sequence[Figure | None]], _Content],
) -> tuple[_Content, Json, str]:
    """The content, its entry and its receipt.

    Privacy: it is computed from randomised reports alone, so any number of estimates shows no
    more than those reports do. Nothing leaves before its entry is on disk.
    """
    survey = terms.fields["survey"]
    if not tally.reports:
        raise InputError(
            f"{survey} has no reports under its present terms",
            'collect some with "hushroom local collect". Reports for earlier terms are kept apart.',
            code="no_reports",
        )
    support = totals.support(terms.protocol, tally.total)
    content = finish(
        estimators.of_numbers(terms, support, tally.reports)
        if terms.kind == "range"
        else estimators.counts(terms.protocol, support, tally.reports)
    )
    hash_ = content.hash()
    with ledger.transaction() as log:
        index = log.append(
            "estimate",
            survey=survey,
            who=who,
            terms=terms.hash,
            reports=tally.reports,
            rejected=tally.rejected,
            answer_hash=hash_,
            computed_at=log.now.isoformat(),
        )
        return content, log.entry(index), log.receipt(index)
