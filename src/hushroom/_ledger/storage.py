"""What the ledger needs of a database. `sqlite.py` and `postgres/` each provide it."""

from contextlib import AbstractContextManager
from typing import Protocol

from hushroom._connections.statements import Db
from hushroom._errors import InternalError, VerificationError

FORMAT_VERSION = 1
TABLES = {
    "entries": "entry, body",
    "nodes": "level, position, hash",
    "head": "checkpoint, totals, seal",
    "texts": "entry, salt, text",
    "stages": "charge, stage",
    "stored": "kind, name, entry, body",
    "files": "file, account, charged",
}


def is_of_kind(kind: str) -> str:
    """A condition that every entry of this kind meets. An index must spell it the same way."""
    return f"""instr(body, '"kind":"{kind}"') > 0"""


INDEXES = "".join(
    f"CREATE INDEX {kind}_entries ON entries (entry) WHERE {is_of_kind(kind)};"
    for kind in ("assessment", "certificate", "key")
)


class NeedsWriting(Exception):
    """A transaction that may only read has tried to write."""


class Storage(Protocol):
    """Only Hushroom's own errors and `NeedsWriting` leave it."""

    def transaction(self) -> AbstractContextManager[Db]:
        """Privacy: one writer at a time, who sees every earlier write. Its own are durable
        when this returns. If it raises, they are either all there or all gone.
        """

    def reading(self) -> AbstractContextManager[Db]:
        """One moment's state, for short reads."""

    def snapshot(self) -> AbstractContextManager[Db]:
        """One moment's state, for long reads that must not hold up a charge."""

    def lock(self, name: str, strict: bool) -> AbstractContextManager[None]:
        """Exclude other machines. If a `strict` lock is lost, its holder can write no more."""

    def close(self) -> None:
        """Close idle connections. It can still be used."""


def damaged(problem: str) -> VerificationError:
    return VerificationError(
        f"the ledger is damaged: {problem}",
        "restore it and .hushroom from their latest backup. No query runs until then, because "
        "an empty ledger would forget what has been spent.",
        code="ledger_damaged",
    )


def refuse_later_format(version: int) -> None:
    if version > FORMAT_VERSION:
        message = f"the ledger has format {version}, and this release reads up to {FORMAT_VERSION}"
        raise InternalError(message, "upgrade Hushroom.", code="ledger_too_new")
