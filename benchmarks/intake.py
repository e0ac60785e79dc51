"""Times the first load of a 1 GB CSV file beside DuckDB's own reader.

    python -m benchmarks.intake [--data FOLDER] [--runs N]

The file is TPC-H's lineitem, with a third of its rows again to reach 1 GB. Each contender
runs in a process of its own, and detects the types itself.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import yaml

import hushroom
from benchmarks import tpch_data

CONTENDERS = {
    "table": "DuckDB, into a table in memory",
    "parquet": "DuckDB, into a Parquet file",
    "hushroom": "Hushroom",
}


def write_file(data: Path) -> Path:
    file, rows = data / "lineitem.csv", f"FROM '{data / 'lineitem.parquet'}'"
    if not file.exists():
        duckdb.sql(f"{rows} UNION ALL {rows} WHERE l_orderkey % 3 = 0").write_csv(str(file))
    return file


def measure(contender: str, file: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        table = {"path": str(file), "person": "l_orderkey"}
        settings = {"version": 1, "datasets": {"tpch": {"tables": {"lineitem": table}}}}
        Path(folder, "hushroom.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")
        workspace = hushroom.open(folder) if contender == "hushroom" else None
        connection = duckdb.connect(config={"preserve_insertion_order": False})
        wall, cpu = time.perf_counter(), time.process_time()
        if workspace:
            ((rows,),) = workspace.query(
                "SELECT COUNT(*) FROM lineitem WHERE l_orderkey < 9999"
            ).rows
        elif contender == "table":
            ((rows,),) = connection.execute(f"CREATE TABLE t AS FROM '{file}'").fetchall()
        else:
            ((rows,),) = connection.execute(
                f"COPY (FROM '{file}') TO '{folder}/t.parquet'"
            ).fetchall()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    if not rows:
        raise RuntimeError(f"{contender} read nothing")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {"wall": wall, "cpu": cpu, "mb": peak / 2 ** (20 if sys.platform == "darwin" else 10)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=tpch_data.FOLDER)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--one", help=argparse.SUPPRESS)
    options = parser.parse_args()
    file = write_file(tpch_data.generate(options.data))
    if options.one:
        print(json.dumps(measure(options.one, file)))
        return
    runs = {contender: [] for contender in CONTENDERS}
    for _ in range(options.runs):
        for contender, found in runs.items():
            command = [sys.executable, "-m", "benchmarks.intake", "--data", file.parent]
            found.append(
                json.loads(subprocess.check_output([*command, "--one", contender]).splitlines()[-1])
            )
    print(f"{file.stat().st_size / 1e9:.2f} GB\n\n| Reader | Wall time | CPU time | Peak memory |")
    print("|---|---|---|---|")
    for contender, found in runs.items():
        wall, cpu, peak = (
            statistics.median(run[k] for run in found) for k in ("wall", "cpu", "mb")
        )
        print(f"| {CONTENDERS[contender]} | {wall:.1f} s | {cpu:.1f} s | {peak:,.0f} MB |")


if __name__ == "__main__":
    main()
