"""How much of their allowance each person has used, and the file that remembers it.

Privacy: rows can be edited or deleted between steps, so what a person has used cannot be worked
out again from the data. Without this file, a stream stops.
"""

import hashlib
import io
import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from hushroom._errors import InternalError, Refused
from hushroom._intake.forgotten import spelling_of
from hushroom._intake.replacing import replacing

FORMAT_VERSION = 1
# An allowance in the units that a stream counts in. It is also one person, in a count of people.
WHOLE = 2**40
_RAN_OUT = WHOLE + 1


@dataclass
class Allowances:
    """`used` is by a keyed hash of the person. `increments` has each step's bounded totals."""

    key: bytes = field(default_factory=lambda: secrets.token_bytes(32))
    used: dict[bytes, int] = field(default_factory=dict)
    increments: list[list[int]] = field(default_factory=list)

    def admit(
        self, totals: Iterable[tuple[object, int, int]], groups: int, allowance: Fraction
    ) -> None:
        """Add a step, from totals by (person, group): each group's total, how many people ran out,
        and each group's new people.

        Privacy: a person's totals are scaled down to what is left of their allowance, rounding
        toward zero, and earlier steps never change. So all their steps together have an L1 norm
        of at most WHOLE. They run out only once. They are new only once, which is shared among
        their groups then.
        """
        people: dict[bytes, dict[int, int]] = defaultdict(dict)
        for person, group, total in totals:
            if total:
                people[self._name(person)][group] = total
        step = [0] * (2 * groups + 1)
        for person, own in people.items():
            if (before := self.used.get(person)) == _RAN_OUT:
                continue
            left, norm = WHOLE - (before or 0), sum(map(abs, own.values()))
            times, over = WHOLE * allowance.denominator, allowance.numerator
            if runs_out := norm * times > left * over:
                times, over = left, norm
            for group, total in own.items():
                size = abs(total) * times // over
                step[group] += size if total > 0 else -size
                step[groups + 1 + group] += WHOLE // len(own) if before is None else 0
                left -= size
            step[groups] += WHOLE * runs_out
            self.used[person] = _RAN_OUT if runs_out else WHOLE - left
        self.increments.append(step)

    def forget(self, spellings: Iterable[str]) -> None:
        """Privacy: these must be the very spellings that every later step leaves out."""
        for each in spellings:
            self.used.pop(self._name(each), None)

    def save(self, folder: Path) -> str:
        """Write a new file beside any others, and give its name, which is a hash of it."""
        about = {"version": FORMAT_VERSION, "key": self.key.hex(), "increments": self.increments}
        np.savez(
            content := io.BytesIO(),
            about=np.frombuffer(json.dumps(about).encode(), np.uint8),
            people=np.frombuffer(b"".join(self.used), np.uint8),
            used=np.fromiter(self.used.values(), np.int64),
        )
        name = hashlib.sha256(content.getbuffer()).hexdigest()
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / f"{name}.npz") as draft:
            draft.write_bytes(content.getbuffer())
        return name

    @classmethod
    def load(cls, folder: Path, name: str | None) -> "Allowances":
        """`name` comes from the ledger, so an older or edited file is never used."""
        if name is None:
            return cls()
        file = folder / f"{name}.npz"
        if not file.is_file() or hashlib.sha256(content := file.read_bytes()).hexdigest() != name:
            raise Refused(
                "this stream's record of what each person has used is not here",
                "publish on the server that published last, or restore .hushroom/streams from "
                "then. If it is lost, close the stream and open another.",
                code="kept_elsewhere",
            )
        with np.load(io.BytesIO(content)) as stored:
            about: Mapping[str, Any] = json.loads(stored["about"].tobytes())
            people, used = stored["people"].tobytes(), stored["used"].tolist()
        if about["version"] > FORMAT_VERSION:
            message = "this stream was published by a later release"
            raise InternalError(message, "upgrade Hushroom.", code="ledger_too_new")
        names = (people[n : n + 16] for n in range(0, len(people), 16))
        return cls(
            bytes.fromhex(about["key"]), dict(zip(names, used, strict=True)), about["increments"]
        )

    def _name(self, person: object) -> bytes:
        return hashlib.blake2b(spelling_of(person).encode(), key=self.key, digest_size=16).digest()


def sweep(folder: Path, current: str | None) -> None:
    """Delete every file but the one that the ledger names."""
    for file in folder.glob("*"):
        if file.name != f"{current}.npz":
            file.unlink()
