"""Keeps the log in step with the workspace file, and holds back what the officer must approve."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

from hushroom._catalog.loosening import changes, loosenings
from hushroom._catalog.policy import Policy
from hushroom._errors import InputError, Refused
from hushroom._ledger.log import Log
from hushroom._ledger.periods import window
from hushroom._ledger.signing import Json
from hushroom._ledger.standing import Standing
from hushroom._ledger.state import Acceptance, Governed


@dataclass(frozen=True)
class Declared:
    """What the workspace file says of a dataset now.

    `tables` says whose rows each table holds. `files` identifies the private files; it
    stays out of the log, since a file's name or size can depend on who is in it.
    """

    name: str
    policy: Policy
    tables: dict[str, str]
    files: Collection[str]


def synchronise(log: Log, declared: Declared, approver: str | None = None) -> Standing:
    """Log any change. Where an officer is named, loosenings wait for them as `approver`."""
    account = _account_for(log, declared)
    known = log.state.datasets.get(declared.name)
    before = known if known and known.account == account else None
    if before is None and account in log.state.accounts:
        # A new name for the same files starts from their policy, so it escapes no officer.
        before = log.state.datasets[log.state.accounts[account].latest_dataset]

    policy, tables, waiting = declared.policy, declared.tables, Json()
    if before and before.policy.officer and approver != before.policy.officer:
        held = loosenings(before.policy, policy)
        waiting = policy.model_dump(mode="json", include=set(held))
        policy = policy.model_copy(update={name: getattr(before.policy, name) for name in held})
        if new := {name: rows for name, rows in tables.items() if before.tables.get(name) != rows}:
            tables, waiting["tables"] = before.tables, new

    if known != Governed(account=account, policy=policy, tables=tables, waiting=waiting):
        log.append(
            "policy",
            None,
            dataset=declared.name,
            account=account,
            policy=policy.model_dump(mode="json"),
            tables=tables,
            waiting=waiting,
            changed=changes(before.policy, policy) if before else None,
            who=approver,
            **_new_period_end(log, account, before, policy),
        )
    return Standing.of(log.state, declared.name, log.now)


def _account_for(log: Log, declared: Declared) -> str:
    """Privacy: a budget belongs to the people, so it follows their files as well as its name."""
    state, files = log.state, json.dumps(list(declared.files))
    query = "SELECT DISTINCT account FROM files WHERE file IN (SELECT value FROM json_each(?))"
    found = sorted(row[0] for row in log.db.execute(query, (files,)) if row[0] in state.accounts)
    if declared.name in state.datasets:
        found.insert(0, state.datasets[declared.name].account)
    charged = {each for each in found if state.accounts[each].periods}
    if len(charged) > 1:
        names = " and ".join(sorted(state.accounts[each].latest_dataset for each in charged))
        raise InputError(
            f"{declared.name} would join files whose people were charged apart, under {names}",
            "keep each file in the dataset that it was charged to.",
            code="bad_workspace",
        )
    account = next(iter(charged or found), f"account {len(state.accounts) + 1}")
    log.db.execute(
        "INSERT OR IGNORE INTO files SELECT value, ? FROM json_each(?)", (account, files)
    )
    return account


def _new_period_end(log: Log, account: str, before: Governed | None, policy: Policy) -> Json:
    """A change of calendar can make the open period longer, but never ends it early."""
    if before is None or not {"period", "year_starts"} & set(changes(before.policy, policy)):
        return {}
    period = log.state.accounts[account].period
    if period is None:
        return {}
    lapsed = period.end is not None and log.now >= period.end
    start, end = window(policy, max(log.now, period.start))
    if lapsed and end is not None and period.end is not None and start >= period.end:
        return {}
    if end is not None and period.end is not None:
        end = max(end, period.end)
    return {"period_end": end and end.isoformat()}


def lifetime_to_accept(standing: Standing) -> Fraction:
    """The lifetime ε once the first period that is not yet covered has opened."""
    next_one = standing.lifetime_after(1)
    if standing.opening is None or standing.needs_acceptance(next_one):
        return next_one
    return standing.lifetime_after(2)


def accept(log: Log, standing: Standing, who: str, reason: str | None) -> None:
    """Record acceptance of the risk of one more period. It waits if `who` is not the officer."""
    officer, lifetime = standing.policy.officer, lifetime_to_accept(standing)
    if not standing.needs_acceptance(lifetime):
        raise InputError(
            f"there is nothing to accept: a lifetime ε of {float(lifetime):g} is already allowed",
            '"hushroom budget" warns when a period will need it.',
        )
    acceptance = Acceptance(epsilon=lifetime, prior=standing.policy.prior)
    _log_acceptance(log, standing, acceptance, who, reason, officer not in (None, who))


def approve(log: Log, declared: Declared, who: str) -> Standing:
    """The officer approves all that waits: the file's policy as it stands, and any acceptance."""
    standing = synchronise(log, declared)
    proposed, officer = standing.account.proposed_acceptance, standing.policy.officer
    if not standing.governed.waiting and proposed is None:
        raise InputError(
            "nothing waits for approval", '"hushroom policy show" gives the policy in force.'
        )
    if officer not in (None, who):
        hint = f"have {officer} run it, with --as {officer}."
        raise Refused("only the privacy officer can approve this", hint, code="not_officer")
    if proposed is not None:
        _log_acceptance(log, standing, proposed, who, None, waiting=False)
    return synchronise(log, declared, approver=who)


def _log_acceptance(
    log: Log,
    standing: Standing,
    acceptance: Acceptance,
    who: str,
    reason: str | None,
    waiting: bool,
) -> None:
    figures = acceptance.model_dump(mode="json") | {
        "posterior": standing.posterior(acceptance.epsilon)
    }
    log.append("acceptance", reason, dataset=standing.dataset, who=who, waiting=waiting, **figures)
