"""Exports the log, redacts texts from it, and rotates its key."""

import json
from collections.abc import Iterator

from hushroom._connections.statements import AMONG, Listed
from hushroom._ledger import signing
from hushroom._ledger.ledger import Ledger
from hushroom._ledger.log import Log
from hushroom._ledger.signing import Json
from hushroom._ledger.state import State
from hushroom._ledger.storage import damaged

EXPORT_FORMAT = "hushroom log"
EXPORT_VERSION = 1


def entries(log: Log, start: int = 0) -> Iterator[Json]:
    """Each entry from `start`, with its text and salt where it still has them."""
    query = "SELECT entry, body, salt, text FROM entries LEFT JOIN texts USING (entry)"
    for index, body, salt, text in log.db.execute(f"{query} WHERE entry >= ? ORDER BY 1", (start,)):
        try:
            entry = json.loads(body)
            if entry["entry"] != index or signing.canonical(entry) != body:
                raise ValueError
        except (ValueError, TypeError, KeyError):
            raise damaged(f"entry {index} has been changed or moved") from None
        yield entry if text is None else entry | {"text": text, "salt": salt}


def totals(state: State) -> Json:
    """The figures that an export states, and that its entries must add up to."""
    return {
        name: {
            "lifetime_epsilon": str(account.lifetime_epsilon),
            "lifetime_delta": str(account.lifetime_delta),
            "period_epsilon": str(sum(use.usage.epsilon for use in uses)),
            "period_charges": sum(use.queries for use in uses),
        }
        for name, account in state.accounts.items()
        for uses in [list(account.period.analysts.values()) if account.period else []]
    }


def export(log: Log) -> Json:
    header = {"format": EXPORT_FORMAT, "version": EXPORT_VERSION, "checkpoint": log.checkpoint}
    return header | {"totals": totals(log.state), "entries": list(entries(log))}


def texts(log: Log) -> list[tuple[int, str]]:
    return log.db.execute("SELECT entry, text FROM texts ORDER BY entry").fetchall()


def find(log: Log, words: str) -> list[int]:
    """The entries whose text holds `words`, in any case, and as they would stand in SQL."""
    wanted = {words.casefold(), words.casefold().replace("'", "''")}
    return [index for index, text in texts(log) if any(each in text.casefold() for each in wanted)]


def redact(log: Log, words: str, who: str) -> list[int]:
    """Erase every text that holds `words`. The entries and their charges stay."""
    return redact_entries(log, find(log, words), who)


def redact_entries(log: Log, found: list[int], who: str) -> list[int]:
    if found:
        log.db.execute(f"DELETE FROM texts WHERE entry {AMONG}", (Listed(found),))
        log.shelf.forget(found)
        log.append("redaction", who=who, entries=found)
    return found


def rotate_key(ledger: Ledger, who: str) -> str:
    """The old key signs a handover to the new one, and is then destroyed."""
    with ledger.transaction() as log:
        old, new = log.state.key, signing.public_key(signing.create_key(ledger.folder))
        handover = log.sign("handover", log.position() | {"to": new})
        log.append("key", who=who, key=new, handover=handover)
    signing.key_file(ledger.folder, old).unlink(missing_ok=True)
    return new
