"""Queries and stored answers."""

from collections.abc import Sequence

from hushroom._ledger.signing import Json
from hushroom._workspace import describing, practising, publishing, querying
from hushroom._workspace.terms import Wishes
from hushroom._workspace.visits import forms
from hushroom._workspace.visits.visit import File, Visit


def workspace(visit: Visit) -> Json:
    granted = {"datasets": visit.datasets, "rooms": visit.rooms, "surveys": visit.surveys}
    return granted | {"whole_log": visit.sees_everything}


def schema(visit: Visit, dataset: str | None) -> Json:
    return describing.describe(visit.context, visit.dataset(dataset), visit.user)


def query(
    visit: Visit, sql: str, wishes: Wishes, fresh: bool, practice: bool, key: str | None
) -> Json:
    ask = practising.ask_in_practice if practice else querying.ask
    return forms.answered(visit, ask(visit.context, visit.request(sql, fresh, key), wishes))


def explain(visit: Visit, sql: str, wishes: Wishes, fresh: bool) -> Json:
    found = querying.explain(visit.context, visit.request(sql, fresh), wishes)
    return found.to_dict() | {"budget_detail": forms.own_budget(visit, found.budget).to_dict()}


def run(visit: Visit, name: str, dataset: str | None, fresh: bool, key: str | None) -> Json:
    request = visit.request(name, fresh, key)
    request.planned = name
    within = None if dataset is None else visit.dataset(dataset).name
    return forms.answered(visit, querying.run_planned(visit.context, request, within))


def publish(
    visit: Visit,
    sql: str,
    wishes: Wishes,
    fresh: bool,
    name: str,
    to: Sequence[str],
    key: str | None,
) -> Json:
    request = visit.request(sql, fresh, key)
    return forms.answered(visit, publishing.publish(visit.context, request, wishes, name, to))


def answer(
    visit: Visit, reference: str, kind: str, intervals: bool, rows: int | None = None
) -> Json | File:
    found = publishing.read(visit.context, reference, visit.user.name, visit.user, rows)
    if kind == "json":
        return forms.answered(visit, found)
    name = f"answer-{reference if reference.isdecimal() else found.entry}"
    return forms.as_file(found._report(), name, kind, intervals)


def record_stop(
    visit: Visit, text: str, code: str, charges: list[int], dataset: str | None
) -> Json:
    """Work that was stopped could not log that itself."""
    with visit.context.ledger.transaction() as log:
        fields = {"dataset": dataset, "who": visit.user.name, "code": code, "charges": charges}
        return {"entry": log.append("failure", text, **fields)}
