"""Counts the real table in a model's codes, exactly, for the steward's page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hushroom._gate.synthesis.models import Stored
from hushroom._plan.expressions import Call, Column, Constant
from hushroom._plan.statistics import MAX_VALUE
from hushroom._plan.types import NUMBER
from hushroom._reports.quality import Tally, quality_page
from hushroom._results import saving
from hushroom._synth.domains import Bands, Domain
from hushroom._workspace.inspection.probe import Probe, count_if
from hushroom._workspace.tables import Tables


def write_quality(path: Path, tables: Tables, table: str, stored: Stored) -> None:
    """A withheld table has no model, and gets no page."""
    if not (columns := stored.model.modelled):
        return
    probe, names = Probe(tables, table), [f"code{n}" for n in range(len(columns))]
    codes = (
        f"{probe.dialect.render(domain.code(Column(f'key{n}', domain.type)))} AS {names[n]}"
        for n, (_, domain) in enumerate(columns)
    )
    owned = probe.owners(table, *(name for name, _ in columns))
    coded, by = f"SELECT {', '.join(codes)} FROM ({owned}) AS owned", ", ".join(names)
    found = probe.all(f"SELECT {by}, count(*) FROM ({coded}) AS coded GROUP BY {by}")
    cells = np.array(found, np.int64).reshape(-1, len(columns) + 1).T
    tally, means = Tally(cells[:-1], cells[-1]), _means(probe, owned, columns)
    outside = _outside(probe, owned, columns)
    page = quality_page(table, stored.entry["entry"], stored.model, tally, means, outside)
    saving.write(page.encode(), path)


def _means(probe: Probe, owned: str, columns: Sequence[tuple[str, Domain]]) -> dict[int, float]:
    """Values are held to what a model can draw, so that no sum overflows."""
    ends, items = [Constant(float(each), NUMBER) for each in (-MAX_VALUE, MAX_VALUE)], {}
    for n, (_, domain) in enumerate(columns):
        if domain.type.numeric:
            number = Call("cast", (Column(f"key{n}", domain.type),), NUMBER)
            items[n] = f"avg({probe.dialect.render(Call('clamp', (number, *ends), NUMBER))})"
    return _each(probe, owned, items)


def _outside(probe: Probe, owned: str, columns: Sequence[tuple[str, Domain]]) -> dict[int, int]:
    items = {
        n: count_if(probe.dialect.render(domain.beyond(Column(f"key{n}", domain.type))))
        for n, (_, domain) in enumerate(columns)
        if isinstance(domain, Bands) and len(domain)
    }
    return _each(probe, owned, items)


def _each(probe: Probe, owned: str, items: Mapping[int, str]) -> dict[int, Any]:
    found = (
        probe.one(f"SELECT {', '.join(items.values())} FROM ({owned}) AS owned") if items else ()
    )
    return {n: each for n, each in zip(items, found, strict=True) if each is not None}
