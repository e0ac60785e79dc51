"""Small decisions that a steward records about a dataset."""

from hushroom._ledger import charging, governance
from hushroom._workspace.context import Context


def refresh(context: Context, dataset: str | None, who: str) -> int:
    declared = context.declared(context.catalog().dataset(dataset))
    with context.ledger.transaction() as log:
        version = governance.synchronise(log, declared).account.data_version + 1
        log.append("refresh", dataset=declared.name, who=who, data_version=version)
    return version


def drop_plan(context: Context, dataset: str | None, who: str) -> None:
    declared = context.declared(context.catalog().dataset(dataset))
    with context.ledger.transaction() as log:
        governance.synchronise(log, declared)
        charging.reserve(log, declared.name, who, {})
