"""The folder in which intake keeps what it knows about one table."""

import json
from pathlib import Path
from typing import Any

from hushroom._errors import InputError
from hushroom._intake.replacing import replacing

FORMAT_VERSION = 1
COPY = "copy.parquet"


class Folder:
    def __init__(self, path: Path, table: str) -> None:
        self.path, self._table = path, table

    def prepared(self) -> Path:
        self.path.mkdir(parents=True, exist_ok=True)
        return self.path

    def read(self, name: str) -> dict[str, Any]:
        try:
            record: dict[str, Any] = json.loads((self.path / name).read_bytes())
            if record["version"] == FORMAT_VERSION:
                return record
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            pass
        raise InputError(
            f"the stored types of {self._table} are damaged, or come from a later release",
            f"upgrade Hushroom, or delete {self.path} to detect them again.",
            code="bad_state",
        )

    def write(self, name: str, record: dict[str, Any]) -> None:
        with replacing(self.prepared() / name) as draft:
            draft.write_text(json.dumps(record | {"version": FORMAT_VERSION}), encoding="utf-8")


def erase_copies(tables: Path) -> None:
    """Delete every copy under `tables`, with whatever an interrupted load left behind."""
    for file in list(tables.rglob("*")):
        if file.is_file() and file.name not in ("types.json", "decoded.json", "columns.json"):
            file.unlink(missing_ok=True)
