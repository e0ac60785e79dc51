"""Moves a ledger from its SQLite file to PostgreSQL, in three commits.

1. PostgreSQL gets a checked copy, which is not live. The file is locked from here on.
2. The file is retired, under the same random name for the move as the copy has.
3. The copy goes live.

Privacy: at no moment can both be charged, and a retired file brings only its own copy to life.
So a move that is interrupted, repeated or pointed elsewhere never yields a second budget.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from hushroom._connections.statements import Db
from hushroom._errors import VerificationError
from hushroom._ledger import custody, joining
from hushroom._ledger.ledger import Ledger
from hushroom._ledger.log import Log
from hushroom._ledger.postgres import failures, schema
from hushroom._ledger.postgres.session import Session
from hushroom._ledger.postgres.storage import Format, PostgresStorage
from hushroom._ledger.storage import FORMAT_VERSION, TABLES


@dataclass(frozen=True)
class Move:
    """`users` locks the users' file, which has `user_tables`. `verify` checks a whole log."""

    ledger: Ledger
    target: PostgresStorage
    users: Callable[[], AbstractContextManager[Db]]
    user_tables: Mapping[str, str]
    verify: Callable[[Log], object]
    who: str

    def run(self) -> bool:
        """False if there was nothing left to do."""
        local = self.ledger.local
        # Two moves take turns. This also finds a bad URL before anything here is touched.
        with self.ledger.turn("move"):
            with self.target.moving() as (_, found):
                if found and not local.exists():
                    return False
            if not local.exists() and local.folder.exists():
                raise _second_budget()
            local.create(Log.begin)
            retiring = local.move() is None
            if retiring:
                self._copy_and_retire()
            return self._bring_to_life() or retiring

    def _copy_and_retire(self) -> None:
        """The locks are taken in the order in which a change to a user takes them."""
        local = self.ledger.local
        with self.users() as users, local.transaction() as source:
            log = Log.open(source, local.folder)
            log.require_extends(self.ledger.witness.read())
            log.private_key()
            with self.target.moving() as (session, found):
                if found:
                    _require_compatible(Log.open(session, local.folder), log, found.live)
                if found and found.live:
                    name = found.move
                else:
                    name = self._copy(session, found, source, users)
            local.retire(source, name)

    def _copy(self, session: Session, found: Format | None, source: Db, users: Db) -> str:
        name = secrets.token_hex(16)
        tables = [(source, *each) for each in TABLES.items()]
        tables += [(users, *each) for each in self.user_tables.items()]
        if found:
            session.execute(f"DROP TABLE format, {', '.join(table for _, table, _ in tables)}")
        _create(session, self.target.settings.schema, name)
        for db, table, columns in tables:
            query = f"SELECT {columns} FROM {table}"
            session.load(table, columns, db.execute(query))
            if _checksum(db.execute(query)) != _checksum(session.execute(query)):
                message = f"the copy of the ledger's table {table} differs from the original"
                raise VerificationError(message, "check the database, and try again.")
            session.execute(f"ANALYZE {table}")
        self.verify(Log.open(session, self.ledger.folder))
        return name

    def _bring_to_life(self) -> bool:
        with self.target.moving() as (session, found):
            if found is None:
                raise _second_budget()
            log = Log.open(session, self.ledger.folder)
            joining.require_same_log(log, self.ledger.witness.read())
            if found.move != self.ledger.local.move():
                raise _second_budget()
            if not found.live:
                for folder in custody.FOLDERS:
                    if (self.ledger.state / folder).exists():
                        custody.take(log, self.ledger.state, folder)
                log.append("ledger", event="move", who=self.who)
                log.seal()
                session.execute("UPDATE format SET live = true")
            return not found.live


def _require_compatible(theirs: Log, ours: Log, live: bool) -> None:
    """A live ledger must have all that the file has. A copy may give way only to a later one."""
    joining.require_same_log(theirs, ours.checkpoint)
    if not live and not ours.extends(theirs.checkpoint):
        raise failures.unfinished()
    if live and not theirs.extends(ours.checkpoint):
        raise VerificationError(
            "the database already has this ledger, but the file here has entries that it lacks",
            "two copies of the workspace have been used apart, and cannot be merged. Lower "
            '"epsilon" by what this one has spent since, and set this server up anew.',
            code="ledger_diverged",
        )


def _create(session: Session, name: str, move: str) -> None:
    """Even IF NOT EXISTS needs a right that the owner of a ready-made schema may lack."""
    if not session.execute("SELECT 1 FROM pg_namespace WHERE nspname = ?", (name,)).fetchone():
        session.execute(f'CREATE SCHEMA "{name}"')
    session.execute(schema.CREATE)
    session.execute("INSERT INTO format VALUES (?, ?, false)", (FORMAT_VERSION, move))


def _checksum(rows: Iterable[Any]) -> int:
    """The same in any order."""
    return sum(int.from_bytes(hashlib.sha256(ascii(row).encode()).digest()) for row in rows)


def _second_budget() -> VerificationError:
    return VerificationError(
        "this workspace's ledger is no longer in .hushroom, and is not in this database",
        'point "ledger:" at where it was moved to, or restore that from its backup. Starting '
        "again would forget what has been spent.",
        code="ledger_absent",
    )
