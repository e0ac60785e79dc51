"""Synthetic tables of ACS and Adult at ε = 1 and δ = 1e-6, beside dpmm's AIM.

    python -m benchmarks.synth [--data acs|adult] [--runs N] [--peer PYTHON]

The data is read from the folder HUSHROOM_DATA. dpmm runs once, and takes about an hour.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import yaml

from benchmarks.clock import timed
from benchmarks.synth_data import MISSING, coded, columns_of, error

EPSILON, DELTA = "1", "1e-6"
POLICY = {"delta": 1e-5, "min_cohort": 0}


def peer(python: Path, name: str, folder: Path) -> tuple[np.ndarray, float]:
    given, made = folder / "given.npy", folder / "made.npy"
    np.save(given, coded(name)[1])
    command = [python, "-m", "benchmarks.synth_peer", given, made, EPSILON, DELTA]
    cpu, _ = timed(partial(subprocess.run, command, check=True))
    return np.load(made), cpu


def ours(method: str, declared: bool, name: str, folder: Path) -> tuple[np.ndarray, float]:
    """With `declared`, it is given the peer's codes and domains. Otherwise, only the raw cells."""
    names, codes = coded(name)
    cells = dict(zip(names, codes.tolist(), strict=True)) if declared else columns_of(name)
    lines = (",".join(map(str, row)) for row in (names, *zip(*cells.values(), strict=True)))
    (folder / "t.csv").write_text("\n".join(lines))
    domains = {each: {"values": sorted(set(cells[each]))} for each in names if declared}
    table = {
        "path": "t.csv",
        "one_row_per_person": True,
        "missing": [MISSING[name]],
        "columns": domains,
    }
    settings = {"version": 1, "datasets": {name: {"tables": {"t": table}, "policy": POLICY}}}
    (folder / "hushroom.yaml").write_text(yaml.safe_dump(settings))
    command = [sys.executable, "-m", "hushroom", "-C", folder, "synth", "t", "--method", method]
    command += ["--epsilon", EPSILON, "--delta", DELTA, "--output", folder / "made.parquet"]
    cpu, _ = timed(partial(subprocess.run, command, check=True, capture_output=True))
    rows = duckdb.read_parquet(str(folder / "made.parquet")).fetchall()
    made = dict(zip(names, zip(*rows, strict=True), strict=True))
    if not declared:
        return coded(name, made)[1], cpu
    return np.array([[max(cells[n]) + 1 if v is None else v for v in made[n]] for n in names]), cpu


def report(name: str, label: str, runs: int, make) -> None:
    real, found = coded(name)[1], []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            made, cpu = make(name, Path(folder))
        found.append((error(real, made, 2), error(real, made, 3), cpu))
    two, three, cpu = map(statistics.mean, zip(*found, strict=True))
    print(f"| {name} | {label} | {two:.4f} | {three:.4f} | {cpu:,.0f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", choices=MISSING, nargs="+", default=list(MISSING))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer", type=Path, default=Path(sys.prefix, "dpmm/bin/python"))
    options = parser.parse_args()
    print("| Data | Method | 2-way error | 3-way error | CPU time |\n|---|---|---|---|---|")
    for name in options.data:
        if options.peer.exists():
            report(name, "dpmm's AIM", 1, partial(peer, options.peer))
        report(name, "AIM", options.runs, partial(ours, "aim", True))
        report(name, "MST", options.runs, partial(ours, "mst", True))
        report(name, "AIM, with nothing declared", options.runs, partial(ours, "aim", False))


if __name__ == "__main__":
    main()
