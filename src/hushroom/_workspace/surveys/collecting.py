"""Takes reports into a survey: many from the steward, or one from a device."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from hushroom._catalog.catalog import SurveySpec, find_name
from hushroom._errors import InputError
from hushroom._intake.progress import progress_bar
from hushroom._intake.text import open_blocks
from hushroom._ledger.locks import WAIT_SECONDS
from hushroom._ledger.signing import Json
from hushroom._survey import store
from hushroom._survey.reports import REASONS, Reader
from hushroom._workspace.context import Context

Reports: TypeAlias = str | os.PathLike[str] | Iterable[str]

_LINES_TO_A_BLOCK = 1000
_DEVICE_WAIT_SECONDS = 2


def store_of(
    context: Context, survey: SurveySpec, patience: float = WAIT_SECONDS
) -> AbstractContextManager[store.Store]:
    context.ledger.require_custody("surveys")
    return store.opened(context.state / "surveys", survey.terms, patience)


def collect(context: Context, survey: SurveySpec, reports: Reports, who: str) -> Json:
    """All or nothing. It is in the log before it takes effect."""
    reader, digest, valid, accepted = Reader(survey.terms), hashlib.sha256(), 0, 0

    def hashed(blocks: Iterable[str]) -> Iterator[str]:
        for block in blocks:
            digest.update(block.encode(errors="replace"))
            yield block

    with store_of(context, survey) as kept:
        with blocks_of(reports) as blocks:
            for batch in reader.batches(hashed(blocks)):
                valid += len(batch.ids)
                accepted += kept.add(batch, survey.settings.max_reports)
        if reader.rejected and kept.is_new_file(digest.hexdigest()):
            kept.tally.rejected += reader.rejected
        result = {
            "survey": survey.name,
            "accepted": accepted,
            "duplicates": valid - accepted,
            "rejected": dict(reader.rejected),
            "reports": kept.tally.reports,
        }
        with context.ledger.transaction() as log:
            entry = log.append("collection", None, who=who, terms=survey.terms.hash, **result)
    return result | {"first_lines": reader.first, "entry": entry}


@contextmanager
def blocks_of(reports: Reports) -> Iterator[Iterator[str]]:
    """A file's text, or the given lines, in blocks."""
    if not isinstance(reports, str | os.PathLike):
        yield _joined(reports)
        return
    if str(reports).startswith('{"'):
        raise InputError("this is a report, and not a file's name", "put it in a list.")
    path = Path(reports).expanduser()
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path.name} is not a plain file", "name one file of reports.")
        with progress_bar("Collecting", [path]) as report, open_blocks(path, report) as blocks:
            yield blocks
    except OSError as error:
        hint = "name a file with one report on each line."
        raise InputError(f"cannot read {path.name[:200]}: {error.strerror}", hint) from None
    except InputError as error:
        # It has only the file's own name, and so may go to a steward on another machine.
        raise InputError(error.message, error.hint) from None


def _joined(reports: Iterable[str]) -> Iterator[str]:
    fault = InputError("the reports are not texts", "give a path, or a list of a client's reports.")
    if not isinstance(reports, Iterable):
        raise fault
    remaining = iter(reports)
    while some := list(islice(remaining, _LINES_TO_A_BLOCK)):
        if not all(isinstance(each, str) for each in some):
            raise fault
        yield "".join(map(_one_line, some))


def _one_line(report: str) -> str:
    return report.replace("\r", " ").replace("\n", " ").strip() + "\n"


def open_survey(context: Context, name: str) -> SurveySpec:
    """Anyone can ask, so a survey that is not open looks like one that does not exist."""
    surveys = context.catalog().surveys
    if found := find_name(name, (n for n, each in surveys.items() if each.settings.open)):
        return surveys[found]
    hint = 'check its name. The steward opens one with "open: true".'
    raise InputError("there is no such open survey", hint, code="unknown_survey")


def take_one(context: Context, name: str, body: bytes) -> Json:
    """A device's own report. It gets no entry, so that a stranger cannot make the log grow."""
    survey = open_survey(context, name)
    reader = Reader(survey.terms)
    batches = list(reader.batches([_one_line(body.decode("utf-8-sig", "replace"))]))
    with store_of(context, survey, _DEVICE_WAIT_SECONDS) as kept:
        accepted = sum(kept.add(each, survey.settings.max_reports) for each in batches)
        kept.tally.rejected += reader.rejected
    if not batches:
        reason = next(iter(reader.rejected), "not_json")
        hint = "send one report, made from the terms that a GET of this address gives."
        raise InputError(f"the report is rejected: {REASONS[reason]}", hint, code="bad_report")
    return {"duplicate": not accepted}
