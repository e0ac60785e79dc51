"""What a request for a model or a stream needs, beyond what a query does."""

from fractions import Fraction

from hushroom._access.users import Grant
from hushroom._catalog.catalog import Dataset
from hushroom._catalog.policy import MAX_EPSILON, MIN_EPSILON
from hushroom._gate.request import Request
from hushroom._ledger.standing import Standing
from hushroom._workspace.context import Context
from hushroom._workspace.terms import Number, delta_for, exact

# Four such releases then fit the basic filter, beside hundreds of queries.
_DELTA_SHARE = Fraction(1, 10)


def release_terms(
    standing: Standing, who: str, epsilon: Number | None, delta: Number | None
) -> tuple[Fraction, Fraction]:
    """By default ε is 1, or the cap if that is less."""
    policy = standing.policy
    if epsilon is None:
        chosen = max(Fraction(MIN_EPSILON), min(Fraction(1), standing.query_cap(who, True)[0]))
    else:
        chosen = exact("epsilon", epsilon, MIN_EPSILON, MAX_EPSILON)
    return chosen, Fraction(policy.delta) * _DELTA_SHARE if delta is None else delta_for(
        policy, delta
    )


def whole_datasets(context: Context, request: Request, named: str | None = None) -> list[Dataset]:
    """Those that the asker may use in full. A model or a stream outlives any narrower grant."""
    catalog, user = context.catalog(), request.user
    datasets = catalog.datasets.values() if named is None else [catalog.dataset(named)]
    granted = [each for each in datasets if user is None or user.grant(each.name) == Grant()]
    if user and not granted:
        raise user.refusal("the whole of a dataset")
    return granted
