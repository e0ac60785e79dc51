"""Erases a person from every copy that the workspace holds, and keeps them out of later ones."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from hushroom._catalog.catalog import Dataset
from hushroom._engines.duckdb import quoting
from hushroom._errors import Error, InputError
from hushroom._intake.conversion import Reading
from hushroom._intake.folder import erase_copies
from hushroom._intake.forgotten import AS_NUMBER, Forgotten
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
    standing = context.standing(dataset)
    written = _written(context, identifier)
    number = re.sub(r"^0+(?=\d+$)", "", written)
    spellings, account = [written, AS_NUMBER + number], standing.governed.account
    rows = _rows_of(context, dataset, Forgotten().including(spellings))
    with context.ledger.transaction() as log:
        before = log.shelf.get("forgotten", account)
        known = Forgotten(before.body["salt"], before.body["hashes"]) if before else Forgotten()
        forgotten = known.including(spellings)
        # Privacy: the entry is the same whoever it was, and whether or not they were in the data.
        entry = log.append("erasure", dataset=dataset.name, who=who)
        log.shelf.put("forgotten", account, entry, asdict(forgotten))
        mentions = _mentions(upkeep.texts(log), {written, number}, columns)
        redacted = upkeep.redact_entries(log, mentions, who)
    with context.intake.lock():
        erase_copies(context.intake.folder)
    with context.ledger.lock("pins"):
        pins = context.pin_file(account, "*")
        erase_pins(pins.parent.glob(pins.name), forgotten, context.database)
    return Erasure(dataset.name, entry, rows, redacted, _notes(dataset, rows))


def _written(context: Context, identifier: object) -> str:
    """The identifier as a person column of text holds it."""
    text = str(identifier) if isinstance(identifier, str | int | float) else ""
    found = None
    if len(text) <= MAX_LENGTH and not re.search("[\0\ud800-\udfff]", text):
        value = Reading(TEXT, identifier=True).value("id")
        with context.database.session() as connection:
            statement = f"SELECT {value} FROM (SELECT {quoting.text(text)} AS id)"
            ((found,),) = connection.execute(statement).fetchall()
    if found is None:
        hint = "give it as it stands in the person column."
        raise InputError("this cannot be a person's identifier", hint)
    return str(found)


def _rows_of(context: Context, dataset: Dataset, person: Forgotten) -> dict[str, int]:
    """A missing or damaged file must not hold up an erasure, so it only cuts the count short."""
    counts = {}
    with suppress(Error):
        tables = Tables(context, dataset, context.standing(dataset))
        for name in tables.stores:
            if isinstance(owner := tables.schema[name].ownership, PersonColumn):
                rows, column = tables.rows(name, [owner.column]), quoting.name(owner.column)
                theirs = f"FROM ({rows}) WHERE {column} IN ({person.among(rows, column)})"
                with context.database.session() as connection:
                    ((counts[name],),) = connection.execute(f"SELECT count(*) {theirs}").fetchall()
    return counts


def _mentions(texts: list[tuple[int, str]], spellings: set[str], columns: set[str]) -> list[int]:
    """Texts with the identifier. A number could be anything, so it needs the person column too."""

    def word(choices: Iterable[str]) -> str:
        return rf"(?<!\w)(?:{'|'.join(map(re.escape, choices))})(?!\w)"

    needed = [word({each for own in spellings for each in (own, own.replace("'", "''"))})]
    if max(map(len, spellings)) <= 3:
        named, compared = word(columns), r"\W*(?:not\W+)?(?:in\b|like\b|between\b|[=<>!])"
        needed.append(rf"(?is){named}{compared}|{needed[0]}'?\s*[=<>!]+\W*\w*\W*{named}")
    elif all(re.fullmatch(r"[\d.-]+", each) for each in spellings):
        needed.append(f"(?i){word(columns)}")
    return [n for n, text in texts if all(re.search(each, text) for each in needed)]


def _notes(dataset: Dataset, rows: dict[str, int]) -> list[str]:
    notes = []
    if not rows:
        notes.append('The files could not be read to count their rows. Run "hushroom check".')
    elif not any(rows.values()):
        notes.append(
            "No row has this identifier now. Check its spelling. It is kept out from now on."
        )
    if unnamed := [n for n, t in dataset.settings.tables.items() if not t.public and not t.person]:
        notes.append(f"Nobody can be found in {', '.join(unnamed)}, which has no person column.")
    return [
        *notes,
        "Your own files and backups are unchanged: erase the person there too.",
        "Answers that were already given stay as they are, and nothing is refunded.",
    ]
