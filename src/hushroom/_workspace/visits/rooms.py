"""Clean rooms. A party acts only for itself, and an overseer for nobody."""

from typing import Any

from hushroom._errors import InputError
from hushroom._ledger.signing import Json
from hushroom._workspace.rooms import registry
from hushroom._workspace.rooms.answers import RoomAnswer
from hushroom._workspace.rooms.papers import RoomDocument
from hushroom._workspace.rooms.room import Room
from hushroom._workspace.visits import forms
from hushroom._workspace.visits.visit import File, Visit

_FOR_ANYONE = ("show", "risk", "certify", "report", "log")


def act(visit: Visit, room: str, method: str, given: Json, kind: str = "json") -> Json | File:
    """Call a method of `Room` as the user's party."""
    name = visit.room(room)
    party = visit.user.party_in(name)
    # Left out, the party would be the only one in a room of one.
    if party is None and method not in _FOR_ANYONE:
        raise visit.user.refusal(f"acting as a party of {name}")
    result: Any = getattr(Room(visit.context, name, visit.user.name), method)(party=party, **given)
    if isinstance(result, RoomDocument):
        values, records = result.to_dict(), result.to_records()
        return forms.document(f"room-{method}", kind, values, result.to_html(), records)
    if isinstance(result, RoomAnswer):
        if kind != "json":
            return forms.as_file(result._report(), f"answer-{given['entry']}", kind, False)
        return result.to_dict() | forms.typed(result._report())
    if not isinstance(result, dict):
        raise InputError(f"a room has no action {method}", "see /openapi.json.")
    return result


def record_exception(visit: Visit, room: str, dataset: str | None, reason: str) -> Json:
    opened = Room(visit.context, visit.room(room), visit.user.name)
    return opened.record_exception(visit.deciding(dataset).name, reason=reason, by=visit.user.name)


def sweep(visit: Visit) -> Json:
    if visit.context.has_rooms():
        registry.sweep(visit.context)
        registry.clear_leftovers(visit.context)
    return {}
