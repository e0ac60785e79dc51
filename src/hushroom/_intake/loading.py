"""Copies a table's text files to one typed Parquet file, and says what did not fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Connection
from hushroom._intake import staging
from hushroom._intake.conversion import Reading, among, trimmed
from hushroom._intake.detection import Detected, Unknown, detect
from hushroom._intake.files import parquet_rows
from hushroom._intake.layouts import Layout
from hushroom._intake.progress import Report, part_of, watching
from hushroom._intake.replacing import replacing
from hushroom._intake.staging import Staged
from hushroom._plan.types import TEXT

_SAMPLE_CELLS = 200_000
# Giving up early on a dictionary for a column of many values saves a fifth of the writing.
_PARQUET = "FORMAT parquet, DICTIONARY_SIZE_LIMIT 4096"
_LISTED_LINES = 5
_TOTALS = (
    "total",
    "totals",
    "total:",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "totaal",
    "totale",
    "somme",
    "suma",
)
# The copy's column `state` says what each record is. Only the first two are rows.
_FINE, _MISFIT, _EMPTY, _NOT_DATA = range(4)


class _Uneven(Exception):
    """A file that looked plain has a record that is not one line."""


def copied_rows(copy: Path, names: Sequence[str]) -> str:
    items = ", ".join(f"c{n} AS {quoting.name(name)}" for n, name in enumerate(names))
    return f"SELECT {items} FROM {parquet_rows([copy])} AS copy WHERE copy.state <= {_MISFIT}"


def listed(about: str, count: int, lines: Sequence[int]) -> str:
    first = ", ".join(map(str, lines[:_LISTED_LINES]))
    return f"{about}: {count:,}, {'first ' * (count > _LISTED_LINES)}at line {first}."


@dataclass
class Load:
    """One load of `layouts` into `target`. Those of `columns` that are Unknown get detected."""

    connection: Connection
    layouts: Sequence[Layout]
    columns: Mapping[str, Detected | Unknown]
    target: Path
    report: Report
    found: dict[str, Detected] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    _files: list[Staged] = field(default_factory=list)

    def run(self) -> None:
        """Privacy: a plain file is read in place, with the same result as if it were rewritten."""
        with TemporaryDirectory(dir=self.target.parent) as folder:
            try:
                self._stage(Path(folder), quick=True)
                self._copy()
            except (_Uneven, duckdb.InvalidInputException, duckdb.NotImplementedException):
                if all(each.lines is None for each in self._files):
                    raise
                self._stage(Path(folder), quick=False)
                self._copy()

    def keep_only(self, rows: str) -> None:
        """Replace the copy with `rows`, which read it as `draft`."""
        execute = self.connection.execute
        execute(f"CREATE TEMP VIEW draft AS FROM {parquet_rows([self.target])}")
        counts = (
            f"(SELECT count(*) FROM ({e}) WHERE state <= {_MISFIT})" for e in ("FROM draft", rows)
        )
        ((gone,),) = execute(f"SELECT {' - '.join(counts)}").fetchall()
        if gone:
            self.warnings.append(f"Rows of forgotten people, or of nobody, are left out: {gone:,}.")
        with replacing(self.target) as kept:
            execute(f"COPY ({rows}) TO {quoting.text(str(kept))} (FORMAT parquet)")

    def _stage(self, folder: Path, quick: bool) -> None:
        self._files = []
        for n, layout in enumerate(self.layouts):
            report = part_of(self.report, *(0.2 * each / len(self.layouts) for each in (n, n + 1)))
            plain = staging.as_it_is(layout, report) if quick else None
            self._files.append(plain or staging.rewritten(layout, folder / f"{n}.csv", report))

    def _copy(self) -> None:
        """Types are guessed from a sample, and the copy itself shows whether they hold."""
        new = [name for name, each in self.columns.items() if isinstance(each, Unknown)]
        self.found = {n: each for n, each in self.columns.items() if isinstance(each, Detected)}
        self._detect(new, f" LIMIT {_SAMPLE_CELLS // len(self.columns) + 1000}")
        self._detect(doubtful := [name for name in new if not self.found[name].telling])
        new = [name for name in new if name not in doubtful]
        strict = set(new)
        states = self._write(strict)
        if states.get(_MISFIT) and new:
            misfits = {name for each in self._files for name in self._odd_lines(each, strict)}
            before = dict(self.found)
            self._detect([name for name in new if name in misfits])
            if before != self.found or strict & misfits:
                states = self._write(set())
        odd = states.get(_MISFIT) or states.get(_NOT_DATA)
        look = bool(odd) or any(each.nearly for each in self.found.values())
        self.warnings = [each for file in self._files for each in self._warnings(file, look)]

    def _detect(self, names: Sequence[str], limit: str = "") -> None:
        cells = {f"r{n}": name for n, name in enumerate(self.columns) if name in names}
        native = any(each.format in ("json", "xlsx") for each in self.layouts)
        unknown = {
            cell: replace(column, reading=replace(column.reading, native=native))
            for cell, name in cells.items()
            if isinstance(column := self.columns[name], Unknown)
        }
        if unknown:
            rows = f"FROM (FROM ({self._raw()}){limit}) WHERE {self._not_data()} IS NOT TRUE"
            found = detect(self.connection, rows, unknown, self.layouts[0].delimiter)
            self.found |= {cells[cell]: each for cell, each in found.items()}

    def _write(self, strict: set[str]) -> dict[int, int]:
        """How many records are in each state."""
        readings = {name: self.found[name].reading for name in self.columns}
        values = [
            f"{r.value(f'r{n}', name in strict, f'q{n}')} AS c{n}"
            for n, (name, r) in enumerate(readings.items())
        ]
        lost = [_lost(r, f"r{n}", f"c{n}") for n, r in enumerate(readings.values()) if _can_lose(r)]
        casts = ", ".join(f"{r.cast(f'r{n}')} AS q{n}" for n, r in enumerate(readings.values()))
        cells = ", ".join(f"r{n}" for n in range(len(readings)))
        typed = [f"c{n} IS NULL" for n, each in enumerate(readings.values()) if _can_lose(each)]
        empty = f"CASE WHEN c0 IS NULL THEN {trimmed(f'concat({cells})')} = '' END"
        state = (
            f"CASE WHEN {empty} THEN {_EMPTY} WHEN {self._not_data()} THEN {_NOT_DATA}"
            f" WHEN NOT ({' OR '.join(typed) or 'false'}) THEN {_FINE}"
            + "".join(f" WHEN {each} THEN {_MISFIT}" for each in lost)
            + f" ELSE {_FINE} END"
        )
        kept = ", ".join(f"c{n}" for n in range(len(readings)))
        with watching(self.connection, part_of(self.report, 0.2, 1)):
            self.connection.execute(
                f"COPY (SELECT {kept}, CAST({state} AS TINYINT) AS state"
                f" FROM (SELECT *, {', '.join(values)} FROM (SELECT *, "
                f"{casts} FROM ({self._raw()}))))"
                f" TO {quoting.text(str(self.target))} ({_PARQUET}, USE_TMP_FILE false)"
            )
        counts = f"SELECT state, count(*) FROM {parquet_rows([self.target])} GROUP BY 1"
        states: dict[int, int] = dict(self.connection.execute(counts).fetchall())
        in_place = any(each.lines is not None for each in self._files)
        if in_place and sum(states.values()) != sum(map(self._records_in, self._files)):
            raise _Uneven
        return states

    def _records_in(self, file: Staged) -> int:
        if file.lines is not None:
            return file.lines
        rows = staging.rows_of([file], list(self.columns))
        return int(self.connection.execute(f"SELECT count(*) FROM ({rows})").fetchall()[0][0])

    def _raw(self) -> str:
        alike: dict[object, list[Staged]] = {}
        for each in self._files:
            alike.setdefault(each.form, []).append(each)
        return " UNION ALL ".join(
            staging.rows_of(each, list(self.columns)) for each in alike.values()
        )

    def _not_data(self) -> str:
        """A line of totals, or the header again where files were put end to end."""
        names, first = list(self.columns), next(iter(self.columns.values()))
        gaps = [f"coalesce(trim(r{n}), '') = ''" for n in range(1, len(names))]
        total = "true" if first.reading.identifier else " OR ".join(gaps) or "false"
        again = " AND ".join(
            f"lower({trimmed(f'r{n}')}) = lower({quoting.text(name)})"
            for n, name in enumerate(names[:3])
        )
        quick = f"r0 >= '!' AND r0 < 'A' AND {quoting.text(names[0])} >= 'A'"
        return (
            f"(CASE WHEN {quick} THEN false WHEN {among('lower(trim(r0))', _TOTALS)} THEN {total}"
            f" ELSE {again} END)"
        )

    def _odd_lines(self, file: Staged, strict: set[str]) -> dict[str | None, tuple[int, list[int]]]:
        """For each column, how many values do not fit and the first lines. None is for rows."""
        tests: dict[str | None, str] = {None: "skipped"}
        for n, name in enumerate(self.columns):
            found = self.found[name]
            reading = replace(found.reading, type=found.nearly or found.reading.type)
            if _can_lose(reading):
                value = reading.value(f"r{n}", name in strict)
                tests[name] = f"NOT skipped AND {_lost(reading, f'r{n}', value)}"
        lines = ", ".join(
            f"CASE WHEN {test} THEN line END AS odd{n}" for n, test in enumerate(tests.values())
        )
        items = ", ".join(f"count(odd{n}), min(odd{n}, {_LISTED_LINES})" for n in range(len(tests)))
        rows = staging.rows_of([file], list(self.columns), numbered=True)
        marked = f"SELECT *, {self._not_data()} IS TRUE AS skipped FROM ({rows})"
        (row,) = self.connection.execute(
            f"SELECT {items} FROM (SELECT {lines} FROM ({marked}))"
        ).fetchall()
        return {name: (row[2 * n], row[2 * n + 1]) for n, name in enumerate(tests) if row[2 * n]}

    def _warnings(self, file: Staged, look: bool) -> list[str]:
        where = file.layout.path.name
        warnings = [
            listed(f"Rows of {where} that {what}", len(lines), lines)
            for what, lines in file.remarks.items()
            if lines
        ]
        for name, (count, lines) in self._odd_lines(file, set()).items() if look else ():
            if name is None:
                about = f"Rows of {where} that are totals or repeat the header, and are skipped"
            elif self.found[name].nearly and self.found[name].reading.identifier:
                about = (
                    f"{name} is read as text. Values in {where} that are not whole numbers like "
                    "the rest, and may be a footer or a stand-in"
                )
            elif nearly := self.found[name].nearly:
                about = (
                    f"{name} is read as text. If it should be {nearly}, make its values "
                    'alike, or set its "type" or the '
                    f'table\'s "missing". Values in {where} that stand in the way'
                )
            else:
                about = (
                    f"Values of {name} in {where} that do not fit its type, and are read as NULL"
                )
            warnings.append(listed(about, count, lines))
        return warnings


def _can_lose(reading: Reading) -> bool:
    return reading.type != TEXT and not reading.needs


def _lost(reading: Reading, raw: str, value: str) -> str:
    absent = f"{raw} IS NOT NULL AND {value} IS NULL"
    return f"(CASE WHEN {absent} THEN NOT {reading.is_missing(trimmed(raw))} ELSE false END)"
