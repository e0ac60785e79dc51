"""A million reports of each protocol, from a file to an estimate, beside multi-freq-ldpy."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import hushroom
from hushroom._survey import estimators, totals
from hushroom._survey.reports import Reader
from hushroom.local import _Terms

EPSILON = 1
SIZES = (8, 32, 1024)
# The peer hashes every value for every report, so a million would take it minutes.
HASHED_BY_PEER = 50_000


def median_seconds(work: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def new_survey(folder: Path, size: int) -> hushroom.Survey:
    root = Path(tempfile.mkdtemp(dir=folder))
    surveys = {"s": {"epsilon": EPSILON, "values": list(range(size))}}
    (root / "hushroom.yaml").write_text(json.dumps({"version": 1, "surveys": surveys}))
    return hushroom.open(root).local("s")


def shares_from(folder: Path, size: int, reports: Path | list[str]) -> np.ndarray:
    survey = new_survey(folder, size)
    survey.collect(reports)
    return np.array([row[-1] for row in survey.estimate().rows[:-1]])


def compare(folder: Path, size: int, count: int, peer: Path) -> str:
    weights = 1 / np.arange(1, size + 1)
    values = np.random.default_rng(1).choice(size, count, p=weights / weights.sum())
    terms = _Terms(new_survey(folder, size).terms())
    protocol, reports = terms.protocol, [terms.randomise(each) for each in values.tolist()]
    (file := folder / "reports.jsonl").write_text(text := "\n".join(reports) + "\n")
    whole = median_seconds(lambda: shares_from(folder, size, file))
    (batch,) = Reader(terms).batches([text])

    def add_up() -> object:
        support = totals.support(protocol, totals.of(protocol, batch.data))
        return estimators.counts(protocol, support, count)

    alone = median_seconds(add_up)
    some = min(count, HASHED_BY_PEER) if protocol.name == "hashing" else count
    np.save(folder / "values.npy", values[:some])
    command = [peer, "-m", "benchmarks.ldpy", protocol.name, folder / "values.npy", size, EPSILON]
    theirs = json.loads(subprocess.check_output(list(map(str, command))))
    seconds = theirs["seconds"] * count / some
    truth = np.bincount(values[:some], minlength=size) / some
    ours = shares_from(folder, size, reports[:some])
    errors = (
        f"{np.sqrt(np.mean((each - truth) ** 2)):.2%}"
        for each in (ours, ours.clip(0) / ours.clip(0).sum(), np.array(theirs["shares"]))
    )
    return (
        f"| {protocol.name}, {size:,} values | {whole:.1f} s | {alone:.3f} s | {seconds:.2f} s |"
        f" {seconds / whole:.2f} | {seconds / alone:,.0f} | {' | '.join(errors)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=1_000_000)
    parser.add_argument("--peer", type=Path, default=Path(sys.prefix, "ldpy/bin/python"))
    options = parser.parse_args()
    print(
        "| Protocol | From a file | Adding up alone | Peer | Peer over the file |"
        " Peer over adding up | Error | Error, clipped | Peer's error |\n" + "|---" * 9 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            print(compare(Path(folder), size, options.reports, options.peer), flush=True)


if __name__ == "__main__":
    main()
