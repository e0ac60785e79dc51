"""Keeps the machine's files and settings out of the errors that a remote user gets."""

from pathlib import Path

from hushroom._errors import Error

# Privacy: an error with any other code could name a file, or quote a header or hushroom.yaml.
SHOWN = frozenset(
    """
    allotment_spent awaits_approval awaits_review awaits_upload bad_grant bad_input bad_parameter
    bad_plan bad_report bad_sql bad_upload bad_usage bounds_unknown budget_exhausted column_use
    engine_failed exists history_full internal_error io_failed kept_elsewhere ledger_damaged
    ledger_dropped ledger_locked ledger_rolled_back ledger_too_new ledger_uncertain
    ledger_unwritable local_only memory_limit needs_delta no_quasi_identifier no_reports not_a_party
    not_a_query not_approved not_due not_granted not_officer not_private not_recipient
    over_query_cap party_suspended plan_spent prior_not_stated promise_provable quota_spent refused
    rejected request_conflict request_unanswered risk_not_accepted room_ended room_restricted
    stale_approval table_deleted time_limit too_busy too_large unauthenticated unknown_answer
    unknown_certificate unknown_column unknown_dataset unknown_partner unknown_query unknown_stream
    unknown_survey unknown_table unknown_user unsupported users_damaged users_too_new
    verification_failed
    """.split()  # noqa: SIM905
)
_COSTS = ("Nothing was charged.", "The charge stands")


def discreet(error: Error, root: Path) -> Error:
    """The error itself, or one of the same kind and code that says no more than that."""
    if error.code in SHOWN and f"{root}/" not in error.message + error.hint:
        return error
    cost = next(
        (each + error.hint.rpartition(each)[2] for each in _COSTS if each in error.hint), ""
    )
    if error.code == "unreachable":
        message, hint = "a database that the server uses is out of reach", "try again later."
        return type(error)(message, f"{hint} {cost}".strip(), code=error.code)
    return type(error)(
        "a file or setting on the server has a problem, whose details stay there",
        f'ask the steward to run "hushroom check" on its machine. {cost}'.strip(),
        code=error.code,
    )
