"""Parties that act through the server, for whom nobody on this machine may decide."""

from hushroom._errors import Refused
from hushroom._workspace.context import Context
from hushroom._workspace.rooms.sitting import Sitting


def remote_parties(context: Context, room_name: str) -> set[str]:
    return set()


def require_own_decision(sitting: Sitting) -> None:
    """`--as` is taken on trust, which must not stand in for a remote party's consent."""
    desk = sitting.desk
    if desk.user is None and desk.party in remote_parties(sitting.context, sitting.spec.name):
        raise Refused(
            f"{desk.party} acts through the server, so nobody can decide for it on this machine",
            f"{desk.party} runs this command with --server and its own token.",
            code="remote_party",
        )
