"""An answer as a Parquet file. DuckDB writes it, so that pyarrow is not needed."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from hushroom._engines.duckdb import quoting
from hushroom._results.report import PRACTICE, Report, distinct


def as_parquet(report: Report, with_intervals: bool) -> bytes:
    grid = report.grid(with_intervals)
    names = distinct([name or "column" for name in grid.header])
    columns = ", ".join(
        f"{quoting.column_of([row[n] for row in grid.rows], type_)} AS {quoting.name(name)}"
        for n, (name, type_) in enumerate(zip(names, grid.types, strict=True))
    )
    about = quoting.text(json.dumps(_about(report)))
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with TemporaryDirectory() as folder, duckdb.connect(config={**offline}) as connection:
        file = Path(folder, "answer.parquet")
        connection.execute("SET enable_progress_bar = false")
        connection.execute(
            f"COPY (SELECT {columns}) TO {quoting.text(str(file))} "
            f"(FORMAT parquet, KV_METADATA {{hushroom: {about}}})"
        )
        return file.read_bytes()


def _about(report: Report) -> dict[str, object]:
    if (record := report.record) is None:
        return {"columns": report.columns, "practice": True, "notes": [PRACTICE, *report.notes]}
    return {
        "columns": report.columns,
        "practice": False,
        "notes": report.notes,
        "charge": {"epsilon": record.epsilon, "delta": record.delta},
        "entry": record.entry,
        "computed_at": record.computed_at,
        "receipt": record.receipt,
    }
