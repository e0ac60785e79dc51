"""The engine's work: reading, joining and coding rows, and merging people who are alike.

Only codes and counts leave the engine, unless `values` or a copy is asked for.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hushroom._engines.duckdb.dialect import DUCKDB
from hushroom._engines.duckdb.session import DuckDBSession
from hushroom._engines.session import Session
from hushroom._plan.expressions import Column
from hushroom._plan.types import INTEGER, TEXT, Value
from hushroom._risk.keys import Key
from hushroom._risk.profiles import Attribute, Profiles


@dataclass(frozen=True)
class Relation:
    """`rows` is what follows FROM, and calls the table `own`. `person` is SQL for a row's
    owner, which may be NULL. Without it, each row is one person."""

    rows: str
    person: str | None


@dataclass(frozen=True)
class Headcount:
    rows: int
    owned: int
    people: int


class Coded:
    """Kept in `session`: for each relation its rows, with a `person` and a code for each
    attribute, and for each attribute a dictionary of its values other than NULL."""

    def __init__(
        self, session: Session, relations: Sequence[Relation], attributes: Sequence[Attribute]
    ) -> None:
        self.session, self._name = session, session.arithmetic.dialect.name
        self._kept: dict[str, str] = {}
        self._cells = {each: f"c{n}" for n, each in enumerate(dict.fromkeys(attributes))}
        self._nulls = {each: self._list_values(relations[each.table], each) for each in self._cells}
        self.counts = [self._code(n, each) for n, each in enumerate(relations)]

    def within(self, here: DuckDBSession) -> "Coded":
        """A copy of it all in DuckDB, from which a file can be written."""
        moved = copy.copy(self)
        moved.session, moved._kept = here, {}
        for each, cell in self._cells.items():
            rows = self._fetch(f"SELECT value, code FROM {self.dictionary(each)}")
            columns = [Column("value", each.type), Column("code", INTEGER)]
            moved._create(f"values_{cell}", DUCKDB.listing(columns, rows))
        for n in range(len(self.counts)):
            cells = (Column(cell, INTEGER) for a, cell in self._cells.items() if a.table == n)
            rows = self._fetch(f"SELECT * FROM {self._kept[f'rows_{n}']}")
            moved._create(f"rows_{n}", DUCKDB.listing([Column("person", TEXT), *cells], rows))
        return moved

    def cell(self, attribute: Attribute) -> str:
        return self._cells[attribute]

    def dictionary(self, attribute: Attribute) -> str:
        return self._kept[f"values_{self._cells[attribute]}"]

    def value_count(self, attribute: Attribute) -> int:
        return self._nulls[attribute]

    def values(self, attribute: Attribute) -> list[Value]:
        """What each code stands for."""
        found = self._fetch(f"SELECT value FROM {self.dictionary(attribute)} ORDER BY code")
        return [*(value for (value,) in found), None]

    def combinations(self, table: int, attributes: Sequence[Attribute], among: str = "") -> str:
        """A query for each person's distinct rows. With `among`, a query for some people, it
        is for just those, and anyone who is not in the table gets one row of NULLs."""
        own = [each for each in attributes if each.table == table]
        cells = "".join(f", {self.cell(each)}" for each in own)
        distinct = "DISTINCT" * self._repeats(table)
        kept = self._kept[f"rows_{table}"]
        rows = f"SELECT {distinct} person{cells} FROM {kept} WHERE person IS NOT NULL"
        if not among:
            return rows
        filled = "".join(
            f", coalesce({self.cell(each)}, {self._nulls[each]}) AS {self.cell(each)}"
            for each in own
        )
        return f"SELECT person{filled} FROM ({among}) AS p LEFT JOIN ({rows}) AS r USING (person)"

    def profiles(self, attributes: Sequence[Attribute], within: Sequence[int] = (0,)) -> Profiles:
        """The people who are in every table of `within`."""
        attributes = list(dict.fromkeys(attributes))
        tables = sorted({*within, *(each.table for each in attributes)})
        among = " INTERSECT ".join(self.combinations(each, ()) for each in within)
        own_rows = {}
        for n in tables:
            rows = self.combinations(n, attributes, "" if [n] == list(within) else among)
            rows = self.session.keep(f"own_{n}", rows) if self._repeats(n) else f"({rows})"
            own_rows[n] = f"{rows} AS t{n}"
        count = self._list_several(own_rows)
        several, cells = f"{self._kept['several']} AS s", list(map(self.cell, attributes))
        joined = own_rows[tables[0]] + "".join(
            f" JOIN {own_rows[n]} USING (person)" for n in tables[1:]
        )
        alone = f" WHERE NOT EXISTS (SELECT 1 FROM {several} WHERE s.person = t{tables[0]}.person)"
        single = self._arrays(
            ["count(*)", *cells], f"{joined}{alone * bool(count)} GROUP BY {', '.join(cells)}"
        )
        weights, owners, codes = single.pop("count(*)"), {}, {}
        for n in tables:
            own = [each for each in attributes if each.table == n]
            items = ["place", *map(self.cell, own)]
            rest = self._arrays(items, f"{several} JOIN {own_rows[n]} USING (person)")
            owners[n] = rest["place"]
            for each in own:
                both = np.concatenate([single.pop(self.cell(each)), rest[self.cell(each)]])
                codes[each] = Key(both, self._nulls[each] + 1)
        everyone = np.concatenate([weights, np.ones(count, dtype=np.int64)])
        return Profiles(everyone, len(weights), owners, codes)

    def _list_values(self, relation: Relation, attribute: Attribute) -> int:
        cell = f"own.{self._name(attribute.column)}"
        found = f"SELECT DISTINCT {cell} AS value FROM {relation.rows} WHERE {cell} IS NOT NULL"
        return self._create(
            f"values_{self.cell(attribute)}",
            f"SELECT value, row_number() OVER (ORDER BY value) - 1 AS code FROM ({found}) AS v",
        )

    def _code(self, table: int, relation: Relation) -> Headcount:
        items, joins = [f"{relation.person or self.session.arithmetic.row_number} AS person"], ""
        for attribute in (each for each in self._cells if each.table == table):
            values, null = self.dictionary(attribute), self._nulls[attribute]
            width = "SMALLINT" if null < 2**15 else "INTEGER"
            items.append(
                f"CAST(coalesce({values}.code, {null}) AS {width}) AS {self.cell(attribute)}"
            )
            joins += f" LEFT JOIN {values} ON own.{self._name(attribute.column)} = {values}.value"
        rows = self._create(
            f"rows_{table}", f"SELECT {', '.join(items)} FROM {relation.rows}{joins}"
        )
        if relation.person is None:
            return Headcount(rows, rows, rows)
        kept = self._kept[f"rows_{table}"]
        (found,) = self._fetch(f"SELECT count(person), count(DISTINCT person) FROM {kept}")
        return Headcount(rows, *found)

    def _list_several(self, tables: Mapping[int, str]) -> int:
        """Numbers the people whose rows differ in any table."""
        found = " UNION ".join(
            f"SELECT person FROM {rows} WHERE {self._repeats(n)} GROUP BY 1 HAVING count(*) > 1"
            for n, rows in tables.items()
        )
        place = "row_number() OVER (ORDER BY person) - 1 AS place"
        return self._create("several", f"SELECT person, {place} FROM ({found}) AS found")

    def _repeats(self, table: int) -> bool:
        return self.counts[table].owned > self.counts[table].people

    def _create(self, name: str, query: str) -> int:
        self._kept[name] = self.session.keep(name, query)
        return int(self._fetch(f"SELECT count(*) FROM {self._kept[name]}")[0][0])

    def _fetch(self, statement: str) -> list[tuple[Any, ...]]:
        return self.session.fetch(statement)

    def _arrays(self, items: Sequence[str], source: str) -> dict[str, Any]:
        query = f"SELECT {', '.join(items)} FROM {source}"
        if isinstance(self.session, DuckDBSession):
            columns = list(self.session.connection.execute(query).fetchnumpy().values())
        else:
            columns = list(np.array(self._fetch(query), np.int64).reshape(-1, len(items)).T)
        return dict(zip(items, columns, strict=True))
