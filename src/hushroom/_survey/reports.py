"""Reads reports, and counts the lines that no honest client could have sent."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hushroom._survey import totals
from hushroom._survey.totals import Array
from hushroom.local import _Terms

REASONS = {
    "not_json": "not JSON",
    "not_a_report": "not a report",
    "other_terms": "made for other terms",
    "bad_data": "data that these terms cannot give",
}

_ID_BYTES = 8
_BATCH = 1_000_000
_ID = re.compile("[0-9a-f]{16}")


@dataclass(frozen=True)
class Batch:
    """`data` has a row of bytes for each of `ids`."""

    ids: Array
    data: Array


class Reader:
    """`first` has the number of the first line that was rejected for each reason."""

    def __init__(self, terms: _Terms) -> None:
        self.rejected: Counter[str] = Counter()
        self.first: dict[str, int] = {}
        self._terms, self._lines = terms, 0
        self._data = re.compile(f"[0-9a-f]{{{2 * terms.protocol.size}}}")
        self._usual = re.compile(
            rf'^{{"terms": ?"{terms.label}", ?"id": ?"({_ID.pattern})", ?'
            rf'"data": ?"({self._data.pattern})"}}$',
            re.MULTILINE,
        )

    def batches(self, blocks: Iterable[str]) -> Iterator[Batch]:
        """Each of `blocks` is whole lines that end in a line feed."""
        held, count = [], 0
        for block in blocks:
            held.append(rows := self._read(block))
            if (count := count + len(rows)) >= _BATCH:
                yield _batch(held)
                held, count = [], 0
        if count:
            yield _batch(held)

    def _read(self, block: str) -> Array:
        """Lines as a client spells them need no JSON parser, which takes five times as long."""
        start, found = self._lines + 1, self._usual.findall(block)
        self._lines += block.count("\n")
        numbers: range | list[int] = range(start, self._lines + 1)
        if len(found) < len(numbers):
            found, numbers = [], []
            for number, line in enumerate(block.split("\n"), start):
                if line.strip() and (parts := self._parse(line, number)):
                    found.append(parts)
                    numbers.append(number)
        raw = np.frombuffer(bytes.fromhex("".join(map("".join, found))), np.uint8)
        rows = raw.reshape(-1, _ID_BYTES + self._terms.protocol.size)
        possible = totals.possible(self._terms.protocol, rows[:, _ID_BYTES:])
        for index in np.flatnonzero(~possible):
            self._reject("bad_data", numbers[index])
        return rows[possible]

    def _parse(self, line: str, number: int) -> tuple[str, str] | None:
        """Keys that a relay has added, such as a time, are dropped."""
        try:
            report = json.loads(line)
        except (ValueError, RecursionError):
            self._reject("not_json", number)
            return None
        match report:
            case {"terms": str(label), "id": str(id_), "data": str(data)} if _ID.fullmatch(id_):
                if label == self._terms.label and self._data.fullmatch(data):
                    return id_, data
                self._reject("bad_data" if label == self._terms.label else "other_terms", number)
            case _:
                self._reject("not_a_report", number)
        return None

    def _reject(self, reason: str, number: int) -> None:
        self.rejected[reason] += 1
        self.first[reason] = min(number, self.first.get(reason, number))


def _batch(held: list[Array]) -> Batch:
    rows = np.concatenate(held)
    ids = np.ascontiguousarray(rows[:, :_ID_BYTES]).view(">i8").ravel().astype(np.int64)
    return Batch(ids, rows[:, _ID_BYTES:])
