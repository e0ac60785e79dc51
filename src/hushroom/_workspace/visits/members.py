"""A steward's management of users."""

from hushroom._ledger.signing import Json
from hushroom._workspace.membership.users import Users
from hushroom._workspace.visits.visit import Visit


def page(visit: Visit, after: str | None, limit: int) -> Json:
    later = [each for each in _users(visit).show() if each["name"] > (after or "")]
    return {"users": later[:limit], "next": later[limit - 1]["name"] if later[limit:] else None}


def change(visit: Visit, method: str, given: Json) -> Json:
    """Call a method of `Users`."""
    changed: Json = getattr(_users(visit), method)(**given)
    return changed


def _users(visit: Visit) -> Users:
    if not (visit.datasets or visit.rooms or visit.surveys):
        raise visit.user.refusal("any dataset, room or survey")
    return Users(visit.context, visit.user)
