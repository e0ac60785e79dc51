"""Times three TPC-H queries beside plain DuckDB and the per-person floor.

    python -m benchmarks.tpch [--data FOLDER] [--runs N]

Each contender runs in a process of its own, so that its peak memory is its own. The
contenders take turns, so that a busy machine slows them alike.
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

import hushroom

JOINED = "lineitem JOIN orders ON l_orderkey = o_orderkey"
# The keys, the aggregates, the source, and the aggregates for one person and then for all.
QUERIES = {
    "a": (
        "o_orderpriority",
        "COUNT(*), SUM(o_totalprice), AVG(o_totalprice)",
        "orders",
        "COUNT(*) AS n, SUM(o_totalprice) AS s",
        "SUM(n), SUM(s), SUM(s) / SUM(n)",
    ),
    "b": ("o_orderdate", "COUNT(DISTINCT o_custkey)", "orders", "1 AS one", "COUNT(*)"),
    "c": (
        "l_returnflag, l_linestatus",
        "SUM(l_quantity)",
        JOINED,
        "SUM(l_quantity) AS s",
        "SUM(s)",
    ),
}
CONTENDERS = ("plain", "floor", "hushroom")

WORKSPACE = """\
version: 1
datasets:
  tpch:
    tables:
      orders:
        path: {orders}
        person: o_custkey
        columns:
          o_orderpriority: {{values: [1-URGENT, 2-HIGH, 3-MEDIUM, 4-NOT SPECIFIED, 5-LOW]}}
      lineitem:
        path: {lineitem}
        person: {{via: l_orderkey, references: orders.o_orderkey}}
    policy: {{epsilon: 1e6, delta: 0.004, max_query_epsilon: 1, min_cohort: 0, max_risk: 1}}
"""


def measure(contender: str, query: str, data: Path) -> dict[str, float]:
    """One timed run, after one that pays for imports and warms the file cache."""
    keys, aggregates, source, per_person, per_group = QUERIES[query]
    sql = f"SELECT {keys}, {aggregates} FROM {source} GROUP BY {keys}"
    if contender == "floor":
        inner = f"SELECT {keys}, {per_person} FROM {source} GROUP BY o_custkey, {keys}"
        sql = f"SELECT {keys}, {per_group} FROM ({inner}) GROUP BY {keys}"
    files = {name: str(data / f"{name}.parquet") for name in ("orders", "lineitem")}

    with tempfile.TemporaryDirectory() as folder:
        if contender == "hushroom":
            settings = WORKSPACE.format(**{name: json.dumps(path) for name, path in files.items()})
            (Path(folder) / "hushroom.yaml").write_text(settings, encoding="utf-8")
            workspace = hushroom.open(folder)
        else:
            connection = duckdb.connect(config={"enable_external_file_cache": False})
            for name, path in files.items():
                connection.read_parquet(path).create_view(name)
        for _ in range(2):
            start = time.process_time()
            if contender == "hushroom":
                rows = workspace.query(sql, epsilon=1, fresh=True).rows
            else:
                rows = connection.execute(sql).fetchall()
            seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "cpu": seconds,
        "mb": peak / 2 ** (20 if sys.platform == "darwin" else 10),
        "rows": len(rows),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=Path(__file__).parent / "data")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    data = options.data.resolve()
    if options.one:
        print(json.dumps(measure(*options.one, data)))
        return
    if not (data / "lineitem.parquet").exists():
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "-s", "1", "--output-dir", data], check=True)

    print("| Query | Plain | Floor | Hushroom | Hushroom / floor | Peak memory | Groups |")
    print("|---|---|---|---|---|---|---|")
    for query in QUERIES:
        runs = {contender: [] for contender in CONTENDERS}
        for _ in range(options.runs):
            for contender in CONTENDERS:
                command = [
                    sys.executable,
                    "-m",
                    "benchmarks.tpch",
                    "--data",
                    data,
                    "--one",
                    contender,
                    query,
                ]
                runs[contender].append(json.loads(subprocess.check_output(command)))
        plain, floor, ours = (statistics.median(run["cpu"] for run in runs[c]) for c in CONTENDERS)
        peak = max(run["mb"] for run in runs["hushroom"])
        groups = f"{min(run['rows'] for run in runs['hushroom']):,} of {runs['plain'][0]['rows']:,}"
        print(
            f"| {query} | {plain:.2f} s | {floor:.2f} s | {ours:.2f} s | "
            f"{ours / floor:.2f} | {peak:.0f} MB | {groups} |"
        )


if __name__ == "__main__":
    main()
