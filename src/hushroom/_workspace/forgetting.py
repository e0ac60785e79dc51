"""Erases a person from every copy that the workspace holds, and keeps them out of later ones."""

import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from hushroom._engines.duckdb import quoting
from hushroom._errors import InputError
from hushroom._intake.conversion import Reading
from hushroom._intake.folder import erase_copies
from hushroom._intake.forgotten import Forgotten
from hushroom._intake.pins import erase_pins
from hushroom._ledger import upkeep
from hushroom._plan.schema import PersonColumn
from hushroom._plan.types import TEXT
from hushroom._workspace.context import Context
from hushroom._workspace.tables import Tables

MAX_LENGTH = 1000


@dataclass(frozen=True)
class Erasure:
    """`rows` has how many rows named the person, by table. It is exact, and for the steward."""

    dataset: str
    entry: int
    rows: dict[str, int]
    redacted: list[int]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The erasure as JSON values."""
        return asdict(self)


def forget(context: Context, name: str | None, identifier: object, who: str) -> Erasure:
    dataset = context.catalog().dataset(name)
    columns = {column for _, column in dataset.identifiers()[0]}
    if not columns:
        hint = "take their row out of the file. Hushroom's copy follows it."
        raise InputError(f"no table of {dataset.name} has a person column", hint)
    tables = Tables(context, dataset, context.standing(dataset))
    spellings = _spellings(context, tables, identifier)
    rows = _rows_of(context, tables, Forgotten().including(spellings))

    account = tables.standing.governed.account
    with context.ledger.transaction() as log:
        before = log.shelf.get("forgotten", account)
        known = Forgotten(before.body["salt"], before.body["hashes"]) if before else Forgotten()
        forgotten = known.including(spellings)
        # Privacy: the entry is the same whoever it was, and whether or not they were in the data.
        entry = log.append("erasure", dataset=dataset.name, who=who)
        log.shelf.put("forgotten", account, entry, asdict(forgotten))
        redacted = upkeep.redact_entries(log, _mentions(upkeep.texts(log), spellings, columns), who)
    with context.intake.lock():
        erase_copies(context.intake.folder)
    with context.ledger.lock("pins"):
        erase_pins(tables.pin_files(), forgotten, context.database)
    return Erasure(dataset.name, entry, rows, redacted, _notes(tables, rows))


def _spellings(context: Context, tables: Tables, identifier: object) -> set[str]:
    """The identifier as the person columns hold it, and as text."""
    text = str(identifier) if isinstance(identifier, str | int | float) else ""
    types = {TEXT} | {
        column.type
        for table in tables.schema.values()
        if isinstance(table.ownership, PersonColumn)
        and (column := table.column(table.ownership.column))
    }
    found = set()
    if len(text) <= MAX_LENGTH and not re.search("[\0\ud800-\udfff]", text):
        values = (
            f"CAST({Reading(each, identifier=True).value('id')} AS VARCHAR)" for each in types
        )
        with context.database.session() as connection:
            statement = f"SELECT {', '.join(values)} FROM (SELECT {quoting.text(text)} AS id)"
            found = set(connection.execute(statement).fetchall()[0]) - {None}
    if not found:
        hint = "give it as it stands in the person column."
        raise InputError("this cannot be a person's identifier", hint)
    return found


def _rows_of(context: Context, tables: Tables, person: Forgotten) -> dict[str, int]:
    """A missing or damaged file must not hold up an erasure, so its table is only left out."""
    counts = {}
    for name in tables.stores:
        if isinstance(owner := tables.schema[name].ownership, PersonColumn):
            with suppress(InputError):
                rows, column = tables.rows(name, [owner.column]), quoting.name(owner.column)
                theirs = (
                    f"SELECT count(*) FROM ({rows}) WHERE {column} IN "
                    f"({person.among(rows, column)})"
                )
                with context.database.session() as connection:
                    counts[name] = int(connection.execute(theirs).fetchall()[0][0])
    return counts


def _mentions(texts: list[tuple[int, str]], spellings: set[str], columns: set[str]) -> list[int]:
    """Queries that name a person column and the identifier. The number alone could be anything."""
    written = {each for own in spellings for each in (own, own.replace("'", "''"))}
    word = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, written))})(?!\w)")
    numeric = all(re.fullmatch(r"[\d.-]+|\w{1,3}", each) for each in written)
    near = re.compile(
        rf"(?is)(?:{'|'.join(map(re.escape, columns))})\W*(?:not\W+)?(?:in\b|like\b|[=<>!])"
    )
    return [n for n, text in texts if word.search(text) and (not numeric or near.search(text))]


def _notes(tables: Tables, rows: dict[str, int]) -> list[str]:
    notes = []
    if not any(rows.values()):
        notes.append(
            "No row has this identifier now. Check its spelling. It is kept out from now on."
        )
    if unnamed := [
        n for n, t in tables.dataset.settings.tables.items() if not t.public and not t.person
    ]:
        notes.append(f"Nobody can be found in {', '.join(unnamed)}, which has no person column.")
    return [
        *notes,
        "Your own files and backups are unchanged: erase the person there too.",
        "Answers that were already given stay as they are, and nothing is refunded.",
    ]
