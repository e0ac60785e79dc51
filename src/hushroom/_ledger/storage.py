"""The ledger's SQLite file: making it, opening it, and noticing when it is lost.

The folder `ledger` is built aside and renamed into place, so it is whole or absent. A copy
of the latest checkpoint lies outside it, to show that there was one.

The file has a rollback journal and no write-ahead log. So between transactions it is the
whole ledger: a copy of it is complete, and no other file keeps a text that was redacted.
"""

import json
import os
import secrets
import shutil
import sqlite3
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from hushroom._errors import Error, InternalError, VerificationError
from hushroom._ledger import locks
from hushroom._ledger.signing import Json, canonical, sync_folder

FORMAT_VERSION = 1
_MOST_IDLE = 4
_SECTOR = 512
_INDEXED_KINDS = ("assessment", "certificate", "key")


def is_of_kind(kind: str) -> str:
    """A condition that every entry of this kind meets. An index must spell it the same way."""
    return f"""instr(body, '"kind":"{kind}"')"""


_INDEXES = "".join(
    f"CREATE INDEX {kind}_entries ON entries (entry) WHERE {is_of_kind(kind)};"
    for kind in _INDEXED_KINDS
)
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
{_INDEXES}
PRAGMA user_version = {FORMAT_VERSION};
"""


def damaged(problem: str) -> VerificationError:
    return VerificationError(
        f"the ledger is damaged: {problem}",
        "restore .hushroom from its latest backup. No query runs until then, because an empty "
        "ledger would forget what has been spent.",
        code="ledger_damaged",
    )


class NeedsWriting(Exception):
    """A transaction that may only read has tried to write."""


class _Connection(sqlite3.Connection):
    """`identity` names the process that opened it, and the file."""

    identity: tuple[int, ...] = ()

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors = WeakSet[sqlite3.Cursor]()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        self._cursors.add(cursor := super().execute(sql, parameters))
        return cursor

    def when_free(self, sql: str) -> sqlite3.Cursor:
        """Run a statement that needs a lock. SQLite's own sleeps soon outlast a charge."""
        began = time.monotonic()
        while True:
            try:
                return self.execute(sql)
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - began
                if _code(error) != sqlite3.SQLITE_BUSY or waited > locks.WAIT_SECONDS:
                    raise
            locks.pause(waited)

    def let_go(self) -> None:
        """A half-read cursor would keep its lock, and a cached page could hide an edit."""
        while self._cursors:
            self._cursors.pop().close()
        super().execute("PRAGMA shrink_memory")


class Storage:
    def __init__(self, state: Path) -> None:
        self.folder = state / "ledger"
        self._state = state
        self._witness = state / "checkpoint.json"
        self._file = self.folder / "ledger.sqlite"
        self._idle: dict[bool, list[_Connection]] = {False: [], True: []}
        self._idle_lock = threading.Lock()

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
        with _translating(), self._open(writes=True) as db:
            yield db

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """For short reads. It waits only for a commit, and a commit waits for it."""
        with _translating(), self._open(writes=False) as db:
            try:
                yield db
            except sqlite3.OperationalError as error:
                if _code(error) == sqlite3.SQLITE_READONLY:
                    raise NeedsWriting from None
                raise

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """A private copy, for long reads that must not hold up a charge."""
        with _translating(), closing(sqlite3.connect("")) as copy:
            with self.reading() as db:
                db.backup(copy)
            yield copy

    def close(self) -> None:
        with self._idle_lock:
            for idle in self._idle.values():
                while idle:
                    idle.pop().close()

    def witnessed(self) -> Any:
        """The checkpoint that was last written outside the ledger, if it is readable."""
        try:
            return json.loads(self._witness.read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def witness(self, checkpoint: Json) -> None:
        """Best effort: the entry is already safe, and an older copy is still true.

        It is one write of one sector, in place, since replacing a file costs as much as a commit.
        A reader can see it torn only while another process, which has checked it, writes it.
        """
        content = canonical(checkpoint).encode().ljust(_SECTOR)
        with suppress(OSError):
            if not os.access(self._witness, os.W_OK):
                # A copy that was restored read-only would stay out of date for good.
                self._witness.unlink(missing_ok=True)
            descriptor = os.open(self._witness, os.O_WRONLY | os.O_CREAT, 0o666)
            with os.fdopen(descriptor, "wb", buffering=0) as file:
                file.write(content)
                file.truncate()

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        (self._state / "locks").mkdir(exist_ok=True)
        with locks.held(self._state / "locks" / name):
            yield

    @contextmanager
    def _open(self, writes: bool) -> Iterator[_Connection]:
        """One transaction. After any error its connection is closed, which undoes it."""
        db = self._connection(writes)
        try:
            db.when_free("BEGIN IMMEDIATE" if writes else "BEGIN")
            _check_format(*db.when_free("PRAGMA user_version").fetchone())
            yield db
            db.when_free("COMMIT")
            db.let_go()
        except BaseException:
            _abandon(db)
            raise
        with self._idle_lock:
            if len(self._idle[writes]) < _MOST_IDLE:
                self._idle[writes].append(db)
            else:
                db.close()

    def _connection(self, writes: bool) -> _Connection:
        """An idle one will do if it is this process's, and the file has not been replaced."""
        try:
            status = self._file.stat()
        except (FileNotFoundError, NotADirectoryError):
            status = None
        if status is None or not stat.S_ISREG(status.st_mode):
            raise damaged("its file is missing")
        identity = (os.getpid(), status.st_dev, status.st_ino)
        with self._idle_lock:
            while self._idle[writes]:
                db = self._idle[writes].pop()
                if db.identity == identity:
                    return db
                db.close()
        db = _connect(self.folder, "rw")
        db.identity = identity
        db.execute(f"PRAGMA query_only = {not writes}")
        return db


def _abandon(db: _Connection) -> None:
    with closing(db), suppress(sqlite3.Error):
        db.let_go()


def _check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        message = f"the ledger has format {version}, and this release reads up to {FORMAT_VERSION}"
        raise InternalError(message, "upgrade Hushroom.", code="ledger_too_new")
    if version != FORMAT_VERSION:
        raise damaged("its file is empty")


def _connect(folder: Path, mode: str) -> _Connection:
    db = sqlite3.connect(
        f"{(folder / 'ledger.sqlite').as_uri()}?mode={mode}",
        uri=True,
        timeout=0,
        isolation_level=None,
        check_same_thread=False,
        factory=_Connection,
    )
    try:
        # EXTRA also syncs the journal's removal, which is the commit. Redacted text is zeroed.
        for setting in ("synchronous = EXTRA", "fullfsync = ON", "secure_delete = ON"):
            db.when_free(f"PRAGMA {setting}")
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


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _explain(error: sqlite3.Error) -> Error:
    code = _code(error)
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
