"""The log, for auditors: reading it, checking it, and looking after its texts and keys."""

import codecs
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias

from hushroom._errors import InputError
from hushroom._ledger import signing, upkeep
from hushroom._ledger.log import RECEIPT_PREFIX, Log
from hushroom._ledger.verification import (
    History,
    check_export,
    malformed_as_failure,
    require,
    signed_statement,
)
from hushroom._results.content import Content
from hushroom._workspace.answer import Answer
from hushroom._workspace.context import Context, who
from hushroom._workspace.guard import guarded

Document: TypeAlias = str | os.PathLike[str] | dict[str, Any] | Answer

_MAX_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Verified:
    """What was checked. `trusted` says that a key which the caller gave vouches for it."""

    kind: str
    log: str
    entries: int
    root: str
    key: str
    trusted: bool

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return {"verified": True} | asdict(self)


def verify(
    document: Document,
    *,
    checkpoints: Iterable[Document] = (),
    key: str | os.PathLike[str] | None = None,
) -> Verified:
    """Check an exported log, an answer's JSON, a receipt, a checkpoint or a signed policy.

    Each is a path or the value itself, and no workspace is needed. An export must extend each
    of `checkpoints`, which are any such documents that were kept. `key` is a PEM file of
    trusted public keys. Raises `VerificationError` if anything does not hold.
    """
    with guarded():
        content = _load(document)
        if isinstance(content, dict) and "entries" in content:
            return _conclude(check_export(content), content["checkpoint"], checkpoints, key)
        if list(checkpoints):
            raise InputError(
                "only a whole log can be checked against a checkpoint", "give an export."
            )
        kind, statement = signed_statement(content)
        return _verified(kind, statement, {statement["key"]}, key)


class AuditLog:
    """Made by `Workspace.log`."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def entries(self, last: int | None = None) -> list[dict[str, Any]]:
        """The entries, oldest first, each with its text unless that was redacted."""
        with guarded(), self._context.ledger.transaction() as log:
            return list(upkeep.entries(log, 0 if last is None else max(0, log.size - last)))

    def verify(
        self, *, checkpoints: Iterable[Document] = (), key: str | os.PathLike[str] | None = None
    ) -> Verified:
        """Build the tree and the totals again from the entries. See `hushroom.verify`."""
        with guarded(), self._context.ledger.snapshot() as log:
            history = History.replay(upkeep.entries(log), log.checkpoint)
            require(history.state == log.state, "the totals disagree with the entries")
            nodes = {(level, n): each for level, n, each in log.db.execute("SELECT * FROM nodes")}
            require(nodes == history.nodes, "the stored tree disagrees with the entries")
            log.files()
            _check_stored_answers(log)
            return _conclude(history, log.checkpoint, checkpoints, key)

    def export(self) -> dict[str, Any]:
        """The whole log as JSON values, which verify with no workspace."""
        with guarded(), self._context.ledger.snapshot() as log:
            return upkeep.export(log)

    def checkpoint(self) -> dict[str, Any]:
        """The signed head of the log. Whoever keeps it can later detect a rollback."""
        with guarded(), self._context.ledger.transaction() as log:
            return log.checkpoint

    def find(self, words: str) -> list[int]:
        """The numbers of the entries whose text holds `words`, in any case."""
        with guarded(), self._context.ledger.transaction() as log:
            return upkeep.find(log, words)

    def redact(self, words: str, *, by: str | None = None) -> list[int]:
        """Erase every logged text that holds `words`, and return the numbers of its entries."""
        if len(words.strip()) < 3:
            raise InputError(
                "those words would match almost every text", "give at least 3 characters."
            )
        with guarded(), self._context.ledger.transaction() as log:
            return upkeep.redact(log, words, who(by))

    def public_keys(self) -> str:
        """Every key that the log has had, oldest first, as PEM."""
        with guarded(), self._context.ledger.transaction() as log:
            keys = (entry["key"] for entry in upkeep.entries(log) if entry["kind"] == "key")
            return "".join(map(signing.public_pem, keys))

    def private_key(self) -> str:
        """The signing key as PEM, for a backup. Whoever has it can sign as this log."""
        with guarded(), self._context.ledger.transaction() as log:
            return signing.private_pem(log.private_key())

    def rotate_key(self, *, by: str | None = None) -> str:
        """Sign with a new key from now on, and return it as PEM. Old signatures stay valid."""
        with guarded():
            return signing.public_pem(upkeep.rotate_key(self._context.ledger, who(by)))


def _check_stored_answers(log: Log) -> None:
    query = (
        "SELECT kind, entry, body FROM stored WHERE kind IN ('answer', "
        "'release') AND body <> 'null'"
    )
    for kind, index, body in log.db.execute(query):
        with malformed_as_failure(f"the stored answer of entry {index}"):
            stored = json.loads(body)
            found = Content.from_json(stored).hash() if kind == "answer" else signing.digest(stored)
            require(
                found == log.entry(index)[f"{kind}_hash"],
                f"the stored answer of entry {index} has been changed",
            )


def _conclude(
    history: History,
    checkpoint: signing.Json,
    kept: Iterable[Document],
    key: str | os.PathLike[str] | None,
) -> Verified:
    for document in [kept] if isinstance(kept, str | os.PathLike | dict | Answer) else kept:
        _, statement = signed_statement(_load(document))
        with malformed_as_failure("the kept checkpoint"):
            history.check_extends(
                statement, "the log has been rewritten since the kept checkpoint, or is another log"
            )
    return _verified("log", checkpoint, set(history.keys), key)


def _verified(
    kind: str, statement: signing.Json, signers: set[str], key: str | os.PathLike[str] | None
) -> Verified:
    if key is not None:
        trusted = signing.keys_in_pem(_read(key))
        if not trusted:
            raise InputError(
                f"{key} holds no Ed25519 public key", 'make one with "hushroom log keys".'
            )
        require(trusted & signers, f"the {kind} is not signed by a trusted key")
    with malformed_as_failure(f"the {kind}"):
        log, size, root, signer = (statement[name] for name in ("log", "size", "root", "key"))
    return Verified(kind, log, size, root, signer, key is not None)


def _load(document: Document) -> Any:
    if isinstance(document, Answer):
        return document.to_dict()
    if not isinstance(document, dict | str | os.PathLike) or str(document).lower().endswith(".csv"):
        hint = "give an export, a checkpoint, a policy, or an answer that was saved as JSON."
        raise InputError("this holds no signature or receipt", hint)
    if isinstance(document, dict) or str(document).startswith(RECEIPT_PREFIX):
        return document
    text = _read(document).strip()
    if text.startswith(RECEIPT_PREFIX):
        return text
    with malformed_as_failure(str(document)):
        return json.loads(text, object_pairs_hook=_without_repeats)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A reader could be shown the first of two values, while the second is what verifies."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def _read(path: str | os.PathLike[str]) -> str:
    try:
        if Path(path).stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is larger than 2 GB", "verify the log in its workspace.")
        raw = Path(path).read_bytes()
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror}", "check the file's name."
        ) from None
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return raw.decode("utf-16" if wide else "utf-8-sig", errors="replace")
