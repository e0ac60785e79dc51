"""Answers a query from made-up rows, so that an analyst can get it right before paying."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from hushroom._gate.practice import people_in_practice, practise
from hushroom._gate.request import Request
from hushroom._results.report import PRACTICE
from hushroom._workspace import narrowing
from hushroom._workspace.answer import Answer, Charge
from hushroom._workspace.budget import budget_of
from hushroom._workspace.context import Context
from hushroom._workspace.querying import Compiled, source_of
from hushroom._workspace.requests import logged
from hushroom._workspace.tables import Tables
from hushroom._workspace.terms import Wishes


def ask_in_practice(context: Context, request: Request, wishes: Wishes) -> Answer:
    with logged(context, request), ExitStack() as held:
        source, dataset = source_of(context, request, wishes)
        request.dataset = dataset.name
        tables = Tables(context, dataset, context.standing(dataset), practice=True)
        held.enter_context(tables.engine.snapshot())
        compiled = Compiled.of(source, tables, request.grant)
        query = compiled.query
        for release in query.releases:
            tables.engine.rehearse(release)
        terms = replace(wishes, within=None).terms(tables.standing, query, request.who)
        lends = partial(narrowing.is_whole, request.grant)
        released = practise(
            context.database, tables.approved(), tables.public_rows, lends, query.releases, terms
        )
        content = compiled.content(released, terms)
        with context.ledger.transaction() as log:
            entry = log.append("practice", request.text, dataset=dataset.name, who=request.who)
            now = log.now.isoformat()
        fake = (
            f"This is what ε = {float(terms.epsilon):g} gives for "
            f"{people_in_practice(terms.min_cohort):,} made-up people. "
            "A filter on a value that is not declared finds none of them."
        )
        return Answer(
            content.columns,
            content.rows,
            content.intervals,
            Charge(0.0, 0.0),
            budget_of(tables.standing),
            False,
            "",
            [PRACTICE, fake, *content.notes],
            entry,
            now,
            content.types,
            practice=True,
        )
