"""An answer, and the forms that it can take."""

import importlib
from dataclasses import asdict, dataclass, field
from typing import Any

from hushroom._errors import InputError
from hushroom._gate.gate import Outcome
from hushroom._ledger.charging import alerts
from hushroom._plan.types import Type
from hushroom._results.content import Content, plain
from hushroom._workspace.budget import Budget, budget_of

_ARROW_TYPES = {
    "boolean": "bool",
    "integer": "int64",
    "number": "float64",
    "text": "string",
    "date": "date32",
    "timestamp": "timestamp[us]",
}


@dataclass(frozen=True)
class Charge:
    """What a request cost, by basic composition."""

    epsilon: float
    delta: float


@dataclass(frozen=True)
class Answer:
    """A private answer.

    `intervals` has the shape of `rows`: a 95% (low, high) for each noisy number, and
    None for keys, text and NULL. `notes` says what was withheld or bounded. `receipt`
    proves that the answer is in the log, as entry number `entry`.
    """

    columns: list[str]
    rows: list[tuple[Any, ...]]
    intervals: list[tuple[tuple[Any, Any] | None, ...]]
    charge: Charge
    budget: Budget
    replayed: bool
    receipt: str = field(repr=False)
    notes: list[str]
    entry: int
    computed_at: str
    _types: tuple[Type, ...] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The answer as JSON values: dates in ISO 8601, and decimals as numbers."""
        return {
            "columns": self.columns,
            "rows": plain(self.rows),
            "intervals": plain(self.intervals),
            "charge": asdict(self.charge),
            "budget": {"spent": self.budget.spent, "remaining": self.budget.remaining},
            "replayed": self.replayed,
            "receipt": self.receipt,
            "notes": self.notes,
            "entry": self.entry,
            "computed_at": self.computed_at,
        }

    def to_arrow(self) -> Any:
        """The rows as a `pyarrow.Table`. Its types follow from the query, even with no rows."""
        arrow = _optional("pyarrow")
        arrays = []
        for n, type_ in enumerate(self._types):
            if type_.kind == "decimal":
                stored = arrow.decimal128(type_.precision, type_.scale)
            else:
                stored = arrow.type_for_alias(_ARROW_TYPES[type_.kind])
            arrays.append(arrow.array([row[n] for row in self.rows], stored))
        return arrow.Table.from_arrays(arrays, names=self.columns)

    def to_pandas(self) -> Any:
        """The rows as a `pandas.DataFrame`, with decimals as floats."""
        pandas = _optional("pandas")
        return pandas.DataFrame.from_records(self.rows, columns=self.columns, coerce_float=True)


def answer_of(content: Content, outcome: Outcome, replayed: bool) -> Answer:
    """Add to an answer's content what the log knows about it."""
    first, standing = outcome.first, outcome.standing
    notes = list(content.notes)
    if replayed:
        when = first["time"].replace("T", " ").removesuffix("+00:00")
        older = ", which is not the latest" * (
            first["data_version"] != standing.account.data_version
        )
        notes.insert(
            0,
            f"Stored answer, computed at {when} UTC on data version "
            f"{first['data_version']}{older}. It cost nothing.",
        )
    return Answer(
        content.columns,
        content.rows,
        content.intervals,
        Charge(**outcome.entry["charge"]),
        budget_of(standing),
        replayed,
        outcome.receipt,
        notes + [f"Alert: {each}" for each in alerts(standing).values()],
        outcome.entry["entry"],
        first["time"],
        content.types,
    )


def _optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"{module} is not installed", f"run: pip install {module}", code="missing_package"
        ) from None
