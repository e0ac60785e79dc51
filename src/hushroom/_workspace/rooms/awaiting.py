"""Tables with no `path`, which only their party can bring."""

from hushroom._catalog.catalog import RoomSpec
from hushroom._errors import Refused
from hushroom._ledger.rooms import Upload
from hushroom._workspace.rooms.registry import settings_of
from hushroom._workspace.rooms.sitting import Sitting


def held_copy(sitting: Sitting, table: str, upload: Upload | None) -> str | None:
    """The name of the room's copy, if it has one that was taken in under today's settings."""
    name = (
        upload.copy_name if upload and upload.settings == settings_of(sitting.spec, table) else None
    )
    return name if name and sitting.vault.copy(name).exists() else None


def awaited(sitting: Sitting) -> list[str]:
    state = sitting.state
    return [
        table
        for table, (_, own) in sitting.spec.settings.tables.items()
        if not (state.ended or own.path or held_copy(sitting, table, state.uploads.get(table)))
    ]


def notes_on(sitting: Sitting, tables: list[str]) -> list[str]:
    spec, uploads, notes = sitting.spec, sitting.state.uploads, []
    for table in tables:
        why = "has not been uploaded"
        if upload := uploads.get(table):
            changed = upload.settings != settings_of(spec, table)
            why = "has new settings since its upload" if changed else "has been deleted"
        notes.append(f"{table} {why}, so nothing can be approved or run. {_step(spec, table)}.")
    return notes


def require_uploads(sitting: Sitting) -> None:
    """Privacy: a table's columns are part of the terms, and a stale copy is of other terms."""
    if tables := awaited(sitting):
        raise Refused(
            f"{sitting.spec.name} waits for an upload of {' and '.join(tables)}",
            f"{', and '.join(_step(sitting.spec, each) for each in tables)}.",
            code="awaits_upload",
        )


def upload_command(spec: RoomSpec, table: str) -> str:
    party, own = spec.settings.tables[table]
    what = spec.name if own.path else f"{spec.name} {table} --file FILE"
    return f'"hushroom room upload {what} --as {party}"'


def _step(spec: RoomSpec, table: str) -> str:
    return f"{spec.settings.tables[table][0]} runs {upload_command(spec, table)}"
