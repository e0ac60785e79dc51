"""The ledger's SQLite file: making it, opening it, and noticing when it is lost.

The folder `ledger` is built aside and renamed into place, so it is whole or absent. A copy
of the latest checkpoint lies outside it, to show that there was one.
"""

import json
import secrets
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from hushroom._errors import Error, InternalError, VerificationError
from hushroom._ledger.signing import Json, canonical, sync_folder

FORMAT_VERSION = 1
_WAIT_SECONDS = 600

_SCHEMA = f"""
CREATE TABLE entries (entry INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE nodes (level INTEGER, position INTEGER, hash BLOB NOT NULL,
                    PRIMARY KEY (level, position)) WITHOUT ROWID;
CREATE TABLE head (checkpoint TEXT NOT NULL, totals TEXT NOT NULL, seal TEXT NOT NULL);
CREATE TABLE texts (entry INTEGER PRIMARY KEY, salt TEXT NOT NULL, text TEXT NOT NULL);
CREATE TABLE stages (charge INTEGER NOT NULL, stage TEXT NOT NULL);
CREATE TABLE stored (kind TEXT, name TEXT, entry INTEGER, body TEXT NOT NULL,
                     PRIMARY KEY (kind, name));
CREATE TABLE files (file TEXT, account TEXT, charged INTEGER NOT NULL,
                    PRIMARY KEY (file, account)) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
"""


def damaged(problem: str) -> VerificationError:
    return VerificationError(
        f"the ledger is damaged: {problem}",
        "restore .hushroom from its latest backup. No query runs until then, because an empty "
        "ledger would forget what has been spent.",
        code="ledger_damaged",
    )


class Storage:
    def __init__(self, state: Path) -> None:
        self.folder = state / "ledger"
        self._state = state
        self._witness = state / "checkpoint.json"

    def create(self, begin: Callable[[sqlite3.Connection, Path], None]) -> None:
        """Make the ledger if there never was one. `begin` writes its first entry and key."""
        # In this order, a ledger that another process makes meanwhile is not taken as lost.
        witnessed = self._witness.exists()
        if self.folder.exists():
            return
        if witnessed:
            raise damaged("its folder is missing")
        draft = self._state / f".ledger-{secrets.token_hex(8)}"
        draft.mkdir(mode=0o700)
        try:
            with _translating(), closing(_connect(draft, "rwc")) as db:
                db.executescript(f"BEGIN; {_SCHEMA}")
                begin(db, draft)
                db.execute("COMMIT")
            try:
                draft.rename(self.folder)
            except OSError:
                if not self.folder.exists():
                    raise
            sync_folder(self._state)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One writer at a time. What it wrote is on disk when this returns, or not at all."""
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """A private copy, for long reads that must not hold up a charge."""
        with _translating(), closing(sqlite3.connect("")) as copy:
            with self._open() as db:
                db.backup(copy)
            yield copy

    def witnessed(self) -> Any:
        """The checkpoint that was last written outside the ledger, if it is readable."""
        try:
            return json.loads(self._witness.read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def witness(self, checkpoint: Json) -> None:
        """Best effort: the entry is already safe, and an older copy is still true."""
        draft = self._state / f".checkpoint-{secrets.token_hex(8)}"
        with suppress(OSError):
            try:
                draft.write_text(canonical(checkpoint), encoding="ascii")
                draft.replace(self._witness)
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Exclude other threads and processes. The system frees it if the holder dies."""
        (self._state / "locks").mkdir(exist_ok=True)
        path = self._state / "locks" / name
        with _translating():
            db = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
        with closing(db):
            with _translating():
                db.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        if not (self.folder / "ledger.sqlite").is_file():
            raise damaged("its file is missing")
        with _translating(), closing(_connect(self.folder, "rw")) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                message = (
                    f"the ledger has format {version}, and this release "
                    f"reads up to {FORMAT_VERSION}"
                )
                raise InternalError(message, "upgrade Hushroom.", code="ledger_too_new")
            if version != FORMAT_VERSION:
                raise damaged("its file is empty")
            yield db


def _connect(folder: Path, mode: str) -> sqlite3.Connection:
    address = f"{(folder / 'ledger.sqlite').as_uri()}?mode={mode}"
    db = sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        # EXTRA also syncs the journal's removal, which is the commit. Redacted text is zeroed.
        db.executescript(
            "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON"
        )
    except sqlite3.Error:
        db.close()
        raise
    return db


@contextmanager
def _translating() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise _explain(error) from None


def _explain(error: sqlite3.Error) -> Error:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        hint = "find the process that holds it, or try again."
        return InternalError("the ledger stayed locked for ten minutes", hint, code="ledger_locked")
    unwritable = (
        sqlite3.SQLITE_FULL,
        sqlite3.SQLITE_IOERR,
        sqlite3.SQLITE_READONLY,
        sqlite3.SQLITE_CANTOPEN,
    )
    if code in unwritable:
        hint = (
            "free some disk space, and check that .hushroom is writable. Nothing recorded is lost."
        )
        return InternalError(
            f"the ledger cannot be written: {error}", hint, code="ledger_unwritable"
        )
    return damaged(str(error))
