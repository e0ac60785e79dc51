"""The ledger: one log for a workspace, shared safely by threads and processes."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from hushroom._ledger.log import Head, Log
from hushroom._ledger.shelf import Item, Kind, Shelf
from hushroom._ledger.storage import NeedsWriting, Storage

_Result = TypeVar("_Result")


class Ledger:
    def __init__(self, state: Path) -> None:
        self._storage = Storage(state)
        self.folder = self._storage.folder
        self._verified: Head | None = None

    @contextmanager
    def transaction(self) -> Iterator[Log]:
        """What is appended is signed and on disk when this returns. An error undoes it all."""
        self._storage.create(Log.begin)
        with self._storage.transaction() as db:
            witnessed = self._storage.witnessed()
            log = Log.open(db, self.folder, witnessed, self._verified)
            yield log
            log.seal()
        self._verified = log.head
        if log.checkpoint != witnessed:
            self._storage.witness(log.checkpoint)

    @contextmanager
    def reading(self) -> Iterator[Log]:
        """The log as it is now, for a short look. Open no transaction inside it."""
        self._storage.create(Log.begin)
        witnessed = self._storage.witnessed()
        with self._storage.reading() as db:
            log = Log.open(db, self.folder, witnessed, self._verified)
            self._verified = log.head
            yield log
        if witnessed is None:
            self._storage.witness(log.checkpoint)

    def look_up(self, kind: Kind, name: str) -> Item | None:
        """One item of the shelf, for a request that has already opened the log.

        The head is not checked again, since its seal does not cover the shelf.
        """
        self._storage.create(Log.begin)
        with self._storage.reading() as db:
            return Shelf(db).get(kind, name)

    def read_or_write(self, work: Callable[[Log], _Result]) -> _Result:
        """Run `work`, which seldom writes. If it does, it is run again in a transaction."""
        with suppress(NeedsWriting), self.reading() as log:
            return work(log)
        with self.transaction() as log:
            return work(log)

    @contextmanager
    def snapshot(self) -> Iterator[Log]:
        """A copy of the whole log as it is now, for reading at leisure."""
        self._storage.create(Log.begin)
        witnessed = self._storage.witnessed()
        with self._storage.snapshot() as db:
            yield Log.open(db, self.folder, witnessed)

    def lock(self, name: str) -> AbstractContextManager[None]:
        return self._storage.lock(name)

    def close(self) -> None:
        """Close idle connections. The ledger can still be used."""
        self._storage.close()
