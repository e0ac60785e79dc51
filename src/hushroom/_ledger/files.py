"""Which account each private file belongs to.

This stays out of the log, since a file's name or size can depend on who is in it. The
seal on the totals covers it instead.
"""

from collections.abc import Collection

from hushroom._connections.statements import AMONG, Db, Listed, insert
from hushroom._ledger.signing import digest


class FileIndex:
    """A file is held by each account that lists it, and is tied for good by a charge."""

    def __init__(self, db: Db) -> None:
        self.changed = False
        self._db = db

    def digest(self) -> str:
        return digest(self._db.execute("SELECT * FROM files ORDER BY file, account").fetchall())

    def holders(self, files: Collection[str]) -> dict[str, bool]:
        """The accounts that hold any of `files`, and whether a charge has tied one to them."""
        query = f"SELECT account, max(charged) FROM files WHERE file {AMONG} GROUP BY 1 ORDER BY 1"
        return {name: bool(tied) for name, tied in self._db.execute(query, (Listed(files),))}

    def hold(self, account: str, files: Collection[str], only: bool) -> None:
        """With `only`, let go of the account's other files, unless they are tied."""
        query = "SELECT file, charged FROM files WHERE account = ?"
        held = dict(self._db.execute(query, (account,)).fetchall())
        if new := set(files) - held.keys():
            insert(self._db, "files", [(each, account, 0) for each in new])
            self.changed = True
        if only and (gone := [f for f, tied in held.items() if not tied and f not in files]):
            delete = f"DELETE FROM files WHERE account = ? AND file {AMONG}"
            self._write(delete, account, Listed(gone))

    def tie(self, account: str) -> bool:
        """Tie the account's files to it. False if another account got to one of them first."""
        taken = (
            "SELECT 1 FROM files AS own JOIN files AS other USING (file) "
            "WHERE own.account = ?1 AND own.charged = 0 "
            "AND other.account <> ?1 AND other.charged <> 0"
        )
        if self._db.execute(taken, (account,)).fetchone():
            return False
        self._write("UPDATE files SET charged = 1 WHERE account = ? AND charged = 0", account)
        return True

    def _write(self, statement: str, *arguments: str | Listed) -> None:
        self.changed |= self._db.execute(statement, arguments).rowcount > 0
