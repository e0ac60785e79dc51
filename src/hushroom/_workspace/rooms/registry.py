"""Finds a room in the log, and deletes data whose time has come."""

import datetime as dt
import secrets
from collections.abc import Sequence
from pathlib import Path

from hushroom._catalog.catalog import RoomSpec, find_name
from hushroom._gate.rooms.desk import append
from hushroom._intake.files import find_files, marks_of
from hushroom._ledger.governance import given_to, paths_of, sources_of
from hushroom._ledger.log import Log
from hushroom._ledger.rooms import RoomState
from hushroom._plan.fingerprint import fingerprint
from hushroom._room.history import History
from hushroom._room.vault import Vault
from hushroom._workspace.context import Context
from hushroom._workspace.rooms import given


def lock_name(room: str) -> str:
    return f"room-{room}"


def identify(context: Context, spec: RoomSpec) -> str:
    """The room's id. Privacy: a room that is renamed keeps its history, which follows its files."""
    current = context.catalog().rooms
    with context.ledger.transaction() as log:
        rooms = log.state.rooms
        room = next(
            (n for n, each in rooms.items() if each.name.lower() == spec.name.lower()), None
        )
        if room is None:
            alike = [*_sharing(log, spec), *_uploaded_alike(log, spec)]
            former = (n for n in alike if not find_name(rooms[n].name, current))
            room = next((n for n in former if not rooms[n].ended), None)
        if room is None:
            key_hash = Vault(context.state, room := secrets.token_hex(8)).create()
            append(
                log,
                room,
                "opening",
                None,
                room=spec.name,
                key_hash=key_hash,
                retention_days=spec.settings.policy.retention_days,
            )
        elif rooms[room].name != spec.name:
            append(log, room, "renaming", None, room=spec.name)
        # A file that has since been moved or deleted is still where the room's copy came from.
        known, read = paths_of(log, room), log.state.rooms[room].read
        grown = known | {
            table: sorted(marks.union(known.get(table, ()) if table in read or not marks else ()))
            for table, marks in _marks(spec).items()
        }
        if grown != known:
            log.shelf.put("sources", room, 0, grown)
        given.prune(log, room)
    return room


def files_at_path(spec: RoomSpec, table: str) -> list[Path]:
    return find_files(spec.source(table), table) if spec.settings.tables[table][1].path else []


def settings_of(spec: RoomSpec, table: str) -> str:
    """Changes with anything that calls for taking the table in again."""
    party, own = spec.settings.tables[table]
    return fingerprint(party, own.model_dump(mode="json", exclude_defaults=True))


def siblings(log: Log, room: str, spec: RoomSpec) -> list[str]:
    """The names of other rooms that have released figures from any of the same files."""
    others = (log.state.rooms[each] for each in _sharing(log, spec, room) if each != room)
    return sorted(each.name for each in others if each.cells)


def sweep(context: Context) -> None:
    """Delete what has expired, in every room that the log knows, in the workspace file or not."""
    with context.ledger.transaction() as log:
        due = [
            room
            for room, state in log.state.rooms.items()
            if _expired(state, log.now)
            or (state.ended and Vault(context.state, room).path.exists())
        ]
    if not due or not context.ledger.has_custody("rooms"):
        return
    context.ledger.require_custody("rooms")
    for room in due:
        with context.ledger.lock(lock_name(room)):
            with context.ledger.transaction() as log:
                state = log.state.rooms[room]
                if tables := _expired(state, log.now):
                    owners = [state.uploads[each].party for each in tables]
                    ends = f"{' and '.join(tables)} expired" if relies_on(state, owners) else None
                    append(log, room, "expiry", None, tables=tables, ends=ends)
            delete_all_traces(context, Vault(context.state, room), state)


def clear_leftovers(context: Context) -> None:
    """An upload that was killed has left raw identifiers."""
    with context.ledger.reading() as log:
        vaults = {room: Vault(context.state, room) for room in log.state.rooms}
    for room, vault in vaults.items():
        if vault.has_leftovers():
            with context.ledger.lock(lock_name(room)):
                with context.ledger.reading() as log:
                    state = log.state.rooms[room]
                delete_unwanted(vault, state)


def relies_on(state: RoomState, parties: Sequence[str]) -> bool:
    return any(each in state.relied_on for each in parties)


def delete_unwanted(vault: Vault, state: RoomState) -> None:
    """Privacy: the history says what each person added, so it is the parties' data too.

    Kept with its links, it would not be deleted. Kept without them, it could not stop the
    same people's figures being subtracted later. So it goes, and the room ends with it.
    """
    if state.ended:
        vault.destroy()
    else:
        vault.tidy(each.copy_name for each in state.uploads.values() if each.copy_name)


def delete_all_traces(context: Context, vault: Vault, state: RoomState) -> None:
    """Also the tokens of those who were only in a deleted table."""
    delete_unwanted(vault, state)
    if not state.ended:
        needed = vault.present(context.database, state.copies_of_people())
        for cell in History(vault.history, state, len(needed), 1).cells:
            needed[cell.people] = True
        vault.unlink(~needed)


def _expired(state: RoomState, now: dt.datetime) -> list[str]:
    held = (table for table, each in state.uploads.items() if each.copy_name and not state.ended)
    return sorted(table for table in held if now >= state.expires(table))


def _marks(spec: RoomSpec) -> dict[str, set[str]]:
    return {name: marks_of(files_at_path(spec, name)) for name in spec.settings.tables}


def _uploaded_alike(log: Log, spec: RoomSpec) -> list[str]:
    """With no files to follow: rooms of the same parties that hold one of its tables of people."""
    tables = spec.settings.tables
    own = {(n, settings_of(spec, n)) for n, (_, t) in tables.items() if t.match and not t.path}
    return [
        room
        for room, state in reversed(log.state.rooms.items())
        if set(state.parties) == set(spec.settings.parties)
        and own.intersection((name, each.settings) for name, each in state.uploads.items())
    ]


def _sharing(log: Log, spec: RoomSpec, room: str | None = None) -> list[str]:
    """The rooms that have read any of its files about people, latest first."""
    handed, marks = given_to(log, room) if room else {}, set[str]()
    for table, own in _marks(spec).items():
        if spec.settings.tables[table][1].match:
            marks.update(own, *handed.get(table, ()))
    rooms = reversed(log.state.rooms)
    return [r for r in rooms if any(map(marks.intersection, sources_of(log, r).values()))]
