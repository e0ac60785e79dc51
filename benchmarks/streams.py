"""The error of a running total, beside two simple ways to spend the same ρ.

    python -m benchmarks.streams [--runs N]

The stream is the real one. Nobody is above the allowance, so the error is noise alone.
"""

import argparse
import datetime as dt
import tempfile
from fractions import Fraction
from pathlib import Path

import duckdb
import numpy as np
import yaml

import hushroom
from hushroom._privacy.noise import Sensitivity, calibrate
from hushroom._privacy.renyi import largest_rho
from hushroom._privacy.sampler import add_noise

START, ALLOWANCE, PEOPLE = dt.date(2020, 1, 1), 10, 2000
POLICY = {"epsilon": 1e6, "delta": 0.01, "min_cohort": 0, "max_risk": 1}


def open_visits(folder: Path, every: str, steps: int) -> tuple[hushroom.Workspace, np.ndarray]:
    """A workspace, and its true running totals."""
    step = f"(n * 7919 % {steps})::INT"
    visits = duckdb.sql(
        f"SELECT n // {ALLOWANCE} AS person, DATE '{START}' + INTERVAL ({step}) {every} AS day"
        f" FROM range({PEOPLE * ALLOWANCE}) AS numbers(n)"
    )
    visits.write_parquet(str(folder / "visits.parquet"))
    tables = {"visits": {"path": "visits.parquet", "person": "person"}}
    settings = {"version": 1, "datasets": {"site": {"tables": tables, "policy": POLICY}}}
    (folder / "hushroom.yaml").write_text(yaml.safe_dump(settings))
    counts = visits.aggregate("day, count(*)", "day").order("day").fetchall()
    return hushroom.open(folder), np.cumsum([count for _, count in counts])


def noise(steps: int, squared_sensitivity: int) -> np.ndarray:
    rho = largest_rho(Fraction(1), Fraction(1, 10**6))
    law = calibrate("gaussian", rho, Sensitivity(None, squared_sensitivity), steps)
    return np.array(add_noise([0] * steps, law))


def compare(every: str, steps: int, runs: int) -> None:
    ours, covered = [], []
    with tempfile.TemporaryDirectory() as folder:
        workspace, truth = open_visits(Path(folder), every, steps)
        terms = {"start": START, "every": every, "steps": steps, "allowance": ALLOWANCE}
        for run in range(runs):
            stream = workspace.stream(f"run {run}")
            stream.open("SELECT COUNT(*) FROM visits", time="day", **terms, epsilon=1, delta=1e-6)
            answer = stream.publish()
            ours.append([total for _, total in answer.rows] - truth)
            pairs = zip(answer.intervals, truth, strict=True)
            covered += [low <= true <= high for (_, (low, high)), true in pairs]
    fresh = [np.maximum(noise(steps, steps * ALLOWANCE**2), -truth) for _ in range(runs)]
    summed = [np.maximum(noise(steps, ALLOWANCE**2).cumsum(), -truth) for _ in range(runs)]
    own, *others = (np.sqrt(np.mean(np.square(each))) for each in (ours, fresh, summed))
    beside = " | ".join(f"{each:,.0f} ({each / own:.1f} times)" for each in others)
    print(f"| {steps} {every}s | {own:,.0f} | {beside} | {np.mean(covered):.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    print("| Steps | Stream | Fresh noise on each total | Summed increments | Intervals cover |")
    print("|---|---|---|---|---|")
    compare("month", 60, runs)
    compare("day", 365, runs)


if __name__ == "__main__":
    main()
