"""Times four TPC-H queries beside plain DuckDB and the per-person floor.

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

from benchmarks import tpch_data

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
    "d": ("", "MEDIAN(o_totalprice)", "orders", "COUNT(*) AS n", "SUM(n)"),
}
CONTENDERS = ("plain", "floor", "hushroom")

PRIORITIES = ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"]
DECLARED = {"orders": {"o_orderpriority": {"values": PRIORITIES}}}


def statements(query: str) -> tuple[str, str]:
    """The query, and its per-person floor."""
    keys, aggregates, source, per_person, per_group = QUERIES[query]
    listed, by = (f"{keys}, ", f" GROUP BY {keys}") if keys else ("", "")
    inner = f"SELECT {listed}{per_person} FROM {source} GROUP BY {listed}o_custkey"
    return (
        f"SELECT {listed}{aggregates} FROM {source}{by}",
        f"SELECT {listed}{per_group} FROM ({inner}) AS own{by}",
    )


def in_own_process(contender: str, query: str, data: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.tpch", "--data", data, "--one", contender, query]
    return json.loads(subprocess.check_output(command))


def measure(contender: str, query: str, data: Path) -> dict[str, float]:
    """One timed run, after one that pays for imports and warms the file cache."""
    sql = statements(query)[contender == "floor"]
    with tempfile.TemporaryDirectory() as folder:
        if contender == "hushroom":
            workspace = tpch_data.open_workspace(data, Path(folder), DECLARED)
        else:
            connection = tpch_data.plain_duckdb(data)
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
    parser.add_argument("--data", type=Path, default=tpch_data.FOLDER)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    data = options.data.resolve()
    if options.one:
        print(json.dumps(measure(*options.one, data)))
        return
    tpch_data.generate(data)

    print("| Query | Plain | Floor | Hushroom | Over plain | Over floor | Peak memory | Groups |")
    print("|---|---|---|---|---|---|---|---|")
    for query in QUERIES:
        runs = {contender: [] for contender in CONTENDERS}
        for _ in range(options.runs):
            for contender in CONTENDERS:
                runs[contender].append(in_own_process(contender, query, data))
        plain, floor, ours = (statistics.median(run["cpu"] for run in runs[c]) for c in CONTENDERS)
        peak = max(run["mb"] for run in runs["hushroom"])
        groups = f"{min(run['rows'] for run in runs['hushroom']):,} of {runs['plain'][0]['rows']:,}"
        print(
            f"| {query} | {plain:.2f} s | {floor:.2f} s | {ours:.2f} s | "
            f"{ours / plain:.2f} | {ours / floor:.2f} | {peak:.0f} MB | {groups} |"
        )


if __name__ == "__main__":
    main()
