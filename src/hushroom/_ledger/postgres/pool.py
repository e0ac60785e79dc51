"""Keeps idle connections, and replaces those that have dropped."""

import os
import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hushroom._errors import Error
from hushroom._ledger.postgres import failures
from hushroom._ledger.postgres.session import Session
from hushroom._ledger.storage import NeedsWriting

_MOST_IDLE = 3


class Pool:
    """Threads may share it. A forked process neither uses nor closes its parent's connections."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._idle: defaultdict[int, list[Session]] = defaultdict(list)
        weakref.finalize(self, _close_own, self._idle)

    @contextmanager
    def begun(self, opening: str, writes: bool) -> Iterator[tuple[Session, Any]]:
        """A transaction that `opening` has begun, and the row that it gave."""
        session, row = self._begin(opening)
        usable = False
        try:
            yield session, row
            if writes:
                session.commit()
            usable = writes or session.roll_back()
        except (Error, NeedsWriting):
            # Anything else, such as Ctrl-C, can have come in the middle of a statement.
            usable = session.roll_back()
            raise
        finally:
            self._release(session, usable)

    def close(self) -> None:
        _close_own(self._idle)

    def _begin(self, opening: str) -> tuple[Session, Any]:
        """Nothing is written yet, so it is safe to try again where an idle one has gone bad."""
        while session := _take(self._idle):
            try:
                return session, _opened(session, opening)
            except Error as error:
                if error.code != failures.DROPPED:
                    raise
        session = Session(self._url)
        return session, _opened(session, opening)

    def _release(self, session: Session, usable: bool) -> None:
        idle = self._idle[os.getpid()]
        if usable and len(idle) < _MOST_IDLE:
            idle.append(session)
        else:
            session.close()


def _opened(session: Session, opening: str) -> Any:
    try:
        return session.execute(opening).fetchone()
    except BaseException:
        session.close()
        raise


def _take(idle: defaultdict[int, list[Session]]) -> Session | None:
    with suppress(IndexError):
        return idle[os.getpid()].pop()
    return None


def _close_own(idle: defaultdict[int, list[Session]]) -> None:
    while session := _take(idle):
        session.close()
