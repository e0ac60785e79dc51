"""Calendar periods, in UTC."""

import datetime as dt

from hushroom._catalog.policy import Policy

MONTHS = {"year": 12, "quarter": 3, "month": 1}


def now() -> dt.datetime:
    return dt.datetime.now(dt.UTC).replace(microsecond=0)


def window(policy: Policy, moment: dt.datetime) -> tuple[dt.datetime, dt.datetime | None]:
    """The start and end of the period that `moment` is in. A period of `never` has no end.

    >>> policy = Policy(period="quarter", year_starts="04-06")
    >>> [str(end.date()) for end in window(policy, dt.datetime(2027, 1, 5, tzinfo=dt.UTC))]
    ['2026-10-06', '2027-01-06']
    """
    if policy.period == "never":
        return moment, None
    first_month, day = map(int, policy.year_starts.split("-"))
    length = MONTHS[policy.period]
    month = moment.year * 12 + moment.month - 1 - (moment.day < day)
    start = month - (month - first_month + 1) % length

    def begins(index: int) -> dt.datetime:
        return dt.datetime(index // 12, index % 12 + 1, day, tzinfo=dt.UTC)

    return begins(start), begins(start + length)
