"""One session for all the statements of a request, opened only if one is needed."""

from collections.abc import Iterator
from contextlib import contextmanager

from hushroom._engines.remote.warehouse import Place, RemoteSession, Stored, Warehouse


class Snapshot:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self._holders = 0
        self._session: RemoteSession | None = None
        self._tables: dict[Place, Stored] = {}

    @contextmanager
    def held(self) -> Iterator[None]:
        self._holders += 1
        try:
            yield
        finally:
            self._holders -= 1
            if not self._holders and (session := self._session):
                self._session, self._tables = None, {}
                session.close()

    @contextmanager
    def session(self) -> Iterator[RemoteSession]:
        with self.held():
            self._session = self._session or self.warehouse.open()
            yield self._session

    def table(self, place: Place) -> Stored:
        """Its `relation` can be used for as long as the snapshot is held."""
        with self.session() as session:
            if place not in self._tables:
                self._tables[place] = session.describe(place)
            return self._tables[place]
