"""The ledger's transactions and locks on PostgreSQL.

Every setting and lock lasts for one transaction. So none depends on the database's defaults,
and a machine that dies holds nothing once its connection is gone.
"""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from hushroom._catalog.file import LedgerSettings
from hushroom._connections.postgres import place_of
from hushroom._errors import Error, InternalError
from hushroom._ledger import locks
from hushroom._ledger.postgres import failures
from hushroom._ledger.postgres.pool import Pool
from hushroom._ledger.postgres.session import PURPOSE, Session
from hushroom._ledger.storage import NeedsWriting, damaged, refuse_later_format

# At this level, each statement after the lock sees all that the last holder committed.
_WRITING = "BEGIN ISOLATION LEVEL READ COMMITTED"
_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A process that is frozen inside a charge is cut off before the others give up waiting.
_MOST_IDLE_SECONDS = 300
_SETTINGS = {
    "synchronous_commit": "on",
    "statement_timeout": 0,
    # A machine that has gone silent loses its locks within a minute.
    "tcp_keepalives_idle": 30,
    "tcp_keepalives_interval": 10,
    "tcp_keepalives_count": 3,
}
_FACTS = "SELECT pg_is_in_recovery(), to_regclass('\"{schema}\".format') IS NOT NULL"


class Format(NamedTuple):
    version: int
    move: str
    live: bool


class _Held(threading.local):
    """The connections of the strict locks that a thread holds."""

    def __init__(self) -> None:
        self.sessions: list[Session] = []


_HELD = _Held()


class PostgresStorage:
    def __init__(self, settings: LedgerSettings) -> None:
        self.settings = settings
        self._pool = Pool(settings.url)

    @property
    def place(self) -> str:
        return place_of(self.settings.url, PURPOSE)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """Privacy: the lock is the database's, so no two machines can both pass one check."""
        with self._live("ledger") as session:
            self._require_locks()
            yield session

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._live(None) as session:
            try:
                yield session
            except Error as error:
                if error.code == failures.READ_ONLY:
                    raise NeedsWriting from None
                raise

    def snapshot(self) -> AbstractContextManager[Session]:
        return self._live(None, long=True)

    def users(self, writes: bool) -> AbstractContextManager[Session]:
        """They have a lock of their own, since a change is logged while it is being made."""
        return self._live("users" if writes else None)

    def moving(self) -> AbstractContextManager[tuple[Session, Format | None]]:
        """A transaction on whatever the schema holds, which may be nothing."""
        return self._open("ledger", long=True)

    @contextmanager
    def lock(self, name: str, strict: bool) -> Iterator[None]:
        """It is a transaction that stays open on a connection of its own."""
        opening = self._opening(f"named {name}", long=True)
        with self._pool.begun(opening, writes=False) as (session, _):
            before = _HELD.sessions
            _HELD.sessions = [*before, session] if strict else before
            try:
                yield
            finally:
                _HELD.sessions = before

    def close(self) -> None:
        self._pool.close()

    def _require_locks(self) -> None:
        """If a lock is still held now, its next holder's transactions will come after this one."""
        for session in _HELD.sessions:
            try:
                session.execute("SELECT 1")
            except Error:
                message = "a lock in the ledger's database was lost with its connection"
                raise InternalError(message, "try again.", code=failures.DROPPED) from None

    @contextmanager
    def _live(self, lock: str | None, long: bool = False) -> Iterator[Session]:
        with self._open(lock, long) as (session, found):
            if found is None:
                raise failures.absent(self.settings.schema)
            if not found.live:
                raise failures.unfinished()
            yield session

    @contextmanager
    def _open(self, lock: str | None, long: bool) -> Iterator[tuple[Session, Format | None]]:
        opening = self._opening(lock, long)
        with self._pool.begun(opening, writes=lock is not None) as (session, (standby, exists)):
            # Even a read is refused, since a standby can still have a revoked token.
            if standby:
                raise failures.read_only()
            yield session, _format_of(session) if exists else None

    def _opening(self, lock: str | None, long: bool) -> str:
        """Only a transaction with a `lock` may write. A schema's name has no quote in it."""
        schema = self.settings.schema
        settings = _SETTINGS | {
            "search_path": f'"{schema}"',
            "lock_timeout": max(1, round(locks.WAIT_SECONDS * 1000)),
            "idle_in_transaction_session_timeout": 0 if long else _MOST_IDLE_SECONDS * 1000,
        }
        statements = [_READING if lock is None else _WRITING]
        statements += [f"SET LOCAL {name} = {value}" for name, value in settings.items()]
        if lock is not None:
            statements.append(f"SELECT pg_advisory_xact_lock({_number(schema, lock)})")
        return "; ".join([*statements, _FACTS.format(schema=schema)])


def _format_of(session: Session) -> Format:
    rows = session.execute("SELECT version, move, live FROM format").fetchall()
    if len(rows) != 1:
        raise damaged("its format cannot be read")
    found = Format(*rows[0])
    refuse_later_format(found.version)
    return found


def _number(schema: str, lock: str) -> int:
    """Locks belong to the whole database, in which each schema can hold a ledger."""
    return int(hashlib.sha256(f"hushroom {schema} {lock}".encode()).hexdigest()[:15], 16)
