"""A stream as the ledger holds it: its terms, and everything that it has released."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hushroom._gate.streams.terms import Terms
from hushroom._ledger.log import Log
from hushroom._ledger.signing import Json, digest
from hushroom._ledger.storage import damaged


@dataclass
class Book:
    """`noisy` has what each step released, and `shown` the answer that they have given so far.

    `file` names the private record of allowances, and `answer` the latest answer's entry.
    """

    opening: Json
    keys: list[list[Any]]
    recipients: list[str]
    noisy: list[list[int]] = field(default_factory=list)
    shown: Json | None = None
    file: str | None = None
    answer: int | None = None
    closed: bool = False

    @property
    def name(self) -> str:
        return str(self.opening["name"])

    @property
    def terms(self) -> Terms:
        return Terms.model_validate(self.opening["terms"])

    def folder(self, state: Path) -> Path:
        return state / "streams" / str(self.opening["entry"])

    @classmethod
    def find(cls, log: Log, name: str) -> "Book | None":
        if (item := log.shelf.get("stream", name.casefold())) is None:
            return None
        entry = log.entry(item.entry)
        if (
            entry.get("stream_hash") != digest(item.body)
            or entry["name"].casefold() != name.casefold()
        ):
            raise damaged(f"the stream of entry {item.entry} has been changed")
        fields: Json = {key: value for key, value in item.body.items() if key != "salt"}
        fields["opening"] = log.entry(fields["opening"])
        return cls(**fields)

    @classmethod
    def every(cls, log: Log) -> list["Book"]:
        return [book for name in sorted(log.shelf.names("stream")) if (book := cls.find(log, name))]

    def save(self, log: Log, who: str, event: str) -> None:
        """Privacy: the salt keeps the log from saying anything about the private file's hash."""
        body = vars(self) | {"opening": self.opening["entry"], "salt": secrets.token_hex(16)}
        index = log.append(
            "stream",
            dataset=self.opening["dataset"],
            who=who,
            name=self.name,
            event=event,
            steps=len(self.noisy),
            stream_hash=digest(body),
        )
        log.shelf.put("stream", self.name.casefold(), index, body)
