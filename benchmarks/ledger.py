"""Times a charge in a short log and in a long one.

    python -m benchmarks.ledger [--entries N]

A charge's time beyond its fsyncs is its CPU time: waiting for the disk takes none. The two
logs take turns, and a bare SQLite commit with the same settings shows what the disk costs.
"""

import argparse
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from fractions import Fraction
from pathlib import Path

from hushroom._catalog.policy import Policy
from hushroom._ledger import charging
from hushroom._ledger.governance import Declared, synchronise
from hushroom._ledger.ledger import Ledger
from hushroom._ledger.standing import Bill
from hushroom._privacy.mechanisms import Pure

RUNS = 100
TEXT = "SELECT region, COUNT(*) FROM customers GROUP BY region"


def bill(number: int) -> Bill:
    return Bill(f"partner {number % 12}", [Pure("count", Fraction(1, 1000))])


def filled(folder: Path, entries: int) -> Ledger:
    """A real log of charges, written in one transaction to save the wait."""
    folder.mkdir()
    ledger = Ledger(folder)
    with ledger.transaction() as log:
        synchronise(log, Declared("shop", Policy(), {}, []))
        while log.size < entries:
            charging.charge(log, "shop", bill(log.size), TEXT)
    return ledger


def charge(ledger: Ledger) -> None:
    with ledger.transaction() as log:
        charging.charge(log, "shop", bill(log.size), TEXT)
        charging.raise_alerts(log, "shop")


def bare_commit(path: Path) -> None:
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            "PRAGMA synchronous = EXTRA; CREATE TABLE IF NOT EXISTS t (x); INSERT INTO t VALUES (1)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=100_000)
    entries = parser.parse_args().entries
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        short, long = filled(folder / "short", 100), filled(folder / "long", entries)
        work = {
            "100 entries": lambda: charge(short),
            f"{entries:,} entries": lambda: charge(long),
            "A bare SQLite commit": lambda: bare_commit(folder / "bare.sqlite"),
        }
        times = {name: [] for name in work}
        for _ in range(RUNS):
            for name, run in work.items():
                cpu, wall = time.process_time(), time.perf_counter()
                run()
                times[name].append((time.process_time() - cpu, time.perf_counter() - wall))
    print("| Log | CPU time | Wall time |\n|---|---|---|")
    medians = [
        [statistics.median(each) for each in zip(*runs, strict=True)] for runs in times.values()
    ]
    for name, (cpu, wall) in zip(times, medians, strict=True):
        print(f"| {name} | {cpu * 1000:.1f} ms | {wall * 1000:.1f} ms |")
    print(
        f"\nThe long log takes {medians[1][0] / medians[0][0]:.2f} times the short one's CPU time."
    )


if __name__ == "__main__":
    main()
