"""The log within one transaction: its entries, its tree, and the totals that follow."""

import base64
import hashlib
import json
import secrets
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from hushroom._connections.statements import Db, insert
from hushroom._errors import VerificationError
from hushroom._ledger import merkle, periods, signing
from hushroom._ledger.files import FileIndex
from hushroom._ledger.shelf import Shelf
from hushroom._ledger.signing import Json, canonical, digest, is_signed
from hushroom._ledger.state import State, apply
from hushroom._ledger.storage import damaged, is_of_kind

RECEIPT_PREFIX = "hr1."
MAX_TEXT = 100_000


def text_hash(salt: str, text: str) -> str:
    """The salt keeps a redacted text from being guessed."""
    return digest([salt, text])


class Head(NamedTuple):
    """As it is stored. The seal signs the other two."""

    checkpoint: str
    totals: str
    seal: str


def _sealed_hash(checkpoint: str, totals: str) -> str:
    return hashlib.sha256(f"{checkpoint}\n{totals}".encode()).hexdigest()


class Log:
    """Opening checks the head, so that edited totals or a lost tail stop every query at once."""

    def __init__(self, db: Db, folder: Path) -> None:
        self.now = periods.now()
        self.shelf = Shelf(db)
        self.checkpoint: Json = {}
        self.size = 0
        self.db, self._folder = db, folder
        self.head: Head | None = None
        self._key: Ed25519PrivateKey | None = None
        self._nodes: dict[tuple[int, int], bytes] = {}
        self._files, self._files_digest = FileIndex(db), digest([])

    @cached_property
    def state(self) -> State:
        """Read on first use, since many transactions only look something up."""
        if self.head is None:
            return State()
        state = State.model_validate_json(self.head.totals)
        if state.key != self.checkpoint["key"]:
            raise damaged("its checkpoint is not signed by its key")
        return state

    @classmethod
    def begin(cls, db: Db, folder: Path) -> None:
        """Write a new log's first entry, which names its key."""
        log = cls(db, folder)
        log.append("key", key=signing.public_key(signing.create_key(folder)), handover=None)
        log.seal()

    @classmethod
    def open(cls, db: Db, folder: Path, verified: Head | None = None) -> "Log":
        """`verified` is a head that this process has already checked, or signed itself."""
        log = cls(db, folder)
        try:
            (row,) = db.execute("SELECT checkpoint, totals, seal FROM head")
            log.head = head = Head(*row)
            log.checkpoint, sealed = json.loads(head.checkpoint), json.loads(head.seal)
        except (ValueError, TypeError):
            raise damaged("its totals cannot be read") from None
        if head != verified:
            # The seal covers the whole checkpoint, its signature too, so one check does for both.
            if not is_signed(sealed, "seal"):
                raise damaged("its checkpoint is not signed by its key")
            if sealed["of"] != _sealed_hash(head.checkpoint, head.totals):
                raise damaged("its totals have been changed")
            if log.checkpoint["key"] != sealed["key"]:
                raise damaged("its checkpoint is not signed by its key")
        log.size, log._files_digest = log.checkpoint["size"], sealed["files"]
        log._fetch_edge()
        last = db.execute("SELECT entry, body FROM entries ORDER BY entry DESC LIMIT 1").fetchone()
        if not last or last[0] != log.size - 1 or log.root(log.size) != log.checkpoint["root"]:
            raise damaged("its entries do not match its checkpoint")
        log.entry(log.size - 1)
        return log

    def require_extends(self, witnessed: Any) -> None:
        if (
            witnessed != self.checkpoint
            and isinstance(witnessed, dict)
            and not self.extends(witnessed)
            and is_signed(witnessed, "checkpoint")
        ):
            raise VerificationError(
                f"the ledger has been rolled back or replaced: it had {witnessed['size']:,} "
                f"entries that it no longer starts with, and now has {self.size:,}",
                "restore the latest copy. An older one has forgotten charges; "
                "docs/deployment.md says what to do if it is the only one left.",
                code="ledger_rolled_back",
            )

    def append(self, kind: str, text: str | None = None, **fields: object) -> int:
        """Add an entry and apply it to the totals. Only a salted hash of `text` is in the leaf."""
        index = self.size
        entry: Json = {"entry": index, "time": self.now.isoformat(), "kind": kind, **fields}
        if text is not None:
            text = text[:MAX_TEXT].encode(errors="backslashreplace").decode()
            salt = secrets.token_hex(16)
            entry["text_hash"] = text_hash(salt, text)
            self.db.execute("INSERT INTO texts VALUES (?, ?, ?)", (index, salt, text))
        body = canonical(entry)
        self.db.execute("INSERT INTO entries VALUES (?, ?)", (index, body))
        nodes = list(merkle.completed_by(index, body.encode(), self._node))
        insert(self.db, "nodes", nodes)
        self._nodes |= {(level, position): hash_ for level, position, hash_ in nodes}
        apply(self.state, json.loads(body))
        self.size += 1
        return index

    def begin_stage(self, charge: int, stage: str) -> None:
        self.db.execute("INSERT INTO stages VALUES (?, ?)", (charge, stage))

    def files(self) -> FileIndex:
        if not self._files.changed and self._files.digest() != self._files_digest:
            raise damaged("its list of files has been changed")
        return self._files

    def seal(self) -> None:
        """Sign the tree and the totals as they now stand."""
        grown = self.size != self.checkpoint.get("size")
        if not grown and not self._files.changed:
            return
        if grown:
            self.checkpoint = self.sign("checkpoint", self.position())
        if self._files.changed:
            self._files_digest, self._files.changed = self._files.digest(), False
        checkpoint, totals = canonical(self.checkpoint), self.state.model_dump_json()
        seal = {"of": _sealed_hash(checkpoint, totals), "files": self._files_digest}
        self.head = Head(checkpoint, totals, canonical(self.sign("seal", seal)))
        self.db.execute("DELETE FROM head")
        self.db.execute("INSERT INTO head VALUES (?, ?, ?)", self.head)

    def position(self) -> Json:
        """Which log this is, and how far it has got. Its first leaf is its name."""
        return {"log": self.root(1), "size": self.size, "root": self.root(self.size)}

    def sign(self, format_: str, fields: Mapping[str, object]) -> Json:
        return signing.sign(self.private_key(), format_, {**fields, "time": self.now.isoformat()})

    def private_key(self) -> Ed25519PrivateKey:
        key = self._key
        if key is None or signing.public_key(key) != self.state.key:
            key = self._key = signing.load_key(self._folder, self.state.key)
        if key is None:
            raise damaged(
                f"its key, {signing.key_file(self._folder, self.state.key).name}, is lost"
            )
        return key

    def root(self, size: int) -> str:
        return merkle.root(size, self._node).hex()

    def extends(self, checkpoint: Json) -> bool:
        size = checkpoint.get("size")
        return (
            isinstance(size, int)
            and 0 < size <= self.size
            and self.root(size) == checkpoint.get("root")
        )

    def entry(self, index: int) -> Json:
        row = self.db.execute("SELECT body FROM entries WHERE entry = ?", (index,)).fetchone()
        if row is None or merkle.leaf_hash(str(row[0]).encode()) != self._node(0, index):
            raise damaged(f"entry {index} is missing or has been changed")
        entry: Json = json.loads(row[0])
        return entry

    def latest_first(self, kind: str) -> Iterator[Json]:
        """The entries of one kind. Certificates, assessments and keys are found without a scan."""
        query = f"SELECT entry FROM entries WHERE {is_of_kind(kind)} ORDER BY entry DESC"
        for (index,) in self.db.execute(query).fetchall():
            if (entry := self.entry(index))["kind"] == kind:
                yield entry

    def text(self, index: int) -> str | None:
        """The text of an entry, or None if it has none or it was redacted."""
        row = self.db.execute("SELECT salt, text FROM texts WHERE entry = ?", (index,)).fetchone()
        if row and text_hash(*map(str, row)) != self.entry(index).get("text_hash"):
            raise damaged(f"the text of entry {index} has been changed")
        return row[1] if row else None

    def receipt(self, index: int) -> str:
        """Proof that an entry is in the log, which can be checked without the log."""
        self.seal()
        receipt = canonical(
            {"entry": self.entry(index), "proof": self.proof(index), "checkpoint": self.checkpoint}
        )
        return RECEIPT_PREFIX + base64.urlsafe_b64encode(receipt.encode()).decode().rstrip("=")

    def proof(self, index: int) -> list[str]:
        return [each.hex() for each in merkle.inclusion_proof(index, self.size, self._node)]

    def _node(self, level: int, position: int) -> bytes:
        """A node never changes, and a root, a seal and a proof need much the same ones."""
        if (level, position) not in self._nodes:
            self._nodes[level, position] = self._read_node(level, position)
        return self._nodes[level, position]

    def _fetch_edge(self) -> None:
        """What a root and the next entry need, in one trip to the database and not in twenty."""
        size, levels = self.size, range(self.size.bit_length())
        wanted = [(0, 0), (0, size - 1), *((n, (size >> n) - 1) for n in levels if size >> n & 1)]
        tests = " OR ".join(["level = ? AND position = ?"] * len(wanted))
        query = f"SELECT level, position, hash FROM nodes WHERE {tests}"
        for level, position, hash_ in self.db.execute(query, [*chain.from_iterable(wanted)]):
            if isinstance(hash_, bytes):
                self._nodes[level, position] = hash_

    def _read_node(self, level: int, position: int) -> bytes:
        query = "SELECT hash FROM nodes WHERE level = ? AND position = ?"
        row = self.db.execute(query, (level, position)).fetchone()
        if row is None or not isinstance(row[0], bytes):
            raise damaged("a part of its tree is missing")
        return row[0]
