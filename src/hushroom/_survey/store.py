"""What the collector keeps for one set of terms: totals, and the ids that it has counted.

Privacy: no report is kept, nor when or from where one came.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hushroom._errors import BudgetExhausted, Error, InternalError
from hushroom._survey import totals
from hushroom._survey.reports import Batch
from hushroom._survey.totals import Array
from hushroom.local import _Terms

FORMAT_VERSION = 1

_SCHEMA = (
    "CREATE TABLE tally (reports INTEGER NOT NULL, rejected TEXT NOT NULL, total BLOB NOT NULL)",
    "CREATE TABLE counted (id INTEGER PRIMARY KEY)",
    "CREATE TABLE files (hash TEXT PRIMARY KEY) WITHOUT ROWID",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_CACHE_KILOBYTES = 200_000


@dataclass
class Tally:
    reports: int
    rejected: Counter[str]
    total: Array


class Store:
    """Within one transaction. Changes to `tally` are saved with it."""

    def __init__(self, db: sqlite3.Connection, terms: _Terms, tally: Tally) -> None:
        self._db, self._terms, self.tally = db, terms, tally

    def add(self, batch: Batch, most: int) -> int:
        """Count the reports whose ids are new, and return how many those are."""
        ids, places = np.unique(batch.ids, return_index=True)
        listed = json.dumps(ids.tolist())
        if self.tally.reports:
            query = "SELECT key FROM json_each(?) WHERE value IN counted"
            places = np.delete(places, [n for (n,) in self._db.execute(query, (listed,))])
        if not len(places):
            return 0
        if self.tally.reports + len(places) > most:
            raise BudgetExhausted(
                f"{self._terms.fields['survey']} takes at most {most:,} reports",
                "the steward can raise its max_reports. None of these was counted.",
                code="quota_spent",
            )
        self._db.execute("INSERT OR IGNORE INTO counted SELECT value FROM json_each(?)", (listed,))
        self.tally.total += totals.of(self._terms.protocol, batch.data[places])
        self.tally.reports += len(places)
        return len(places)

    def is_new_file(self, hash_: str) -> bool:
        """A rejected line has no id, so only this keeps it from being counted twice."""
        return self._db.execute("INSERT OR IGNORE INTO files VALUES (?)", (hash_,)).rowcount > 0


@contextmanager
def opened(folder: Path, terms: _Terms, patience: float) -> Iterator[Store]:
    """One writer at a time, who waits `patience` seconds. All is kept, or on an error nothing."""
    folder.mkdir(exist_ok=True)
    file = folder / f"{terms.label}.sqlite"
    try:
        with closing(sqlite3.connect(file, timeout=patience, isolation_level=None)) as db:
            db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
            db.execute("BEGIN IMMEDIATE")
            tally = _read(db, terms, file)
            before = tally.reports, tally.rejected.total()
            yield Store(db, terms, tally)
            if (tally.reports, tally.rejected.total()) != before:
                row = tally.reports, json.dumps(tally.rejected), tally.total.astype("<i8").tobytes()
                db.execute("UPDATE tally SET reports = ?, rejected = ?, total = ?", row)
            db.execute("COMMIT")
    except sqlite3.Error as error:
        raise _explained(error, file) from None


def _read(db: sqlite3.Connection, terms: _Terms, file: Path) -> Tally:
    total = totals.empty(terms.protocol)
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        message = f"the survey has format {version}, and this release reads up to {FORMAT_VERSION}"
        raise InternalError(message, "upgrade Hushroom.", code="survey_too_new")
    if not version:
        for statement in _SCHEMA:
            db.execute(statement)
        db.execute("INSERT INTO tally VALUES (0, '{}', ?)", (total.tobytes(),))
    try:
        ((reports, rejected, stored),) = db.execute("SELECT * FROM tally")
        total += np.frombuffer(stored, "<i8").reshape(total.shape)
        return Tally(int(reports), Counter(json.loads(rejected)), total)
    except (ValueError, TypeError):
        raise _damaged(file) from None


def _explained(error: sqlite3.Error, file: Path) -> Error:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith("SQLITE_BUSY"):
        return BudgetExhausted("the survey is taking in a file", "try again.", code="too_busy")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
        return _damaged(file)
    hint = "check the disk's free space and the workspace's permissions."
    return InternalError(f"the survey's totals could not be used: {error}", hint, code="io_failed")


def _damaged(file: Path) -> Error:
    hint = "restore it from a backup, or delete it and collect the reports again."
    return InternalError(f"{file} is damaged", hint, code="survey_damaged")
