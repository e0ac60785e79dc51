"""What the parties approve: the tables, templates and policy, exactly as they stand."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from hushroom._catalog.catalog import RoomSpec
from hushroom._gate.rooms.desk import append
from hushroom._ledger.rooms import RoomState
from hushroom._ledger.signing import Json, digest
from hushroom._plan.fingerprint import fingerprint
from hushroom._room.ready import write_out
from hushroom._workspace.policies import with_numbers
from hushroom._workspace.rooms.sitting import Sitting
from hushroom._workspace.rooms.uploads import take_in


def settle(sitting: Sitting, asked: Collection[str] = (), file: Path | None = None) -> Json:
    """Take in any new files, log any change to the terms, and give the terms."""
    spec, desk = sitting.spec, sitting.desk
    templates = {name: vars(write_out(spec, name)) for name in spec.settings.templates}
    matching, state = list(spec.settings.matches[0].way), sitting.state
    if state.cells and not state.ended and matching != state.matching:
        raise spec.error(
            ("parties",),
            f"{spec.name} has released figures, so how it matches people can no longer change",
            "put it back. Matched in another way, nobody could be recognised in its history.",
        )
    take_in(sitting, asked, file)
    with desk.open() as (log, state):
        terms = _terms(spec, state) | {"templates": templates}
        # A setting that a later release adds must not void what was approved.
        chosen = with_numbers(spec.settings.policy.model_dump(exclude_defaults=True))
        if (name := digest(terms | {"policy": chosen})) != state.agreement:
            fields = {key: terms[key] for key in ("operator", "min_cohort", "policy")}
            fields["matching"] = matching
            fields |= desk.signed if asked else {}
            text, parties = json.dumps(terms, ensure_ascii=False), sorted(terms["parties"])
            append(
                log, desk.room, "agreement", None, text, agreement=name, parties=parties, **fields
            )
    return terms


def _terms(spec: RoomSpec, state: RoomState) -> Json:
    settings = spec.settings
    return {
        "room": spec.name,
        "operator": settings.operator,
        "min_cohort": settings.floor,
        "policy": with_numbers(settings.policy.model_dump()),
        "parties": {
            name: {
                "min_cohort": party.min_cohort,
                "tables": {table: _table(spec, state, table) for table in party.tables},
            }
            for name, party in settings.parties.items()
        },
    }


def _table(spec: RoomSpec, state: RoomState, name: str) -> dict[str, Any]:
    """A path can say something private, so `source` only shows whether it has changed."""
    table, upload = spec.settings.tables[name][1], state.uploads.get(name)
    return {
        "source": fingerprint(table.reading)[:16],
        "dataset": table.dataset,
        "match": table.match and table.match.model_dump(exclude_defaults=True),
        "columns": {
            column: table.column(column).model_dump(exclude_defaults=True) | {"type": type_}
            for column, type_ in (upload.columns if upload else ())
        },
    }
