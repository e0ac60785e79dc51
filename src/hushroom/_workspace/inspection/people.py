"""Who the rows belong to, how unevenly, and what the policy allows for that many people."""

from dataclasses import dataclass
from decimal import Decimal

from hushroom._catalog.policy import Policy
from hushroom._engines.duckdb import quoting
from hushroom._plan.schema import KeyPath, PersonColumn
from hushroom._plan.types import TEXT
from hushroom._workspace.inspection.probe import Probe

# δ times the number of people is about how many a careless mechanism could expose outright.
_SMALL = Decimal("0.1")
# Groups are never of one size, so a floor should leave room for this many.
_ROOMY = 30


@dataclass(frozen=True)
class Contribution:
    """Rows for each person. `top_share` is the share of rows that the busiest 1% have."""

    people: int
    median: int
    percentile_99: int
    most: int
    top_share: float
    above_declared: int


def contribution(probe: Probe) -> Contribution:
    declared = probe.table.max_rows_per_person or 2**62
    people, median, high, most, top, above = probe.one(
        f"WITH each AS (SELECT count(*) AS n FROM ({probe.owners(probe.name)}) GROUP BY person),"
        " ranked AS (SELECT n, row_number() OVER (ORDER BY n DESC) AS place,"
        " ceil(count(*) OVER () / 100) AS few FROM each)"
        " SELECT count(*), quantile_disc(n, 0.5), quantile_disc(n, 0.99), max(n),"
        f" sum(n) FILTER (WHERE place <= few) / sum(n), count_if(n > {declared:d}) FROM ranked"
    )
    return Contribution(people, median or 0, high or 0, most or 0, top or 0.0, above or 0)


def on_owners(probe: Probe) -> list[str]:
    unit = probe.unit
    match probe.table.ownership:
        case PersonColumn(column):
            cell = quoting.name(column)
            counts = {f"Rows that belong to no {unit} are left out": f"count_if({cell} IS NULL)"}
            if (found := probe.table.column(column)) and found.type == TEXT:
                alike = f"count(DISTINCT {cell}) - count(DISTINCT ltrim(lower({cell}), '0'))"
                counts[
                    f"Values of {column} that differ from another only in case or leading zeros. "
                    f"If they are one {unit}, make them alike, or they are protected as two"
                ] = alike
                counts[
                    f"Rows whose {column} is like 1.2E+17, as a spreadsheet writes a long number "
                    "once it has lost its digits. Export it again as text"
                ] = f"count_if(regexp_full_match({cell}, '\\d([.,]\\d+)?[eE]\\+\\d+'))"
            return probe.counted(counts) + _on_partitions(probe, column)
        case KeyPath(via, parent, key):
            owners = (
                "SELECT key, count(DISTINCT person) AS n FROM "
                f"({probe.owners(parent, key)}) GROUP BY 1"
            )
            cell = f"own.{quoting.name(via)}"
            lost, keys, rows = probe.one(
                f"SELECT count_if(keys.n IS NULL), count(DISTINCT {cell}) "
                "FILTER (WHERE keys.n > 1),"
                f" count_if(keys.n > 1) FROM ({probe.rows()}) AS own"
                f" LEFT JOIN ({owners}) AS keys ON {cell} = keys.key"
            )
            missing = (
                f"Rows whose {via} leads to no {unit} in {parent} are left out: {lost or 0:,}."
            )
            shared = (
                f"Values of {via} that lead to more than one {unit}: {keys:,}. "
                f"Their {rows or 0:,} rows are counted once for each."
            )
            return [missing] * bool(lost) + [shared] * bool(keys)
    return []


def on_keys(probe: Probe) -> list[str]:
    warnings = []
    for column in (each.name for each in probe.table.columns if each.key):
        (shared,) = probe.one(
            f"SELECT count(*) FROM (SELECT 1 FROM ({probe.owners(probe.name, column)})"
            " WHERE key IS NOT NULL GROUP BY key HAVING min(person) <> max(person))"
        )
        warnings += [
            f"Values of the key {column} that more than one {probe.unit} has: {shared:,}. "
            "A subquery that groups by it keeps their rows apart."
        ] * bool(shared)
    return warnings


def _on_partitions(probe: Probe, column: str) -> list[str]:
    tables = probe.tables
    if not (tables.partitioning and tables.partitioning.table == probe.name and tables.pins):
        return []
    (moved,) = probe.one(tables.pins.misplaced(tables.rows(probe.name, [column])))
    return [
        f"People with more than one {tables.pins.partition.name}: {moved:,}. A query that is "
        "confined to partitions counts each only in the one that they were first seen in."
    ] * bool(moved)


def on_bounds(probe: Probe, found: Contribution, rows: int) -> list[str]:
    warnings, delta = [], probe.tables.standing.policy.delta
    if found.people >= 200 and found.most > max(rows / 10, 20 * found.percentile_99):
        warnings.append(
            f"One {probe.unit} has {found.most:,} rows. If that identifier is a stand-in such as "
            'guest, list it in the table\'s "missing".'
        )
    if found.above_declared:
        warnings.append(
            f"People with more rows than max_rows_per_person, who are scaled down: "
            f"{found.above_declared:,}."
        )
    if delta * found.people > _SMALL:
        warnings.append(
            f"δ = {delta:g} is not well below 1 in {found.people:,} people. "
            f"Set the policy's delta to 1e{(_SMALL / found.people).adjusted()} or less."
        )
    return warnings


def on_evenness(probe: Probe, found: Contribution) -> list[str]:
    if found.most == 1 and probe.table.max_rows_per_person is None:
        return [
            f"Each {probe.unit} has one row. If that is how the table is meant to be, "
            'declare "max_rows_per_person: 1" for more accurate answers.'
        ]
    if found.most <= 1:
        return []
    note = (
        f"Rows for each {probe.unit}: a median of {found.median:,}, up to "
        f"{found.percentile_99:,} for 99%, and at most {found.most:,}. "
        f"The busiest 1% have {found.top_share:.0%} of the rows."
    )
    uneven = found.top_share > 0.1 and found.people >= 100
    return [note + " They will be scaled down, so totals will come out low." * uneven]


def on_floor(people: int, policy: Policy) -> list[str]:
    """
    >>> print(*on_floor(5000, Policy()))
    With 5,000 people, the floor of 1,000 permits at most 5 groups...set "policy: low"...
    """
    floor = policy.min_cohort
    if not floor:
        return []
    groups = people // floor
    permits = (
        f"at most {groups:,} group{'s' * (groups > 1)} that do not overlap"
        if groups
        else "no answer at all"
    )
    note = f"With {people:,} people, the floor of {floor:,} permits {permits}."
    if groups >= _ROOMY:
        return [note]
    note += " Smaller groups are withheld, and the query is still charged." * bool(groups)
    lower = next((each for each in (500, 200, 100, 50, 20) if each * _ROOMY <= people), None)
    if lower is None and people < 200:
        return [f"{note} So few people leave little to tell from the noise at any usual ε."]
    lower = lower or 20
    setting = f"policy: {{sensitivity: low, min_cohort: {lower}}}"
    setting = (
        "policy: low"
        if lower == 100
        else setting
        if lower < 100
        else f"policy: {{min_cohort: {lower}}}"
    )
    return [f'{note} If the data allows it, set "{setting}", which permits {people // lower:,}.']
