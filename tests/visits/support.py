"""A remote user's rights, without a server."""

from hushroom._access.users import User
from hushroom._workspace.terms import Wishes
from hushroom._workspace.visits import asking
from hushroom._workspace.visits.visit import Visit
from tests.support import HUGE


def visit(workspace, name, role="analyst", **grants):
    added = workspace.users.add(name, role=role, **grants)
    return Visit(workspace._context, User.model_validate({k: added[k] for k in User.model_fields}))


def ask(visit, sql, epsilon=HUGE, practice=False):
    return asking.query(visit, sql, Wishes(epsilon), False, practice, None)
