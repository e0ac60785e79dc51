"""Parties that act through the server, for whom nobody on this machine may decide."""

from hushroom._errors import Refused
from hushroom._workspace.rooms.sitting import Sitting


def is_stood_in_for(sitting: Sitting) -> bool:
    """Whether someone on this machine acts as a party that has a user of its own."""
    desk, directory = sitting.desk, sitting.context.directory
    return desk.user is None and desk.party in directory.remote_parties(sitting.spec.name)


def require_own_decision(sitting: Sitting) -> None:
    """`--as` is taken on trust, which must not stand in for a remote party's consent."""
    desk = sitting.desk
    if is_stood_in_for(sitting):
        raise Refused(
            f"{desk.party} acts through the server, so nobody can decide for it on this machine",
            f"{desk.party} runs this command with --server and its own token.",
            code="remote_party",
        )
