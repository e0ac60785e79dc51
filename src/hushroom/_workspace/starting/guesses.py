"""Guesses from the names of files and columns."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

_SUFFIXES = re.compile(
    r"(?i)(\.(csv|tsv|tab|txt|dat|data|psv|gz|parquet|pq|jsonl|ndjson|json|xlsx|xlsm))+$"
)
_KEY = re.compile(r"(id|key|no|nbr|num|number|code|ref|reference|uuid)$")
_QUASI = re.compile(
    r"\b(age|agep|birth\w*|born|dob|sex|gender|race|ethnic\w*|zip\w*|post ?code|postal|city|town"
    r"|county|state|region|district|country|marital|occupation|job|education|nationality"
    r"|language|religion)\b"
)


def table_name(written: str, taken: Collection[str]) -> str:
    """
    >>> table_name("data/Order Lines-*.csv.gz", ()), table_name("2026.csv", ["t_2026"])
    ('order_lines', 't_2026_2')
    """
    path = Path(written)
    stem = "_".join(re.findall(r"[^\W_]+", re.sub(r"\[.*?]", "", _SUFFIXES.sub("", path.name))))
    stem = (stem or "_".join(re.findall(r"\w+", path.parent.name)) or "data").lower()[:100]
    stem = f"t_{stem}" if stem[0].isdigit() else stem
    numbered = (f"{stem}_{n}" for n in range(2, len(taken) + 3))
    return next(each for each in (stem, *numbered) if each not in taken)


def squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _meaning(table: str, column: str) -> str:
    """orders.id, o_orderid and "Order ID" all mean the same."""
    if squeezed(column) == "id":
        return squeezed(table).removesuffix("s") + "id"
    return squeezed(re.sub(r"^[a-zA-Z]{1,2}_(?=\w{5})", "", column))


def person_column(table: str, columns: Iterable[str], wanted: Iterable[str]) -> str | None:
    """`wanted` has names, each of which may be for one table, as TABLE.COLUMN."""
    names, listed = list(wanted), list(columns)
    own = [each[len(table) + 1 :] for each in names if each.lower().startswith(f"{table}.")]
    exact = (c for n in own or names for c in listed if c.lower() == n.strip().lower())
    alike = (c for n in own or names for c in listed if squeezed(c) == squeezed(n))
    meant = (c for n in names for c in listed if _meaning(table, c) == _meaning("", n) and not own)
    return next(exact, None) or next(alike, None) or next(meant, None)


def may_refer(table: str, via: str, parent: str, key: str) -> bool:
    """A table's own key, such as products.product_id, refers to nothing."""
    meaning = _meaning(table, via)
    own = _KEY.sub("", meaning) == squeezed(table).removesuffix("s")
    return bool(_KEY.search(meaning)) and meaning == _meaning(parent, key) and not own


def looks_like_key(column: str) -> bool:
    return bool(_KEY.search(squeezed(column)))


def is_quasi_identifier(column: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", column).lower()
    return bool(_QUASI.search(words))


def unit_for(column: str | None) -> str:
    """
    >>> unit_for("patient_nbr"), unit_for("pid")
    ('patient', 'person')
    """
    known = "customer patient user member employee student client donor subscriber household"
    return next((each for each in known.split() if each in (column or "").lower()), "person")
