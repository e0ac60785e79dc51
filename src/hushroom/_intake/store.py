"""One table as intake keeps it: its pinned columns, and a typed copy unless it is Parquet."""

import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from hushroom._catalog.catalog import Dataset
from hushroom._catalog.settings import parse_type
from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Database
from hushroom._engines.recent import Recent
from hushroom._errors import InputError
from hushroom._intake import databases, parquet, snapshots
from hushroom._intake.conversion import MISSING_IN_TEXT, Reading
from hushroom._intake.detection import Detected, Unknown, continued
from hushroom._intake.files import find_files, require_files, stamp, stored_name
from hushroom._intake.folder import COPY, Folder
from hushroom._intake.layouts import Layout, column_names, read_layouts, seen_in
from hushroom._intake.loading import Load, copied_rows
from hushroom._intake.progress import progress_bar
from hushroom._intake.replacing import replacing
from hushroom._intake.shapes import Expected, Seen
from hushroom._intake.text import bad_file
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.schema import TableSchema
from hushroom._plan.types import TEXT, Type

_Found = TypeVar("_Found")


@dataclass(frozen=True)
class Intake:
    """What all of a workspace's tables share. `lock` lets one load run at a time.

    `footers` has what Parquet files say of themselves, by their stamps. It is never shown.
    """

    folder: Path
    database: Database
    lock: Callable[[], AbstractContextManager[None]]
    footers: Recent[Any] = field(default_factory=lambda: Recent(most=256))


@dataclass(frozen=True)
class Exclusion:
    """Keeps forgotten people out of a copy. `name` changes whenever its effect could.

    `apply` takes a query and the SQL for its `column`, and gives a query for the rows to keep.
    """

    name: str
    column: str
    apply: Callable[[str, str], str]


class TableStore:
    """With `excludes`, some people must be kept out of the copy.

    With `anew`, each new file shows for itself how it writes numbers and dates. That is for a
    room, whose parties see and approve any change of a type.
    """

    def __init__(
        self,
        dataset: Dataset,
        table: str,
        intake: Intake,
        excludes: bool = False,
        anew: bool = False,
    ) -> None:
        self._excludes = excludes and not dataset.settings.tables[table].public
        self._anew = anew
        self._dataset, self._table, self._intake = dataset, table, intake
        self._settings = settings = dataset.settings.tables[table]
        # Another table of the same database has types of its own.
        name = fingerprint(dataset.name, table, settings.path, *filter(None, [settings.table]))[:24]
        self._folder = Folder(intake.folder / name, table)
        self._declared = {name.strip().lower(): each for name, each in settings.columns.items()}
        self._identifiers = {
            column for linked in dataset.identifiers() for of, column in linked if of == table
        }
        self._pins: dict[str, Any] = {}
        self._read: list[Path] = []
        # Only a room's tables have a location. A party's file is never given to DuckDB to attach.
        self._stored = None if dataset.location else stored_name(dataset, table)
        self._opened: list[list[str | int]] | None = None

    def columns(self, may_read: bool = True, steward: bool = False) -> dict[str, Type]:
        """The table's columns. A column's type is detected when it is first seen, and only then.

        Privacy: the schema is public. If types were detected anew, one person's row could
        change whether a query runs. Without `may_read`, declarations stand in for unseen files.
        Only for the `steward` is a header taken that lacks a pinned column.
        """
        self._pins = self._folder.read("types.json")
        files = find_files(self._dataset, self._table)
        settings = self._settings
        if not may_read and not self._pins and not settings.public:
            named = [*(settings.names or ()), *settings.columns, *sorted(self._identifiers)]
            return dict.fromkeys({each.lower(): each for each in named}.values(), TEXT)
        if not self._pins or (files and (may_read or settings.public)):
            seen = [stamp(files or require_files(self._dataset, self._table)), self._settings.shape]
            if self._pins.get("seen") != seen:
                with self._intake.lock():
                    self._pin(files, seen, steward)
        return {name: self._pinned(name).reading.type for name in self._pins["layout"]["names"]}

    def readings(self, schema: TableSchema) -> dict[str, Reading]:
        return {
            each.name: replace(self._pinned(each.name).reading, type=each.type)
            for each in schema.columns
        }

    @property
    def headed(self) -> bool:
        return not self._is_text or bool(self._pins["layout"]["header"])

    @property
    def is_database(self) -> bool:
        """If so, the first `rows` finds any fault in the file, and later ones leave it alone."""
        return "duckdb" in self._pins["layout"]["formats"]

    @property
    def is_copied(self) -> bool:
        return "parquet" not in self._pins["layout"]["formats"]

    def require(self) -> None:
        """Raise if the files are missing or known to be damaged. No row is read."""
        record, files = self._folder.read("decoded.json"), require_files(self._dataset, self._table)
        if record.get("stamp") == stamp(files) and record["damaged"]:
            raise InputError(
                f"a Parquet file of {self._table} holds a value that cannot be decoded",
                "the steward should export it again.",
                code="bad_file",
            )

    def rows(
        self, schema: TableSchema, columns: Collection[str], exclusion: Exclusion | None
    ) -> str:
        """A DuckDB query for the typed rows, of which `columns` will be used. Reads the files."""
        files, readings = require_files(self._dataset, self._table), self.readings(schema)
        if not self.is_copied:
            layouts = self._from_footers("layouts", files, lambda: self._layouts(files))
            self._read = files
            rows = parquet.typed_rows(layouts, readings)
            self._decode_once(layouts, rows, [*columns, *self._identifiers])
            return exclusion.apply(rows, quoting.name(exclusion.column)) if exclusion else rows
        copy = self._folder.path / COPY
        if self.is_database:
            self._snapshot(files[0], readings, exclusion)
            self._read = [copy]
            return snapshots.snapshot_rows(copy, readings)
        without = exclusion.name if exclusion else None
        wanted = {"of": self._copy_name(files, readings), "without": without}
        if not copy.exists() or not wanted.items() <= self._folder.read("copy.json").items():
            # Whatever the exclusion reads must be loaded first, outside this table's lock.
            keep = self._kept(exclusion, list(readings)) if exclusion else None
            with self._intake.lock():
                record = self._folder.read("copy.json")
                if not copy.exists() or not wanted.items() <= record.items():
                    known = {n: replace(self._pinned(n), reading=r) for n, r in readings.items()}
                    self._load(files, self._layouts(files), known, keep, without)
        self._read = [copy]
        return copied_rows(copy, list(readings))

    def size(self) -> float:
        """How many rows the files behind the latest `rows` hold. It is never shown."""
        files, database = self._read, self._intake.database
        return self._from_footers("size", files, lambda: parquet.count_rows(database, files))

    def version(self, schema: TableSchema) -> str:
        """Changes whenever the table's rows could. It is never shown."""
        now = self._opened or stamp(find_files(self._dataset, self._table))
        return fingerprint(now, self._settings.shape, self.readings(schema))

    def unpin_layout(self) -> None:
        """Let the next file have any format and header."""
        if pins := self._folder.read("types.json"):
            self._folder.write("types.json", pins | {"seen": [None, None]})

    def discard(self) -> None:
        shutil.rmtree(self._folder.path, ignore_errors=True)

    def problems(self) -> list[str]:
        """What the last copy skipped or could not read. This is for the steward's eyes only."""
        return list(self._folder.read("copy.json").get("warnings", []))

    @property
    def _is_text(self) -> bool:
        return self.is_copied and not self.is_database

    def _pin(self, files: list[Path], seen: list[Any], steward: bool) -> None:
        self._pins = self._folder.read("types.json")
        if self._pins.get("seen") == seen:
            return
        try:
            layouts = self._layouts(files)
        except InputError as error:
            # Privacy: a lock stops only what reads rows, or it would show that the file changed.
            if error.code == databases.LOCKED and self._pins and self.is_database and not steward:
                return
            if not steward or error.code != "header_changed":
                raise
            layouts = self._new_headers(files, error)
        names, first = column_names(layouts), layouts[0]
        types, new = dict(self._pins.get("types", {})), {}
        if first.format == "parquet":
            with self._intake.database.session() as connection:
                stored = parquet.stored_types(connection, layouts)
            new = {name: Detected(Reading(stored[name.lower()])) for name in names}
        elif first.format == "duckdb":
            new = {
                name: Detected(Reading(snapshots.type_for(own, name.lower() in self._identifiers)))
                for name, own in zip(first.names, first.stored, strict=True)
            }
        elif self._anew:
            found = self._load(files, layouts, {n: self._unknown(n) for n in names}, None, None)
            new = {
                n: continued(self._pinned(n), each) if n.lower() in types else each
                for n, each in found.items()
            }
            types = {name: each for name, each in types.items() if name not in map(str.lower, new)}
        elif any(name.lower() not in types for name in names):
            columns = {
                n: self._effective(n) if n.lower() in types else self._unknown(n) for n in names
            }
            new = self._load(files, layouts, columns, None, None)
            if self._excludes:
                (self._folder.path / COPY).unlink()
        for name, each in new.items():
            reading, nearly = each.reading, each.nearly and str(each.nearly)
            pin = {"type": str(reading.type), "mark": reading.mark, "order": reading.order}
            types.setdefault(name.lower(), pin | {"nearly": nearly})
        self._pins = {"seen": seen, "types": types, "layout": asdict(seen_in(layouts))}
        self._folder.write("types.json", self._pins)

    def _from_footers(self, what: str, files: list[Path], read: Callable[[], _Found]) -> _Found:
        found: _Found = self._intake.footers.get(fingerprint(what, stamp(files)), read)
        return found

    def _layouts(self, files: Sequence[Path]) -> list[Layout]:
        pins = self._pins
        same = pins and pins["seen"][1] == self._settings.shape and self._is_text
        seen = Seen(**pins["layout"]) if same else None
        expected = Expected(
            self._settings, {*self._identifiers, *self._declared}, seen, self._stored
        )
        return read_layouts(files, expected, self._intake.database)

    def _new_headers(self, files: Sequence[Path], error: InputError) -> list[Layout]:
        """Most of the old names must be left, or a person's row could be taken for the header."""
        before = set(self._pins["layout"]["header"])
        layouts = read_layouts(files, Expected(self._settings, before), self._intake.database)
        if any(2 * len(before.intersection(each.header)) < len(before) for each in layouts):
            hint = 'restore its header, or set the table\'s "header" and "names".'
            raise InputError(error.message, hint, code=error.code)
        return layouts

    def _unknown(self, name: str) -> Unknown:
        settings, declared = self._settings, self._declared.get(name.lower())
        values = declared.values or () if declared else ()
        missing = settings.missing
        if missing is None:
            missing = [each for each in MISSING_IN_TEXT if each not in values]
        reading = Reading(
            TEXT,
            identifier=name.lower() in self._identifiers,
            missing=tuple(each or "NULL" for each in missing),
        )
        type_ = parse_type(declared.type) if declared and declared.type else None
        return Unknown(name, reading, type_, settings.decimal_mark, settings.date_order)

    def _pinned(self, name: str) -> Detected:
        """As it was detected, unless the steward now says how numbers and dates are written."""
        unknown, pin = self._unknown(name), self._pins.get("types", {}).get(name.lower())
        if pin is None:
            return Detected(unknown.reading)
        mark, order = unknown.mark or pin["mark"], unknown.order or pin["order"]
        native = bool({"json", "xlsx"}.intersection(self._pins["layout"]["formats"]))
        reading = replace(
            unknown.reading, type=parse_type(pin["type"]), mark=mark, order=order, native=native
        )
        return Detected(
            reading, parse_type(pin["nearly"]) if pin["nearly"] and not unknown.type else None
        )

    def _effective(self, name: str) -> Detected:
        pinned = self._pinned(name)
        return replace(
            pinned,
            reading=replace(pinned.reading, type=self._unknown(name).type or pinned.reading.type),
        )

    def _copy_name(self, files: list[Path], readings: Mapping[str, Reading]) -> str:
        return fingerprint(stamp(files), self._settings.shape, dict(readings))

    def _kept(self, exclusion: Exclusion, names: list[str]) -> str:
        """A query for the rows to keep of a new copy, which it reads as `draft`."""
        place = [each.lower() for each in names].index(exclusion.column.lower())
        return exclusion.apply("FROM draft", f"c{place}")

    def _load(
        self,
        files: list[Path],
        layouts: Sequence[Layout],
        columns: Mapping[str, Detected | Unknown],
        keep: str | None,
        without: str | None,
    ) -> dict[str, Detected]:
        before, intake = stamp(files), self._intake
        with (
            progress_bar(f"Reading {self._table}", files) as report,
            replacing(self._folder.prepared() / COPY) as draft,
            intake.database.session() as connection,
        ):
            load = Load(connection, layouts, columns, draft, report)
            load.run()
            if keep is not None:
                load.keep_only(keep)
        name = self._copy_name(files, {each: load.found[each].reading for each in columns})
        # A file that changed while it was being read is read again next time.
        record = {"of": name if stamp(files) == before else None, "without": without}
        self._folder.write("copy.json", record | {"warnings": load.warnings})
        return load.found

    def _snapshot(
        self, file: Path, readings: Mapping[str, Reading], exclusion: Exclusion | None
    ) -> None:
        """Bring the copy of a database's table up to date, as of this store's first look at it.

        Privacy: that look opens the file even if the copy is current, so that an error about
        a lock does not show whether the file changed.
        """
        copy, stored = self._folder.path / COPY, str(self._stored)
        wanted = {"of": fingerprint(dict(readings)), "without": exclusion and exclusion.name}

        def is_current(**more: object) -> bool:
            return (
                copy.exists() and (wanted | more).items() <= self._folder.read("copy.json").items()
            )

        if self._opened and is_current():
            return
        keep = self._kept(exclusion, list(readings)) if exclusion else None
        with self._intake.lock(), databases.opened(file, self._intake.database) as connection:
            now = stamp([file])
            if not is_current(stamp=now):
                table = databases.find_table(connection, file, stored)
                snapshots.require_columns(file, table, readings)
                with replacing(self._folder.prepared() / COPY) as draft:
                    warnings = snapshots.write_snapshot(connection, table, readings, keep, draft)
                    if stamp([file]) != now:
                        raise bad_file(file, "changed while it was being read", "try again.")
                self._folder.write("copy.json", wanted | {"stamp": now, "warnings": warnings})
        self._opened = now

    def _decode_once(self, layouts: Sequence[Layout], rows: str, columns: Collection[str]) -> None:
        """Decode each column whole before a query uses it, where one cell can defeat the reader.

        Privacy: otherwise a query could aim at that cell, and learn from the error whose it is.
        """
        now, record = stamp([each.path for each in layouts]), self._folder.read("decoded.json")
        done = record["columns"] if record.get("stamp") == now else []
        new = sorted(
            {name.lower() for name in columns} & parquet.fragile_columns(layouts) - set(done)
        )
        if new:
            with self._intake.database.session() as connection:
                damaged = not parquet.decodes(connection, rows, new)
            self._folder.write(
                "decoded.json", {"stamp": now, "columns": done + new, "damaged": damaged}
            )
        self.require()
