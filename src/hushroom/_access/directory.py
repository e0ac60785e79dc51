"""The users, and the hashes of their tokens and console sessions: in a file, or with the ledger."""

import datetime as dt
import hashlib
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from hushroom._access.users import User
from hushroom._connections.statements import Db
from hushroom._errors import InternalError

FORMAT_VERSION = 1
TOKEN_PREFIX = "hr_"
# The id of an OpenID Connect token, which is not stored.
FROM_PROVIDER = "oidc"
SESSION_LIFE = dt.timedelta(hours=12)
TABLES = {
    "users": "name, subject, record",
    "tokens": 'hash, id, "user", created, expires, session, reach',
}

_MOST_SESSIONS = 20
_SCHEMA = (
    "CREATE TABLE users (name TEXT PRIMARY KEY, subject TEXT UNIQUE, record TEXT NOT NULL)",
    "CREATE TABLE tokens (hash TEXT PRIMARY KEY, id TEXT NOT NULL, user TEXT NOT NULL,"
    " created TEXT NOT NULL, expires TEXT, session INTEGER NOT NULL, reach TEXT)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


@dataclass(frozen=True)
class Token:
    """`id` names it for the steward, and opens nothing. A session has its token's."""

    id: str
    user: str
    created: dt.datetime
    expires: dt.datetime | None

    def is_live(self) -> bool:
        return self.expires is None or now() < self.expires


def now() -> dt.datetime:
    return dt.datetime.now(dt.UTC).replace(microsecond=0)


def _hash(secret: str) -> str:
    """A secret has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Records:
    """The directory within one transaction."""

    def __init__(self, db: Db) -> None:
        self._db = db

    def users(self) -> list[User]:
        return self._users("ORDER BY name")

    def user(self, name: str) -> User | None:
        return next(iter(self._users("WHERE name = ?", name)), None)

    def with_subject(self, subject: str) -> User | None:
        return next(iter(self._users("WHERE subject = ?", subject)), None)

    def put(self, user: User) -> None:
        row = (user.name, user.subject, user.model_dump_json())
        self._db.execute(
            "INSERT INTO users VALUES (?1, ?2, ?3)"
            " ON CONFLICT (name) DO UPDATE SET subject = ?2, record = ?3",
            row,
        )

    def remove(self, name: str) -> None:
        self.revoke(name, None)
        self._db.execute("DELETE FROM users WHERE name = ?", (name,))

    def tokens(self, name: str) -> list[Token]:
        return self._tokens('WHERE "user" = ? AND session = 0 ORDER BY created, id', name)

    def find(self, secret: str, session: bool = False) -> Token | None:
        """A token cannot stand in for a session, nor a session for a token."""
        found = self._tokens("WHERE hash = ? AND session = ?", _hash(secret), int(session))
        return next(iter(found), None)

    def is_valid(self, token: Token) -> bool:
        known = token.id in (FROM_PROVIDER, *(each.id for each in self.tokens(token.user)))
        return known and token.is_live()

    def issue(
        self, name: str, life: dt.timedelta | None, steward: User | None
    ) -> tuple[str, Token]:
        """A remote `steward` sees the token, so it must never reach further than they do."""
        token = Token(secrets.token_hex(4), name, now(), None if life is None else now() + life)
        return self._insert(token, False, steward.model_dump_json() if steward else None), token

    def outgrown(self, user: User) -> list[Token]:
        """The tokens that a steward saw who lacked one of these grants."""
        query = 'SELECT id, reach FROM tokens WHERE "user" = ? AND reach IS NOT NULL'
        rows = self._db.execute(query, (user.name,))
        ids = {id_ for id_, reach in rows if not User.model_validate_json(reach).covers(user)}
        return [each for each in self.tokens(user.name) if each.id in ids]

    def open_session(self, token: Token) -> str:
        """It ends with its token, or sooner."""
        self._db.execute(
            'DELETE FROM tokens WHERE session = 1 AND "user" = ?1 AND rowid NOT IN (SELECT rowid'
            ' FROM tokens WHERE session = 1 AND "user" = ?1 ORDER BY rowid DESC LIMIT ?2)',
            (token.user, _MOST_SESSIONS - 1),
        )
        end = now() + SESSION_LIFE
        session = Token(token.id, token.user, now(), min(end, token.expires or end))
        return self._insert(session, session=True)

    def close_session(self, secret: str) -> None:
        self._db.execute("DELETE FROM tokens WHERE hash = ? AND session = 1", (_hash(secret),))

    def revoke(self, name: str, token: str | None) -> None:
        """One token or all, with the sessions that they opened."""
        self._db.execute(
            'DELETE FROM tokens WHERE "user" = ?1 AND id = coalesce(?2, id)', (name, token)
        )

    def _insert(self, token: Token, session: bool, reach: str | None = None) -> str:
        secret = f"{TOKEN_PREFIX}{token.id}_{secrets.token_hex(32)}"
        times = token.created.isoformat(), token.expires and token.expires.isoformat()
        row = (_hash(secret), token.id, token.user, *times, int(session), reach)
        self._db.execute(
            f"INSERT INTO tokens ({TABLES['tokens']}) VALUES (?, ?, ?, ?, ?, ?, ?)", row
        )
        return secret

    def _users(self, clause: str, *values: str) -> list[User]:
        rows = self._db.execute(f"SELECT record FROM users {clause}", values)
        return [User.model_validate_json(record) for (record,) in rows]

    def _tokens(self, clause: str, *values: object) -> list[Token]:
        rows = self._db.execute(f'SELECT id, "user", created, expires FROM tokens {clause}', values)
        time = dt.datetime.fromisoformat
        return [Token(id_, user, time(made), end and time(end)) for id_, user, made, end in rows]


class Directory:
    """`shared` gives a transaction that writes or only reads, if the users are not in the file."""

    def __init__(
        self, state: Path, shared: Callable[[bool], AbstractContextManager[Db] | None]
    ) -> None:
        self._file, self._shared = state / "users.sqlite", shared

    @contextmanager
    def reading(self) -> Iterator[Records]:
        """A workspace that is never served gets no file."""
        file = self._file if self._file.exists() else ":memory:"
        with self._shared(False) or self._open(file, "BEGIN") as db:
            yield Records(db)

    @contextmanager
    def writing(self) -> Iterator[Records]:
        if not (shared := self._shared(True)):
            with self.locked_file() as db:
                # A move can have taken the users away while this waited for the lock.
                if not (shared := self._shared(True)):
                    yield Records(db)
                    return
        with shared as db:
            yield Records(db)

    def locked_file(self) -> AbstractContextManager[Db]:
        return self._open(self._file, "BEGIN IMMEDIATE")

    def remote_parties(self, room: str) -> set[str]:
        with self.reading() as records:
            return {party for user in records.users() if (party := user.party_in(room))}

    @contextmanager
    def _open(self, file: Path | str, begin: str) -> Iterator[Db]:
        try:
            with closing(sqlite3.connect(file, timeout=30, isolation_level=None)) as db:
                db.execute(begin)
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > FORMAT_VERSION:
                    message = f"the list of users has format {version}, from a later release"
                    raise InternalError(message, "upgrade Hushroom.", code="users_too_new")
                for statement in () if version else _SCHEMA:
                    db.execute(statement)
                yield db
                db.execute("COMMIT")
        except (sqlite3.Error, ValidationError) as error:
            raise InternalError(
                f"the list of users cannot be used ({type(error).__name__})",
                "check the disk. If .hushroom/users.sqlite is damaged, restore it, or delete it "
                "and add the users again.",
                code="users_damaged",
            ) from None
