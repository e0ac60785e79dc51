"""Runs the 22 TPC-H queries as written, and measures each one's error against plain DuckDB.

    python -m benchmarks.tpch_queries [--data FOLDER] [--runs N] [QUERY ...]

Rows are matched by their exact columns. The error of a noisy column is the sum of its
absolute errors over the sum of its true values, where a row that only one side has counts
in full. A query's error is that of its worst column.
"""

import argparse
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import hushroom
from benchmarks import tpch_data

HUGE = 1e15
# How many columns come before the noisy ones. The other queries have none.
_KEYS = {1: 2, 4: 1, 5: 1, 7: 3, 8: 1, 9: 2, 12: 1, 13: 1, 15: 4, 21: 1, 22: 1}
_NO_NOISY_COLUMN = (2, 11, 16, 20)


@dataclass(frozen=True)
class Comparison:
    """`missing` has the true rows that the answer lacks, and `extra` the reverse."""

    error: float
    missing: list[tuple]
    extra: list[tuple]


def compare(number: int, rows: list[tuple], truth: list[tuple]) -> Comparison:
    width = None if number in _NO_NOISY_COLUMN else _KEYS.get(number, 0)
    mine, theirs = ({row[:width]: row for row in each} for each in (rows, truth))
    missing = [row for key, row in theirs.items() if key not in mine]
    extra = [row for key, row in mine.items() if key not in theirs]
    if width is None or not truth:
        return Comparison((len(missing) + len(extra)) / max(1, len(truth)), missing, extra)

    def value(side: dict, key: tuple, column: int) -> float:
        return float(side[key][column] or 0) if key in side else 0.0

    errors = [
        sum(abs(value(mine, key, n) - value(theirs, key, n)) for key in mine | theirs)
        / (sum(abs(value(theirs, key, n)) for key in theirs) or 1)
        for n in range(width, len(truth[0]))
    ]
    return Comparison(max(errors), missing, extra)


def report(workspace: hushroom.Workspace, plain, number: int, sql: str, runs: int) -> str:
    start = time.process_time()
    truth = plain.execute(sql).fetchall()
    plain_seconds = time.process_time() - start
    try:
        limit = compare(number, workspace.query(sql, epsilon=HUGE, fresh=True).rows, truth)
    except hushroom.Refused as refusal:
        return f"| {number} | Refused: {refusal.message.partition(' (')[0]} | | | |"
    start = time.process_time()
    answers = [workspace.query(sql, epsilon=1, fresh=True) for _ in range(runs)]
    ratio = (time.process_time() - start) / runs / plain_seconds
    found = [compare(number, each.rows, truth) for each in answers]
    error = statistics.median(each.error for each in found)
    shown = statistics.median_low(len(truth) - len(each.missing) for each in found)
    free = " (free)" * (answers[0].charge.epsilon == 0)
    return (
        f"| {number} | {error:.2%}{free} | {shown:,} of {len(truth):,} | "
        f"{limit.error:.4%} | {ratio:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=tpch_data.FOLDER)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("queries", type=int, nargs="*")
    options = parser.parse_args()
    if not (texts := tpch_data.query_texts()):
        raise SystemExit('The query texts are not here: run "make bench", which fetches them.')
    data = tpch_data.generate(options.data)
    print("| Query | Error at ε = 1 | True rows shown | Error at ε = 10¹⁵ | CPU time / plain |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        workspace, plain = (
            tpch_data.open_workspace(data, Path(folder)),
            tpch_data.plain_duckdb(data),
        )
        for number in options.queries or texts:
            print(report(workspace, plain, number, texts[number], options.runs), flush=True)


if __name__ == "__main__":
    main()
