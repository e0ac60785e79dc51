"""How a long read says how far it has got."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from hushroom._engines.duckdb.database import Connection

# Takes the share that is done, from 0 to 1.
Report: TypeAlias = Callable[[float], None]

_WORTH_A_BAR = 5_000_000


def quietly(_share: float) -> None:
    return None


@contextmanager
def progress_bar(task: str, files: Sequence[Path] | None = None) -> Iterator[Report]:
    """Only a terminal gets one, and whoever sits at that can read the files anyway."""
    if not (sys.stderr and sys.stderr.isatty()) or (
        files is not None and sum(f.stat().st_size for f in files) < _WORTH_A_BAR
    ):
        yield quietly
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        shown = bar.add_task(task, total=1)
        yield lambda share: bar.update(shown, completed=share)


def part_of(report: Report, start: float, end: float) -> Report:
    return quietly if report is quietly else lambda share: report(start + (end - start) * share)


@contextmanager
def watching(connection: Connection, report: Report) -> Iterator[None]:
    """Report the progress of the statements that run meanwhile."""
    if report is quietly:
        yield
        return
    connection.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")
    with polling(report, lambda: max(0.0, connection.query_progress()) / 100):
        yield


@contextmanager
def polled_bar(task: str, share: Callable[[], float]) -> Iterator[None]:
    with progress_bar(task) as report, polling(report, share):
        yield


@contextmanager
def polling(report: Report, share: Callable[[], float]) -> Iterator[None]:
    done = threading.Event()

    def poll() -> None:
        while not done.wait(0.2):
            report(share())

    thread = threading.Thread(target=poll, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
