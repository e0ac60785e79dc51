"""Charges, in SQLite. A charge is checked and written in one transaction."""

import datetime as dt
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

from hushroom._catalog.policy import Policy
from hushroom._errors import BudgetExhausted, InternalError
from hushroom._privacy.mechanisms import Mechanism, basic_cost, to_json

FORMAT_VERSION = 1

_TABLES = (
    "CREATE TABLE charges (id INTEGER PRIMARY KEY, time, dataset, analyst, mechanisms)",
    "CREATE TABLE stages (charge, stage)",
    "CREATE TABLE totals (dataset PRIMARY KEY, epsilon, delta)",
    "CREATE TABLE histograms (name PRIMARY KEY, epsilon, content)",
)


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path = path

    def spent(self, dataset: str) -> tuple[Fraction, Fraction]:
        with self._transaction() as db:
            return _spent(db, dataset)

    def refusal(
        self, dataset: str, policy: Policy, mechanisms: Sequence[Mechanism]
    ) -> BudgetExhausted | None:
        """Why `charge` would fail now, if it would."""
        return _refusal(dataset, policy, self.spent(dataset), basic_cost(mechanisms))

    def charge(
        self, dataset: str, policy: Policy, mechanisms: Sequence[Mechanism], analyst: str
    ) -> int:
        epsilon, delta = basic_cost(mechanisms)
        with self._transaction() as db:
            spent, spent_delta = _spent(db, dataset)
            if refusal := _refusal(dataset, policy, (spent, spent_delta), (epsilon, delta)):
                raise refusal
            db.execute(
                "REPLACE INTO totals VALUES (?, ?, ?)",
                (dataset, str(spent + epsilon), str(spent_delta + delta)),
            )
            row = (
                dt.datetime.now(dt.UTC).isoformat(),
                dataset,
                analyst,
                json.dumps(to_json(mechanisms)),
            )
            return db.execute("INSERT INTO charges VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0

    def begin_stage(self, charge: int, stage: str) -> None:
        with self._transaction() as db:
            db.execute("INSERT INTO stages VALUES (?, ?)", (charge, stage))

    def remember(self, name: str, epsilon: Fraction, content: dict[str, Any]) -> None:
        with self._transaction() as db:
            db.execute(
                "REPLACE INTO histograms VALUES (?, ?, ?)",
                (name, str(epsilon), json.dumps(content)),
            )

    def recall(self, name: str, epsilon: Fraction) -> Any:
        with self._transaction() as db:
            row = db.execute(
                "SELECT epsilon, content FROM histograms WHERE name = ?", (name,)
            ).fetchone()
        return json.loads(row[1]) if row and Fraction(row[0]) >= epsilon else None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=120, isolation_level=None)) as db:
                db.execute("BEGIN IMMEDIATE")
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version == 0:
                    for statement in (*_TABLES, f"PRAGMA user_version = {FORMAT_VERSION}"):
                        db.execute(statement)
                yield db
                db.execute("COMMIT")
        except sqlite3.Error as error:
            raise InternalError(f"the ledger cannot be used: {error}", "restore it.") from None


def _spent(db: sqlite3.Connection, dataset: str) -> tuple[Fraction, Fraction]:
    row = db.execute("SELECT epsilon, delta FROM totals WHERE dataset = ?", (dataset,)).fetchone()
    return (Fraction(row[0]), Fraction(row[1])) if row else (Fraction(0), Fraction(0))


def _refusal(
    dataset: str, policy: Policy, spent: tuple[Fraction, Fraction], cost: tuple[Fraction, Fraction]
) -> BudgetExhausted | None:
    left = Fraction(policy.epsilon) - spent[0]
    if left < Fraction(policy.stop_below) or cost[0] > left:
        message = f"the budget of {dataset} cannot pay for this: ε = {float(left):g} remains"
        return BudgetExhausted(
            message, "ask the steward about the policy's epsilon and stop_below."
        )
    if spent[1] + cost[1] > Fraction(policy.delta) / 2:
        return BudgetExhausted(f"the δ of {dataset} is spent", "ask with a δ of 0.")
    return None
