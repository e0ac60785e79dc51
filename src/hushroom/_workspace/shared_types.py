"""Shares each column's pinned type between the servers of one ledger.

Privacy: a server that detected types anew would do so from later data, in which one person's row
could change whether a query runs. It could also read the same cell as another number or date.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hushroom._intake.folder import Folder
from hushroom._ledger.ledger import Ledger
from hushroom._ledger.signing import Json

_FILE = "types.json"


@contextmanager
def intake_lock(ledger: Ledger, tables: Path) -> Iterator[None]:
    """Types are pinned only under this lock, so whichever server comes first decides for all."""
    with ledger.turn("intake"):
        _exchange(ledger, tables)
        yield
        _exchange(ledger, tables)


def catch_up(ledger: Ledger, tables: Path) -> None:
    """For what was pinned before a move, or by a process that died before it could share it."""
    shared, own = _shared(ledger), _own(tables)
    if any(
        name not in shared or pins["types"] != shared[name]["types"] for name, pins in own.items()
    ):
        with ledger.turn("intake"):
            _exchange(ledger, tables)


def _exchange(ledger: Ledger, tables: Path) -> None:
    if not ledger.shared:
        return
    own, shared = _own(tables), _shared(ledger)
    if _merged(shared, own) != shared:
        with ledger.transaction() as log:
            item = log.shelf.get("types", "tables")
            shared = _merged(item.body if item else {}, own)
            log.shelf.put("types", "tables", 0, shared)
    for name, pins in shared.items():
        if name not in own or own[name]["types"] != pins["types"]:
            _folder(tables / name).write(_FILE, own.get(name, pins) | {"types": pins["types"]})


def _merged(shared: dict[str, Json], own: dict[str, Json]) -> dict[str, Json]:
    """A type that is shared never changes. A file's stamp is private, and stays here."""
    merged = dict(shared)
    for name, pins in own.items():
        known = shared[name]["types"] if name in shared else {}
        if pins["types"].keys() - known.keys():
            merged[name] = pins | {"seen": [None, pins["seen"][1]], "types": pins["types"] | known}
    return merged


def _shared(ledger: Ledger) -> dict[str, Json]:
    item = ledger.look_up("types", "tables")
    return dict(item.body) if item else {}


def _own(tables: Path) -> dict[str, Json]:
    found = {
        file.parent.name: _folder(file.parent).read(_FILE) for file in tables.glob(f"*/{_FILE}")
    }
    return {name: pins for name, pins in found.items() if pins.get("types") and "seen" in pins}


def _folder(path: Path) -> Folder:
    return Folder(path, "a table")
