"""Remembers which files the parties handed over, for as long as one could be recognised."""

from pathlib import Path

from hushroom._intake.files import marks_of
from hushroom._ledger.governance import given_to
from hushroom._ledger.log import Log


def remember(log: Log, room: str, table: str, file: Path | None) -> None:
    """The table's copy now comes from `file`, or with None from its own path."""
    known = given_to(log, room)
    if file or table in known:
        # The path comes first, so that it can be dropped once nothing is there.
        marks = [str(file), *(marks_of([file]) - {str(file)})] if file else []
        earlier = [each for each in known.get(table, ()) if each != marks]
        log.shelf.put("given", room, 0, known | {table: [*earlier, marks]})


def prune(log: Log, room: str) -> None:
    """Temporary files must neither pile up, nor pass for a later file of the same name."""
    known, read = given_to(log, room), log.state.rooms[room].read
    kept = {table: _worth_keeping(log, files, table in read) for table, files in known.items()}
    if kept != known:
        log.shelf.put("given", room, 0, kept)


def _worth_keeping(log: Log, files: list[list[str]], released: bool) -> list[list[str]]:
    """Privacy: a dataset's file stays for good, and any other while it could still become one."""
    *earlier, latest = files
    paths = [each[0] if each else None for each in files]
    kept = [
        marks
        for place, marks in enumerate(earlier if released else ())
        if log.files().holders(marks) or (_is_there(marks) and marks[0] not in paths[place + 1 :])
    ]
    # The file in force may only have been moved, which its last mark survives.
    return [*kept, latest if _is_there(latest) or log.files().holders(latest) else latest[-1:]]


def _is_there(marks: list[str]) -> bool:
    try:
        return len(marks) > 1 and Path(marks[0]).is_file()
    except OSError:
        return True
