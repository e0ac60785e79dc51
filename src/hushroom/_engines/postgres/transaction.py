"""One snapshot of a PostgreSQL database, in which nothing of the owner's can be changed.

Every statement that reads a table runs read-only, and the transaction is always rolled back.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from hushroom._connections.postgres import Connection, driver
from hushroom._engines.postgres.settings import SETTINGS
from hushroom._engines.remote.warehouse import rejected, timed_out
from hushroom._errors import Error, InternalError

TITLE = "PostgreSQL"
_CAN_KEEP = (
    "SELECT current_setting('transaction_read_only') = 'off'"
    " AND has_database_privilege(current_database(), 'TEMP')"
)
_READ_ONLY = "SET LOCAL transaction_read_only = on"
# The catalog is read in the snapshot, and the function gives the file that is there now.
_NEWER = """
SELECT 1 FROM pg_locks LEFT JOIN pg_class ON pg_class.oid = relation
WHERE pid = pg_backend_pid() AND locktype = 'relation'
  AND (relkind IS NULL OR relkind IN ('r', 'm')
    AND relfilenode NOT IN (0, pg_relation_filenode(relation)))
"""


class Transaction:
    """`connect` gives a connection that may be stale, or with `True` a new one."""

    def __init__(self, connect: Callable[[bool], Connection], timeout: int) -> None:
        self._connect, self._timeout = connect, timeout
        self._steps: list[str] = []
        self._may_restart = True
        self.connection = connect(False)
        try:
            self.can_keep = bool(self._begin()[0][0])
        except _Dropped:
            self.can_keep = self._restart()

    def read(self, query: str, answers: bool = True) -> list[tuple[Any, ...]]:
        """Unless it `answers` with anything from a row, the snapshot may yet be given up."""
        rows = self._run([_READ_ONLY, query])
        self._may_restart &= not answers
        return rows

    def prepare(self, query: str, writable: bool = False) -> None:
        """A step that later ones depend on. Only one that reads no row may be `writable`."""
        self._run([query] if writable else [_READ_ONLY, query])
        self._steps.append(_guarded([query] if writable else [_READ_ONLY, query]))

    def catch_up(self) -> bool:
        """Restart if a locked table was emptied or made since the snapshot: it would seem empty."""
        if behind := bool(self.read(_NEWER, answers=False)):
            self._restart()
        return behind

    def _restart(self) -> bool:
        """Take a new snapshot on a new connection, once, if nothing has come from this one."""
        if not self._may_restart:
            raise _lost()
        self._may_restart = False
        self.connection.close()
        self.connection = self._connect(True)
        try:
            can_keep = bool(self._begin()[0][0])
            for step in self._steps:
                self._execute(step)
            if self._execute(_guarded([_NEWER])):
                raise _lost()
        except _Dropped:
            raise _lost() from None
        return can_keep

    def end(self) -> bool:
        """Whether the connection can be used again."""
        try:
            self.connection.execute("ROLLBACK")
        except driver().Error:
            self.connection.close()
        return not self.connection.closed

    def _begin(self) -> list[tuple[Any, ...]]:
        own = {
            "statement_timeout": f"{self._timeout:d}s",
            # Noise and the ledger take their time between statements.
            "idle_in_transaction_session_timeout": f"{max(self._timeout, 3600):d}s",
        }
        settings = (f"SET LOCAL {k} = {v}" for k, v in _spelt(SETTINGS | own))
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ"
        return self._execute(";".join([begin, *settings, _WATCH, _CAN_KEEP]))

    def _run(self, statements: Sequence[str]) -> list[tuple[Any, ...]]:
        with suppress(_Dropped):
            return self._execute(_guarded(statements))
        self._restart()
        with suppress(_Dropped):
            return self._execute(_guarded(statements))
        raise _lost()

    def _execute(self, script: str) -> list[tuple[Any, ...]]:
        """The last rows that the script gives.

        Privacy: the new error is raised outside the handler, so it does not carry the old one.
        """
        module, rows = driver(), list[tuple[Any, ...]]()
        try:
            cursor = self.connection.execute(script.encode())
            while True:
                rows = cursor.fetchall() if cursor.description else rows
                if not cursor.nextset():
                    return rows
        except module.Error as error:
            kind = type(error).__name__
        with suppress(module.Error):
            self.connection.execute("ROLLBACK TO step; RELEASE step")
        if self.connection.closed:
            raise _Dropped
        raise timed_out(TITLE, self._timeout) if kind == "QueryCanceled" else rejected(TITLE, kind)


# A statement stops soon after its client has gone. Not every system can tell.
_WATCH = (
    "SELECT set_config('client_connection_check_interval', '2s', true)"
    " WHERE version() ~ 'linux|darwin|bsd'"
)


class _Dropped(Exception):
    pass


def _guarded(statements: Sequence[str]) -> str:
    """Leaving the savepoint ends read-only mode, and a failure spoils nothing before it."""
    return ";\n".join(["SAVEPOINT step", *statements, "RELEASE step"])


def _spelt(settings: dict[str, str]) -> list[tuple[str, str]]:
    """These are Hushroom's own, and a list in quotes would be taken for one name."""
    return [(k, v if k == "search_path" else f"'{v}'") for k, v in settings.items()]


def _lost() -> Error:
    return InternalError(
        f"the snapshot in {TITLE} was lost: its connection dropped, or a table was replaced",
        "ask again.",
        code="unreachable",
    )
