"""What intake keeps for each table: its pinned types, and a typed copy of text files."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import duckdb

from hushroom._catalog.catalog import Dataset
from hushroom._catalog.settings import parse_type
from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Database
from hushroom._errors import InputError
from hushroom._intake.conversion import (
    MISSING,
    detect_types,
    from_stored,
    from_text,
    type_of_stored,
)
from hushroom._intake.files import (
    Header,
    find_files,
    parquet_rows,
    read_headers,
    require_files,
    stamp,
)
from hushroom._intake.replacing import replacing
from hushroom._intake.staging import stage
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.schema import TableSchema
from hushroom._plan.types import TEXT, Type

FORMAT_VERSION = 1


class TableStore:
    """One table's files, and its folder under `state`."""

    def __init__(self, dataset: Dataset, table: str, state: Path, database: Database) -> None:
        self._dataset, self._table, self._database = dataset, table, database
        source = dataset.settings.tables[table].path
        self._folder = state / "tables" / fingerprint(dataset.name, table, source)[:24]
        self._identifiers = {
            column for linked in dataset.identifiers() for of, column in linked if of == table
        }

    def columns(self) -> dict[str, Type]:
        """The table's columns. A column's type is detected when it is first seen, and only then.

        Privacy: the schema is public. If types were detected anew, one person's row could
        change whether a query runs.
        """
        pins = self._read("types.json")
        if pins and not find_files(self._dataset, self._table):
            return {name: parse_type(pins["types"][name.lower()]) for name in pins["columns"]}
        files = require_files(self._dataset, self._table)
        if pins.get("stamp") != (now := stamp(files)):
            headers = read_headers(files, self._database)
            known = pins.get("types", {})
            new = [name for name in headers[0].names if name.lower() not in known]
            known |= {
                name.lower(): str(type_) for name, type_ in self._detect(headers, new).items()
            }
            pins = {"stamp": now, "columns": headers[0].names, "types": known}
            self._write("types.json", pins)
        return {name: parse_type(pins["types"][name.lower()]) for name in pins["columns"]}

    def require(self) -> None:
        """Raise if the files are missing or known to be damaged. No row is read."""
        record = self._read("decoded.json")
        if (
            record.get("stamp") == stamp(require_files(self._dataset, self._table))
            and record["damaged"]
        ):
            raise InputError(
                f"a Parquet file of {self._table} holds a value that cannot be decoded",
                "the steward should export it again.",
                code="bad_file",
            )

    def rows(self, schema: TableSchema, columns: Collection[str]) -> str:
        """A DuckDB query for the typed rows, of which `columns` will be used. Reads the files."""
        files = require_files(self._dataset, self._table)
        current = fingerprint(stamp(files), [(c.name, c.type) for c in schema.columns])
        current = fingerprint(current, sorted(self._identifiers))
        copy = self._folder / "copy.parquet"
        if self._read("copy.json").get("of") != current or not copy.exists():
            headers = read_headers(files, self._database)
            if headers[0].stored is not None:
                rows = self._parquet_rows(headers, schema)
                self._decode_once(headers, rows, columns)
                return rows
            self._write("copy.json", {"of": current} | self._copy(headers, schema, copy))
        return f"SELECT * FROM {parquet_rows([copy])}"

    def problems(self) -> list[str]:
        """What the last copy skipped or could not read. This is for the steward's eyes only."""
        return list(self._read("copy.json").get("warnings", []))

    def _detect(self, headers: list[Header], names: list[str]) -> dict[str, Type]:
        if not names:
            return {}
        with self._database.session() as connection:
            if headers[0].stored is not None:
                files = quoting.paths([header.path for header in headers])
                union = f"read_parquet({files}, union_by_name = true, hive_partitioning = false)"
                stored = connection.execute(f"DESCRIBE FROM {union}").fetchall()
                return {row[0]: type_of_stored(row[1]) for row in stored if row[0] in names}
            stage(connection, headers, self._prepared_folder())
            detected = {}
            for name in names:
                candidates, sql = detect_types(
                    quoting.name(name), name.lower() in self._identifiers
                )
                fits = zip(candidates, connection.execute(sql).fetchall()[0], strict=True)
                detected[name] = next((type_ for type_, fit in fits if fit), TEXT)
            return detected

    def _parquet_rows(self, headers: list[Header], schema: TableSchema) -> str:
        """Each file is converted from its own types, so none changes how another is read."""
        alike: dict[tuple[tuple[str, str], ...], list[Path]] = {}
        for header in headers:
            layout = zip((n.lower() for n in header.names), header.stored or (), strict=True)
            alike.setdefault(tuple(layout), []).append(header.path)
        parts = []
        for columns, files in alike.items():
            stored, items = dict(columns), []
            for each in schema.columns:
                name, key = quoting.name(each.name), each.name.lower()
                value = from_stored(
                    f"file.{name}", stored[key], each.type, key in self._identifiers
                )
                items.append(f"{value} AS {name}")
            parts.append(f"SELECT {', '.join(items)} FROM {parquet_rows(files)} AS file")
        return " UNION ALL ".join(parts)

    def _decode_once(self, headers: list[Header], rows: str, columns: Collection[str]) -> None:
        """Decode each column whole before a query uses it, where one cell can defeat the reader.

        Privacy: otherwise a query could aim at that cell, and learn from the error whose it is.
        """
        now, record = stamp([each.path for each in headers]), self._read("decoded.json")
        done = record["columns"] if record.get("stamp") == now else []
        fragile = {
            name.lower()
            for header in headers
            for name, stored in zip(header.names, header.stored or (), strict=True)
            if not type_of_stored(stored).numeric and stored not in ("BOOLEAN", "DATE")
        }
        new = sorted({name.lower() for name in columns} & fragile - set(done))
        if new:
            record = {"stamp": now, "columns": done + new, "damaged": False}
            with self._database.session() as connection:
                try:
                    connection.execute(
                        f"SELECT max(hash({', '.join(map(quoting.name, new))})) FROM ({rows})"
                    )
                except (duckdb.DataError, duckdb.ProgrammingError):
                    record["damaged"] = True
            self._write("decoded.json", record)
        self.require()

    def _copy(self, headers: list[Header], schema: TableSchema, copy: Path) -> dict[str, Any]:
        items, misfits = [], []
        for each in schema.columns:
            raw = f"raw.{quoting.name(each.name)}"
            value = from_text(raw, each.type, each.name.lower() in self._identifiers)
            items.append(f"{value} AS {quoting.name(each.name)}")
            lost = f"{value} IS NULL AND lower(trim({raw})) NOT IN {MISSING}"
            misfits.append("0" if each.type == TEXT else f"count(*) FILTER (WHERE {lost})")
        # A line of delimiters alone is what a spreadsheet writes for an empty row.
        filled = "trim(concat(*COLUMNS(*))) <> ''"
        with self._database.session() as connection:
            warnings = stage(connection, headers, self._prepared_folder())
            counts = connection.execute(
                f"SELECT {', '.join(misfits)}, count(*) FROM raw"
            ).fetchall()
            with replacing(copy) as draft:
                connection.execute(
                    f"COPY (SELECT {', '.join(items)} FROM (FROM raw WHERE {filled}) AS raw)"
                    f" TO {quoting.text(str(draft))} (FORMAT parquet)"
                )
        warnings += [
            f"Values of {column.name} that do not fit its type are read as NULL: {count:,}."
            for column, count in zip(schema.columns, counts[0], strict=False)
            if count
        ]
        return {"warnings": warnings}

    def _prepared_folder(self) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder

    def _read(self, name: str) -> dict[str, Any]:
        path = self._folder / name
        if not path.exists():
            return {}
        try:
            record: dict[str, Any] = json.loads(path.read_bytes())
            if record["version"] == FORMAT_VERSION:
                return record
        except (ValueError, KeyError, TypeError):
            pass
        raise InputError(
            f"the stored types of {self._table} are damaged, or come from a later release",
            f"upgrade Hushroom, or delete {self._folder} to detect them again.",
            code="bad_state",
        )

    def _write(self, name: str, record: dict[str, Any]) -> None:
        with replacing(self._prepared_folder() / name) as draft:
            draft.write_text(json.dumps({"version": FORMAT_VERSION} | record), encoding="utf-8")
