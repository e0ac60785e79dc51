"""Every cell that a room has released, in one block for each run.

A block counts once the log names it. Beside the blocks, each measure's span is kept, which
follows from them and only saves time.
"""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from hushroom._errors import Refused, VerificationError
from hushroom._ledger.rooms import RoomState
from hushroom._ledger.signing import digest
from hushroom._room.arrays import damaged, read_arrays, write_arrays
from hushroom._room.rules.balancing import balanced
from hushroom._room.rules.cells import MEASURES, Array, Cell, Measure
from hushroom._room.rules.span import InDoubt, Span, matrix_of, single_threaded

MAX_CELLS = 5000
MAX_TOTALS = 120_000_000


class History:
    """`population` is how many people the room has numbered, and `limit` its `max_risk`."""

    def __init__(self, folder: Path, state: RoomState, population: int, limit: float) -> None:
        self.cells: list[Cell] = []
        self.population = population
        self._folder, self._blocks, self._limit = folder, state.blocks, limit
        self._spans: dict[Measure, Span] = {}
        self._names: list[str] = []
        for number in range(state.blocks):
            block = read_arrays(self._block(number), "a part of its history")
            if int(block["population"]) > population:
                raise damaged("its list of people is older than its history")
            self._names += [str(block["name"])] * len(block["sizes"])
            self.cells += _cells_in(block)
        chain = ""
        for name in dict.fromkeys(self._names):
            chain = digest([chain, name])
        if chain != state.history:
            raise damaged("its history is not the one in the log")

    def require_space(self, more: Sequence[Cell] = ()) -> None:
        cells = [*self.cells, *more]
        if len(cells) > MAX_CELLS or sum(map(len, cells)) > MAX_TOTALS:
            raise Refused(
                f"the room's history would pass its limit of {MAX_CELLS:,} figures, or of "
                f"{MAX_TOTALS:,} people counted once in each",
                "ask for fewer figures, or agree on a new room for later data.",
                code="history_full",
            )

    def of(self, measure: Measure) -> list[Cell]:
        return [each for each in self.cells if measure in each.measures]

    def span(self, measure: Measure) -> Span:
        if measure not in self._spans:
            self._spans[measure] = self._kept(measure) or self.rebuilt(self.of(measure))
        return self._spans[measure]

    def score(self, measure: Measure) -> float:
        """Without the work of loading the span, where that can be done."""
        kept = None if measure in self._spans else self._record(measure)
        return float(kept["scores"].max(initial=0)) if kept else self.span(measure).score

    def rebuilt(self, cells: Sequence[Cell], weights: Array | None = None) -> Span:
        span = Span.empty(self.population, weights)
        try:
            with single_threaded():
                for batch in span.batches(len(cells)):
                    span = balanced(span.extended(cells[batch]), self._limit)
        except InDoubt:
            raise damaged("its history cannot be worked out again") from None
        return span

    def add(self, cells: Sequence[Cell], spans: Mapping[Measure, Span]) -> str:
        """Put a block on disk, in place of any that a failed run left. Gives its name."""
        name = secrets.token_hex(16)
        write_arrays(self._block(self._blocks), _block_of(cells, name, self.population))
        self._blocks += 1
        self.cells += cells
        self._names += [name] * len(cells)
        self._spans |= spans
        return name

    def keep_spans(self) -> None:
        """Best effort, once the log has the block."""
        places = {id(cell): n for n, cell in enumerate(self.cells)}
        for measure, span in self._spans.items():
            record: dict[str, object] = {
                "basis": span.basis,
                "weights": span.weights,
                "scores": span.scores,
            }
            record |= {"members": [places[id(each)] for each in span.members]}
            with suppress(OSError):
                write_arrays(self._folder / f"{measure}.npz", record | {"of": self._last(measure)})

    def _last(self, measure: Measure) -> str:
        names = (n for n, c in zip(self._names, self.cells, strict=True) if measure in c.measures)
        return ["", *names][-1]

    def _record(self, measure: Measure) -> dict[str, Array] | None:
        try:
            kept = read_arrays(self._folder / f"{measure}.npz", "")
        except VerificationError:
            return None
        return kept if str(kept["of"]) == self._last(measure) else None

    def _kept(self, measure: Measure) -> Span | None:
        if (kept := self._record(measure)) is None:
            return None
        members = tuple(self.cells[int(n)] for n in kept["members"])
        more = (0, self.population - len(kept["weights"]))
        weights, scores = np.pad(kept["weights"], more), np.pad(kept["scores"], more)
        return Span(members, matrix_of(members, self.population), kept["basis"], weights, scores)

    def _block(self, number: int) -> Path:
        return self._folder / f"{number:06d}.npz"


def _block_of(cells: Sequence[Cell], name: str, population: int) -> dict[str, object]:
    """A count of people has only ones, which are not stored."""
    ones = [bool(np.all(each.totals == 1)) for each in cells]
    stored = (each.totals for each, plain in zip(cells, ones, strict=True) if not plain)
    return {
        "name": name,
        "population": population,
        "sizes": [len(each) for each in cells],
        "measures": [[m in each.measures for m in MEASURES] for each in cells],
        "dust": [each.dust for each in cells],
        "ones": ones,
        "people": np.concatenate([each.people for each in cells]).astype(np.int32),
        "totals": np.concatenate([np.zeros(0), *stored]),
    }


def _cells_in(block: Mapping[str, Array]) -> list[Cell]:
    cells, start, stored = [], 0, 0
    for size, has, dust, ones in zip(
        *(block[each].tolist() for each in ("sizes", "measures", "dust", "ones")), strict=True
    ):
        totals = np.broadcast_to(1.0, size) if ones else block["totals"][stored : stored + size]
        measures = tuple(m for m, member in zip(MEASURES, has, strict=True) if member)
        cells.append(Cell(block["people"][start : start + size], totals, measures, dust))
        start, stored = start + size, stored + size * (not ones)
    return cells
