"""Surveys, for a user who is granted them."""

from pathlib import Path

from hushroom._ledger.signing import Json
from hushroom._workspace.surveys.survey import Survey
from hushroom._workspace.visits import forms
from hushroom._workspace.visits.visit import Visit


def terms(visit: Visit, survey: str) -> Json:
    return _granted(visit, survey).terms()


def collect(visit: Visit, survey: str, file: Path) -> Json:
    return _granted(visit, survey).collect(file, by=visit.user.name)


def estimate(visit: Visit, survey: str) -> Json:
    made = _granted(visit, survey).estimate(analyst=visit.user.name)
    return made.to_dict() | forms.typed(made._report())


def _granted(visit: Visit, name: str) -> Survey:
    return Survey(visit.context, visit.survey(name))
