"""Times work that other processes do."""

import time
from contextlib import suppress

import psutil


def cpu_seconds(*others: int) -> float:
    """Of this process, of `others`, and of all their descendants, living or ended."""
    roots = [psutil.Process(), *map(psutil.Process, others)]
    total = 0.0
    for process in {p for root in roots for p in (root, *root.children(recursive=True))}:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def timed(work, *others: int) -> tuple[float, float]:
    """CPU seconds and wall seconds."""
    cpu, wall = cpu_seconds(*others), time.perf_counter()
    work()
    wall = time.perf_counter() - wall
    # A parallel worker's time is only counted once its parent has seen it end.
    time.sleep(0.1)
    return cpu_seconds(*others) - cpu, wall
