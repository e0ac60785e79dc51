"""Named locks that exclude other threads and processes. The system frees one if its holder dies."""

import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from hushroom._errors import InternalError

WAIT_SECONDS = 600
# Where a lock's file cannot be removed, names share files, so that there are only so many.
_SHARED_LENGTH = 11


def stayed_locked() -> InternalError:
    hint = "find the process that holds it, or try again."
    return InternalError("the ledger stayed locked for ten minutes", hint, code="ledger_locked")


def pause(waited: float) -> None:
    """Short at first, since most locks are held for milliseconds."""
    time.sleep(min(0.0005 + waited / 200, 0.05))


if sys.platform == "win32":

    @contextmanager
    def held(path: Path) -> Iterator[None]:
        file = path.with_name(path.name[:_SHARED_LENGTH])
        with closing(sqlite3.connect(file, timeout=WAIT_SECONDS, isolation_level=None)) as db:
            db.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
            yield

else:
    import fcntl

    @contextmanager
    def held(path: Path) -> Iterator[None]:
        """The holder removes the file, so a lock counts only if its file still has the name."""
        began = time.monotonic()
        while True:
            with path.open("ab", buffering=0) as file:
                if _takes(file.fileno(), path):
                    try:
                        yield
                    finally:
                        path.unlink(missing_ok=True)
                    return
            if (waited := time.monotonic() - began) > WAIT_SECONDS:
                break
            pause(waited)
        raise stayed_locked()

    def _takes(descriptor: int, path: Path) -> bool:
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return os.path.samestat(os.fstat(descriptor), path.stat())
        return False
