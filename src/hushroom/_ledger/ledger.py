"""The ledger: one log for a workspace, shared safely by threads and processes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from hushroom._ledger.log import Log
from hushroom._ledger.storage import Storage


class Ledger:
    def __init__(self, state: Path) -> None:
        self._storage = Storage(state)
        self.folder = self._storage.folder

    @contextmanager
    def transaction(self) -> Iterator[Log]:
        """What is appended is signed and on disk when this returns. An error undoes it all."""
        self._storage.create(Log.begin)
        with self._storage.transaction() as db:
            witnessed = self._storage.witnessed()
            log = Log.open(db, self.folder, witnessed)
            yield log
            log.seal()
        if log.checkpoint != witnessed:
            self._storage.witness(log.checkpoint)

    @contextmanager
    def snapshot(self) -> Iterator[Log]:
        """The log as it is now, for reading at leisure."""
        self._storage.create(Log.begin)
        witnessed = self._storage.witnessed()
        with self._storage.snapshot() as db:
            yield Log.open(db, self.folder, witnessed)

    def lock(self, name: str) -> AbstractContextManager[None]:
        return self._storage.lock(name)
