"""A copy of the latest checkpoint that lies outside the ledger, to show how far it had got."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from hushroom._ledger.signing import Json, canonical

_SECTOR = 512


class Witness:
    def __init__(self, state: Path) -> None:
        self._file = state / "checkpoint.json"

    def exists(self) -> bool:
        return self._file.exists()

    def read(self) -> Any:
        """The checkpoint that was last written, if it is readable."""
        try:
            return json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def write(self, checkpoint: Json) -> None:
        """Best effort: the entry is already safe, and an older copy is still true.

        It is one write of one sector, in place, since replacing a file costs as much as a commit.
        A reader can see it torn only while another process, which has checked it, writes it.
        """
        content = canonical(checkpoint).encode().ljust(_SECTOR)
        with suppress(OSError):
            if not os.access(self._file, os.W_OK):
                # A copy that was restored read-only would stay out of date for good.
                self._file.unlink(missing_ok=True)
            descriptor = os.open(self._file, os.O_WRONLY | os.O_CREAT, 0o666)
            with os.fdopen(descriptor, "wb", buffering=0) as file:
                file.write(content)
                file.truncate()
