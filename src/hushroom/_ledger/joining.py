"""Checks that a shared ledger is this workspace's own, and its only one.

Privacy: each of these stops a workspace from coming by a second budget through a wrong setting.
"""

from pathlib import Path
from typing import Any

from hushroom._errors import InputError, VerificationError
from hushroom._ledger import signing
from hushroom._ledger.log import Log
from hushroom._ledger.sqlite import SqliteStorage


def require_moved(local: SqliteStorage) -> None:
    if local.exists() and local.move() is None:
        raise InputError(
            'hushroom.yaml has "ledger:", but this workspace\'s ledger is still in .hushroom',
            'run "hushroom ledger move", or take "ledger:" out.',
            code="ledger_not_moved",
        )


def require_same_log(log: Log, witnessed: Any) -> None:
    theirs = log.checkpoint["log"]
    if signing.is_signed(witnessed, "checkpoint") and witnessed["log"] != theirs:
        raise VerificationError(
            f"the database holds another workspace's ledger: log {theirs[:16]}, where this "
            f"folder has used log {witnessed['log'][:16]}",
            'correct "url" or "schema" under "ledger:". Each workspace needs a schema of its own. '
            "To add a server to that ledger, start from a folder with no .hushroom.",
            code="ledger_foreign",
        )


def require_key(log: Log, folder: Path) -> None:
    """The key is never in the database, so having it shows that a server belongs."""
    key = log.checkpoint["key"]
    if signing.load_key(folder, key) is None:
        raise VerificationError(
            "this server does not have the key that the shared ledger is signed with",
            f"copy .hushroom/ledger/{signing.key_file(folder, key).name} here from the server that "
            "moved the ledger, or that last rotated its key. If none has it, this is another "
            'workspace\'s ledger: correct "url" or "schema".',
            code="ledger_wrong_key",
        )
