"""The ledger: one log for a workspace, shared safely by threads, processes and machines."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from hushroom._catalog.file import LedgerSettings
from hushroom._connections.statements import Db
from hushroom._ledger import custody, joining, locks
from hushroom._ledger.log import Head, Log
from hushroom._ledger.postgres.storage import PostgresStorage
from hushroom._ledger.shelf import Item, Kind, Shelf
from hushroom._ledger.sqlite import SqliteStorage
from hushroom._ledger.storage import NeedsWriting, Storage
from hushroom._ledger.witness import Witness

_Result = TypeVar("_Result")


class Ledger:
    """`settings` gives the workspace file's `ledger` as it is now, if it has one."""

    def __init__(
        self, state: Path, settings: Callable[[], LedgerSettings | None] = lambda: None
    ) -> None:
        self.state, self._settings = state, settings
        self.local, self.witness = SqliteStorage(state), Witness(state)
        self.folder = self.local.folder
        self._shared: PostgresStorage | None = None
        self._joined: Storage | None = None
        self._verified: Head | None = None

    @property
    def shared(self) -> PostgresStorage | None:
        """The database that the workspace file names. Nothing is checked or opened."""
        if (settings := self._settings()) is None:
            return None
        shared = self._shared
        if shared is None or shared.settings != settings:
            shared = self._shared = PostgresStorage(settings)
        return shared

    @contextmanager
    def transaction(self) -> Iterator[Log]:
        """What is appended is signed and on disk when this returns. An error undoes it all,
        except that PostgreSQL may have kept a commit that it could not confirm.
        """
        storage = self._storage()
        with storage.transaction() as db:
            witnessed = self.witness.read()
            log = self._open(storage, db, witnessed, self._verified)
            if storage is not self.local:
                joining.require_key(log, self.folder)
            yield log
            log.seal()
        self._verified = log.head
        if log.checkpoint != witnessed:
            self.witness.write(log.checkpoint)

    @contextmanager
    def reading(self) -> Iterator[Log]:
        """The log as it is now, for a short look. Open no transaction inside it."""
        storage, witnessed = self._storage(), self.witness.read()
        with storage.reading() as db:
            log = self._open(storage, db, witnessed, self._verified)
            self._verified = log.head
            yield log
        if witnessed is None:
            self.witness.write(log.checkpoint)

    def look_up(self, kind: Kind, name: str) -> Item | None:
        """One item of the shelf. The head is not checked again, since its seal does not cover
        the shelf.
        """
        self._join()
        with self._storage().reading() as db:
            return Shelf(db).get(kind, name)

    def read_or_write(self, work: Callable[[Log], _Result]) -> _Result:
        """Run `work`, which seldom writes. If it does, it is run again in a transaction."""
        with suppress(NeedsWriting), self.reading() as log:
            return work(log)
        with self.transaction() as log:
            return work(log)

    @contextmanager
    def snapshot(self) -> Iterator[Log]:
        """The whole log as it is now, for reading at leisure."""
        storage, witnessed = self._storage(), self.witness.read()
        with storage.snapshot() as db:
            yield self._open(storage, db, witnessed, None)

    def users(self, writes: bool) -> AbstractContextManager[Db] | None:
        """A transaction on the users, if they are shared with the ledger."""
        if (shared := self.shared) is None:
            return None
        self._join()
        return shared.users(writes)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Exclude every other thread, process and machine.

        A lock that guards one of this server's folders is refused if another has the current one.
        """
        with self._locked(name, strict=True):
            if folder := custody.GUARDED_BY.get(name):
                self.require_custody(folder)
            yield

    def turn(self, name: str) -> AbstractContextManager[None]:
        """The same lock, for work that is still safe if a dropped connection ends it early."""
        return self._locked(name, strict=False)

    def require_custody(self, folder: custody.Folder) -> None:
        """Call this before each use of the folder."""
        if self.shared:
            with self.transaction() as log:
                custody.renew(log, self.state, folder)

    def has_custody(self, folder: custody.Folder) -> bool:
        if not self.shared:
            return True
        # The write lock keeps a renewal from coming between the two halves of the look.
        with self.transaction() as log:
            return custody.is_current(log, self.state, folder)

    def close(self) -> None:
        """Close idle connections. The ledger can still be used."""
        self.local.close()
        if self._shared:
            self._shared.close()

    @contextmanager
    def _locked(self, name: str, strict: bool) -> Iterator[None]:
        """The file comes first. It guards this machine's files even if the database is lost."""
        (self.state / "locks").mkdir(exist_ok=True)
        with (
            locks.held(self.state / "locks" / name),
            (self.shared or self.local).lock(name, strict),
        ):
            yield

    def _storage(self) -> Storage:
        if (shared := self.shared) is None:
            self.local.create(Log.begin)
            return self.local
        if shared is not self._joined:
            joining.require_moved(self.local)
        return shared

    def _join(self) -> None:
        """Check once that a shared ledger is this workspace's."""
        if self.shared not in (None, self._joined):
            with self.reading():
                pass

    def _open(self, storage: Storage, db: Db, witnessed: Any, verified: Head | None) -> Log:
        log = Log.open(db, self.folder, verified)
        if storage not in (self.local, self._joined):
            joining.require_same_log(log, witnessed)
            joining.require_key(log, self.folder)
        log.require_extends(witnessed)
        self._joined = storage
        return log
