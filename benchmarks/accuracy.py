"""Measures the error on two real data sets, with nothing declared but the person.

    python -m benchmarks.accuracy [--runs N]

The data is read from the folder HUSHROOM_DATA. Every run learns its bounds anew.
"""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path

import duckdb

import hushroom

DATA = Path(os.environ.get("HUSHROOM_DATA", Path(__file__).parents[2] / "shared" / "data"))
STAYS = "SELECT age, COUNT(*), AVG(time_in_hospital) FROM t GROUP BY age"
REVENUE = "SELECT date_trunc('month', InvoiceDate), SUM(Quantity * UnitPrice) FROM t {} GROUP BY 1"


def answers(path: Path, person: str, min_cohort: int, sql: str, runs: int) -> list[dict]:
    """The default policy, with a budget large enough to repeat the query."""
    policy = {"epsilon": 1e6, "max_risk": 1, "min_cohort": min_cohort}
    dataset = {"tables": {"t": {"path": str(path), "person": person}}, "policy": policy}
    with tempfile.TemporaryDirectory() as folder:
        settings = json.dumps({"version": 1, "datasets": {"data": dataset}})
        (Path(folder) / "hushroom.yaml").write_text(settings, encoding="utf-8")
        with hushroom.open(folder) as workspace:
            found = (workspace.query(sql, epsilon=0.5, fresh=True).rows for _ in range(runs))
            return [{key: values for key, *values in rows} for rows in found]


def stays(path: Path, runs: int) -> None:
    duckdb.read_csv(str(path), sample_size=-1).create_view("t")
    patients = f"{STAYS} HAVING COUNT(DISTINCT patient_nbr)"
    large, small = (duckdb.sql(f"{patients} {size}").fetchall() for size in ("> 10000", "< 600"))
    found = answers(path, "patient_nbr", 1000, STAYS, runs)
    worst = [
        max(
            abs(run.get(age, (0, 0))[n] / true - 1)
            for age, *row in large
            for n, true in enumerate(row)
        )
        for run in found
    ]
    withheld = sum(not any(age in run for age, *_ in small) for run in found)
    print(
        f"Hospital stays: the {len(large)} large bands are all within 5% in "
        f"{sum(e <= 0.05 for e in worst)} of {runs} runs."
    )
    print(f"  The median run's worst error is {statistics.median(worst):.1%}.")
    print(f"  The {len(small)} small bands are withheld in {withheld} of {runs} runs.")


def revenue(path: Path, runs: int) -> None:
    duckdb.read_parquet(str(path)).create_view("t")
    true = dict(duckdb.sql(REVENUE.format("WHERE CustomerID IS NOT NULL")).fetchall())
    found = answers(path, "CustomerID", 100, REVENUE.format(""), runs)
    errors = [sum(abs(run.get(month, [0])[0] - v) for month, v in true.items()) for run in found]
    totals = [sum(value for (value,) in run.values()) for run in found]
    whole = sum(true.values())
    print(
        f"Monthly revenue: {statistics.mean(map(len, found)):.1f} of "
        f"{len(true)} months are released."
    )
    print(f"  Absolute errors are {statistics.mean(errors) / whole:.0%} of the true total.")
    print(f"  The released months add up to {statistics.mean(totals) / whole:.0%} of it.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    for measure, name in (
        (stays, "diabetes/diabetic_data.csv.gz"),
        (revenue, "online_retail/online_retail.parquet"),
    ):
        if (DATA / name).exists():
            measure((DATA / name).resolve(), runs)
        else:
            print(f"Skipped {name}: set HUSHROOM_DATA to the folder that holds it.")


if __name__ == "__main__":
    main()
