"""What went wrong with PostgreSQL, in words of our own. Its words can quote a stored text.

Every code starts with `ledger_`, so that nobody tries to log the failure in the ledger.
"""

from hushroom._errors import Error, InputError, InternalError, VerificationError
from hushroom._ledger import locks
from hushroom._ledger.storage import damaged

DROPPED = "ledger_dropped"
READ_ONLY = "ledger_read_only"
ABSENT = "ledger_absent"


def explained(sqlstate: str | None) -> Error:
    """The codes are in appendix A of PostgreSQL's manual. A broken connection has none."""
    code = sqlstate or "08"
    if code.startswith(("08", "57P")) or code in ("25P03", "25P04"):
        message = "the connection to the ledger's database was lost"
        return InternalError(message, "try again, and a new one is made.", code=DROPPED)
    if code == "25006":
        return read_only()
    if code == "55P03":
        return locks.stayed_locked()
    if code == "42501":
        return InputError(
            "the ledger's database does not give this user the rights that it needs",
            "connect as the owner of the ledger's schema. To make one, GRANT CREATE ON DATABASE.",
            code="ledger_denied",
        )
    if code == "42P07":
        message = "the ledger's schema already has other tables of the same names"
        return InputError(message, 'name an empty "schema".', code="ledger_occupied")
    if code.startswith(("42", "XX")):
        return damaged(f"PostgreSQL cannot use its tables (SQLSTATE {code})")
    return InternalError(
        f"the ledger's database failed (SQLSTATE {code})",
        "check its free space and its own log. Nothing recorded is lost.",
        code="ledger_unwritable",
    )


def read_only() -> Error:
    return InternalError(
        "the ledger's database is read-only, as a standby is",
        "point the URL at the primary. With several hosts, add target_session_attrs=read-write.",
        code=READ_ONLY,
    )


def uncertain() -> Error:
    return InternalError(
        "the ledger's database did not confirm a write, which may or may not have been kept",
        'see "hushroom log show" before trying again.',
        code="ledger_uncertain",
    )


def absent(schema: str) -> Error:
    return VerificationError(
        f"the ledger's database has no ledger in the schema {schema}",
        'check "url" and "schema", or restore the database. For a workspace that has never had '
        'one there, run "hushroom ledger move". None is started by itself, because an empty '
        "ledger would forget what has been spent.",
        code=ABSENT,
    )


def unfinished() -> Error:
    return InputError(
        "the ledger's move to PostgreSQL is not finished",
        'run "hushroom ledger move" again, in the folder that it was begun in.',
        code="ledger_not_moved",
    )
