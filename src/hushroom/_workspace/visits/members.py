"""A steward's management of users."""

from hushroom._ledger.signing import Json
from hushroom._workspace.membership.users import Users
from hushroom._workspace.visits.visit import Visit


def page(visit: Visit, after: str | None, limit: int) -> Json:
    later = [
        each for each in Users(visit.context, visit.user).show() if each["name"] > (after or "")
    ]
    return {"users": later[:limit], "next": later[limit - 1]["name"] if later[limit:] else None}


def change(visit: Visit, method: str, given: Json) -> Json:
    """Call a method of `Users`."""
    changed: Json = getattr(Users(visit.context, visit.user), method)(**given)
    return changed
